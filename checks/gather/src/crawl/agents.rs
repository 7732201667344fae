//! Which agents ask for which of a grade's pages and files.

use std::collections::HashMap;

use crawlsight_config::{Agent, Registry};
use crawlsight_facts::formats::robots::RobotsFile;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::parity::trial::{Access, Content};
use crawlsight_facts::parity::{Difference, Field};
use crawlsight_facts::{Answer, BodyKind, Persona, Trial};
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::resource::{Resource, Resources, Variant};
use crawlsight_survey::crawl::survey::{Visit, refuses_impostors_of};
use futures::future::join_all;
use parking_lot::Mutex;

use crate::Fetcher;
use crate::compare::Request;
use crate::compare::probes::{Probe, Prober, one_of_each_purpose, share_of_each_purpose};
use crate::fetch::byte_budget::Use;
use crate::fetch::fetcher::Reach;
use crate::fetch::personas::browser;

/// The first is asked for as every agent.
const SITEMAPS_TRIED: usize = 3;
/// Each takes several requests, with a pause after every 429.
const LIMITED_SECTIONS_TRIED: usize = 2;

/// Asks as agents for one grade.
pub(super) struct Agents<'a> {
    pub prober: Prober,
    pub probes: Vec<Probe>,
    pub wanted: &'a (dyn Fn(&RobotsFile, &Agent, &str) -> bool + Sync),
    /// By path, those that an earlier grade asked as. Only they can be compared with it.
    pub earlier: HashMap<String, Vec<String>>,
    /// By path, trials that were made ahead of the survey, which takes them over.
    pub ahead: Mutex<HashMap<String, Vec<Trial>>>,
}

/// Which agents a page is asked for as, beside those of an earlier grade.
#[derive(Clone, Copy)]
pub(super) enum Turn {
    All,
    /// It is the `nth` of so many pages that share all the agents.
    Share {
        nth: usize,
        of: usize,
    },
    /// One of each purpose.
    Rotation(usize),
    None,
}

impl Agents<'_> {
    /// In the order of the pages. The pages of a section share the agents, so that it meets them all.
    pub async fn try_pages(
        &self,
        survey: &Survey,
        is_due: impl Fn(&Visit) -> bool,
    ) -> Vec<Vec<Trial>> {
        let Some((first, rest)) = survey.pages.split_first() else { return Vec::new() };
        let section_of = |page: &Visit| {
            let shares = !page.is_key && page.answer.served().is_ok() && self.may_try(page);
            Some(survey.listing.sampled.get(&page.path).filter(|_| shares)?.section)
        };
        let turn_of = |nth: usize, page: &Visit| {
            let count = |pages: &[Visit]| {
                pages.iter().filter(|other| section_of(other) == section_of(page)).count()
            };
            match section_of(page) {
                _ if page.is_key => Turn::All,
                Some(_) => Turn::Share { nth: count(&rest[..nth]), of: count(rest) },
                None => Turn::Rotation(nth),
            }
        };
        let first = match is_due(first) {
            true => self.try_page(survey, first, Turn::All, &[]).await,
            false => Vec::new(),
        };
        let try_inner = async |nth: usize, page: &Visit| match is_due(page) {
            true => self.try_page(survey, page, turn_of(nth, page), &first).await,
            false => Vec::new(),
        };
        let mut inner =
            join_all(rest.iter().enumerate().map(|(nth, page)| try_inner(nth, page))).await;
        // Only now that no other page is being fetched can a section's limit be told from a burst's.
        let is_limited = |trial: &Trial| matches!(trial.access, Access::RateLimited(_));
        let (mut settled, probes) = (Vec::new(), self.probes.iter().collect::<Vec<_>>());
        for (page, trials) in rest.iter().zip(&mut inner) {
            let section = section_of(page);
            if trials.iter().any(is_limited)
                && settled.len() < LIMITED_SECTIONS_TRIED
                && !settled.contains(&section)
            {
                settled.push(section);
                self.prober.settle_rate_limits(page, &probes, trials).await;
            }
        }
        std::iter::once(first).chain(inner).collect()
    }

    /// `first` are the trials of the first page.
    pub async fn try_page(
        &self,
        survey: &Survey,
        page: &Visit,
        turn: Turn,
        first: &[Trial],
    ) -> Vec<Trial> {
        let mut trials = self.ahead.lock().remove(&page.path).unwrap_or_default();
        if !self.may_try(page) {
            return Vec::new();
        }
        trials.retain(|trial| trial.url == page.url);
        let mut chosen = self.chosen(survey, page, turn, first);
        chosen.retain(|probe| trials.iter().all(|trial| trial.token != probe.agent.token));
        trials.extend(self.prober.try_page(page, &chosen, first).await);
        trials
    }

    /// Compares the Markdown that the page has given to a client that asked for it, if it has.
    pub async fn try_markdown(&self, page: &Visit, copy: Option<&Resource>) -> Option<Trial> {
        let is_markdown = |it: &Answer| it.served().is_ok_and(|it| it.kind() == BodyKind::Markdown);
        let copy = copy.filter(|it| it.url == page.url && is_markdown(&it.answer))?;
        if !self.may_try(page) || is_markdown(&page.answer) {
            return None;
        }
        let accept = Variant::Markdown.accept().map(str::to_owned);
        let persona = Persona { accept, ..browser(0, None) };
        let request = Request::new(page.url.clone(), Registry::MARKDOWN_CLIENT, persona);
        let request = Request { observed: Some(copy.answer.clone()), ..request };
        let mut trial = self.prober.settle(page, request).await;
        // Whoever asks for Markdown asks for another form, which may say less or more.
        let is_one_sided = |it: &Difference| {
            it.field == Field::Text && (it.agent.is_none() || it.browser.is_none())
        };
        if let Ok(Content::Differs(differences, _)) = &trial.content
            && differences.iter().all(is_one_sided)
        {
            trial.content = Ok(Content::DiffersSlightly(differences.clone()));
        }
        Some(trial)
    }

    /// Adds that comparison to a page's `trials`, unless it would be the only one: it says nothing
    /// of what agents get.
    pub async fn with_markdown(
        &self,
        page: &Visit,
        mut trials: Vec<Trial>,
        resources: &Resources,
    ) -> Vec<Trial> {
        if trials.iter().any(|trial| trial.content.is_ok()) {
            let copy = resources.get(&page.url, Variant::Markdown).ok();
            trials.extend(self.try_markdown(page, copy).await);
        }
        trials
    }

    /// llms.txt and the first sitemaps. `once` remembers what a browser got.
    pub async fn try_files(&self, survey: &Survey, once: &Fetcher) -> Vec<Visit> {
        let first = survey.pages.first().map_or(&[][..], |page| &page.trials);
        let sitemaps = survey.sitemaps.iter().filter(|it| it.file.is_ok()).take(SITEMAPS_TRIED);
        let sitemaps = sitemaps.enumerate().map(|(nth, sitemap)| {
            (&sitemap.url, if nth == 0 { Turn::All } else { Turn::Rotation(nth) })
        });
        let llms_txt = survey.llms_txt.file.is_ok().then_some((&survey.llms_txt.url, Turn::All));
        let (once, route, mut files) = (once.wanting(Use::File), once.route(), Vec::new());
        for (url, turn) in sitemaps.chain(llms_txt) {
            if route.is_own(url) && route.keeps(&route.root(), url) {
                let read = once.follow_redirects(url, &browser(0, None), Reach::Site).await;
                let mut file = Visit::new(read, false);
                if self.may_try(&file) {
                    let chosen = self.chosen(survey, &file, turn, first);
                    file.trials = self.prober.try_file(&file, &chosen, first).await;
                    files.push(file);
                }
            }
        }
        files
    }

    /// An agent's name is borrowed only on the site that is being graded. A cache of prerendered
    /// pages may still give agents a listed page that is gone.
    pub fn may_try(&self, page: &Visit) -> bool {
        let route = self.prober.route();
        let is_gone = page.offered.is_some() && matches!(page.answer.status(), Some(404 | 410));
        (page.answer.served().is_ok() || is_gone)
            && page.is_repeatable
            && page.path.starts_with('/')
            && route.keeps(&route.url(&page.path), &page.url)
    }

    fn chosen(&self, survey: &Survey, page: &Visit, turn: Turn, first: &[Trial]) -> Vec<&Probe> {
        let is_wanted = |probe: &&Probe| {
            (self.wanted)(&survey.robots.file, &probe.agent, path_of(&page.url))
                && !refuses_impostors_of(&probe.agent.token, first)
        };
        let mut probes: Vec<&Probe> = self.probes.iter().filter(is_wanted).collect();
        let due = match turn {
            Turn::All => return probes,
            Turn::Share { nth, of } => share_of_each_purpose(&probes, nth, of),
            Turn::Rotation(nth) => one_of_each_purpose(&probes, nth),
            Turn::None => Vec::new(),
        };
        let earlier = self.earlier.get(&page.path).into_iter().flatten();
        let tokens: Vec<_> = earlier.chain(due.iter().map(|probe| &probe.agent.token)).collect();
        probes.retain(|probe| tokens.contains(&&probe.agent.token));
        probes
    }
}
