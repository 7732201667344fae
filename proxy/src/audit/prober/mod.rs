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

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crawlsight_config::FINDING_CHECKS;
use crawlsight_facts::outcome::Outcome;
use parking_lot::Mutex;
use prometheus::{Gauge, IntGauge};
use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio::sync::watch::Receiver;
use tokio::time::Instant;

pub use watch::WATCHED_BYTES;

use super::comparer::Comparer;
use super::findings::Outputs;
use crate::grading::history::History;
use crate::util::clock;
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
    /// The same moment, in milliseconds since 1970.
    started_at: u64,
    /// While another replica watches, what that one has said.
    leaders: Mutex<Option<WatchStatus>>,
    age: Gauge,
    unreachable: IntGauge,
}

/// What the metrics and the pages show of the watch.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WatchStatus {
    /// When the part that is furthest behind last ended, in milliseconds.
    ended_at: u64,
    is_ready: bool,
    is_claimed: bool,
    pub is_unreachable: bool,
    probes: BTreeMap<String, Outcome>,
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
            stored: Default::default(),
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
            metrics.int_gauge("watch_blind", "1 if no key page loaded in the last watch round, even for a browser.", &[]),
        );
        interval.with(&[]).set(every.as_secs_f64());
        let watch = Arc::new(watch);
        let (age, unreachable) = (age.with(&[]), unreachable.with(&[]));
        let (started_at, leaders) = (clock::now_in_millis(), Mutex::default());
        let new = Self {
            watch,
            discovery,
            sections,
            shares,
            started: now,
            started_at,
            leaders,
            age,
            unreachable,
        };
        before.inspect(|before| new.carry_over(before));
        new
    }

    pub fn start(&self, tasks: &Tasks, runtime: &Handle, deploys: Receiver<()>) {
        if self.leaders.lock().take().is_some() {
            let Watch { last_round, last_probed, .. } = &*self.watch;
            for time in [last_round, last_probed, &self.sections.last_ended, &self.discovery.due] {
                *time.lock() = Instant::now();
            }
            *self.discovery.stored.lock() = None;
        }
        tasks.spawn(runtime, self.sections.clone().run(self.watch.key_pages.subscribe()));
        tasks.spawn(runtime, self.watch.clone().run(deploys.clone()));
        tasks.spawn(runtime, self.discovery.clone().run(self.watch.robots.clone()));
        self.start_rechecks(tasks, runtime, deploys);
    }

    pub fn start_rechecks(&self, tasks: &Tasks, runtime: &Handle, deploys: Receiver<()>) {
        let Watch { comparer, drops, .. } = &*self.watch;
        tasks.spawn(runtime, recheck::run(comparer.clone(), drops.clone(), deploys));
    }

    /// Whether the policy and the public URLs are known, or have been waited for long enough.
    pub fn is_ready(&self) -> bool {
        self.has_run()
            || self.started.elapsed() >= READY_WITHIN
            || self.leaders.lock().as_ref().is_some_and(|leaders| leaders.is_ready)
    }

    /// Whether the public URL shows the owner's token.
    pub fn is_claimed(&self) -> bool {
        self.status().is_claimed
    }

    pub fn last_probe(&self, token: &str) -> Option<Outcome> {
        self.status().probes.get(token).copied()
    }

    pub fn status(&self) -> WatchStatus {
        if let Some(leaders) = self.leaders.lock().clone() {
            return leaders;
        }
        let parts = [&self.watch.last_round, &self.watch.last_probed, &self.sections.last_ended];
        let ended = parts.into_iter().map(|ended| *ended.lock()).min().unwrap_or(self.started);
        let [after, before] =
            [ended - self.started, self.started - ended].map(|it| it.as_millis() as u64);
        WatchStatus {
            ended_at: (self.started_at + after).saturating_sub(before),
            is_ready: self.has_run(),
            is_claimed: self.watch.probes.edge.as_ref().is_some_and(|edge| edge.is_claimed()),
            is_unreachable: self.watch.comparer.state.is_unreachable(),
            probes: self.watch.probes.last.lock().clone().into_iter().collect(),
        }
    }

    /// Shows another replica's watch as this one's, until [`Prober::start`].
    pub fn mirror(&self, leaders: WatchStatus) {
        self.watch.comparer.state.set_unreachable(leaders.is_unreachable);
        self.watch.probes.edge.iter().for_each(|edge| edge.export_claim(leaders.is_claimed));
        *self.leaders.lock() = Some(leaders);
    }

    pub fn export_policy(&self) {
        self.watch.robots.export();
    }

    fn has_run(&self) -> bool {
        self.watch.has_run.load(Relaxed) && self.sections.has_run.load(Relaxed)
    }

    pub fn export(&self) {
        let shares = self.watch.comparer.findings.shares();
        for check in FINDING_CHECKS {
            self.shares.with(&[check]).set(shares.get(check).copied().unwrap_or(0.0));
        }
        self.unreachable.set(self.watch.comparer.state.is_unreachable().into());
        self.age.set(clock::now_in_millis().saturating_sub(self.status().ended_at) as f64 / 1000.0);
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
