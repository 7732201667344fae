//! What the audit fetches by itself, on timers, whether or not a crawler comes.

mod discovery;
mod edge;
mod probes;
mod recheck;
mod robots;
mod watch;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crawlsight_facts::outcome::Outcome;
use prometheus::{Gauge, IntGauge};
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio::sync::watch::Receiver;
use tokio::time::Instant;

pub use watch::WATCHED_BYTES;

use super::comparer::Comparer;
use super::findings::Outputs;
use crate::grading::history::History;
use crate::util::metrics::Metrics;
use crate::util::tasks::Tasks;
use discovery::Discovery;
use probes::Probes;
use robots::RobotsReader;
use watch::Watch;

const READY_WITHIN: Duration = Duration::from_secs(5);

pub struct Prober {
    watch: Arc<Watch>,
    discovery: Arc<Discovery>,
    started: Instant,
    age: Gauge,
    unreachable: IntGauge,
}

impl Prober {
    /// `before` watched the same origin, under the settings that a reload replaces.
    pub fn new(
        comparer: Arc<Comparer>,
        Outputs { store, drops, .. }: &Outputs,
        history: Arc<History>,
        watched_bytes: Arc<Semaphore>,
        metrics: &Metrics,
        before: Option<&Self>,
    ) -> Self {
        let (now, every) = (Instant::now(), comparer.state.all_settings.audit.watch_every);
        let watch = Watch {
            robots: Arc::new(RobotsReader::new(&comparer, store.clone(), metrics)),
            probes: Arc::new(Probes::new(
                comparer.clone(),
                metrics,
                before.map(|it| &*it.watch.probes),
            )),
            comparer: comparer.clone(),
            watched_bytes,
            drops: drops.clone(),
            last_round: now.into(),
            has_run: false.into(),
        };
        let (store, drops, due, has_run) = (store.clone(), drops.clone(), now.into(), false.into());
        let discovery = Discovery { comparer, history, store, drops, due, has_run };
        #[rustfmt::skip]
        let (interval, age, unreachable) = (
            metrics.gauge("watch_interval_seconds", "The configured time between watch rounds.", &[]),
            metrics.gauge("watch_age_seconds", "Time since a watch round ended, or since the start.", &[]),
            metrics.int_gauge("watch_blind", "1 if the last watch round was served no key page as a browser.", &[]),
        );
        interval.with(&[]).set(every.as_secs_f64());
        let (watch, discovery) = (Arc::new(watch), Arc::new(discovery));
        let (age, unreachable) = (age.with(&[]), unreachable.with(&[]));
        let new = Self { watch, discovery, started: now, age, unreachable };
        before.inspect(|before| new.carry_over(before));
        new
    }

    pub fn start(&self, tasks: &Tasks, runtime: &Handle, deploys: Receiver<()>) {
        let Watch { comparer, drops, robots, .. } = &*self.watch;
        tasks.spawn(runtime, self.watch.clone().run(deploys.clone()));
        tasks.spawn(runtime, self.discovery.clone().run(robots.clone()));
        tasks.spawn(runtime, recheck::run(comparer.clone(), drops.clone(), deploys));
    }

    /// Whether the policy and the public URLs are known, or have been waited for long enough.
    pub fn is_ready(&self) -> bool {
        (self.watch.has_run.load(Relaxed) && self.discovery.has_run.load(Relaxed))
            || self.started.elapsed() >= READY_WITHIN
    }

    /// Whether the public URL shows the owner's token.
    pub fn is_claimed(&self) -> bool {
        self.watch.probes.edge.as_ref().is_some_and(|edge| edge.is_claimed())
    }

    pub fn last_probe(&self, token: &str) -> Option<Outcome> {
        self.watch.probes.last.lock().get(token).copied()
    }

    pub fn export(&self) {
        self.unreachable.set(self.watch.comparer.state.is_unreachable().into());
        self.age.set(self.watch.last_round.lock().elapsed().as_secs_f64());
    }

    fn carry_over(&self, before: &Self) {
        let (state, was) = (&self.watch.comparer.state, &before.watch.comparer.state);
        if state.settings().hosts == was.settings().hosts {
            self.discovery.has_run.store(before.discovery.has_run.load(Relaxed), Relaxed);
            if state.all_settings.audit.watch_every >= was.all_settings.audit.watch_every {
                *self.discovery.due.lock() = *before.discovery.due.lock();
            }
        }
        *self.watch.last_round.lock() = *before.watch.last_round.lock();
        if state.settings().key_paths == was.settings().key_paths {
            self.watch.has_run.store(before.watch.has_run.load(Relaxed), Relaxed);
        }
        self.watch.robots.export();
    }
}
