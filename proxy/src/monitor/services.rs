//! What all sites use together. A reload keeps each part whose settings it leaves alone.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use crawlsight_config::Settings;
use crawlsight_gather::providers::Providers;
use parking_lot::{Mutex, RwLock};
use prometheus::Registry;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;

use super::Monitor;
use super::agent_log::AgentLog;
use super::budget::FetchRateLimiter;
use super::caches::BrowserCopies;
use super::counts::SiteCounts;
use super::cpu_throttle::CpuThrottle;
use super::grades::GradeQueue;
use super::watch::WATCHED_BYTES;
use crate::failure::Failure;
use crate::identity::Verifier;
use crate::marks::{Keys, MarkReader};
use crate::metrics::Metrics;
use crate::observation::ByteBudget;
use crate::observation::InFlight;
use crate::store::{ProviderCache, Store};
use crate::tasks::Tasks;
use crate::webhook::Webhooks;

/// For bodies on their way to the audit.
const CAPTURED_BYTES: usize = 24 * 1024 * 1024;
/// For each of the two comparison queues.
const WAITING_BYTES: usize = 12 * 1024 * 1024;
/// More than the verifier lets wait, so that it is the one to answer from what it knows.
const MAX_IDENTITY_LOOKUPS: usize = 2048;

pub(super) struct Services {
    pub settings: Arc<Settings>,
    pub metrics: Arc<Metrics>,
    pub process: Arc<ProcessState>,
    pub identities: Arc<Identities>,
    pub store: Arc<Store>,
    pub sources: Arc<Providers>,
    pub webhooks: Arc<Webhooks>,
    pub agent_log: Option<Arc<AgentLog>>,
    pub marks: MarkReader,
    pub copies: BrowserCopies,
    pub budget: Arc<FetchRateLimiter>,
    pub cpu_throttle: Arc<CpuThrottle>,
    pub captures: ByteBudget,
    pub verified_bodies: ByteBudget,
    pub strangers_bodies: ByteBudget,
}

/// One for the life of the process.
pub(super) struct ProcessState {
    /// The monitor in force. A reload holds the lock while it changes the series.
    pub latest: RwLock<Weak<Monitor>>,
    pub in_flight: InFlight,
    /// By the name of the site.
    pub counts: Mutex<HashMap<String, Arc<SiteCounts>>>,
    pub lookups: Arc<Semaphore>,
    pub grade_queue: Arc<GradeQueue>,
    pub watched_bytes: Arc<Semaphore>,
    tasks: Tasks,
}

pub(super) struct Identities {
    pub verifier: Arc<Verifier>,
    /// Of their own, since the settings say which feeds there are.
    pub metrics: Registry,
    pub tasks: Tasks,
}

impl Services {
    /// Leaves `old` as it is, so a failure costs it nothing.
    pub fn new(settings: Settings, old: Option<&Self>) -> Result<Self, Failure> {
        let settings = Arc::new(settings);
        let same = |keys: &[&str]| {
            old.filter(|old| settings.fingerprint().agrees_on(old.settings.fingerprint(), keys))
        };
        let metrics = match old {
            Some(old) => old.metrics.clone(),
            None => Arc::new(Metrics::new()?),
        };
        let identities = match same(&["identity", "agent", "offline", "data_dir", "timeouts"]) {
            Some(old) => old.identities.clone(),
            None => Identities::new(&settings)?,
        };
        let agent_log = match same(&["agent_log"]) {
            Some(old) => old.agent_log.clone(),
            None => settings.agent_log.as_deref().map(AgentLog::start).transpose()?.map(Arc::new),
        };
        let store = open_store(&settings, same(&["data_dir"]));
        let webhooks = match same(&["webhook", "offline", "timeouts"]) {
            Some(old) if Arc::ptr_eq(&old.store, &store) => old.webhooks.clone(),
            // After a reload, the couriers of the old settings still hold what is unsent.
            _ => Webhooks::new(&settings, &metrics.webhook_deliveries, &store, old.is_none())?,
        };
        let sources = match same(&["sources", "offline"]) {
            Some(old) if Arc::ptr_eq(&old.store, &store) => old.sources.clone(),
            _ => Arc::new(Providers::new(&settings, ProviderCache::new(&store))),
        };
        let byte_budget = |least: usize, of: fn(&Self) -> &ByteBudget| match old {
            Some(old) if old.settings.audit.max_body == settings.audit.max_body => of(old).clone(),
            _ => {
                let bytes = least.max(2 * settings.audit.max_body);
                ByteBudget::new(bytes, metrics.held_bytes.clone())
            }
        };
        let process = old.map_or_else(ProcessState::new, |old| old.process.clone());
        let keys = Keys::create(&settings, old.map(|old| old.marks.keys()));
        Ok(Self {
            marks: match old {
                Some(old) => old.marks.with_keys(keys),
                None => MarkReader::new(keys),
            },
            copies: match same(&["audit"]) {
                Some(old) => old.copies.clone(),
                None => BrowserCopies::new(settings.audit.watch_every, old.map(|old| &old.copies)),
            },
            budget: old.map_or_else(
                || Arc::new(FetchRateLimiter::new(settings.audit.fetches_per_second)),
                |old| old.budget.clone(),
            ),
            cpu_throttle: old.map_or_else(
                || Arc::new(CpuThrottle::new(process.in_flight.clone())),
                |old| old.cpu_throttle.clone(),
            ),
            captures: byte_budget(CAPTURED_BYTES, |old| &old.captures),
            verified_bodies: byte_budget(WAITING_BYTES, |old| &old.verified_bodies),
            strangers_bodies: byte_budget(WAITING_BYTES, |old| &old.strangers_bodies),
            process,
            identities,
            store,
            sources,
            webhooks,
            agent_log,
            metrics,
            settings,
        })
    }

    /// Starts the parts that are new. A webhook's task ends by itself, after its last message.
    pub fn start(&self, runtime: &Handle) {
        if !self.process.tasks.are_running() {
            self.process.tasks.on(runtime).spawn(self.budget.clone().dispense());
        }
        let Identities { verifier, tasks, .. } = &*self.identities;
        if !tasks.are_running() {
            tasks.on(runtime).spawn(verifier.clone().refresh_forever());
        }
        self.webhooks.start(runtime);
    }
}

impl ProcessState {
    fn new() -> Arc<Self> {
        let lookups = Arc::new(Semaphore::new(MAX_IDENTITY_LOOKUPS));
        Arc::new(Self {
            latest: RwLock::default(),
            in_flight: InFlight::default(),
            counts: Mutex::default(),
            lookups,
            grade_queue: Arc::default(),
            watched_bytes: Arc::new(Semaphore::new(WATCHED_BYTES)),
            tasks: Tasks::default(),
        })
    }

    pub fn monitor(&self) -> Option<Arc<Monitor>> {
        self.latest.read().upgrade()
    }
}

impl Identities {
    fn new(settings: &Settings) -> Result<Arc<Self>, Failure> {
        let metrics = Registry::new();
        let verifier = Verifier::new(settings, &metrics).map_err(Failure::usage)?;
        Ok(Arc::new(Self { verifier, metrics, tasks: Tasks::default() }))
    }
}

/// A store that could not be opened is tried again.
fn open_store(settings: &Settings, old: Option<&Services>) -> Arc<Store> {
    let folder = &settings.data_dir;
    match old {
        Some(old) if !old.store.keeps_nothing() => old.store.clone(),
        Some(old) => Store::open(folder).unwrap_or_else(|_| old.store.clone()),
        None => Store::open_or_go_without(folder),
    }
}
