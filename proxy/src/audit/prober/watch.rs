//! Looks at robots.txt and the key pages every round, so that a bad deploy is found with no
//! crawler present.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crawlsight_catalog::checks::listed::PageFault;
use crawlsight_catalog::{Departure, EVERYONE, Skip, Verdict};
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::page::ordinary::Layout;
use crawlsight_gather::crawl::visit;
use crawlsight_survey::crawl::survey::Visit;
use parking_lot::Mutex;
use tokio::sync::{Semaphore, watch};
use tokio::task::JoinSet;
use tokio::time::Instant;

use super::discovery::Discovery;
use super::hosts::HostChooser;
use super::probes::{Probes, Round};
use super::robots::RobotsReader;
use super::sampler::read;
use super::sections::KeyPages;
use crate::audit::comparer::Comparer;
use crate::audit::live_checks::{self, PageCheck};
use crate::audit::rules::Event;
use crate::model::finding::Key;
use crate::model::observation::Drops;
use crate::util::clock;

/// Traffic can bring a round forward, at most this often.
const WAKE_EVERY: Duration = Duration::from_secs(30);
/// How long the next look at robots.txt and the key pages waits for slow probes.
const PATIENCE_FOR_PROBES: Duration = Duration::from_secs(10);
/// Of the key pages that the rounds of all sites hold at once. A site whose pages do not fit waits.
pub const WATCHED_BYTES: usize = 12 << 20;
/// What a site's key pages are taken to weigh until they have been seen.
const ASSUMED_BYTES: usize = 256 << 10;

pub struct Watch {
    pub comparer: Arc<Comparer>,
    pub hosts: HostChooser,
    pub discovery: Arc<Discovery>,
    pub robots: Arc<RobotsReader>,
    pub probes: Arc<Probes>,
    pub watched_bytes: Arc<Semaphore>,
    pub drops: Drops,
    pub last_round: Mutex<Instant>,
    pub last_probed: Mutex<Instant>,
    pub has_run: AtomicBool,
    /// Each sets off a round of the section watch.
    pub key_pages: watch::Sender<Option<KeyPages>>,
}

impl Watch {
    pub async fn run(self: Arc<Self>, mut deploys: watch::Receiver<()>) {
        let state = &self.comparer.state;
        let (mut down_since, mut bytes, mut next_wake) = (None, ASSUMED_BYTES, Instant::now());
        let (mut probing, mut turn) = (JoinSet::new(), 0);
        loop {
            let next = Instant::now() + state.all_settings.audit.watch_every;
            let round = self.drops.catch_panic(self.look(&mut down_since, &mut bytes)).await;
            *self.last_round.lock() = Instant::now();
            probing.try_join_next();
            if let Some(round) = round.filter(|_| probing.is_empty()) {
                let watch = self.clone();
                probing.spawn(async move {
                    watch.drops.catch_panic(watch.probes.run(&round, turn)).await;
                    *watch.last_probed.lock() = Instant::now();
                });
                turn += 1;
                tokio::time::timeout(PATIENCE_FOR_PROBES, probing.join_next()).await.ok();
            }
            self.has_run.store(true, Ordering::Relaxed);
            let woken = async {
                tokio::time::sleep_until(next_wake).await;
                state.wake_prober.notified().await;
            };
            tokio::select! {
                () = tokio::time::sleep_until(next) => {}
                () = woken => next_wake = Instant::now() + WAKE_EVERY,
                _ = deploys.changed() => {}
            }
        }
    }

    /// `bytes` is the size of the key pages, from the last round and for the next.
    async fn look(&self, down_since: &mut Option<Instant>, bytes: &mut usize) -> Round {
        let Comparer { state, findings, .. } = &*self.comparer;
        let began = Instant::now();
        let moved = self.hosts.choose().await;
        if moved.as_ref().is_some_and(|moved| moved.has_other_robots) {
            self.robots.forget();
        }
        let robots = self.robots.read().await;

        // Half at most, so that a round need not wait for the slow probes of the one before.
        let share = (*bytes).min(WATCHED_BYTES / 2) as u32;
        let room = self.watched_bytes.clone().acquire_many_owned(share).await.ok();
        let mut visits = Vec::new();
        for path in &state.settings().key_paths {
            visits.push(self.visit_key_page(path).await);
        }
        let replies = visits.iter().flat_map(|visit| &visit.answer.reply);
        *bytes = replies.map(|reply| reply.captured().bytes.len()).sum();
        state.public.set_layout(Layout::of(visits.iter().map(|visit| &visit.answer)));
        self.note_outage(&visits, down_since);
        let outage = down_since.map(|since| since.elapsed());
        findings.submit(Event::RobotsAnswered { answer: &robots, outage });
        self.note_key_paths(&visits);
        let is_open = !state.is_unreachable() && !state.host.is_closed();
        state.host.change(|host| host.was_open |= is_open);
        self.hosts.save();
        if moved.is_some() {
            self.discovery.refresh(began).await;
        }
        let pages = visits.iter().filter_map(|visit| visit.answer.served().ok()?.page().ok());
        state.own_hosts.add_first(pages.filter_map(|page| page.canonical.as_ref()?.host_str()));
        let pages = visits.iter().map(|visit| read(visit, state)).collect();
        self.key_pages.send_replace(Some((pages, began)));
        if let Some(edge) = &self.probes.edge {
            edge.read_robots().await;
            edge.prove_control().await;
        }
        Round { robots, visits, _room: room }
    }

    /// A new fault is believed when a second fetch has it too.
    async fn visit_key_page(&self, path: &str) -> Visit {
        let Comparer { state, fetchers, findings, baselines } = &*self.comparer;
        let mut page = visit(&fetchers.watch, path.to_owned(), true).await;
        let has_news = |check: PageCheck| {
            let is_new =
                |it: &Departure| !findings.read().open.has(&Key::new(check.0, &it.agent, path));
            self.departures(check, &page).is_ok_and(|found| found.iter().any(is_new))
        };
        if live_checks::on_key_pages().any(has_news) {
            page = visit(&fetchers.watch, path.to_owned(), true).await;
        }
        if state.settings().key_paths.first().is_some_and(|first| first == path) {
            let noindex = state.find(PageFault::Noindex, &page).ok().flatten();
            let is_for_all = noindex.is_some_and(|it| it.agent == EVERYONE);
            state.host.is_noindexed.store(is_for_all, Ordering::Relaxed);
        }
        for check in live_checks::on_key_pages() {
            let departures = self.departures(check, &page);
            findings.submit(Event::KeyPageJudged { check: check.0, path, departures });
        }
        baselines.keep(&page.url, None, &page.answer);
        if let Ok(reply) = page.answer.served() {
            state.key_pages.keep(reply);
        }
        state.public.add_links(&fetchers.none, &page.answer);
        page
    }

    /// A fault is everyone's, unless the check names the agents.
    fn departures(&self, (_, judge): PageCheck, page: &Visit) -> Result<Vec<Departure>, Skip> {
        let judgement = self.comparer.state.judge(|context| judge(page, context))?;
        Ok(match judgement.verdict == Verdict::Pass || !judgement.departures.is_empty() {
            true => judgement.departures,
            false => vec![Departure { agent: EVERYONE.into(), path: page.path.clone(), judgement }],
        })
    }

    fn note_outage(&self, visits: &[Visit], down_since: &mut Option<Instant>) {
        let Comparer { state, findings, .. } = &*self.comparer;
        let mut gaps = visits.iter().map(|visit| visit.answer.served().err());
        let gap = gaps.next().flatten().filter(|_| gaps.all(|gap| gap.is_some()));
        match (&gap, down_since.is_some()) {
            (Some(gap), false) => {
                tracing::warn!(site = %state.name(), "no key page loads, even when crawlsight asks as a browser: {gap}. Check `origin`, `hosts` and `key_paths`");
                *down_since = Some(Instant::now());
                let since =
                    clock::now().saturating_sub(self.last_round.lock().elapsed().as_secs() + 1);
                findings.submit(Event::Unreachable { since });
            }
            (None, true) => {
                tracing::info!(site = %state.name(), "the key pages load again");
                *down_since = None;
            }
            _ => {}
        }
        state.set_unreachable(gap.is_some());
    }

    /// The page that a key path redirects to is as key as the path.
    fn note_key_paths(&self, visits: &[Visit]) {
        let Comparer { state, findings, .. } = &*self.comparer;
        let is_served = |visit: &&Visit| visit.answer.served().is_ok();
        if !visits.iter().all(|visit| is_served(&visit)) && self.has_run.load(Ordering::Relaxed) {
            return;
        }
        let mut paths = state.settings().key_paths.clone();
        for path in visits.iter().filter(is_served).map(|visit| path_of(&visit.url)) {
            if !paths.iter().any(|known| known == path) {
                paths.push(path.to_owned());
            }
        }
        findings.submit(Event::KeyPathsFound(&paths));
        if state.snapshot().key_paths != paths {
            state.change_snapshot(|snapshot| snapshot.key_paths = paths);
            self.robots.judge();
        }
    }
}
