//! Looks at robots.txt and the key pages every round, so that a bad deploy is found with no
//! crawler present.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use crawlsight_catalog::checks::access::{agent_access, content_without_js};
use crawlsight_catalog::checks::robots::indexable;
use crawlsight_catalog::{EVERYONE, Evidence, Judgement};
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::page::ordinary::Layout;
use crawlsight_facts::parity::trial::{Access, Content};
use crawlsight_facts::{Answer, Trial};
use crawlsight_gather::compare::Request;
use crawlsight_gather::compare::probes::{Probe, one_of_each_purpose};
use crawlsight_gather::crawl::visit;
use crawlsight_gather::let_go;
use crawlsight_survey::crawl::survey::Visit;
use tokio::sync::OwnedSemaphorePermit;
use tokio::task::JoinSet;
use tokio::time::Instant;
use url::Url;

use super::rules::Trigger;
use super::{SiteMonitor, catch_panic};
use crate::findings::{CloseCondition, Confidence, Finding, Key, PathId};

const SHELL: &str = content_without_js::CHECK.id;
const INDEXABLE: &str = indexable::CHECK.id;
/// Traffic can bring a round forward, at most this often.
const WAKE_EVERY: Duration = Duration::from_secs(30);
/// How long the next look at robots.txt and the key pages waits for slow probes.
const PATIENCE_FOR_PROBES: Duration = Duration::from_secs(10);
/// Of the key pages that the rounds of all sites hold at once. A site whose pages do not fit waits.
pub(super) const WATCHED_BYTES: usize = 12 << 20;
/// What a site's key pages are taken to weigh until they have been seen.
const ASSUMED_BYTES: usize = 256 << 10;

/// What a browser got in one round.
struct Look {
    robots: Answer,
    visits: Vec<Visit>,
    _room: Option<OwnedSemaphorePermit>,
}

impl SiteMonitor {
    pub(super) async fn watch(self: Arc<Self>) {
        let (mut blind_since, mut bytes) = (None, ASSUMED_BYTES);
        let (mut next_wake, mut deploys) = (Instant::now(), self.grades.deploys());
        let (mut probing, mut turn) = (JoinSet::new(), 0);
        loop {
            let next = Instant::now() + self.all_settings.audit.watch_every;
            let look = catch_panic(&self.metrics, self.look(&mut blind_since, &mut bytes)).await;
            *self.watch_status.last_round.lock() = Instant::now();
            probing.try_join_next();
            if let Some(look) = look.filter(|_| probing.is_empty()) {
                let site = self.clone();
                probing.spawn(async move {
                    catch_panic(&site.metrics, site.probe_all(&look, turn)).await
                });
                turn += 1;
                tokio::time::timeout(PATIENCE_FOR_PROBES, probing.join_next()).await.ok();
            }
            self.watch_status.has_watched.store(true, Ordering::Relaxed);
            let woken = async {
                tokio::time::sleep_until(next_wake).await;
                self.watch_status.wake.notified().await;
            };
            tokio::select! {
                () = tokio::time::sleep_until(next) => {}
                () = woken => next_wake = Instant::now() + WAKE_EVERY,
                _ = deploys.changed() => {}
            }
        }
    }

    /// `bytes` is the size of the key pages, from the last round and for the next.
    async fn look(&self, blind_since: &mut Option<Instant>, bytes: &mut usize) -> Look {
        let robots = self.read_robots().await;
        self.judge_robots_policy();

        // Half at most, so that a round need not wait for the slow probes of the one before.
        let share = (*bytes).min(WATCHED_BYTES / 2) as u32;
        let room = self.watched_bytes.clone().acquire_many_owned(share).await.ok();
        let mut visits = Vec::new();
        for path in &self.settings().key_paths {
            visits.push(self.visit_key_page(path).await);
        }
        let replies = visits.iter().flat_map(|visit| &visit.answer.reply);
        *bytes = replies.map(|reply| reply.captured().bytes.len()).sum();
        self.public.set_layout(Layout::of(visits.iter().map(|visit| &visit.answer)));
        self.note_blindness(&visits, blind_since);
        self.judge_robots_health(&robots, blind_since.map(|since| since.elapsed()));
        self.note_key_paths(&visits);
        self.watch_edge_robots().await;
        Look { robots, visits, _room: room }
    }

    async fn probe_all(&self, Look { robots, visits, .. }: &Look, turn: usize) {
        for visit in visits.iter().filter(|visit| visit.answer.is_admitted()) {
            let first = self.route().url(&visit.path);
            if first != visit.url {
                self.probe(&first, None, Some(turn)).await;
            }
            let trials = self.probe_page(visit, turn).await;
            self.probe_edge(&visit.url, &trials).await;
        }
        if let Ok(reply) = robots.served()
            && path_of(&reply.url) == "/robots.txt"
            && self.route().keeps(self.route().root(), &reply.url)
        {
            self.probe(&reply.url, Some(robots), Some(turn)).await;
        }
    }

    async fn visit_key_page(&self, path: &str) -> Visit {
        let departures =
            |visit: &Visit| self.judge(|context| indexable::departures(visit, context));
        let mut page = visit(&self.fetchers.watch, path.to_owned(), true).await;
        let is_new = |agent: &str| !self.findings.is_open(&Key::new(INDEXABLE, agent, path));
        if departures(&page)
            .is_ok_and(|found| found.iter().any(|departure| is_new(&departure.agent)))
        {
            page = visit(&self.fetchers.watch, path.to_owned(), true).await;
        }
        let is_here = |open: &Finding| open.key.path_id == PathId::of(path);
        self.report_departures(INDEXABLE, departures(&page), "the page may be indexed", is_here);
        self.caches.keep_baseline(&page.url, None, &page.answer);
        if let Ok(reply) = page.answer.served() {
            self.caches.keep_visit(reply);
        }
        self.note_links(&page.answer);
        page
    }

    fn note_blindness(&self, visits: &[Visit], blind_since: &mut Option<Instant>) {
        let mut gaps = visits.iter().map(|visit| visit.answer.served().err());
        let gap = gaps.next().flatten().filter(|_| gaps.all(|gap| gap.is_some()));
        match (&gap, blind_since.is_some()) {
            (Some(gap), false) => {
                tracing::warn!(site = %self.name(), "the watch gets no key page as a browser: {gap}. Check `origin`, `hosts` and `key_paths`");
                *blind_since = Some(Instant::now());
                let last_look = crate::clock::now()
                    .saturating_sub(self.watch_status.last_round.lock().elapsed().as_secs() + 1);
                self.findings.close_where("browsers are shut out too", |open| {
                    let is_counted = open.key.check == agent_access::CHECK.id
                        && matches!(
                            open.closer,
                            CloseCondition::Traffic | CloseCondition::AnyTraffic
                        );
                    is_counted && open.first_seen >= last_look
                });
            }
            (None, true) => {
                tracing::info!(site = %self.name(), "the watch gets the key pages again");
                *blind_since = None;
            }
            _ => {}
        }
        self.watch_status.is_blind.store(gap.is_some(), Ordering::Relaxed);
    }

    /// The page that a key path redirects to is as key as the path.
    fn note_key_paths(&self, visits: &[Visit]) {
        if visits.iter().any(|visit| visit.answer.served().is_err())
            && self.watch_status.has_watched.load(Ordering::Relaxed)
        {
            return;
        }
        let mut paths = self.settings().key_paths.clone();
        for path in visits
            .iter()
            .filter(|visit| visit.answer.served().is_ok())
            .map(|visit| path_of(&visit.url))
        {
            if !paths.iter().any(|known| known == path) {
                paths.push(path.to_owned());
            }
        }
        self.findings.close_where("it is no longer a key path", |open| {
            let is_about_a_page = [INDEXABLE, SHELL].contains(&open.key.check.as_str())
                && matches!(open.closer, CloseCondition::Watch);
            is_about_a_page && !paths.iter().any(|path| PathId::of(path) == open.key.path_id)
        });
        if self.snapshot.load().key_paths != paths {
            self.change_snapshot(|snapshot| snapshot.key_paths = paths);
            self.judge_robots_policy();
        }
    }

    async fn probe_page(&self, visit: &Visit, turn: usize) -> Vec<Trial> {
        let path = path_of(&visit.url);
        let key = Key::new(SHELL, EVERYONE, path);
        let is_shell = visit
            .answer
            .served()
            .ok()
            .and_then(|reply| reply.page().ok())
            .map(|page| page.is_empty_shell());
        // Only asking as every agent tells a shell for all from a list of bots that lacks a few.
        let is_unexplained = is_shell == Some(true)
            && !self.findings.is_open(&key)
            && !self.caches.is_prerendered(path);
        let trials = self
            .probe(&visit.url, Some(&visit.answer), Some(turn).filter(|_| !is_unexplained))
            .await;

        if self.settings().key_paths.first() == Some(&visit.path) {
            for trial in trials.iter().filter(|trial| !matches!(trial.access, Access::Unknown(_))) {
                self.caches.last_probe.insert(trial.token.clone(), trial.agent.outcome());
            }
        }

        let gets_shell =
            |trial: &Trial| matches!(trial.content, Ok(Content::Shell { for_browsers_too: true }));
        if is_shell == Some(false) {
            self.findings.close(&key, "the page has its content again");
        } else if self.caches.is_prerendered(path) {
            self.findings.close(&key, "some agents get the page prerendered");
            trials
                .iter()
                .filter(|trial| is_unexplained && gets_shell(trial))
                .for_each(|trial| self.rule(trial, &Trigger::Watch));
        } else if let Some(trial) = trials.iter().find(|trial| gets_shell(trial)) {
            let evidence = self.judge(|context| Evidence::of_trial(trial, context));
            let reason =
                format!("{path} is an empty shell for everyone, and most agents run no scripts");
            let judgement = Judgement::fail(reason).with(evidence).shutting_out(true);
            self.findings.report(
                self,
                Finding::new(key, path, judgement, Confidence::Confirmed, CloseCondition::Watch),
            );
        }
        trials
    }

    /// Asks for `url` as one allowed agent of each purpose, or with no `turn` as all of them.
    async fn probe(&self, url: &Url, baseline: Option<&Answer>, turn: Option<usize>) -> Vec<Trial> {
        let probes = self.probes();
        let wanted: Vec<&Probe> =
            probes.iter().filter(|probe| self.wants(&probe.agent, path_of(url))).collect();
        let chosen = turn.map_or_else(|| wanted.clone(), |turn| one_of_each_purpose(&wanted, turn));
        let mut trials = Vec::new();
        for request in chosen.iter().filter_map(|probe| probe.request(url)) {
            let request = Request { baseline: baseline.cloned(), ..request };
            let trial = self.compare(&self.fetchers.watch, request, &Trigger::Watch).await;
            if !matches!(trial.access, Access::Unknown(_)) {
                let labels = [self.name(), &trial.token, trial.agent.outcome().label()];
                self.metrics.probes.with_label_values(&labels).inc();
            }
            self.rule(&trial, &Trigger::Watch);
            let (agent, browser) = (let_go(&trial.agent), trial.browser.as_ref().map(let_go));
            trials.push(Trial { agent, browser, ..trial });
        }
        trials
    }
}
