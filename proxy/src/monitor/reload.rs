//! How the sites pass from one version of the settings to the next. A site whose settings are the
//! same runs on. Any other starts again, with what it has learnt that is still true.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use crawlsight_config::{Settings, Site};
use crawlsight_gather::{Fetcher, Route};

use super::backoff::NoFetching;
use super::services::Services;
use super::{Monitor, SiteMonitor};
use crate::failure::Failure;
use crate::grading;
use crate::observation::Skipped;
use crate::tasks::Tasks;

/// Gauges whose series the settings choose. The site sets them again.
const CHOSEN_BY_SETTINGS: [&str; 4] =
    ["agent_policy", "agent_robots_allowed", "edge_verified", "grader"];

pub(super) enum Plan {
    Keep(Arc<SiteMonitor>),
    Start {
        fetcher: Box<Fetcher>,
        /// The same site under the old settings, if its rows in the store are the same.
        before: Option<Arc<SiteMonitor>>,
    },
}

/// All that can fail, done before anything changes.
pub(super) fn plan(services: &Services, old: Option<&Monitor>) -> Result<Vec<Plan>, Failure> {
    let settings = &services.settings;
    let old = old.filter(|old| Arc::ptr_eq(&old.services.store, &services.store));
    let plan = |(index, site): (usize, &Site)| {
        let before = old.and_then(|old| {
            let place = old.sites.iter().position(|one| is_same_site(one.settings(), site))?;
            let is_unchanged =
                settings.fingerprint().agrees_on_site(index, old.settings.fingerprint(), place);
            Some((old.sites[place].clone(), is_unchanged))
        });
        let key = services.marks.keys().signing();
        match before {
            Some((before, true))
                if before.authorities == authorities_of(site)
                    && *before.fetchers.none.mark_key() == key =>
            {
                Ok(Plan::Keep(before))
            }
            before => Ok(Plan::Start {
                fetcher: Box::new(fetcher(settings, site)?.marking(key)),
                before: before.map(|(before, _)| before),
            }),
        }
    };
    settings.sites.iter().enumerate().map(plan).collect()
}

pub fn fetcher(settings: &Settings, site: &Site) -> Result<Fetcher, Failure> {
    let options = grading::options(settings, Some(site));
    let route = Route::to_upstream(site, &settings.upstream(site));
    Ok(Fetcher::new(route, &options, Arc::new(NoFetching))?)
}

/// A checksum of `origin_ca`, which can change while the settings do not.
pub(super) fn authorities_of(site: &Site) -> Option<u64> {
    let path = site.origin_ca.as_ref().filter(|path| path.is_file())?;
    std::fs::read(path).ok().map(|bytes| xxhash_rust::xxh3::xxh3_64(&bytes))
}

/// As the store tells sites apart.
fn is_same_site(one: &Site, other: &Site) -> bool {
    one.name == other.name && (one.name != "default" || one.origin == other.origin)
}

impl Monitor {
    /// Ends whatever `next` will not take over.
    pub(super) fn retire(&self, next: &Services, plans: &[Plan]) {
        let is_kept = |site: &&Arc<SiteMonitor>| {
            plans.iter().any(|plan| matches!(plan, Plan::Keep(kept) if Arc::ptr_eq(kept, site)))
        };
        let ending: Vec<_> = self.sites.iter().filter(|site| !is_kept(site)).collect();
        let identities = Some(&self.services.identities)
            .filter(|identities| !Arc::ptr_eq(identities, &next.identities));
        let tasks = ending.iter().map(|site| &site.tasks).chain([&self.tasks]);
        Tasks::stop(tasks.chain(identities.map(|identities| &identities.tasks)));
        for site in ending {
            let waiting = site.verified_trials.clear() + site.strangers_trials.clear();
            (0..waiting).for_each(|_| site.skip(Skipped::Superseded));
        }
        self.flush();
    }

    /// Removes the series that nothing will keep true.
    pub(super) fn forget_series(&self, next: &Settings, plans: &[Plan]) {
        for name in self.sites.iter().map(|site| site.name()) {
            let plan = next.sites.iter().zip(plans).find(|(site, _)| site.name == name);
            let is_of_grades =
                |family: &str| family == "check_score" || family.starts_with("grade_");
            self.metrics.forget(name, |family| match plan {
                None => true,
                Some((_, Plan::Keep(_))) => false,
                Some((_, Plan::Start { before: None, .. })) => !family.ends_with("_total"),
                Some((site, Plan::Start { .. })) => {
                    CHOSEN_BY_SETTINGS.contains(&family)
                        || (next.grade.every.is_none() && is_of_grades(family))
                        || (site.logs.is_empty() && family.starts_with("log_"))
                }
            });
        }
    }
}

impl SiteMonitor {
    /// Takes over what `before` learnt at the origin, unless this one fetches from elsewhere.
    pub(super) fn carry_over(&mut self, before: &Self) {
        self.activity.carry_over(&before.activity);
        let (site, was) = (self.settings(), before.settings());
        if (&site.origin, &site.origin_host, self.route().root())
            != (&was.origin, &was.origin_host, before.route().root())
        {
            return;
        }
        if site.hosts == was.hosts {
            self.public.carry_over(&before.public);
            let has_discovered = before.watch_status.has_discovered.load(Ordering::Relaxed);
            self.watch_status.has_discovered.store(has_discovered, Ordering::Relaxed);
            if self.all_settings.audit.watch_every >= before.all_settings.audit.watch_every {
                *self.watch_status.next_discovery.lock() =
                    *before.watch_status.next_discovery.lock();
            }
        }
        self.backoff.carry_over(&before.backoff);
        self.caches.carry_over(&before.caches);
        self.distrusted.carry_over(&before.distrusted);
        *self.refusals.lock() = std::mem::take(&mut before.refusals.lock());
        *self.browsers.lock() = std::mem::take(&mut before.browsers.lock());
        *self.watch_status.last_round.lock() = *before.watch_status.last_round.lock();
        let seen = before.snapshot.load();
        self.change_snapshot(|snapshot| {
            snapshot.robots = seen.robots.clone();
            snapshot.pin = snapshot.pin.take().or_else(|| seen.pin.clone());
            snapshot.history = seen.history.clone();
        });
        if self.settings().key_paths == before.settings().key_paths {
            self.change_snapshot(|snapshot| snapshot.key_paths = seen.key_paths.clone());
            let has_watched = before.watch_status.has_watched.load(Ordering::Relaxed);
            self.watch_status.has_watched.store(has_watched, Ordering::Relaxed);
        }
        self.export_verdicts(&self.snapshot.load());
    }
}
