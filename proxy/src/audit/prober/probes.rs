//! Asks for pages and the agents' own files under agents' names.

use std::collections::HashMap;
use std::sync::Arc;

use crawlsight_catalog::EVERYONE;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::outcome::Outcome;
use crawlsight_facts::parity::trial::Access;
use crawlsight_facts::{Answer, Trial};
use crawlsight_gather::compare::Request;
use crawlsight_gather::compare::probes::{Probe, one_of_each_purpose};
use crawlsight_gather::let_go;
use crawlsight_survey::crawl::survey::Visit;
use parking_lot::Mutex;
use tokio::sync::OwnedSemaphorePermit;
use url::Url;

use super::edge::Edge;
use crate::audit::comparer::Comparer;
use crate::audit::rules::{ACCESS, Event, Job, SHELL, Trigger};
use crate::audit::site_state::public::Listed;
use crate::model::finding::Key;
use crate::util::clock;
use crate::util::metrics::{Counters, Metrics};

/// Enough of a file to tell it from a block page.
const FILE_BYTES: usize = 64 * 1024;
const URLS_FOR_A_ROUND: usize = 2000;

/// What a browser got in one round of the watch.
pub struct Round {
    pub robots: Answer,
    pub visits: Vec<Visit>,
    pub _room: Option<OwnedSemaphorePermit>,
}

pub struct Probes {
    pub edge: Option<Edge>,
    /// What the first key page last gave under each agent's name.
    pub last: Mutex<HashMap<String, Outcome>>,
    comparer: Arc<Comparer>,
    outcomes: Counters,
}

impl Probes {
    pub fn new(comparer: Arc<Comparer>, metrics: &Metrics, before: Option<&Self>) -> Self {
        let help = "crawlsight's own routine fetches from the origin under an agent's name, by what they got.";
        Self {
            edge: Edge::new(&comparer, metrics),
            last: Mutex::new(before.map(|before| before.last.lock().clone()).unwrap_or_default()),
            comparer,
            outcomes: metrics.counter("probes_total", help, &["agent", "outcome"]),
        }
    }

    /// Each `turn` takes other agents.
    pub async fn run(&self, Round { robots, visits, .. }: &Round, turn: usize) {
        let route = self.comparer.state.route();
        for visit in visits.iter().filter(|visit| visit.answer.is_admitted()) {
            let first = route.url(&visit.path);
            if first != visit.url {
                self.probe(&first, None, Some(turn)).await;
            }
            let trials = self.probe_page(visit, turn).await;
            if let Some(edge) = &self.edge {
                edge.probe(&visit.url, &trials).await;
            }
        }
        if let Ok(reply) = robots.served()
            && path_of(&reply.url) == "/robots.txt"
            && route.keeps(&route.root(), &reply.url)
        {
            self.probe(&reply.url, Some(robots), Some(turn)).await;
        }
    }

    async fn probe_page(&self, visit: &Visit, turn: usize) -> Vec<Trial> {
        let (Comparer { state, findings, .. }, path) = (&*self.comparer, path_of(&visit.url));
        let page = visit.answer.served().ok().and_then(|reply| reply.page().ok());
        let is_shell = page.map(|page| page.is_empty_shell());
        // Only asking as every agent tells a shell for all from a list of bots that lacks a few.
        let is_whole = is_shell == Some(true) && {
            let rules = findings.read();
            !rules.open.has(&Key::new(SHELL, EVERYONE, path))
                && !rules.prerendered.contains(path, clock::now())
        };
        let trials = self.probe(&visit.url, Some(&visit.answer), (!is_whole).then_some(turn)).await;
        if state.settings().key_paths.first() == Some(&visit.path) {
            let known = trials.iter().filter(|trial| !matches!(trial.access, Access::Unknown(_)));
            self.last
                .lock()
                .extend(known.map(|trial| (trial.token.clone(), trial.agent.outcome())));
        }
        findings.submit(Event::KeyPageProbed { path, is_shell, trials: &trials, is_whole });
        trials
    }

    /// Asks for `url` as one allowed agent of each purpose, or with no `turn` as all of them.
    pub async fn probe(
        &self,
        url: &Url,
        baseline: Option<&Answer>,
        turn: Option<usize>,
    ) -> Vec<Trial> {
        let Comparer { state, fetchers, .. } = &*self.comparer;
        let probes = fetchers.probes();
        let wanted: Vec<&Probe> =
            probes.iter().filter(|probe| state.wants(&probe.agent, path_of(url))).collect();
        let chosen = turn.map_or_else(|| wanted.clone(), |turn| one_of_each_purpose(&wanted, turn));
        let mut trials = Vec::new();
        for request in chosen.iter().filter_map(|probe| probe.request(url)) {
            trials.push(self.send(request, baseline).await);
        }
        trials
    }

    /// Asks for llms.txt and the first sitemap as one agent of each purpose, and for one further
    /// sitemap as one agent. Only access is in question, so little of each is read.
    pub async fn probe_files(&self, Listed { files, inventory, .. }: &Listed, turn: usize) {
        let Comparer { state, fetchers, findings, .. } = &*self.comparer;
        let (llms_txt, sitemaps): (Vec<_>, Vec<_>) =
            files.iter().partition(|it| *it == "/llms.txt");
        // A large sitemap can be costly to make.
        let every = 1 + inventory.page_count() / sitemaps.len().max(1) / URLS_FOR_A_ROUND;
        let (sitemaps, nth) =
            (if turn.is_multiple_of(every) { &sitemaps[..] } else { &[] }, turn / every);
        let further = sitemaps.get(1..).and_then(|rest| rest.get(nth.checked_rem(rest.len())?));
        let first = llms_txt.iter().chain(sitemaps.first()).map(|path| (path, usize::MAX));
        let (fetcher, probes) = (fetchers.watch.capped(FILE_BYTES), fetchers.probes());
        for (path, most) in first.chain(further.map(|path| (path, 1))) {
            let is_due = |probe: &&Probe| {
                let (rules, token) = (findings.read(), &probe.agent.token);
                state.wants(&probe.agent, path)
                    && !rules.distrusted.contains(ACCESS, token, clock::now())
                    && !["/", path]
                        .iter()
                        .any(|path| rules.open.has(&Key::new(ACCESS, token, path)))
            };
            let wanted: Vec<_> = probes.iter().filter(is_due).collect();
            let (url, mut baseline) = (state.route().url(path), None);
            for request in
                one_of_each_purpose(&wanted, if *path == "/llms.txt" { turn } else { nth })
                    .iter()
                    .take(most)
                    .filter_map(|it| it.request(&url))
            {
                let request = Request { compares: false, baseline: baseline.take(), ..request };
                let job = Job { request, trigger: Trigger::Watch };
                baseline = self.comparer.compare(&fetcher, job).await.0.browser;
            }
        }
    }

    pub async fn send(&self, request: Request, baseline: Option<&Answer>) -> Trial {
        let request = Request { baseline: baseline.cloned(), ..request };
        let job = Job { request, trigger: Trigger::Watch };
        let (trial, _) = self.comparer.compare(&self.comparer.fetchers.watch, job).await;
        if !matches!(trial.access, Access::Unknown(_)) {
            self.outcomes.with(&[&trial.token, trial.agent.outcome().label()]).inc();
        }
        let (agent, browser) = (let_go(&trial.agent), trial.browser.as_ref().map(let_go));
        Trial { agent, browser, ..trial }
    }
}
