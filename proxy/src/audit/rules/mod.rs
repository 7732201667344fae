//! When a finding opens, stays and closes. [`Rules::apply`] is the only code that changes one. It
//! does no I/O and reads no clock. `docs/reference/findings.md` gives the rules in words.

mod browsers;
mod comparison;
mod distrusted;
mod event;
mod good_pages;
mod obedience;
mod open;
mod prerendered;
mod refusals;
pub mod sections;
mod shares;
mod step;
#[cfg(test)]
mod tests;
mod traffic;
mod unusable;
mod upkeep;
mod watch;
mod window;

use std::collections::{BTreeMap, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::SystemTime;

use crawlsight_catalog::checks::access::{
    agent_access, content_parity, content_without_js, edge_parity,
};

pub use event::{Effect, Event, Job, Trigger};
pub use open::MAX_OPEN;
pub use watch::edge_probe_key;

use super::site_state::SiteState;
use crate::model::history::Marker;
use crate::model::observation::Dropped;
use browsers::BrowserControl;
use distrusted::DistrustedProbes;
use good_pages::GoodPages;
use open::OpenFindings;
use prerendered::Prerendered;
use refusals::RefusalStreaks;
use shares::Shares;
use step::Step;
use unusable::Redirects;

pub const ACCESS: &str = agent_access::CHECK.id;
pub const PARITY: &str = content_parity::CHECK.id;
pub const SHELL: &str = content_without_js::CHECK.id;
pub const EDGE: &str = edge_parity::CHECK.id;

/// One site's open findings, and the evidence that has not yet come to one.
#[derive(Default)]
pub struct Rules {
    pub open: OpenFindings,
    pub distrusted: DistrustedProbes,
    pub prerendered: Prerendered,
    pub good: GoodPages,
    /// By the section's name.
    sampled: HashMap<String, sections::LastSample>,
    refusals: RefusalStreaks,
    browsers: BrowserControl,
    shares: Shares,
    redirects: Redirects,
    /// By check and agent, when its probes were last put to the test.
    tested: HashMap<(&'static str, String), SystemTime>,
    /// Findings that open from now on name it.
    last_deploy: Option<Marker>,
}

impl Rules {
    /// With what the last [`Effect::SaveDistrusted`] held, and the encoded good pages.
    pub fn new(distrusted: BTreeMap<String, u64>, good: &str) -> Self {
        Self {
            distrusted: DistrustedProbes(distrusted),
            good: GoodPages::decode(good),
            ..Self::default()
        }
    }

    pub fn apply(&mut self, event: Event, site: &SiteState, now: SystemTime) -> Vec<Effect> {
        let mut effects = Vec::new();
        // What has changed before a panic in a check must still be published.
        let follow = AssertUnwindSafe(|| self.follow(event, site, now, &mut effects));
        if catch_unwind(follow).is_err() {
            effects.push(Effect::Drop(Dropped::Panic));
        }
        effects
    }

    fn follow(
        &mut self,
        event: Event,
        site: &SiteState,
        now: SystemTime,
        effects: &mut Vec<Effect>,
    ) {
        let step = &mut Step { rules: self, site, now, effects };
        match event {
            Event::Crawled(crawl) => obedience::crawled(step, crawl),
            Event::Requested { request, replay } => traffic::requested(step, request, replay),
            Event::MaybeServed(it) => step.rules.refusals.interrupt(it.token(), it.path(), it.at()),
            Event::BrowserLogged { path, outcome } => traffic::browser_logged(step, path, outcome),
            Event::BrowserInTurn { path, outcome, at } => {
                traffic::browser_in_turn(step, path, outcome, at)
            }

            Event::BrowserFetched { path, is_admitted } => {
                comparison::browser_fetched(step, path, is_admitted)
            }
            Event::NotAPage { path } => comparison::not_a_page(step, path),
            Event::Compared { trial, trigger } => comparison::compared(step, trial, trigger),

            Event::HostChanged => watch::host_changed(step),
            Event::RobotsRead => {
                watch::robots_read(step);
                obedience::robots_read(step)
            }
            Event::RobotsAnswered { answer, outage } => {
                watch::robots_answered(step, answer, outage)
            }
            Event::KeyPageJudged { check, path, departures } => {
                watch::key_page_judged(step, check, path, departures)
            }
            Event::KeyPageProbed { path, is_shell, trials, is_whole } => {
                watch::key_page_probed(step, path, is_shell, trials, is_whole)
            }
            Event::KeyPathsFound(paths) => watch::key_paths_found(step, paths),
            Event::Unreachable { since } => watch::unreachable(step, since),
            Event::EdgeRobotsJudged(departures) => watch::edge_robots_judged(step, departures),
            Event::EdgeProbed { token, path, judged } => {
                watch::edge_probed(step, token, path, judged)
            }
            Event::PagesSeenGood(pages) => {
                for (page, lacks) in pages {
                    lacks.into_iter().for_each(|fault| step.rules.good.set(fault, page, true));
                }
            }
            Event::SectionGlanced(section) => sections::glanced(step, section),
            Event::SectionSampled(section) => sections::sampled(step, section),
            Event::SectionsListed(names) => sections::sections_listed(step, names),
            Event::PagesClosed { lines, listed } => sections::pages_closed(step, lines, listed),
            Event::UrlsListed => upkeep::recall_urls(step, |id| site.public.listed_path(id)),
            Event::StoredReread(stored) => upkeep::mask_stored(step, stored),
            Event::UnusableMended(key) => unusable::mended(step, key),
            Event::Tick => {
                shares::tick(step);
                unusable::report_loops(step);
                upkeep::expire(step)
            }

            Event::Deployed(marker) => upkeep::deployed(step, marker),
            Event::DeployRegressed { marker, checks, since } => {
                upkeep::blame(step, marker, checks, since)
            }

            Event::NewOrigin { last_served } => upkeep::new_origin(step, last_served),
            Event::SettingsLoaded { stored } => upkeep::settings_loaded(step, stored),

            Event::Mirrored { stored, distrusted } => upkeep::mirrored(step, stored, distrusted),
            Event::GoodPagesRead(text) => step.rules.good = GoodPages::decode(text),
            Event::Adopted(finding) => upkeep::adopted(step, *finding),
        }
    }
}
