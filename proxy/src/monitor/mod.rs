//! The audit: all that happens off the request path.

mod activity;
mod browsers;
mod budget;
mod discovery;
mod edge;
mod grades;
mod intake;
mod live_pages;
mod logged;
mod memory;
mod observation;
mod public;
mod queue;
mod ration;
mod recheck;
mod refusals;
mod restraint;
mod robots;
mod rulings;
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
use tokio::sync::{Semaphore, mpsc};
use tokio::time::Instant;

pub use edge::PROOF_PATH;
pub use logged::Logged;
pub use observation::{Observation, Response, Skipped};
pub use ration::Held;
pub use site::SiteMonitor;

use crate::clock;
use crate::failure::Failure;
use crate::identity::{Identity, Verifier};
use crate::metrics::{Dropped, Metrics};
use crate::store::Store;
use crate::webhook::Webhooks;
use budget::Budget;
use ration::Ration;

const READY_WITHIN: Duration = Duration::from_secs(5);
const READY_POLL: Duration = Duration::from_millis(10);
/// For bodies on their way to the audit, and again for each of the two comparison queues.
const RATION_BYTES: usize = 48 * 1024 * 1024;
/// More than the verifier lets wait, so that it is the one to answer from what it knows.
const MAX_IDENTITY_LOOKUPS: usize = 2048;
const HOUSEKEEPING: Duration = Duration::from_secs(1);
const PRUNE_EVERY: u64 = 3600;

pub struct Monitor {
    pub settings: Arc<Settings>,
    pub metrics: Arc<Metrics>,
    /// Bounds the bodies that the gateway keeps for the audit.
    pub captures: Ration,
    shared: Shared,
    sites: Vec<Arc<SiteMonitor>>,
    intake: mpsc::Sender<Observation>,
    waiting: Mutex<Option<mpsc::Receiver<Observation>>>,
    started: Instant,
}

/// What all sites use together.
struct Shared {
    settings: Arc<Settings>,
    metrics: Arc<Metrics>,
    verifier: Arc<Verifier>,
    store: Arc<Store>,
    webhooks: Arc<Webhooks>,
    budget: Arc<Budget>,
    verified_bodies: Ration,
    strangers_bodies: Ration,
}

impl Monitor {
    pub fn new(settings: Settings) -> Result<Arc<Self>, Failure> {
        let (settings, metrics) = (Arc::new(settings), Arc::new(Metrics::new()?));
        let ration = || {
            Ration::new(RATION_BYTES.max(2 * settings.audit.max_body), metrics.held_bytes.clone())
        };
        let shared = Shared {
            verifier: Verifier::new(&settings, &metrics.registry).map_err(Failure::usage)?,
            webhooks: Webhooks::new(&settings, metrics.webhook_deliveries.clone())?,
            store: Store::open_or_go_without(&settings.data_dir, metrics.store_healthy.clone()),
            budget: Arc::new(Budget::new(settings.audit.fetches_per_second)),
            verified_bodies: ration(),
            strangers_bodies: ration(),
            settings: settings.clone(),
            metrics: metrics.clone(),
        };
        let sites = (0..settings.sites.len())
            .map(|index| SiteMonitor::new(index, &shared))
            .collect::<Result<_, _>>()?;
        let (intake, waiting) = mpsc::channel(settings.audit.queue);
        metrics.queue_capacity.set(settings.audit.queue as i64);
        metrics.fetch_budget.set(settings.audit.fetches_per_second);
        let (captures, waiting) = (ration(), Mutex::new(Some(waiting)));
        Ok(Arc::new(Self {
            settings,
            metrics,
            captures,
            shared,
            sites,
            intake,
            waiting,
            started: Instant::now(),
        }))
    }

    pub fn start(self: &Arc<Self>, runtime: &Handle) {
        runtime.spawn(self.shared.budget.clone().dispense());
        runtime.spawn(self.shared.verifier.clone().refresh_forever());
        runtime.spawn(self.clone().read_intake());
        runtime.spawn(self.clone().keep_house());
        self.shared.webhooks.start(runtime);
        self.sites.iter().for_each(|site| site.start(runtime));
    }

    /// In the order of the settings.
    pub fn sites(&self) -> &[Arc<SiteMonitor>] {
        &self.sites
    }

    pub fn is_ready(&self) -> bool {
        self.started.elapsed() >= READY_WITHIN || self.sites.iter().all(|site| site.is_ready())
    }

    /// Never waits.
    pub fn submit(&self, observation: Observation) {
        if self.intake.try_send(observation).is_err() {
            self.metrics.drop_one(Dropped::QueueFull);
        }
    }

    pub fn render_metrics(&self) -> prometheus::Result<String> {
        let length = |queue: &str, length: usize| {
            self.metrics.queue_length.with_label_values(&[queue]).set(length as i64)
        };
        length("intake", self.intake.max_capacity() - self.intake.capacity());
        length("verified", self.sites.iter().map(|site| site.verified_trials.len()).sum());
        length("stranger", self.sites.iter().map(|site| site.strangers_trials.len()).sum());
        self.sites.iter().for_each(|site| site.export_ages());
        self.metrics.render()
    }

    /// Waits until all that is known has been stored.
    pub fn flush(&self) {
        self.sites.iter().for_each(|site| site.activity.save());
        self.shared.store.flush();
    }

    async fn read_intake(self: Arc<Self>) {
        let Some(mut waiting) = self.waiting.lock().take() else { return };
        // Until then neither the policy nor the public URLs are known.
        while !self.is_ready() {
            tokio::time::sleep(READY_POLL).await;
        }
        let lookups = Arc::new(Semaphore::new(MAX_IDENTITY_LOOKUPS));
        while let Some(observation) = waiting.recv().await {
            let (site, verifier) =
                (self.sites[observation.site].clone(), self.shared.verifier.clone());
            let known = verifier.verify_now(&observation.claim, &observation.credentials);
            if known.is_none()
                && let Ok(permit) = lookups.clone().try_acquire_owned()
            {
                tokio::spawn(async move {
                    let identity =
                        verifier.verify(&observation.claim, &observation.credentials).await;
                    contained(&site.metrics, site.observe(observation, identity)).await;
                    drop(permit);
                });
                continue;
            }
            contained(
                &self.metrics,
                site.observe(observation, known.unwrap_or(Identity::Unverifiable)),
            )
            .await;
        }
    }

    async fn keep_house(self: Arc<Self>) {
        for tick in 0u64.. {
            if tick.is_multiple_of(PRUNE_EVERY) {
                self.shared
                    .store
                    .prune(clock::now().saturating_sub(self.settings.store.keep.as_secs()));
            }
            self.sites.iter().for_each(|site| site.activity.save());
            tokio::time::sleep(HOUSEKEEPING).await;
        }
    }
}

/// Runs one piece of audit work, so that a panic in it ends nothing else.
async fn contained<T>(metrics: &Metrics, work: impl Future<Output = T>) -> Option<T> {
    AssertUnwindSafe(work)
        .catch_unwind()
        .await
        .inspect_err(|_| metrics.drop_one(Dropped::Panic))
        .ok()
}
