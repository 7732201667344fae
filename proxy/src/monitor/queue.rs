//! Comparisons that wait for their turn in the budget.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::Duration;

use crawlsight_gather::compare::Request;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::Instant;

use super::rules::Trigger;
use crate::findings::PathId;
use crate::observation::BytePermit;
use crate::observation::Skipped;

/// For urgent jobs, and again for the rest.
const MAX_WAITING: usize = 4096;
const MAX_WAIT: Duration = Duration::from_secs(600);

pub struct Job {
    pub request: Request,
    pub trigger: Trigger,
    /// Accounts for the observed body.
    pub held: Option<BytePermit>,
    /// Whether the page is known to be so large that its trial must have no other such beside it.
    pub is_large: bool,
}

/// An agent, a path, and whether the job is a test of probes.
pub type JobKey = (String, PathId, bool);

#[derive(Default)]
pub struct Queue {
    state: Mutex<State>,
    arrival: Notify,
    /// A trial holds several parsed copies of its page.
    pub large_turn: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct State {
    /// Urgent first.
    lines: [VecDeque<(JobKey, Instant)>; 2],
    jobs: HashMap<JobKey, Job>,
    running: HashSet<JobKey>,
}

impl Queue {
    /// A newer job for the same agent and path takes the place of the older. Gives the reason for
    /// each job that will now not run.
    pub fn push(&self, key: JobKey, job: Job, is_urgent: bool) -> Vec<Skipped> {
        let mut skipped = Vec::new();
        let State { lines, jobs, .. } = &mut *self.state.lock();
        let line = &mut lines[usize::from(!is_urgent)];
        while let Some((stale, _)) = line.pop_front_if(|(_, since)| since.elapsed() > MAX_WAIT) {
            skipped.extend(jobs.remove(&stale).map(|_| Skipped::Budget));
        }
        if let Some(older) = jobs.get_mut(&key) {
            *older = job;
            skipped.push(Skipped::Superseded);
        } else if line.len() >= MAX_WAITING {
            skipped.push(Skipped::Budget);
        } else {
            line.push_back((key.clone(), Instant::now()));
            jobs.insert(key, job);
            self.arrival.notify_one();
        }
        skipped
    }

    /// The next job whose key no other worker has. Call [`Queue::finish`] after it.
    pub async fn next(&self) -> (JobKey, Job) {
        loop {
            if let Some(next) = self.take() {
                return next;
            }
            self.arrival.notified().await;
        }
    }

    pub fn finish(&self, key: &JobKey) {
        self.state.lock().running.remove(key);
    }

    pub fn len(&self) -> usize {
        self.state.lock().jobs.len()
    }

    /// Gives how many jobs were waiting.
    pub fn clear(&self) -> usize {
        std::mem::take(&mut *self.state.lock()).jobs.len()
    }

    fn take(&self) -> Option<(JobKey, Job)> {
        let State { lines, jobs, running } = &mut *self.state.lock();
        let (key, _) = lines.iter_mut().find_map(|line| {
            line.remove(line.iter().position(|(key, _)| !running.contains(key))?)
        })?;
        let job = jobs.remove(&key)?;
        running.insert(key.clone());
        if !jobs.is_empty() {
            self.arrival.notify_one();
        }
        Some((key, job))
    }
}
