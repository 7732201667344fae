//! Each origin has a budget of its own, which the sites on it share.

use std::collections::HashMap;
use std::sync::Arc;

use crawlsight_config::{Settings, Site};
use parking_lot::Mutex;
use tokio::runtime::Handle;

use super::budget::FetchRateLimiter;
use crate::util::metrics::Metrics;
use crate::util::tasks::Tasks;

/// Of a round's budget. The rest is for the key pages, for traffic and for proofs.
const FOR_SECTIONS: f64 = 0.6;
/// A browser and one agent of each purpose.
const FETCHES_OF_A_URL: usize = 4;
/// robots.txt, llms.txt, a sitemap and one section.
const OTHER_URLS: usize = 4;

#[derive(Default)]
pub struct OriginBudgets(Mutex<HashMap<String, (Arc<FetchRateLimiter>, Tasks)>>);

impl OriginBudgets {
    /// Call once the settings are sure to be in force.
    pub fn apply(&self, settings: &Settings, metrics: &Metrics) {
        let (mut budgets, rate) = (self.0.lock(), settings.audit.fetches_per_second);
        budgets.retain(|origin, _| settings.sites.iter().any(|site| origin_of(site) == *origin));
        budgets.values().for_each(|(budget, _)| budget.set_rate(rate));
        let help = "The most fetches a second that crawlsight makes of each origin between grades.";
        metrics.gauge("fetch_budget_per_second", help, &[]).with(&[]).set(rate);
        let help = "The smallest share of the origin's fetch budget that the watch of all its sites needs. Above 1, watch rounds come late.";
        for site in &settings.sites {
            let need = metrics.of_site(&site.name).gauge("watch_budget_ratio", help, &[]);
            need.with(&[]).set(need_of(site, settings));
        }
        shortfalls(settings).iter().for_each(|shortfall| tracing::warn!("{shortfall}"));
    }

    /// Among replicas. `shares` has this one's part of each site's budget, in the order of the settings.
    pub fn share(&self, settings: &Settings, shares: impl Iterator<Item = f64>) {
        let mut origins = HashMap::<_, (f64, f64)>::new();
        for (site, share) in settings.sites.iter().zip(shares) {
            let (sum, sites) = origins.entry(origin_of(site)).or_default();
            (*sum, *sites) = (*sum + share, *sites + 1.0);
        }
        for (origin, (budget, _)) in self.0.lock().iter() {
            // One that has no part fetches nothing, and must not be slow when it takes over.
            let share = origins
                .get(origin)
                .filter(|(sum, _)| *sum > 0.0)
                .map_or(1.0, |(sum, sites)| sum / sites);
            budget.set_rate(share * settings.audit.fetches_per_second);
        }
    }

    pub fn of(&self, site: &Site, settings: &Settings) -> Arc<FetchRateLimiter> {
        let new =
            || (FetchRateLimiter::new(settings.audit.fetches_per_second).into(), Tasks::default());
        self.0.lock().entry(origin_of(site)).or_insert_with(new).0.clone()
    }

    pub fn start(&self, runtime: &Handle) {
        for (budget, tasks) in self.0.lock().values().filter(|(_, tasks)| !tasks.are_running()) {
            tasks.spawn(runtime, budget.clone().dispense());
        }
    }
}

/// How many fetches a site's sections may take in a round.
pub fn for_sections(site: &Site, settings: &Settings) -> usize {
    (FOR_SECTIONS * per_round(settings) / neighbours(site, settings).count() as f64) as usize
}

/// A sentence for each origin whose budget cannot cover the watch.
pub fn shortfalls(settings: &Settings) -> Vec<String> {
    let is_first =
        |site: &&Site| neighbours(site, settings).next().is_some_and(|it| it.name == site.name);
    let short = settings.sites.iter().filter(is_first).filter(|it| need_of(it, settings) > 1.0);
    let sentence = |site| {
        let (origin, sites) = (origin_of(site), neighbours(site, settings).count());
        let rate = (need_of(site, settings) * settings.audit.fetches_per_second).ceil();
        format!(
            "the fetch budget of {origin} cannot cover the watch of its {sites} site(s), so faults will be found late. Raise `fetches_per_second` in [audit] to {rate} or more, or lengthen `watch_every`"
        )
    };
    short.map(sentence).collect()
}

fn need_of(site: &Site, settings: &Settings) -> f64 {
    let urls: usize = neighbours(site, settings).map(|it| it.key_paths.len() + OTHER_URLS).sum();
    (FETCHES_OF_A_URL * urls) as f64 / per_round(settings)
}

fn per_round(settings: &Settings) -> f64 {
    settings.audit.fetches_per_second * settings.audit.watch_every.as_secs_f64()
}

fn neighbours<'s>(site: &Site, settings: &'s Settings) -> impl Iterator<Item = &'s Site> + use<'s> {
    let origin = origin_of(site);
    settings.sites.iter().filter(move |other| origin_of(other) == origin)
}

fn origin_of(site: &Site) -> String {
    let (host, port) = (site.origin.host_str(), site.origin.port_or_known_default());
    format!("{}:{}", host.unwrap_or_default(), port.unwrap_or_default())
}
