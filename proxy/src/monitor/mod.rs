//! The audit: all that happens off the request path.

mod activity;
mod agent_log;
mod agents;
mod backoff;
mod browsers;
mod budget;
mod caches;
mod counts;
mod cpu_throttle;
mod discovery;
mod distrusted;
mod edge;
#[cfg(debug_assertions)]
mod failpoints;
mod grades;
mod intake;
mod inventory;
mod known_bodies;
mod live_pages;
mod live_payments;
mod logged;
mod peers;
mod public;
mod queue;
mod recheck;
mod refusals;
mod reload;
mod robots;
mod rules;
mod services;
mod site;
mod verified;
mod watch;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use crawlsight_config::Settings;
use futures::FutureExt;
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio::time::Instant;

pub use agents::{AgentStatus, AgentSummary};
pub use logged::Logged;
pub use peers::PEERS_RUBRIC;
pub use site::SiteMonitor;

use crate::clock;
use crate::failure::Failure;
use crate::identity::{Identity, Verifier};
use crate::marks::MarkReader;
use crate::metrics::{Dropped, Metrics};
use crate::observation::{InFlight, Observation, ObservationSender};
use crate::tasks::Tasks;
use peers::PeerMonitor;
use reload::Plan;
use services::{ProcessState, Services};

const READY_WITHIN: Duration = Duration::from_secs(5);
const READY_POLL: Duration = Duration::from_millis(10);
const GATHER_FOR: Duration = Duration::from_millis(1);
const HOUSEKEEPING: Duration = Duration::from_secs(1);
const PRUNE_EVERY: u64 = 3600;

pub struct Monitor {
    pub settings: Arc<Settings>,
    pub metrics: Arc<Metrics>,
    pub intake: ObservationSender,
    services: Services,
    sites: Vec<Arc<SiteMonitor>>,
    /// In the order of the settings.
    peers: Vec<PeerMonitor>,
    waiting: Mutex<Option<mpsc::Receiver<Observation>>>,
    started: Instant,
    tasks: Tasks,
}

impl Monitor {
    /// Takes over from `old`, which an error leaves running.
    pub fn new(settings: Settings, old: Option<&Self>) -> Result<Arc<Self>, Failure> {
        let services = Services::new(settings, old.map(|old| &old.services))?;
        let plans = reload::plan(&services, old)?;
        old.inspect(|old| old.retire(&services, &plans));

        let (settings, metrics) = (services.settings.clone(), services.metrics.clone());
        let process = services.process.clone();
        let mut latest = process.latest.write();
        old.inspect(|old| old.forget_series(&settings, &plans));
        process
            .counts
            .lock()
            .retain(|name, _| settings.sites.iter().any(|site| site.name == *name));
        services.budget.set_rate(settings.audit.fetches_per_second);
        let site = |(index, plan)| match plan {
            Plan::Keep(site) => site,
            Plan::Start { fetcher, before } => {
                SiteMonitor::new(index, &services, *fetcher, before.as_deref())
            }
        };
        let sites = plans.into_iter().enumerate().map(site).collect();
        let (intake, waiting) = ObservationSender::new(
            settings.audit.queue,
            services.captures.clone(),
            metrics.clone(),
        );
        metrics.queue_capacity.set(settings.audit.queue as i64);
        metrics.fetch_budget.set(settings.audit.fetches_per_second);
        metrics.config_info.reset();
        metrics.config_info.with_label_values(&[settings.fingerprint().hash()]).set(1);
        let peers =
            settings.peers.sites.iter().map(|peer| PeerMonitor::restore(peer, &services.store));
        let monitor = Arc::new(Self {
            peers: peers.collect(),
            settings,
            metrics,
            services,
            sites,
            intake,
            waiting: Mutex::new(Some(waiting)),
            started: Instant::now(),
            tasks: Tasks::default(),
        });
        *latest = Arc::downgrade(&monitor);
        Ok(monitor)
    }

    /// Whether [`Monitor::new`] would accept the settings. Writes nothing.
    pub fn check(settings: &Settings) -> Result<(), Failure> {
        Verifier::new(settings, &prometheus::Registry::new()).map_err(Failure::usage)?;
        settings.sites.iter().try_for_each(|site| reload::fetcher(settings, site).map(drop))
    }

    pub fn start(self: &Arc<Self>, runtime: &Handle) {
        self.services.start(runtime);
        if let Some(waiting) = self.waiting.lock().take() {
            runtime.spawn(read_intake(
                waiting,
                self.settings.clone(),
                self.services.process.clone(),
            ));
        }
        self.tasks.on(runtime).spawn(self.clone().keep_house());
        self.tasks.on(runtime).spawn(self.clone().grade_peers());
        let new = self.sites.iter().filter(|site| !site.tasks.are_running());
        new.for_each(|site| site.start(runtime));
    }

    /// Ends all fetching. Requests are still counted.
    pub fn stop(&self) {
        let own = [&self.tasks, &self.services.identities.tasks];
        Tasks::stop(self.sites.iter().map(|site| &site.tasks).chain(own));
        self.sites.iter().for_each(|site| site.interrupt_grade("crawlsight stopped"));
    }

    /// Call before a successor starts, and flush after it.
    pub fn hand_over_grades(&self) {
        self.sites.iter().for_each(|site| site.hand_over_grade());
    }

    /// Call before the process ends.
    pub fn close(&self) {
        self.sites.iter().for_each(|site| site.activity.save());
        self.services.store.close();
        self.services.agent_log.as_ref().inspect(|log| log.flush());
    }

    pub fn in_flight(&self) -> &InFlight {
        &self.services.process.in_flight
    }

    pub fn is_store_healthy(&self) -> bool {
        self.services.store.is_healthy()
    }

    pub fn marks(&self) -> &MarkReader {
        &self.services.marks
    }

    /// In the order of the settings.
    pub fn sites(&self) -> &[Arc<SiteMonitor>] {
        &self.sites
    }

    pub fn is_ready(&self) -> bool {
        self.started.elapsed() >= READY_WITHIN || self.sites.iter().all(|site| site.is_ready())
    }

    pub fn render_metrics(&self) -> prometheus::Result<String> {
        let latest = self.services.process.latest.read();
        latest.upgrade().as_deref().unwrap_or(self).render_own_metrics()
    }

    fn render_own_metrics(&self) -> prometheus::Result<String> {
        let length = |queue: &str, length: usize| {
            self.metrics.queue_length.with_label_values(&[queue]).set(length as i64)
        };
        length("intake", self.intake.waiting());
        length("verified", self.sites.iter().map(|site| site.verified_trials.len()).sum());
        length("stranger", self.sites.iter().map(|site| site.strangers_trials.len()).sum());
        self.sites.iter().for_each(|site| site.export_at_scrape());
        self.metrics.in_flight.set(self.in_flight().count() as i64);
        self.metrics.store_healthy.set(self.is_store_healthy().into());
        self.metrics.render(&self.services.identities.metrics)
    }

    /// Waits until all that is known has been stored. Gives false if the disk has refused some.
    pub fn flush(&self) -> bool {
        self.sites.iter().for_each(|site| site.activity.save());
        self.services.store.flush()
    }

    /// `index` is where older settings had the site, and most likely where it still is.
    fn site_named(&self, name: &str, index: usize) -> Option<Arc<SiteMonitor>> {
        self.sites
            .get(index)
            .into_iter()
            .chain(&self.sites)
            .find(|site| site.name() == name)
            .cloned()
    }

    async fn keep_house(self: Arc<Self>) {
        for tick in 0u64.. {
            if tick.is_multiple_of(PRUNE_EVERY) {
                let oldest = clock::now().saturating_sub(self.settings.store.keep.as_secs());
                let in_use: Vec<_> = self.sites.iter().map(|site| &site.site_store).collect();
                self.services.store.prune(oldest);
                self.services.store.prune_other_sites(oldest, &in_use);
            }
            self.sites.iter().for_each(|site| site.activity.save());
            tokio::time::sleep(HOUSEKEEPING).await;
        }
    }
}

/// Reads the requests that began under `settings`, until the last has ended. The newest settings
/// judge them.
async fn read_intake(
    mut waiting: mpsc::Receiver<Observation>,
    settings: Arc<Settings>,
    process: Arc<ProcessState>,
) {
    // Until then neither the policy nor the public URLs are known.
    while process.monitor().is_some_and(|monitor| !monitor.is_ready()) {
        tokio::time::sleep(READY_POLL).await;
    }
    let site_of = {
        let process = process.clone();
        move |index: usize| process.monitor()?.site_named(&settings.sites[index].name, index)
    };
    while let Some(observation) = next_in_batches(&mut waiting).await {
        let Some(site) = site_of(observation.site) else { continue };
        let known = site.verifier.verify_now(&observation.claim, &observation.credentials);
        if known.is_none()
            && let Ok(permit) = process.lookups.clone().try_acquire_owned()
        {
            let site_of = site_of.clone();
            tokio::spawn(async move {
                let identity =
                    site.verifier.verify(&observation.claim, &observation.credentials).await;
                if let Some(site) = site_of(observation.site) {
                    catch_panic(&site.metrics, site.observe(observation, identity)).await;
                }
                drop(permit);
            });
            continue;
        }
        let identity = known.unwrap_or(Identity::Unverifiable);
        catch_panic(&site.metrics, site.observe(observation, identity)).await;
    }
}

/// Lets a few gather when none waits, so that the proxy need not wake a thread for each.
async fn next_in_batches(waiting: &mut mpsc::Receiver<Observation>) -> Option<Observation> {
    if waiting.is_empty() {
        tokio::time::sleep(GATHER_FOR).await;
    }
    waiting.recv().await
}

/// Runs one piece of audit work, so that a panic in it ends nothing else.
async fn catch_panic<T>(metrics: &Metrics, work: impl Future<Output = T>) -> Option<T> {
    AssertUnwindSafe(work)
        .catch_unwind()
        .await
        .inspect_err(|_| metrics.drop_one(Dropped::Panic))
        .ok()
}
