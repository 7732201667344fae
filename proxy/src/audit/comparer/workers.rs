//! Runs the comparisons that real traffic calls for. Verified agents have a queue to themselves.

use std::sync::Arc;

use crawlsight_facts::Answer;
use crawlsight_facts::http::scope::path_of;
use futures::future::OptionFuture;
use tokio::runtime::Handle;

use super::Comparer;
use super::baselines::without_parsed;
use super::queue::{Kind, Queue, Waiting};
use crate::audit::cpu_throttle::{CpuThrottle, effort_of};
use crate::audit::rules::{Job, Trigger};
use crate::model::finding::{Confidence, PathId};
use crate::model::observation::{Dropped, Drops, Skipped, Skips};
use crate::util::byte_budget::ByteBudget;
use crate::util::tasks::Tasks;

const LARGE_PAGE: usize = 512 * 1024;
pub const VERIFIED: usize = 0;
pub const UNVERIFIED: usize = 1;
/// For each of the two.
const WORKERS: [usize; 2] = [3, 2];

pub struct Workers {
    comparer: Arc<Comparer>,
    queues: [Queue; 2],
    /// For the bodies in each queue, of all sites together.
    budgets: [ByteBudget; 2],
    cpu_throttle: Arc<CpuThrottle>,
    skips: Skips,
    drops: Drops,
}

impl Workers {
    pub fn new(
        comparer: Arc<Comparer>,
        budgets: [ByteBudget; 2],
        cpu_throttle: Arc<CpuThrottle>,
        (skips, drops): (Skips, Drops),
    ) -> Self {
        Self { comparer, queues: Default::default(), budgets, cpu_throttle, skips, drops }
    }

    pub fn start(self: &Arc<Self>, tasks: &Tasks, runtime: &Handle) {
        for (queue, workers) in WORKERS.into_iter().enumerate() {
            (0..workers).for_each(|_| tasks.spawn(runtime, self.clone().work(queue)));
        }
    }

    pub fn waiting(&self, queue: usize) -> usize {
        self.queues[queue].len()
    }

    /// For a site whose settings have been replaced.
    pub fn abandon(&self) {
        let waiting = self.queues.iter().map(Queue::clear).sum();
        (0..waiting).for_each(|_: usize| self.skips.count(Skipped::Superseded));
    }

    pub async fn take(&self, job: Job) {
        if job.trigger.is_traffic()
            && let Some(more) = self.comparer.compare_at_once(&job).await
        {
            return more.into_iter().for_each(|job| self.enqueue(job));
        }
        self.enqueue(job);
    }

    fn enqueue(&self, Job { mut request, mut trigger }: Job) {
        let path = path_of(&request.url).to_owned();
        let queue = match trigger {
            Trigger::Unverified | Trigger::BrowserVisit(Confidence::Suspected) => UNVERIFIED,
            _ => VERIFIED,
        };
        let (mut held, is_control) = (self.budgets[queue].empty_permit(), !trigger.is_traffic());
        let observed = request.observed.as_ref();
        let kind = match observed.and_then(Answer::refusal) {
            Some(refusal) => Kind::Refused(refusal.outcome),
            None if is_control => Kind::Control,
            None if self.comparer.state.snapshot().key_paths.contains(&path) => Kind::KeyPage,
            None => Kind::Routine,
        };
        let weight;
        (request.observed, weight) = observed.map(without_parsed).unzip();
        if !held.grow(weight.unwrap_or(0), 0) {
            // It starts from a replay instead, which cannot speak for the crawler itself.
            (request.observed, trigger) = (None, Trigger::Unverified);
            self.drops.count(Dropped::Memory);
        }
        request.baseline = None;
        let key = (request.token.clone(), PathId::of(&path), is_control);
        let is_large = weight.is_some_and(|weight| weight > LARGE_PAGE);
        let waiting = Waiting { job: Job { request, trigger }, held, is_large };
        let skipped = self.queues[queue].push(key, waiting, kind);
        skipped.into_iter().filter(|_| !is_control).for_each(|reason| self.skips.count(reason));
    }

    async fn work(self: Arc<Self>, which: usize) {
        let (queue, Comparer { state, fetchers, .. }) = (&self.queues[which], &*self.comparer);
        let fetcher = if which == VERIFIED { &fetchers.verified } else { &fetchers.stranger };
        loop {
            let (key, Waiting { job, held, is_large }) = queue.next().await;
            let is_routine = job.request.observed.as_ref().is_some_and(Answer::is_admitted);
            let work = async {
                // A comparison that ran while this one waited may have found that the URL acts.
                if !state.is_public(path_of(&job.request.url)) {
                    return self.skips.count(Skipped::NotPublic);
                }
                let _turn = OptionFuture::from(is_large.then(|| queue.large_turn.lock())).await;
                let (_, more) = self.comparer.compare(fetcher, job).await;
                more.into_iter().for_each(|job| self.enqueue(job));
            };
            let effort = self.drops.catch_panic(effort_of(work)).await;
            drop(held);
            queue.finish(&key);
            // With a browser's copy at hand, no fetch holds such comparisons back.
            if let Some(effort) = effort.filter(|_| is_routine) {
                self.cpu_throttle.pause_after(effort).await;
            }
        }
    }
}
