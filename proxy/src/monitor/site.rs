//! One site's part of the audit. Its behaviour is spread over this folder, a file a job.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arc_swap::ArcSwap;
use crawlsight_catalog::checks::protocols::DEMAND_CHECKS;
use crawlsight_catalog::{Context, Intent, Mark, Vantage};
use crawlsight_config::{Agent, FINDING_CHECKS, Settings, Site};
use crawlsight_facts::outcome::Outcome;
use crawlsight_gather::compare::probes::Probe;
use crawlsight_gather::providers::Providers;
use crawlsight_gather::{Fetcher, Route};
use parking_lot::Mutex;
use prometheus::IntCounter;
use tokio::runtime::Handle;
use tokio::sync::{Notify, Semaphore};
use tokio::time::Instant;

use super::Services;
use super::activity::Activities;
use super::agent_log::AgentLog;
use super::backoff::{Backoff, ClassPacer};
use super::browsers::BrowserControl;
use super::budget::Class;
use super::caches::SiteCaches;
use super::counts::SiteCounts;
use super::cpu_throttle::CpuThrottle;
use super::distrusted::DistrustedProbes;
use super::edge::Edge;
use super::grades::{GradeQueue, Grades};
use super::live_pages::{LivePages, page_checks};
use super::live_payments::LivePayments;
use super::public::PublicUrls;
use super::queue::Queue;
use super::refusals::RefusalStreaks;
use super::robots::SiteSnapshot;
use crate::findings::Findings;
use crate::grading;
use crate::identity::{Identity, Verifier};
use crate::metrics::Metrics;
use crate::observation::{ByteBudget, Skipped};
use crate::store::SiteStore;
use crate::tasks::Tasks;

const VERIFIED_WORKERS: usize = 3;
const STRANGER_WORKERS: usize = 2;

pub struct SiteMonitor {
    pub findings: Findings,
    pub grades: Arc<Grades>,
    pub counts: Arc<SiteCounts>,
    index: usize,
    check_options: crawlsight_catalog::Options,
    pub(super) all_settings: Arc<Settings>,
    pub(super) metrics: Arc<Metrics>,
    pub verifier: Arc<Verifier>,
    pub site_store: SiteStore,
    pub(super) fetchers: Fetchers,
    pub(super) sources: Arc<Providers>,
    pub(super) grade_queue: Arc<GradeQueue>,
    pub(super) watched_bytes: Arc<Semaphore>,
    pub(super) backoff: Arc<Backoff>,
    pub(super) edge: Option<Edge>,
    pub(super) snapshot: ArcSwap<SiteSnapshot>,
    pub(super) public: PublicUrls,
    pub(super) caches: SiteCaches,
    pub(super) distrusted: DistrustedProbes,
    pub(super) cpu_throttle: Arc<CpuThrottle>,
    pub(super) live_pages: LivePages,
    pub(super) live_payments: LivePayments,
    pub(super) activity: Activities,
    pub(super) refusals: Mutex<RefusalStreaks>,
    pub(super) browsers: Mutex<BrowserControl>,
    pub(super) verified_trials: Queue,
    pub(super) strangers_trials: Queue,
    pub(super) verified_bodies: ByteBudget,
    pub(super) strangers_bodies: ByteBudget,
    pub(super) watch_status: WatchStatus,
    pub(super) agent_log: Option<Arc<AgentLog>>,
    /// A checksum of `origin_ca` as the fetchers have it.
    pub(super) authorities: Option<u64>,
    pub(super) tasks: Tasks,
}

/// The way to the origin for each class of the budget.
pub(super) struct Fetchers {
    pub watch: Fetcher,
    pub recheck: Fetcher,
    pub verified: Fetcher,
    pub stranger: Fetcher,
    pub none: Fetcher,
}

pub(super) struct WatchStatus {
    /// Traffic has seen something that the watch should not wait for.
    pub wake: Notify,
    pub robots_read: Notify,
    pub last_round: Mutex<Instant>,
    pub next_discovery: Mutex<Instant>,
    /// The last round was served no key page.
    pub is_blind: AtomicBool,
    pub has_watched: AtomicBool,
    pub has_discovered: AtomicBool,
}

impl SiteMonitor {
    /// `before` is the same site under the settings that a reload replaces.
    pub(super) fn new(
        index: usize,
        services: &Services,
        none: Fetcher,
        before: Option<&Self>,
    ) -> Arc<Self> {
        let Services { settings, metrics, .. } = services;
        let site = &settings.sites[index];
        let pacer = |class: Class, backoff: &Arc<Backoff>| {
            let fetches = metrics.fetches.with_label_values(&[&site.name, class.label()]);
            Arc::new(ClassPacer {
                class,
                budget: services.budget.clone(),
                backoff: backoff.clone(),
                fetches,
            })
        };
        let backoff = Backoff::new(settings, &services.budget);
        let [watch, recheck, verified, stranger] =
            [Class::Watch, Class::Recheck, Class::Verified, Class::Stranger]
                .map(|class| none.paced(pacer(class, &backoff)));
        let edge = site.public_url.as_ref().map(|url| {
            let pace = pacer(Class::Watch, &Backoff::new(settings, &services.budget));
            Edge::new(none.routed(Route::direct(url, false)).paced(pace))
        });
        let site_store = SiteStore::new(&services.store, site);
        let mut monitor = Self {
            findings: Findings::restore(
                site,
                &settings.registry,
                metrics.clone(),
                site_store.clone(),
                services.webhooks.clone(),
                before.map(|before| &before.findings),
            ),
            grades: before
                .map_or_else(|| Grades::open(&site_store), |before| before.grades.clone()),
            counts: services.process.counts.lock().entry(site.name.clone()).or_default().clone(),
            index,
            check_options: grading::check_options(site),
            all_settings: settings.clone(),
            metrics: metrics.clone(),
            verifier: services.identities.verifier.clone(),
            snapshot: ArcSwap::from_pointee(SiteSnapshot::restore(site, none.route(), &site_store)),
            activity: Activities::restore(
                &site.name,
                &settings.registry,
                metrics.clone(),
                site_store.clone(),
            ),
            distrusted: DistrustedProbes::restore(&site_store),
            site_store,
            sources: services.sources.clone(),
            grade_queue: services.process.grade_queue.clone(),
            watched_bytes: services.process.watched_bytes.clone(),
            fetchers: Fetchers { watch, recheck, verified, stranger, none },
            backoff,
            edge,
            public: PublicUrls::new(&site.public_paths),
            cpu_throttle: services.cpu_throttle.clone(),
            live_pages: LivePages::new(),
            live_payments: LivePayments::default(),
            caches: SiteCaches::new(settings.audit.watch_every, services.copies.clone()),
            refusals: Mutex::default(),
            browsers: Mutex::default(),
            verified_trials: Queue::default(),
            strangers_trials: Queue::default(),
            verified_bodies: services.verified_bodies.clone(),
            strangers_bodies: services.strangers_bodies.clone(),
            watch_status: WatchStatus {
                wake: Notify::new(),
                robots_read: Notify::new(),
                last_round: Mutex::new(Instant::now()),
                next_discovery: Mutex::new(Instant::now()),
                is_blind: before.is_some_and(Self::is_blind).into(),
                has_watched: AtomicBool::new(false),
                has_discovered: AtomicBool::new(false),
            },
            agent_log: services.agent_log.clone(),
            authorities: super::reload::authorities_of(site),
            tasks: Tasks::default(),
        };
        monitor.start_series();
        monitor.restore_grade_series();
        for (token, at) in monitor.activity.last_successes() {
            monitor.refusals.lock().restore(
                &token,
                std::time::UNIX_EPOCH + std::time::Duration::from_secs(at.min(crate::clock::now())),
            );
        }
        before.inspect(|before| monitor.carry_over(before));
        Arc::new(monitor)
    }

    pub(super) fn start(self: &Arc<Self>, runtime: &Handle) {
        let runtime = self.tasks.on(runtime);
        runtime.spawn(self.clone().watch());
        runtime.spawn(self.clone().discover());
        runtime.spawn(self.clone().recheck());
        runtime.spawn(self.clone().run_grades());
        for nth in 0..VERIFIED_WORKERS + STRANGER_WORKERS {
            runtime.spawn(self.clone().run_trials(nth < VERIFIED_WORKERS));
        }
    }

    pub fn name(&self) -> &str {
        &self.settings().name
    }

    pub fn settings(&self) -> &Site {
        &self.all_settings.sites[self.index]
    }

    pub fn route(&self) -> &Route {
        self.fetchers.none.route()
    }

    pub fn skip(&self, reason: Skipped) {
        self.metrics.skipped.with_label_values(&[self.name(), reason.label()]).inc();
    }

    pub(super) fn is_ready(&self) -> bool {
        self.watch_status.has_watched.load(Ordering::Relaxed)
            && self.watch_status.has_discovered.load(Ordering::Relaxed)
    }

    pub(super) fn is_blind(&self) -> bool {
        self.watch_status.is_blind.load(Ordering::Relaxed)
    }

    pub(super) fn count(&self, check: &str, result: Mark) {
        self.counts.note_result(check, result);
        self.live_checks(check, result).inc();
    }

    pub(super) fn live_checks(&self, check: &str, result: Mark) -> IntCounter {
        self.metrics.live_checks.with_label_values(&[self.name(), check, result.label()])
    }

    /// Calls `judge` with what checks need to know about the origin.
    pub(super) fn judge<T>(&self, judge: impl FnOnce(&Context) -> T) -> T {
        self.judge_from(self.route(), Vantage::Origin, judge)
    }

    pub(super) fn judge_from<T>(
        &self,
        route: &Route,
        vantage: Vantage,
        judge: impl FnOnce(&Context) -> T,
    ) -> T {
        let snapshot = self.snapshot.load();
        let intent = Intent {
            registry: &self.all_settings.registry,
            policy: &self.settings().policy,
            pinned: snapshot.pin.as_ref().map(|pin| &*pin.robots),
            current: &snapshot.robots.file,
        };
        judge(&Context {
            intent,
            key_paths: &snapshot.key_paths,
            vantage,
            options: &self.check_options,
            curl: &|url, persona| route.curl(url, persona),
        })
    }

    pub(super) fn wants(&self, agent: &Agent, path: &str) -> bool {
        self.judge(|context| context.intent.wants(agent, path))
    }

    /// The agents to probe as, each from an address of its own where one is known.
    pub(super) fn probes(&self) -> Vec<Probe> {
        let agents = self.all_settings.registry.agents().iter();
        let probe = |agent: &Arc<Agent>| {
            let token = &agent.token;
            let address =
                self.caches.addresses.get(token).or_else(|| self.verifier.sample_address(token));
            let address = address.filter(|_| self.all_settings.audit.replay_address);
            Probe::new(agent.clone(), address, |other| self.verifier.contains(token, other))
        };
        agents
            .filter(|agent| agent.probe && !self.backoff.is_cooling_down(&agent.token))
            .map(probe)
            .collect()
    }

    pub(super) fn export_at_scrape(&self) {
        let site = [self.name()];
        self.metrics
            .requests
            .with_label_values(&site)
            .inc_by(self.counts.requests.take_unexported());
        self.metrics.watch_blind.with_label_values(&site).set(self.is_blind().into());
        self.metrics
            .watch_age
            .with_label_values(&site)
            .set(self.watch_status.last_round.lock().elapsed().as_secs_f64());
        self.metrics
            .fetch_backoff
            .with_label_values(&site)
            .set(self.backoff.backoff().as_secs_f64());
        self.export_grade_age();
    }

    /// A counter that first appears at 1 shows no increase.
    fn start_series(&self) {
        let (site, metrics) = (self.name(), &self.metrics);
        let registry = &self.all_settings.registry;
        for agent in registry.agents().iter().filter(|agent| agent.major && !agent.robots_only) {
            for (identity, outcome) in
                Identity::ALL.iter().flat_map(|identity| Outcome::ALL.map(|one| (identity, one)))
            {
                metrics.agent_requests.with_label_values(&[
                    site,
                    &agent.token,
                    identity.label(),
                    outcome.label(),
                ]);
            }
        }
        for (check, result) in
            FINDING_CHECKS.iter().flat_map(|check| Mark::ALL.map(|one| (check, one)))
        {
            self.live_checks(check, result);
        }
        for (check, result) in page_checks()
            .chain(DEMAND_CHECKS)
            .flat_map(|check| [(check, Mark::Pass), (check, Mark::Fail)])
        {
            self.live_checks(check.id, result);
        }
        for reason in Skipped::ALL {
            metrics.skipped.with_label_values(&[site, reason.label()]);
        }
        metrics
            .watch_interval
            .with_label_values(&[site])
            .set(self.all_settings.audit.watch_every.as_secs_f64());
        let leaves_grades = self.all_settings.leaves_grades_to_another();
        if leaves_grades || self.all_settings.grade.every.is_some() {
            metrics.grader.with_label_values(&[site]).set((!leaves_grades).into());
        }
        if self.settings().edge.probe {
            metrics.edge_verified.with_label_values(&[site]);
        }
    }
}
