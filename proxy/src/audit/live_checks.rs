//! Which checks run outside a grade, and the count of their results.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use crawlsight_catalog::checks::listed::PageFault;
use crawlsight_catalog::checks::protocols::DEMAND_CHECKS;
use crawlsight_catalog::{Check, Context, Judged, Mark, Run, checks};
use crawlsight_config::FINDING_CHECKS;
use crawlsight_survey::crawl::survey::Visit;
use prometheus::IntCounter;

use crate::util::metrics::{Counters, Metrics};

pub type PageCheck = (&'static str, fn(&Visit, &Context) -> Judged);

/// The checks of one page that the watch runs on every key page. A failure opens a finding.
pub fn on_key_pages() -> impl Iterator<Item = PageCheck> {
    checks::all().filter_map(as_page_check).filter(|(id, _)| opens_on_key_pages(id))
}

/// The other checks of one page. They run on what agents are served, and are only counted.
pub fn on_traffic() -> impl Iterator<Item = PageCheck> {
    checks::all().filter_map(as_page_check).filter(|(id, _)| !opens_on_key_pages(id))
}

/// Two checks open findings only for a change, which takes the memory of the section watch.
fn opens_on_key_pages(id: &str) -> bool {
    FINDING_CHECKS.contains(&id)
        && ![PageFault::Status.check(), PageFault::Canonical.check()].contains(&id)
}

fn as_page_check(check: &'static Check) -> Option<PageCheck> {
    match check.run {
        Run::Page(judge) | Run::Pointer(judge, _) => Some((check.id, judge)),
        _ => None,
    }
}

/// A check, and its series for each result. Finding one by its labels costs more than to count.
type Series = (&'static str, [OnceLock<IntCounter>; Mark::ALL.len()]);

#[derive(Clone)]
pub struct CheckCounts {
    results: Counters,
    /// In the order of [`on_traffic`].
    of_pages: Arc<[Series]>,
    /// Whether each of [`FINDING_CHECKS`] has passed or failed since the process started.
    judged: Arc<[AtomicBool; FINDING_CHECKS.len()]>,
}

impl CheckCounts {
    pub fn new(site: &Metrics, before: Option<&Self>) -> Self {
        let help = "Checks run on real traffic, and on robots.txt and key pages by the watch.";
        let results = site.counter("live_checks_total", help, &["check", "result"]);
        // A counter that first appears at 1 shows no increase.
        let others = on_traffic().map(|(id, _)| id).chain(DEMAND_CHECKS.iter().map(|it| it.id));
        let series = FINDING_CHECKS.into_iter().flat_map(|check| Mark::ALL.map(|one| (check, one)));
        for (check, result) in
            series.chain(others.flat_map(|id| [(id, Mark::Pass), (id, Mark::Fail)]))
        {
            results.with(&[check, result.label()]);
        }
        let of_pages = on_traffic().map(|(id, _)| (id, Default::default())).collect();
        let judged = before.map(|before| before.judged.clone()).unwrap_or_default();
        Self { results, of_pages, judged }
    }

    /// Takes a result for each of [`on_traffic`].
    pub fn count_page(&self, results: &[Mark]) {
        for ((check, series), result) in self.of_pages.iter().zip(results) {
            let first = || {
                self.note_judged(check, *result);
                self.results.with(&[check, result.label()])
            };
            series[*result as usize].get_or_init(first).inc();
        }
    }

    pub fn count(&self, check: &str, result: Mark) {
        self.note_judged(check, result);
        self.results.with(&[check, result.label()]).inc();
    }

    fn note_judged(&self, check: &str, result: Mark) {
        if let Some(index) = FINDING_CHECKS.iter().position(|known| *known == check)
            && matches!(result, Mark::Pass | Mark::Fail)
        {
            self.judged[index].store(true, Ordering::Relaxed);
        }
    }

    pub fn judged(&self) -> impl Iterator<Item = &'static str> {
        let checks = FINDING_CHECKS.into_iter().zip(&*self.judged);
        checks.filter(|(_, was)| was.load(Ordering::Relaxed)).map(|(check, _)| check)
    }
}
