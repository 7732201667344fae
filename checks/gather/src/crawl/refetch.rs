//! Asks again for what a grade has seen: an earlier grade's pages, or one thing that seems worse.

use std::collections::HashSet;

use crawlsight_config::Registry;
use crawlsight_facts::Gap;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::http::side_effects::acts;
use crawlsight_facts::outcome::Outcome;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::resource::{Resources, Variant};
use crawlsight_survey::crawl::survey::Visit;
use futures::future::join_all;
use url::Url;

use crate::crawl::agents::Turn;
use crate::crawl::gatherers::{self, Gathering};
use crate::crawl::{Surveyor, extra_visit, listed_urls, plain_links, visit};

/// What to fetch beside a page.
#[derive(Clone, Copy)]
pub enum Beside<'a> {
    Nothing,
    /// Its Markdown copies and the like.
    Companions,
    /// The same page, as the agent with this token.
    Agent(&'a str),
}

/// What an earlier grade saw.
pub(super) struct Earlier {
    /// The paths that it visited, in order.
    pages: Vec<String>,
    /// The hosts by which the site named itself, if that is known.
    hosts: Vec<String>,
    listed: HashSet<String>,
}

/// A page or a file of an earlier grade.
pub struct EarlierPage<'a> {
    pub path: &'a str,
    pub was_listed: bool,
    /// Where it landed, if that was safe to fetch again. It stays so, whatever it answers now.
    pub repeatable: Option<&'a str>,
    pub agents: &'a [String],
}

impl Surveyor<'_> {
    /// Visits an earlier grade's `pages` in place of a sample.
    pub fn refetching<'p>(
        mut self,
        pages: &[String],
        hosts: &[String],
        read: impl Iterator<Item = EarlierPage<'p>>,
    ) -> Self {
        let mut listed = HashSet::new();
        for page in read {
            page.repeatable.inspect(|path| self.limits.links.list(path));
            listed.extend(page.was_listed.then(|| page.path.to_owned()));
            self.agents.earlier.insert(page.path.to_owned(), page.agents.to_vec());
        }
        self.earlier = Some(Earlier { pages: pages.to_vec(), hosts: hosts.to_vec(), listed });
        self
    }

    pub(super) fn earlier_hosts(&self) -> Option<Vec<String>> {
        Some(self.earlier.as_ref()?.hosts.clone()).filter(|hosts| !hosts.is_empty())
    }

    pub(super) fn earlier_pages(&self) -> &[String] {
        self.earlier.as_ref().map_or(&[], |earlier| &earlier.pages)
    }

    pub(super) fn was_listed(&self, path: &str) -> bool {
        self.earlier.as_ref().is_some_and(|earlier| earlier.listed.contains(path))
    }

    /// One of the earlier grade's pages after a glance, as the agents that asked for it then. The
    /// next survey does not ask as them again.
    pub async fn try_ahead(&self, glance: &Survey, path: &str) -> Visit {
        let mut page = visit(&self.fetcher.remembering(), path.to_owned(), false).await;
        let first = glance.pages.first().map_or(&[][..], |first| &first.trials);
        page.trials = self.agents.try_page(glance, &page, Turn::None, first).await;
        self.agents.ahead.lock().insert(page.path.clone(), page.trials.clone());
        page
    }

    /// Only robots.txt, and the key pages as a browser and, if so told, as every agent.
    pub async fn glance(&self, as_agents: bool) -> Survey {
        let once = self.fetcher.remembering();
        let visits = self.plan.key_paths.iter().map(|path| visit(&once, path.clone(), true));
        let mut survey = Survey::unmeasured(once.route().scope(), join_all(visits).await);
        if survey.outage().is_none() {
            (survey.robots, _) = crate::crawl::files::robots(&once).await;
            survey.listing.hosts = self.earlier_hosts().unwrap_or_default();
            survey.pages.iter_mut().for_each(|page| self.place(page, &survey.listing));
            let trials = self.agents.try_pages(&survey, |_| as_agents).await;
            survey.pages.iter_mut().zip(trials).for_each(|(page, trials)| page.trials = trials);
        }
        survey
    }

    /// A new survey that fetches the key pages, `urls` and whatever had no clear answer, and takes
    /// the rest from the last one. With no `urls` it fetches everything. With some, only they
    /// are asked for as agents.
    pub async fn gather_again(&self, urls: Option<&[Url]>, as_agents: bool) -> Survey {
        let is_named = |url: &Url| {
            self.plan.key_paths.iter().any(|key| key == path_of(url))
                || urls.is_none_or(|urls| urls.iter().any(|named| path_of(named) == path_of(url)))
        };
        self.once.forget(|url, answer| {
            let was_let_go = answer
                .reply
                .as_ref()
                .is_ok_and(|reply| matches!(reply.body(), Err(Gap::Unreadable(_))));
            is_named(url)
                || was_let_go
                || !(answer.is_admitted() || answer.outcome() == Outcome::NotFound)
        });
        self.survey(as_agents, urls).await
    }

    /// One of the survey's pages, fetched afresh.
    pub async fn visit_again(
        &self,
        survey: &Survey,
        path: &str,
        beside: Beside<'_>,
    ) -> (Visit, Resources) {
        let once = self.fetcher.remembering();
        let once = once.routed(once.route().clone().with_aliases(survey.scope.aliases.clone()));
        let is_key = self.plan.key_paths.iter().any(|key| key == path);
        let mut page = match Url::parse(path) {
            Ok(elsewhere) => extra_visit(&once, &elsewhere).await,
            Err(_) => visit(&once, path.to_owned(), is_key).await,
        };
        self.place(&mut page, &survey.listing);
        let site = Gathering::new(survey, once, self.plan.behind_cache);
        match beside {
            Beside::Nothing => {}
            Beside::Companions => gatherers::for_page(&site, &page).await,
            Beside::Agent(Registry::MARKDOWN_CLIENT) if self.agents.may_try(&page) => {
                let copy = site.get(&page.url, Variant::Markdown).await;
                page.trials = Vec::from_iter(self.agents.try_markdown(&page, Some(&copy)).await);
            }
            Beside::Agent(token) if self.agents.may_try(&page) => {
                let probes = self.plan.probes.iter().filter(|probe| probe.agent.token == token);
                let probes: Vec<_> = probes.collect();
                page.trials = self.agents.prober.try_page(&page, &probes, &[]).await;
            }
            Beside::Agent(_) => {}
        }
        (page, site.into_resources())
    }

    /// The earlier grade's pages on this site that are not among `visited`.
    pub(crate) fn earlier_sample(&self, survey: &Survey, visited: &[Visit]) -> Option<Vec<String>> {
        let is_due = |path: &&String| {
            path.starts_with('/')
                && !acts(&survey.url(path))
                && !visited.iter().any(|page| page.path == **path)
        };
        Some(self.earlier.as_ref()?.pages.iter().filter(is_due).cloned().collect())
    }

    /// Whether an earlier grade's page is gone on purpose, as a sold product's is: it is not found,
    /// and has left the sitemap. One that was never in it must have lost its links.
    pub(crate) fn is_withdrawn(&self, survey: &Survey, page: &Visit) -> bool {
        if self.earlier.is_none()
            || page.is_key
            || !(page.answer.outcome() == Outcome::NotFound || page.falls_back_to_home())
            || self.plan.extra_pages.contains(&page.path)
        {
            return false;
        }
        let linked =
            survey.pages.iter().flat_map(|other| plain_links(&self.fetcher, &other.answer));
        let linked = linked.filter(|_| !self.was_listed(&page.path));
        !listed_urls(survey).chain(linked).any(|url| path_of(&url) == page.path)
    }

    /// Losing most of its pages at once is nothing that a site does on purpose.
    pub(crate) fn drop_withdrawn(&self, survey: &mut Survey) {
        let gone = survey.pages.iter().filter(|page| self.is_withdrawn(survey, page));
        let gone: Vec<String> = gone.map(|page| page.path.clone()).collect();
        if gone.len() * 2 <= survey.pages.len() {
            survey.pages.retain(|page| !gone.contains(&page.path));
        }
    }
}
