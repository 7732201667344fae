//! Fetches listed pages as a browser, and more of a section when one of them is bad.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use crawlsight_catalog::Departure;
use crawlsight_catalog::checks::listed::PageFault;
use crawlsight_facts::http::side_effects::acts;
use crawlsight_facts::outcome::{Outcome, is_login_url};
use crawlsight_facts::parity::trial::Content;
use crawlsight_facts::{Refusal, Trial};
use crawlsight_gather::crawl::visit;
use crawlsight_survey::crawl::survey::Visit;
use tokio::time::Instant;

use super::discovery::Discovery;
use super::probes::Probes;
use crate::audit::comparer::Comparer;
use crate::audit::rules::Event;
use crate::audit::rules::sections::{PageReading, PageResult, SectionReading};
use crate::audit::site_state::SiteState;

const SAMPLE: usize = 8;
/// Of a sample. Only a page that is known to have been good can show a regression.
const KNOWN_PAGES: usize = 3;
/// Second fetches of a fault. One bad server of two seldom gives it so often in a row.
const REPEATS: usize = 2;
const REPEATS_OF_AN_ERROR: usize = 5;
/// Errors that last less than this may be a restart.
const RESTART: Duration = Duration::from_secs(10);

pub struct Sampler {
    pub comparer: Arc<Comparer>,
    pub discovery: Arc<Discovery>,
    pub probes: Arc<Probes>,
}

impl Sampler {
    /// None for a URL that is not the section watch's to fetch.
    pub async fn visit(&self, path: &str) -> Option<Visit> {
        let Comparer { state, fetchers, baselines, .. } = &*self.comparer;
        let (url, is_offered) = (state.route().url(path), state.is_offered(path));
        if !state.is_public(path) || (!state.is_watched(path) && (acts(&url) || is_login_url(&url)))
        {
            return None;
        }
        let page = visit(&fetchers.watch, path.to_owned(), state.is_watched(path)).await;
        // Nobody has promised that an unlisted page will stay, or that it does nothing.
        let is_no_page = page.answer.outcome() == Outcome::NotFound
            || (page.answer.is_admitted() && !state.public.layout().is_ordinary_page(&page.answer));
        if !is_offered && is_no_page {
            state.public.set_page(path, false);
            return None;
        }
        baselines.keep(&page.url, None, &page.answer);
        Some(page)
    }

    /// Has a section judged on the pages that were read, and on more of `others` if they call for it.
    /// `began` is when the round did.
    pub async fn judge<'p>(
        &self,
        mut section: SectionReading,
        others: impl Iterator<Item = &'p str> + Clone,
        began: Instant,
    ) {
        let Comparer { state, findings, .. } = &*self.comparer;
        if !section.needs_a_sample(&findings.read(), state, SystemTime::now()) {
            findings.submit(Event::SectionGlanced(&section));
            return;
        }
        let first_seen = Instant::now();
        for path in self.more_pages(&section, others) {
            let page = self.visit(path).await.map(|page| read(&page, state));
            section.pages.extend(page.map(|page| PageReading { is_lead: false, ..page }));
        }
        let shows = |section: &SectionReading, fault| section.shows(fault, &findings.read());
        for fault in PageFault::ALL {
            if shows(&section, fault) {
                self.confirm(&mut section, fault, first_seen).await;
            }
        }
        let is_new = |fault| shows(&section, fault) && !section.is_open(&findings.read(), fault);
        if PageFault::ALL.into_iter().any(is_new) && !section.is_key {
            // The same release may have taken the pages out of the sitemap.
            self.discovery.refresh(began).await;
            let listed = state.public.listed();
            section.pages.retain(|page| listed.watched.lists(&page.path));
        }
        findings.submit(Event::SectionSampled(&section));
    }

    fn more_pages<'p>(
        &self,
        section: &SectionReading,
        others: impl Iterator<Item = &'p str> + Clone,
    ) -> Vec<&'p str> {
        let (state, rules) = (&self.comparer.state, self.comparer.findings.read());
        let faults: Vec<_> =
            PageFault::ALL.into_iter().filter(|it| section.bad(*it).count() > 0).collect();
        let is_new = |path: &&str| {
            !state.is_watched(path) && !section.pages.iter().any(|it| it.path == *path)
        };
        let was_good =
            |path: &&str| faults.iter().any(|fault| rules.good.was_without(*fault, path));
        let mut more: Vec<_> =
            others.clone().filter(was_good).filter(is_new).take(KNOWN_PAGES).collect();
        let room = SAMPLE.saturating_sub(section.pages.len() + more.len());
        let rest: Vec<_> =
            others.filter(is_new).filter(|it| !more.contains(it)).take(room).collect();
        more.extend(rest);
        more
    }

    /// Takes a fault out of the reading unless it lasts, and is the same for agents.
    async fn confirm(&self, section: &mut SectionReading, fault: PageFault, first_seen: Instant) {
        let paths: Vec<_> = section.bad(fault).map(|page| page.path.clone()).collect();
        let Some(instead) = self.doubt(&paths, fault, first_seen).await else { return };
        for page in &mut section.pages {
            if matches!(instead, PageResult::Unknown) || page.departure(fault).is_some() {
                page.results[fault as usize] = instead.clone();
            }
        }
    }

    async fn doubt(
        &self,
        paths: &[String],
        fault: PageFault,
        first_seen: Instant,
    ) -> Option<PageResult> {
        let state = &self.comparer.state;
        let again = async |nth: usize| {
            let page = self.visit(&paths[nth % paths.len()]).await?;
            matches!(state.find(fault, &page), Ok(Some(_))).then_some(page)
        };
        let Some(example) = again(0).await else { return Some(PageResult::Unknown) };
        let is_an_error = example.answer.refusal().is_some_and(Refusal::may_be_passing);
        if is_an_error {
            tokio::time::sleep_until(first_seen + RESTART).await;
        }
        if fault == PageFault::Status && !self.serves_a_key_page().await {
            return Some(PageResult::Unknown);
        }
        for nth in 1..if is_an_error { REPEATS_OF_AN_ERROR } else { REPEATS } {
            if again(nth).await.is_none() {
                return Some(PageResult::Unknown);
            }
        }
        let is_better = |trial: &Trial| match fault {
            PageFault::Status => trial.agent.served().is_ok(),
            _ => matches!(trial.content, Ok(Content::Prerendered)),
        };
        let may_differ = matches!(fault, PageFault::Status | PageFault::Shell);
        let is_for_browsers = may_differ
            && state.route().keeps(&state.route().root(), &example.url)
            && self
                .probes
                .probe(&example.url, Some(&example.answer), Some(0))
                .await
                .iter()
                .any(is_better);
        is_for_browsers.then_some(PageResult::NotForEveryone)
    }

    /// If none is served, the whole site is down or shuts crawlsight out.
    async fn serves_a_key_page(&self) -> bool {
        for path in &self.comparer.state.settings().key_paths {
            if self.visit(path).await.is_some_and(|page| page.answer.served().is_ok()) {
                return true;
            }
        }
        false
    }
}

pub fn read(page: &Visit, state: &SiteState) -> PageReading {
    let is_waived = |fault: PageFault, Departure { agent, path, .. }: &Departure| {
        let mut waivers = state.settings().waivers.iter();
        waivers.any(|waiver| waiver.covers(fault.check(), agent, path, SystemTime::now()))
    };
    let result = |fault| match fault {
        // A key page has rules of its own for these.
        PageFault::Noindex | PageFault::Shell if page.is_key => PageResult::Unknown,
        _ => match state.find(fault, page) {
            Ok(None) => PageResult::Good,
            Ok(Some(departure)) if is_waived(fault, &departure) => PageResult::Unknown,
            Ok(Some(departure)) => PageResult::Bad(Box::new(departure)),
            Err(_) => PageResult::Unknown,
        },
    };
    PageReading { path: page.path.clone(), is_lead: true, results: PageFault::ALL.map(result) }
}
