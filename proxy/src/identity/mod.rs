//! Whether a request comes from the agent that it names. `docs/reference/agents.md` gives the rules.

mod cache;
mod dns;
mod download;
mod feed;
mod keys;
mod message;
mod metrics;
mod signature;
mod sources;
#[cfg(test)]
mod tests;
mod warnings;

pub use download::is_loopback;

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use crawlsight_config::{Claim, Settings};
use futures::future::join_all;
use tokio::sync::Semaphore;

use crate::model::identity::{Credentials, Identity, SignedRequest};
use dns::{Need, ReverseDns};
use download::Downloader;
use feed::Feed;
use sources::Sources;
use warnings::{Sighting, Warnings};

/// The longest that a request waits for lookups.
const PATIENCE: Duration = Duration::from_secs(5);
/// Requests beyond these are judged on what is already known.
const MAX_WAITING: usize = 1024;

/// What one method says of a claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Says {
    Yes,
    No,
    /// The method does not apply, or its data is missing or stale.
    Nothing,
    /// It was asked and gave no answer, which might have been yes.
    NoAnswer,
}

/// An identity by what is known now, and the lookups that could change it.
struct Judgement<'a> {
    identity: Identity,
    first_copies: Vec<&'a Feed>,
    keys: Option<&'a Feed>,
    name: Option<(IpAddr, Need)>,
}

impl Judgement<'_> {
    fn settled(identity: Identity) -> Self {
        Self { identity, first_copies: Vec::new(), keys: None, name: None }
    }

    fn is_settled(&self) -> bool {
        self.first_copies.is_empty() && self.keys.is_none() && self.name.is_none()
    }
}

pub struct Verifier {
    sources: Sources,
    downloader: Downloader,
    dns: Option<ReverseDns>,
    waiting: Semaphore,
    warnings: Warnings,
}

impl Verifier {
    /// Reads the configured files and the disk cache. Needs no runtime and writes nothing.
    pub fn new(settings: &Settings, metrics: &prometheus::Registry) -> Result<Arc<Self>, String> {
        let sources = Sources::open(settings)?;
        let unregistered = |error| format!("cannot register the identity metrics: {error}");
        metrics::register(metrics, &sources.feeds).map_err(unregistered)?;
        Ok(Arc::new(Self {
            sources,
            downloader: Downloader::new(settings),
            dns: ReverseDns::new(settings),
            waiting: Semaphore::new(MAX_WAITING),
            warnings: Warnings::new(metrics).map_err(unregistered)?,
        }))
    }

    /// One pass over the feeds that are due. Copies are cached only if `data_dir` exists.
    pub async fn refresh(&self) {
        join_all(self.sources.feeds.iter().map(|feed| feed.refresh(&self.downloader))).await;
    }

    /// Keeps every feed and file current. A slow one holds up no other.
    pub async fn refresh_forever(self: Arc<Self>) {
        let feeds = self.sources.feeds.iter();
        join_all(feeds.map(|feed| feed.refresh_forever(&self.downloader))).await;
        std::future::pending().await
    }

    /// The identity, or `None` when it takes a lookup.
    pub fn verify_now(&self, claim: &Claim, credentials: &Credentials) -> Option<Identity> {
        let judgement = self.judge(claim, credentials);
        judgement.is_settled().then_some(judgement.identity)
    }

    /// The identity, after any lookups that it takes. Ends within five seconds.
    pub async fn verify(&self, claim: &Claim, credentials: &Credentials) -> Identity {
        let judgement = self.judge(claim, credentials);
        if judgement.is_settled() {
            return judgement.identity;
        }
        let Ok(_place) = self.waiting.try_acquire() else { return judgement.identity };
        let first_copies = join_all(judgement.first_copies.iter().map(|feed| feed.first_attempt()));
        let keys = async {
            if let Some(feed) = judgement.keys {
                feed.refetch(&self.downloader).await;
            }
        };
        let name = async {
            if let Some((dns, (address, need))) = self.dns.as_ref().zip(judgement.name) {
                dns.look_up(address, need).await;
            }
        };
        let lookups = futures::future::join3(first_copies, keys, name);
        let _ = tokio::time::timeout(PATIENCE, lookups).await;
        self.judge(claim, credentials).identity
    }

    /// Whether an address is in an agent's last known ranges, stale or not.
    pub fn contains(&self, token: &str, address: IpAddr) -> bool {
        self.sources.ranges_of(token).iter().any(|feed| feed.lists(address))
    }

    /// A host in an agent's ranges, the same for as long as they are.
    pub fn sample_address(&self, token: &str) -> Option<IpAddr> {
        self.sources.ranges_of(token).iter().find_map(|feed| feed.first_host())
    }

    /// Hears of every agent request, to warn when verification cannot be working.
    pub fn note(&self, claim: &Claim, address: Option<IpAddr>, identity: Identity) {
        let agent = &claim.agent;
        let has_addresses =
            !agent.reverse_dns.is_empty() || !self.sources.ranges_of(&agent.token).is_empty();
        let sighting = Sighting {
            operator: &agent.operator,
            address: address.map(|address| address.to_canonical()),
            identity,
            checkable: has_addresses && !claim.on_users_machine,
            may_sign: self.sources.signers.iter().any(|signer| signer.vouches_for(&agent.token)),
        };
        let is_listed = |address| self.sources.feeds.iter().any(|feed| feed.lists(address));
        self.warnings.note(&sighting, is_listed);
    }

    fn judge(&self, claim: &Claim, credentials: &Credentials) -> Judgement<'_> {
        let agent = &claim.agent;
        let address = credentials.address.filter(|_| !claim.on_users_machine);
        let address = address.map(|address| address.to_canonical());
        let feeds = self.sources.ranges_of(&agent.token);
        let ranges = address.map_or(Says::Nothing, |address| feed::ranges_say(feeds, address));
        let is_documented = |address| agent.addresses.iter().any(|range| range.contains(&address));
        if ranges == Says::Yes || address.is_some_and(is_documented) {
            return Judgement::settled(Identity::Verified);
        }

        let mut judgement = Judgement::settled(Identity::Unverifiable);
        let mut signature = Says::Nothing;
        if let Some(request) = &credentials.signed {
            let checked =
                signature::check(&self.sources.signers, &agent.token, request, credentials.at);
            signature = checked.says;
            judgement.keys = checked.lacking.filter(|feed| feed.may_refetch());
        }

        let mut name = Says::Nothing;
        if let Some(address) = address {
            let awaited = feeds.iter().map(Arc::as_ref).filter(|feed| feed.is_awaited());
            judgement.first_copies.extend(awaited);
            if let Some(dns) = self.dns.as_ref().filter(|_| !agent.reverse_dns.is_empty()) {
                let need = if ranges == Says::No { Need::SecondOpinion } else { Need::OnlyProof };
                match dns.says(address, &agent.reverse_dns) {
                    Some(says) => name = says,
                    None if dns.has_room(address, need) => judgement.name = Some((address, need)),
                    None => {}
                }
            }
        }

        if signature == Says::Yes || name == Says::Yes {
            return Judgement::settled(Identity::Verified);
        }
        // A list that has gone stale verifies nobody, but its addresses are no impostors.
        let was_listed = || address.is_some_and(|address| self.contains(&agent.token, address));
        let name_refutes = name == Says::No && !agent.reverse_dns_partial && !was_listed();
        let address_refuted = name_refutes || (ranges == Says::No && name != Says::NoAnswer);
        if (signature == Says::No || address_refuted) && !claim.on_users_machine {
            judgement.identity = Identity::Failed;
        }
        judgement
    }
}
