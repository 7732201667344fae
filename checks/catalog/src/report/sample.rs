//! How much of a site a grade read, and what share of the site a fault touches.

use crawlsight_facts::outcome::Outcome;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::survey::Visit;
use serde::{Deserialize, Serialize};

use crate::check::judgement::LOST_SHARE;
use crate::{Judged, MappedResource, Mark, ResultSummary, Verdict};

/// The measure of how much of the site has a check's fault, from 0 to 1.
const FAULT_SHARE: &str = "fault_share";
/// Of how much of the site is in a sitemap, and yet of no use to agents.
const LISTED_LOST_SHARE: &str = "listed_lost_share";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sample {
    /// The pages that gave a reply.
    pub read: usize,
    /// Those that the site lists or that were visited. With no sitemap, also those that are linked.
    pub known: usize,
}

/// The site's pages, as the sample estimates them, by what one check found.
#[derive(Default)]
pub(super) struct Shares {
    all: f64,
    faulty: f64,
    lost: f64,
    listed_lost: f64,
}

impl Sample {
    pub(super) fn of(survey: &Survey, pages: &[MappedResource]) -> Self {
        let listing = &survey.listing;
        let unlisted = pages.iter().filter(|page| !listing.sampled.contains_key(&page.path));
        let linked = if survey.has_sitemap() { 0 } else { listing.only_linked };
        Self {
            read: pages.iter().filter(|page| page.status.is_some()).count(),
            known: (listing.pages.len() + unlisted.count() + linked).max(pages.len()),
        }
    }
}

impl Shares {
    /// `results` are all that the check found on the page.
    pub fn add(&mut self, page: &Visit, results: &[Judged], has_sitemap: bool) {
        let faults = || results.iter().flatten().filter(|found| found.verdict != Verdict::Pass);
        let is_listed = has_sitemap && page.offered.is_some();
        let part = |holds: bool| if holds { stands_for(page) } else { 0.0 };
        self.all += stands_for(page);
        self.faulty += part(faults().next().is_some());
        self.lost += part(faults().any(|found| found.loses_page));
        self.listed_lost +=
            part(is_listed && faults().any(|it| it.loses_page || it.severe_if_site_wide.is_some()));
    }

    /// For a check whose result is `mark`. A comparison that fails anywhere fails as a whole.
    pub fn measures(&self, mark: Mark, is_trial: bool) -> Vec<(&'static str, f64)> {
        let faulty = if is_trial && mark == Mark::Fail { 0.0 } else { self.faulty };
        let parts =
            [(FAULT_SHARE, faulty), (LOST_SHARE, self.lost), (LISTED_LOST_SHARE, self.listed_lost)];
        let parts = parts.into_iter().filter(|(_, pages)| mark.is_fault() && *pages > 0.0);
        parts.map(|(name, pages)| (name, pages / self.all)).collect()
    }
}

/// A dead page is `page-status`'s fault, and no gap in what the other checks measured.
pub(super) fn weighed(page: &Visit, judged: &Judged) -> ResultSummary {
    let summary = ResultSummary::of(judged);
    let is_dead = matches!(page.answer.outcome(), Outcome::NotFound | Outcome::Error)
        && page.answer.status().is_some();
    let is_moot = is_dead && summary.mark == Mark::Unmeasured;
    ResultSummary { stands_for: if is_moot { 0.0 } else { stands_for(page) }, ..summary }
}

fn stands_for(page: &Visit) -> f64 {
    page.offered.map_or(1.0, |offered| offered.stands_for)
}
