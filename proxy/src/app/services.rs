//! What all sites use together. A reload keeps each part whose settings it leaves alone.

use std::sync::Arc;

use crawlsight_config::Settings;
use crawlsight_gather::providers::Providers;
use prometheus::Registry;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;

use crate::audit::comparer::baselines::BrowserCopies;
use crate::audit::cpu_throttle::CpuThrottle;
use crate::audit::dispatcher::Dispatcher;
use crate::audit::fetch::OriginBudgets;
use crate::audit::grader::GradeQueue;
use crate::audit::intake::known_bodies::KnownBodies;
use crate::audit::prober::WATCHED_BYTES;
use crate::audit::site_state::key_pages::KeyPageCopies;
use crate::identity::Verifier;
use crate::model::observation::{Drops, InFlight};
use crate::sinks::agent_log::AgentLog;
use crate::sinks::webhook::Webhooks;
use crate::sources::marks::{Keys, MarkReader};
use crate::store::{Address, ProviderCache, StoreHandle};
use crate::util::byte_budget::ByteBudget;
use crate::util::failure::Failure;
use crate::util::metrics::Metrics;
use crate::util::tasks::Tasks;

/// For bodies on their way to the audit.
const CAPTURED_BYTES: usize = 24 * 1024 * 1024;
/// For each of the two comparison queues.
const WAITING_BYTES: usize = 12 * 1024 * 1024;

#[derive(Clone)]
pub struct Services {
    pub settings: Arc<Settings>,
    pub identities: Arc<Identities>,
    pub store: Arc<StoreHandle>,
    pub sources: Arc<Providers>,
    pub webhooks: Arc<Webhooks>,
    pub agent_log: Option<Arc<AgentLog>>,
    pub marks: MarkReader,
    pub copies: BrowserCopies,
    pub known_bodies: Arc<KnownBodies>,
    pub captures: ByteBudget,
    pub waiting_bodies: [ByteBudget; 2],

    // These last as long as the process.
    pub metrics: Metrics,
    pub drops: Drops,
    pub dispatcher: Arc<Dispatcher>,
    pub in_flight: InFlight,
    pub key_pages: KeyPageCopies,
    pub budgets: Arc<OriginBudgets>,
    pub cpu_throttle: Arc<CpuThrottle>,
    pub grade_queue: Arc<GradeQueue>,
    pub watched_bytes: Arc<Semaphore>,
}

pub struct Identities {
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
        let metrics = old.map(|old| old.metrics.clone()).unwrap_or_default();
        let identities = match same(&["identity", "agent", "offline", "data_dir", "timeouts"]) {
            Some(old) => old.identities.clone(),
            None => Identities::new(&settings)?,
        };
        let agent_log = match same(&["agent_log"]) {
            Some(old) => old.agent_log.clone(),
            None => settings.agent_log.as_deref().map(AgentLog::start).transpose()?.map(Arc::new),
        };
        let store = match (old.filter(|old| old.store.fleet().is_some()), Address::of(&settings)?) {
            (Some(old), _) => old.store.clone(),
            (None, Some(address)) => {
                StoreHandle::share(address, &settings.data_dir).map_err(Failure::unmeasured)?
            }
            (None, None) => open_store(&settings, same(&["data_dir"])),
        };
        let webhooks = match same(&["webhook", "access", "offline", "timeouts"]) {
            Some(old) if Arc::ptr_eq(&old.store, &store) => old.webhooks.clone(),
            // After a reload, the senders of the old settings still hold what is unsent.
            _ => Webhooks::new(
                &settings,
                &metrics,
                &store,
                old.is_none() && store.fleet().is_none(),
            )?,
        };
        let sources = match same(&["sources", "offline"]) {
            Some(old) if Arc::ptr_eq(&old.store, &store) => old.sources.clone(),
            _ => Arc::new(Providers::new(&settings, ProviderCache::new(&store))),
        };
        let audit = &settings.audit;
        let bytes = |least: usize| ByteBudget::new(least.max(2 * audit.max_body), &metrics);
        let (captures, waiting_bodies) = match old {
            Some(old) if old.settings.audit.max_body == audit.max_body => {
                (old.captures.clone(), old.waiting_bodies.clone())
            }
            _ => (bytes(CAPTURED_BYTES), [WAITING_BYTES; 2].map(bytes)),
        };
        let keys = Keys::create(&settings, old.map(|old| old.marks.keys()), store.fleet());
        let in_flight = kept(old, |old| &old.in_flight, InFlight::default);
        Ok(Self {
            marks: match old {
                Some(old) => old.marks.with_keys(keys),
                None => MarkReader::new(keys),
            },
            copies: kept(
                same(&["audit"]),
                |old| &old.copies,
                || BrowserCopies::new(audit.watch_every),
            ),
            known_bodies: kept(
                same(&["audit"]),
                |old| &old.known_bodies,
                || KnownBodies::new().into(),
            ),
            drops: Drops::new(&metrics),
            dispatcher: kept(old, |old| &old.dispatcher, Arc::default),
            key_pages: kept(old, |old| &old.key_pages, KeyPageCopies::default),
            budgets: kept(old, |old| &old.budgets, Arc::default),
            cpu_throttle: kept(
                old,
                |old| &old.cpu_throttle,
                || CpuThrottle::new(in_flight.clone()).into(),
            ),
            grade_queue: kept(old, |old| &old.grade_queue, Arc::default),
            watched_bytes: kept(
                old,
                |old| &old.watched_bytes,
                || Semaphore::new(WATCHED_BYTES).into(),
            ),
            in_flight,
            captures,
            waiting_bodies,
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
        self.budgets.start(runtime);
        let Identities { verifier, tasks, .. } = &*self.identities;
        if !tasks.are_running() {
            tasks.spawn(runtime, verifier.clone().refresh_forever());
        }
        self.webhooks.start(runtime);
    }
}

fn kept<T: Clone>(old: Option<&Services>, part: fn(&Services) -> &T, new: impl FnOnce() -> T) -> T {
    old.map_or_else(new, |old| part(old).clone())
}

impl Identities {
    fn new(settings: &Settings) -> Result<Arc<Self>, Failure> {
        let metrics = Registry::new();
        let verifier = Verifier::new(settings, &metrics).map_err(Failure::usage)?;
        Ok(Arc::new(Self { verifier, metrics, tasks: Tasks::default() }))
    }
}

/// A store that could not be opened is tried again.
fn open_store(settings: &Settings, old: Option<&Services>) -> Arc<StoreHandle> {
    let folder = &settings.data_dir;
    match old {
        Some(old) if !old.store.keeps_nothing() => old.store.clone(),
        Some(old) => StoreHandle::open(folder).unwrap_or_else(|_| old.store.clone()),
        None => StoreHandle::open_or_go_without(folder),
    }
}
