//! Asks outside services about a site. It is a step apart from the survey, so that a grade can go
//! without it.

mod authority;
mod cache;
mod client;
mod github;
mod key;
mod listings;
mod models;
mod recorded;
mod redact;
mod search;
mod subject;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub use cache::{Cache, Entry, MemoryCache};
use client::{ProviderClient, ProviderState};
use crawlsight_config::{Settings, Site};
use crawlsight_facts::Gap;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::capability::Capability;
use crawlsight_survey::providers::{Brand, ProviderFacts, off};
use crawlsight_survey::topics::owner::Claims;
use tokio::time::Instant;

pub struct Providers {
    states: HashMap<&'static str, ProviderState>,
    cache: Arc<dyn Cache>,
    cache_for: Duration,
    time_budget: Duration,
    user_agent: String,
    offline: bool,
}

/// Where a grade may get what the sources say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contact {
    Allowed,
    /// Nothing is sent, and nothing is waited for.
    CacheOnly,
    /// Not even the cache is read, since the score decides a gate.
    Barred,
}

/// What one grade asks.
struct Inquiry<'a> {
    providers: &'a Providers,
    /// With its robots.txt, pages and resources.
    survey: &'a Survey,
    brand: Result<Brand, Gap>,
    claims: Claims<'a>,
    contact: Contact,
    deadline: Instant,
}

impl Providers {
    /// Contacts nothing, and reads no key yet.
    pub fn new(settings: &Settings, cache: Arc<dyn Cache>) -> Self {
        let set = &settings.sources;
        let contact = set.contact.as_ref().map(|it| format!(" ({it})")).unwrap_or_default();
        Self {
            states: set
                .on
                .iter()
                .map(|(name, it)| (*name, ProviderState::new(name, it.clone())))
                .collect(),
            cache,
            cache_for: set.cache_for,
            time_budget: set.time_budget,
            user_agent: format!("crawlsight/{}{contact}", env!("CARGO_PKG_VERSION")),
            offline: settings.offline,
        }
    }

    /// How long each source is still to be left alone. Grades hand these on, so that all sites
    /// share each service's rate limit.
    pub fn pauses(&self) -> HashMap<String, Duration> {
        let left =
            |state: &ProviderState| state.next.lock().saturating_duration_since(Instant::now());
        self.states.iter().map(|(name, state)| ((*name).to_owned(), left(state))).collect()
    }

    pub fn pause(&self, pauses: &HashMap<String, Duration>) {
        for (name, state) in &self.states {
            let mut next = state.next.lock();
            *next = (*next).max(Instant::now() + pauses.get(*name).copied().unwrap_or_default());
        }
    }

    pub fn cache(&self) -> &dyn Cache {
        &*self.cache
    }

    pub fn are_off(&self) -> bool {
        self.states.is_empty()
    }

    /// Ends within the sources' time budget.
    pub async fn consult(&self, survey: &Survey, site: &Site, contact: Contact) -> ProviderFacts {
        let mut facts = ProviderFacts::default();
        if self.are_off() || survey.outage().is_some() {
            return facts;
        }
        let (brand, claims) = subject::of(survey, site);
        let deadline = Instant::now() + self.time_budget;
        let site = Inquiry { providers: self, survey, brand, claims, contact, deadline };
        (
            facts.page_rank,
            facts.wikidata,
            facts.tranco,
            facts.first_seen,
            facts.registration,
            facts.recall,
            facts.discovery,
            facts.listings,
        ) = futures::join!(
            authority::page_rank(&site),
            authority::wikidata(&site),
            authority::tranco(&site),
            authority::first_seen(&site),
            authority::registration(&site),
            models::recall(&site),
            models::discovery(&site),
            Box::pin(listings::listings(&site)),
        );
        facts.brand = site.brand.ok();
        facts
    }
}

impl Inquiry<'_> {
    /// Opens a source once in a grade: each client has the source's whole `max_calls`.
    fn open(&self, source: &str) -> Result<(ProviderClient<'_>, &Brand), Gap> {
        let state = self.providers.states.get(source).ok_or_else(|| off(source))?;
        let client = ProviderClient::new(self, state);
        if self.contact == Contact::Barred {
            return Err(client.gap("is left out, since no source may decide `--fail-under`"));
        }
        Ok((client, self.brand.as_ref().map_err(Gap::clone)?))
    }

    /// Spares a source a question whose check does not apply.
    fn needs(&self, capability: Capability) -> Result<(), Gap> {
        match capability.on(self.survey).is_present() {
            true => Ok(()),
            false => {
                Err(Gap::Withheld("no source was asked, since the check does not apply".into()))
            }
        }
    }
}

/// In seconds since 1970.
fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}
