//! How the sites pass from one version of the settings to the next. A site whose settings are the
//! same runs on. Any other starts again, with what it has learnt that is still true.

use std::sync::Arc;

use crawlsight_config::{Settings, Site};
use crawlsight_gather::{Fetcher, Route};

use super::services::Services;
use super::site::{self, Before};
use crate::audit::fetch::NoFetching;
use crate::audit::peers::Peers;
use crate::audit::{Audit, SiteAudit};
use crate::grading;
use crate::store::hurrying_reads;
use crate::util::failure::Failure;
use crate::util::tasks::Tasks;

enum Plan<'a> {
    Keep(&'a Arc<SiteAudit>),
    Start(Box<Fetcher>, Before<'a>),
}

/// Takes over from `old`, which an error leaves running.
pub fn start_audit(services: &Services, old: Option<&Audit>) -> Result<Arc<Audit>, Failure> {
    let Services { settings, metrics, store, .. } = services;
    let plans = (0..settings.sites.len()).map(|index| plan(index, services, old));
    let plans = plans.collect::<Result<Vec<_>, _>>()?;
    old.inspect(|old| retire(old, &plans));

    let mut latest = services.dispatcher.latest.write();
    for name in old.iter().flat_map(|old| &old.sites).map(|site| site.name()) {
        match settings.sites.iter().zip(&plans).find(|(site, _)| site.name == name) {
            None => metrics.forget(name, false),
            Some((_, Plan::Start(_, Before { same_store: None, .. }))) => {
                metrics.forget(name, true)
            }
            Some(_) => {}
        }
    }
    services.budgets.apply(settings, metrics);
    let site = |(index, plan)| match plan {
        Plan::Keep(site) => site.clone(),
        Plan::Start(fetcher, before) => Arc::new(site::wire(index, services, *fetcher, before)),
    };
    let audit = hurrying_reads(|| Audit {
        settings: settings.clone(),
        sites: plans.into_iter().enumerate().map(site).collect(),
        peers: Arc::new(Peers::restore(settings.clone(), store)),
        store: store.clone(),
        budgets: services.budgets.clone(),
        tasks: Tasks::default(),
    });
    let audit = Arc::new(audit);
    *latest = Arc::downgrade(&audit);
    Ok(audit)
}

/// All that can fail, done before anything changes.
fn plan<'a>(
    index: usize,
    services: &Services,
    old: Option<&'a Audit>,
) -> Result<Plan<'a>, Failure> {
    let (settings, key) = (&services.settings, services.marks.keys().signing());
    let (site, mut before) = (&settings.sites[index], Before::default());
    if let Some(old) = old
        && let Some(place) = old.sites.iter().position(|one| one.name() == site.name)
    {
        let earlier = &old.sites[place];
        // As the store tells sites apart.
        let has_same_rows = Arc::ptr_eq(&old.store, &services.store)
            && (site.name != "default" || site.origin == earlier.state.settings().origin);
        if has_same_rows
            && settings.fingerprint().agrees_on_site(index, old.settings.fingerprint(), place)
            && earlier.authorities == site::authorities_of(site)
            && *earlier.comparer.fetchers.none.mark_key() == key
        {
            return Ok(Plan::Keep(earlier));
        }
        before = Before { same_name: Some(earlier), same_store: has_same_rows.then_some(earlier) };
    }
    Ok(Plan::Start(Box::new(fetcher(settings, site)?.marking(key)), before))
}

pub fn fetcher(settings: &Settings, site: &Site) -> Result<Fetcher, Failure> {
    let options = grading::options(settings, Some(site));
    let route = Route::to_upstream(site, &settings.upstream(site));
    Ok(Fetcher::new(route, &options, Arc::new(NoFetching))?)
}

/// Ends whatever the plans do not keep.
fn retire(old: &Audit, plans: &[Plan]) {
    let is_kept = |site: &&Arc<SiteAudit>| {
        plans.iter().any(|plan| matches!(plan, Plan::Keep(kept) if Arc::ptr_eq(kept, site)))
    };
    let ending: Vec<_> = old.sites.iter().filter(|site| !is_kept(site)).collect();
    Tasks::stop(ending.iter().map(|site| &site.tasks).chain([&old.tasks]));
    ending.iter().for_each(|site| site.intake.workers.abandon());
    old.flush();
}
