//! One site's ways to its origin and its public URL, within its origin's budget.

mod backoff;
mod budget;
mod origins;

use std::net::IpAddr;
use std::sync::Arc;
use std::time::SystemTime;

use crawlsight_config::{Agent, Settings, Site};
use crawlsight_gather::compare::probes::Probe;
use crawlsight_gather::{Fetcher, Route};
use moka::sync::Cache;
use prometheus::Gauge;

pub use backoff::NoFetching;
pub use origins::{OriginBudgets, shortfalls};

use crate::identity::Verifier;
use crate::util::metrics::Metrics;
use backoff::{Backoff, ClassPacer};
use budget::Class;

const MAX_AGENTS: u64 = 2000;

pub struct Fetchers {
    /// This and the next three go to the origin, each on its class's share of the budget.
    pub watch: Fetcher,
    pub recheck: Fetcher,
    pub verified: Fetcher,
    pub stranger: Fetcher,
    /// It never gets a turn, for a comparison that must do with what is at hand.
    pub none: Fetcher,
    /// To `public_url`, unless all the others go there and no proof of control is to be read.
    pub edge: Option<Fetcher>,
    pub backoff: Arc<Backoff>,
    pub verifier: Arc<Verifier>,
    /// How many fetches the sections may take in a round of the watch.
    pub for_sections: usize,
    settings: Arc<Settings>,
    /// Where each agent last came from, verified, and when it first did.
    addresses: Cache<String, (IpAddr, SystemTime)>,
    backoff_seconds: Gauge,
}

impl Fetchers {
    pub fn new(
        none: Fetcher,
        (settings, site): (&Arc<Settings>, &Site),
        budgets: &OriginBudgets,
        verifier: Arc<Verifier>,
        metrics: &Metrics,
        before: Option<&Self>,
    ) -> Self {
        let budget = &budgets.of(site, settings);
        let help = "crawlsight's own fetches between grades. `class` is watch, recheck, verified (to compare a verified agent's request) or stranger (any other agent's).";
        let fetches = metrics.counter("fetches_total", help, &["class"]);
        let pacer = |class: Class, backoff: &Arc<Backoff>| {
            let (budget, backoff) = (budget.clone(), backoff.clone());
            Arc::new(ClassPacer { class, budget, backoff, fetches: fetches.with(&[class.label()]) })
        };
        let backoff = Backoff::new(settings, budget);
        before.inspect(|before| backoff.carry_over(&before.backoff));
        let paced = |class| none.paced(pacer(class, &backoff));
        let help = "The pause between fetches while the origin is in trouble.";
        Self {
            watch: paced(Class::Watch),
            recheck: paced(Class::Recheck),
            verified: paced(Class::Verified),
            stranger: paced(Class::Stranger),
            edge: site
                .public_url
                .as_ref()
                .filter(|_| site.has_origin() || site.edge.token.is_some())
                .map(|url| {
                    let pace = pacer(Class::Watch, &Backoff::new(settings, budget));
                    none.routed(Route::direct(url, false)).paced(pace)
                }),
            none,
            backoff,
            verifier,
            for_sections: origins::for_sections(site, settings),
            settings: settings.clone(),
            addresses: before.map_or_else(|| Cache::new(MAX_AGENTS), |it| it.addresses.clone()),
            backoff_seconds: metrics.gauge("fetch_backoff_seconds", help, &[]).with(&[]),
        }
    }

    /// A log's line may be older than what is known.
    pub fn note_verified_address(&self, token: &str, address: IpAddr, at: SystemTime) {
        if self.addresses.get(token).is_none_or(|(known, since)| known != address && since <= at) {
            self.addresses.insert(token.to_owned(), (address, at));
        }
    }

    /// The agents to probe as, each from an address of its own where one is known.
    pub fn probes(&self) -> Vec<Probe> {
        let probe = |agent: &Arc<Agent>| {
            let token = &agent.token;
            let address = self
                .addresses
                .get(token)
                .map(|(address, _)| address)
                .or_else(|| self.verifier.sample_address(token));
            let address = address.filter(|_| self.settings.audit.replay_address);
            Probe::new(agent.clone(), address, |other| self.verifier.contains(token, other))
        };
        let agents = self.settings.registry.agents().iter();
        agents
            .filter(|agent| agent.probe && !self.backoff.is_cooling_down(&agent.token))
            .map(probe)
            .collect()
    }

    pub fn export(&self) {
        self.backoff_seconds.set(self.backoff.backoff().as_secs_f64());
    }
}
