//! Comparisons that wait for their turn in the budget. Each agent has a lane for each kind of job,
//! and the lanes take turns, so that one fault holds up no other.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use crawlsight_facts::outcome::Outcome;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::Instant;

use crate::audit::rules::Job;
use crate::model::finding::PathId;
use crate::model::observation::Skipped;
use crate::util::byte_budget::BytePermit;

const MAX_WAITING: usize = 8192;
const MAX_WAIT: Duration = Duration::from_secs(600);

pub struct Waiting {
    pub job: Job,
    /// Accounts for the observed body.
    pub held: BytePermit,
    /// Whether the page is known to be so large that its trial must have no other such beside it.
    pub is_large: bool,
}

/// An agent, a path, and whether the job is a test of probes.
pub type JobKey = (String, PathId, bool);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Refused(Outcome),
    Control,
    KeyPage,
    Routine,
}

#[derive(Default)]
pub struct Queue {
    state: Mutex<State>,
    arrival: Notify,
    /// A trial holds several parsed copies of its page.
    pub large_turn: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct State {
    /// Only those with a job waiting, so bounded by the registry and [`Kind`].
    lanes: HashMap<LaneKey, Lane>,
    jobs: HashMap<JobKey, Waiting>,
    running: HashMap<JobKey, LaneKey>,
    turns: u64,
}

type LaneKey = (String, Kind);

struct Lane {
    waiting: VecDeque<(JobKey, Instant)>,
    /// When it last had a turn, or began to wait.
    turn: u64,
}

impl Queue {
    /// A newer job for the same agent and path takes the place of the older. Gives the reason for
    /// each job that will now not run.
    pub fn push(&self, key: JobKey, job: Waiting, kind: Kind) -> Vec<Skipped> {
        let mut skipped = Vec::new();
        let State { lanes, jobs, turns, .. } = &mut *self.state.lock();
        for Lane { waiting, .. } in lanes.values_mut() {
            while let Some((stale, _)) = waiting.pop_front_if(|(_, at)| at.elapsed() > MAX_WAIT) {
                skipped.extend(jobs.remove(&stale).map(|_| Skipped::Budget));
            }
        }
        if let Some(older) = jobs.get_mut(&key) {
            *older = job;
            skipped.push(Skipped::Superseded);
            return skipped;
        }
        let lane = lanes.entry((key.0.clone(), kind));
        let lane = lane.or_insert_with(|| Lane { waiting: VecDeque::new(), turn: *turns });
        lane.waiting.push_back((key.clone(), Instant::now()));
        jobs.insert(key, job);
        // The longest lane gives way, so that no agent can take the others' room.
        if jobs.len() > MAX_WAITING
            && let Some(longest) = lanes.values_mut().max_by_key(|lane| lane.waiting.len())
            && let Some((last, _)) = longest.waiting.pop_back()
        {
            skipped.extend(jobs.remove(&last).map(|_| Skipped::Budget));
        }
        self.arrival.notify_one();
        skipped
    }

    /// The next job whose key no other worker has. Call [`Queue::finish`] after it.
    pub async fn next(&self) -> (JobKey, Waiting) {
        loop {
            if let Some(next) = self.take() {
                return next;
            }
            self.arrival.notified().await;
        }
    }

    pub fn finish(&self, key: &JobKey) {
        self.state.lock().running.remove(key);
        // Its lane may have been waiting for it, and its worker may now rest.
        self.arrival.notify_one();
    }

    pub fn len(&self) -> usize {
        self.state.lock().jobs.len()
    }

    /// Gives how many jobs were waiting.
    pub fn clear(&self) -> usize {
        std::mem::take(&mut *self.state.lock()).jobs.len()
    }

    fn take(&self) -> Option<(JobKey, Waiting)> {
        let State { lanes, jobs, running, turns } = &mut *self.state.lock();
        lanes.retain(|_, lane| !lane.waiting.is_empty());
        let ready = lanes.iter_mut().filter_map(|(name, lane)| {
            let busy = running.values().filter(|other| *other == name).count();
            // The first proof of a refusal spares the rest theirs.
            if busy > 0 && matches!(name.1, Kind::Refused(_)) {
                return None;
            }
            let place = lane.waiting.iter().position(|(key, _)| !running.contains_key(key))?;
            Some(((busy, lane.turn, name.1 == Kind::Routine), name, lane, place))
        });
        let (_, name, lane, place) = ready.min_by_key(|(rank, ..)| *rank)?;
        *turns += 1;
        lane.turn = *turns;
        let (key, _) = lane.waiting.remove(place)?;
        let job = jobs.remove(&key)?;
        running.insert(key.clone(), name.clone());
        if !jobs.is_empty() {
            self.arrival.notify_one();
        }
        Some((key, job))
    }
}
