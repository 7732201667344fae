//! What the audit fetches by itself, on timers, whether or not a crawler comes.

mod discovery;
mod edge;
mod hosts;
mod listed_robots;
mod listing;
mod probes;
mod recheck;
mod robots;
mod sampler;
mod sections;
mod unusable;
mod watch;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crawlsight_config::FINDING_CHECKS;
use crawlsight_facts::outcome::Outcome;
use prometheus::{Gauge, IntGauge};
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio::sync::watch::Receiver;
use tokio::time::Instant;

pub use sections::HOSTS_NOTE;
pub use watch::WATCHED_BYTES;

use super::comparer::Comparer;
use super::findings::Outputs;
use crate::grading::history::History;
use crate::util::metrics::{Gauges, Metrics};
use crate::util::tasks::Tasks;
use discovery::Discovery;
use hosts::HostChooser;
use probes::Probes;
use robots::RobotsReader;
use sampler::Sampler;
use sections::SectionWatch;
use watch::Watch;

const READY_WITHIN: Duration = Duration::from_secs(5);

pub struct Prober {
    watch: Arc<Watch>,
    discovery: Arc<Discovery>,
    sections: Arc<SectionWatch>,
    shares: Gauges,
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
        let discovery = Arc::new(Discovery {
            comparer: comparer.clone(),
            history,
            store: store.clone(),
            drops: drops.clone(),
            due: now.into(),
            has_run: Default::default(),
            reading: Default::default(),
        });
        let watch = Watch {
            hosts: HostChooser::new(comparer.clone(), store.clone()),
            discovery: discovery.clone(),
            robots: Arc::new(RobotsReader::new(&comparer, store.clone(), metrics)),
            probes: Arc::new(Probes::new(
                comparer.clone(),
                metrics,
                before.map(|it| &*it.watch.probes),
            )),
            comparer: comparer.clone(),
            watched_bytes: watched_bytes.clone(),
            key_pages: Default::default(),
            drops: drops.clone(),
            last_round: now.into(),
            last_probed: now.into(),
            has_run: false.into(),
        };
        let sections = Arc::new(SectionWatch {
            sampler: Sampler {
                comparer,
                discovery: discovery.clone(),
                probes: watch.probes.clone(),
            },
            store: store.clone(),
            watched_bytes,
            drops: drops.clone(),
            has_run: false.into(),
            not_before: now.into(),
            last_ended: now.into(),
            last_round: now.into(),
        });
        let help = "The largest share of the listed pages on which one agent has confirmed findings. A key page counts as 1.";
        let shares = metrics.gauge("findings_pages_ratio", help, &["check"]);
        #[rustfmt::skip]
        let (interval, age, unreachable) = (
            metrics.gauge("watch_interval_seconds", "The configured time between watch rounds.", &[]),
            metrics.gauge("watch_age_seconds", "Time since a watch round ended, or since the start.", &[]),
            metrics.int_gauge("watch_blind", "1 if the last watch round was served no key page as a browser.", &[]),
        );
        interval.with(&[]).set(every.as_secs_f64());
        let watch = Arc::new(watch);
        let (age, unreachable) = (age.with(&[]), unreachable.with(&[]));
        let new = Self { watch, discovery, sections, shares, started: now, age, unreachable };
        before.inspect(|before| new.carry_over(before));
        new
    }

    pub fn start(&self, tasks: &Tasks, runtime: &Handle, deploys: Receiver<()>) {
        let Watch { comparer, drops, robots, .. } = &*self.watch;
        tasks.spawn(runtime, self.sections.clone().run(self.watch.key_pages.subscribe()));
        tasks.spawn(runtime, self.watch.clone().run(deploys.clone()));
        tasks.spawn(runtime, self.discovery.clone().run(robots.clone()));
        tasks.spawn(runtime, recheck::run(comparer.clone(), drops.clone(), deploys));
    }

    /// Whether the policy and the public URLs are known, or have been waited for long enough.
    pub fn is_ready(&self) -> bool {
        (self.watch.has_run.load(Relaxed) && self.sections.has_run.load(Relaxed))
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
        let shares = self.watch.comparer.findings.shares();
        for check in FINDING_CHECKS {
            self.shares.with(&[check]).set(shares.get(check).copied().unwrap_or(0.0));
        }
        self.unreachable.set(self.watch.comparer.state.is_unreachable().into());
        let parts = [&self.watch.last_round, &self.watch.last_probed, &self.sections.last_ended];
        let ages = parts.map(|ended| ended.lock().elapsed().as_secs_f64());
        self.age.set(ages.into_iter().fold(0.0, f64::max));
    }

    fn carry_over(&self, before: &Self) {
        let (state, was) = (&self.watch.comparer.state, &before.watch.comparer.state);
        if state.settings().hosts == was.settings().hosts {
            self.discovery.has_run.send_replace(*before.discovery.has_run.borrow());
            if before.sections.has_run.load(Relaxed) {
                let last = *before.sections.last_round.lock();
                self.sections.has_run.store(true, Relaxed);
                *self.sections.last_round.lock() = last;
                *self.sections.not_before.lock() = last + state.all_settings.audit.watch_every;
            }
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
