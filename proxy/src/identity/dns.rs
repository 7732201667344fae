//! Forward-confirmed reverse DNS, within a budget that strangers cannot raise.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crawlsight_config::Settings;
use hickory_resolver::TokioResolver;
use hickory_resolver::config::{NameServerConfig, ResolveHosts, ResolverConfig};
use hickory_resolver::net::NetError;
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::proto::rr::{Name, RData, RecordType};
use moka::policy::EvictionPolicy;
use moka::sync::Cache;
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::Says;

const MAX_ADDRESSES: u64 = 20_000;
/// Fifty addresses a second.
const INTERVAL: Duration = Duration::from_millis(20);
/// The unused budget that is saved up: a hundred addresses.
const BURST: Duration = Duration::from_secs(2);
const LONGEST_QUEUE: Duration = Duration::from_secs(1);
const QUERY_TIMEOUT: Duration = Duration::from_secs(1);
/// For all of one address's queries and their retries.
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(3);
const MAX_NAMES: usize = 3;
const KEEP_ANSWER: Duration = Duration::from_hours(1);
const KEEP_SILENCE: Duration = Duration::from_mins(1);

/// How much hangs on a lookup.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// Worth queueing for.
    OnlyProof,
    /// Fresh ranges already say no, so it gets only budget that is spare.
    SecondOpinion,
}

struct Found {
    /// The address's names that lead back to it. `None` when the resolver did not say.
    names: Option<Vec<Name>>,
    until: Instant,
}

/// Empty while the lookup is under way, so that requests from one address share it.
type Slot = Arc<OnceCell<Found>>;

pub struct ReverseDns {
    resolver: TokioResolver,
    /// Every agent's. A name under none of them is never looked up.
    suffixes: Vec<String>,
    slots: Cache<IpAddr, Slot>,
    next_turn: Mutex<Instant>,
}

impl ReverseDns {
    /// `None` when no resolver may or can be asked.
    pub fn new(settings: &Settings) -> Option<Self> {
        let server = settings.identity.dns;
        let is_local = server.is_some_and(|server| server.ip().to_canonical().is_loopback());
        if settings.offline && !is_local {
            return None;
        }
        let resolver = resolver(settings).inspect_err(|error| {
            tracing::warn!("reverse DNS is off: {error}. Name a resolver in identity.dns");
        });
        let agents = settings.registry.agents().iter();
        let now = Instant::now();
        Some(Self {
            resolver: resolver.ok()?,
            suffixes: agents.flat_map(|agent| agent.reverse_dns.clone()).collect(),
            // The default policy may refuse a new entry, and its answer would be lost.
            slots: Cache::builder()
                .max_capacity(MAX_ADDRESSES)
                .eviction_policy(EvictionPolicy::lru())
                .build(),
            next_turn: Mutex::new(now.checked_sub(BURST).unwrap_or(now)),
        })
    }

    /// Whether the address has a name under one of `suffixes`. `None` until it is looked up.
    pub fn says(&self, address: IpAddr, suffixes: &[String]) -> Option<Says> {
        Some(match &self.slot(address)?.get()?.names {
            Some(names) if names.iter().any(|name| is_under(name, suffixes)) => Says::Yes,
            Some(_) => Says::No,
            None => Says::NoAnswer,
        })
    }

    /// Whether [`ReverseDns::look_up`] would get an answer.
    pub fn has_room(&self, address: IpAddr, need: Need) -> bool {
        self.slot(address).is_some() || turn(*self.next_turn.lock(), need).is_some()
    }

    pub async fn look_up(&self, address: IpAddr, need: Need) {
        let Some((slot, start)) = self.book(address, need) else { return };
        let look_up = || async {
            tokio::time::sleep_until(start.into()).await;
            let names = tokio::time::timeout(LOOKUP_TIMEOUT, self.confirmed_names(address)).await;
            let names = names.ok().and_then(Result::ok);
            let keep = if names.is_some() { KEEP_ANSWER } else { KEEP_SILENCE };
            Found { names, until: Instant::now() + keep }
        };
        slot.get_or_init(look_up).await;
    }

    /// The address's slot, and when its lookup may start.
    fn book(&self, address: IpAddr, need: Need) -> Option<(Slot, Instant)> {
        let mut next_turn = self.next_turn.lock();
        if let Some(slot) = self.slot(address) {
            return Some((slot, Instant::now()));
        }
        let start = turn(*next_turn, need)?;
        *next_turn = start + INTERVAL;
        let slot = Slot::default();
        self.slots.insert(address, Arc::clone(&slot));
        Some((slot, start))
    }

    fn slot(&self, address: IpAddr) -> Option<Slot> {
        let is_current = |slot: &Slot| slot.get().is_none_or(|found| Instant::now() < found.until);
        self.slots.get(&address).filter(is_current)
    }

    async fn confirmed_names(&self, address: IpAddr) -> Result<Vec<Name>, NetError> {
        let pointers = self.records(address.into(), RecordType::PTR).await?;
        let names = pointers.into_iter().filter_map(|record| match record {
            RData::PTR(pointer) if is_under(&pointer.0, &self.suffixes) => Some(pointer.0),
            _ => None,
        });
        let forward = if address.is_ipv4() { RecordType::A } else { RecordType::AAAA };
        let mut confirmed = Vec::new();
        for name in names.take(MAX_NAMES) {
            let records = self.records(name.clone(), forward).await?;
            if records.iter().any(|record| record.ip_addr() == Some(address)) {
                confirmed.push(name);
            }
        }
        Ok(confirmed)
    }

    /// An answer that there is no such record is an empty list. No answer is an error.
    async fn records(&self, name: Name, kind: RecordType) -> Result<Vec<RData>, NetError> {
        match self.resolver.lookup(name, kind).await {
            Ok(found) => Ok(found.answers().iter().map(|record| record.data.clone()).collect()),
            Err(error) if error.is_no_records_found() => Ok(Vec::new()),
            Err(error) => Err(error),
        }
    }
}

fn resolver(settings: &Settings) -> Result<TokioResolver, NetError> {
    let mut builder = match settings.identity.dns {
        None => TokioResolver::builder_tokio()?,
        Some(address) => {
            let mut server = NameServerConfig::udp_and_tcp(address.ip());
            server.connections.iter_mut().for_each(|connection| connection.port = address.port());
            let config = ResolverConfig::from_name_servers(vec![server]);
            TokioResolver::builder_with_config(config, TokioRuntimeProvider::default())
        }
    };
    let options = builder.options_mut();
    options.timeout = QUERY_TIMEOUT;
    options.attempts = 1;
    options.cache_size = 0;
    options.use_hosts_file = ResolveHosts::Never;
    // Room for every lookup that the budget lets start.
    options.max_active_requests = 512;
    builder.build()
}

fn turn(next: Instant, need: Need) -> Option<Instant> {
    let now = Instant::now();
    let start = now.checked_sub(BURST).map_or(next, |earliest| next.max(earliest));
    let wait = if need == Need::OnlyProof { LONGEST_QUEUE } else { Duration::ZERO };
    (start <= now + wait).then_some(start)
}

/// Compares whole labels, since a label may itself hold a dot.
fn is_under(name: &Name, suffixes: &[String]) -> bool {
    suffixes.iter().any(|suffix| {
        let mut labels = name.iter().rev();
        let mut wanted = suffix.trim_matches('.').rsplit('.');
        wanted
            .all(|part| labels.next().is_some_and(|own| own.eq_ignore_ascii_case(part.as_bytes())))
    })
}
