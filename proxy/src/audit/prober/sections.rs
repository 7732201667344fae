//! Goes through a site's sections in every round of the watch: a page of each, as a browser and as
//! agents.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crawlsight_facts::Answer;
use crawlsight_facts::http::scope::path_of;
use crawlsight_gather::crawl::inventory::{Inventory, Section};
use parking_lot::Mutex;
use tokio::sync::{Semaphore, watch};
use tokio::time::Instant;
use url::Url;

use super::listed_robots::ListedRobots;
use super::sampler::{Sampler, read};
use super::watch::WATCHED_BYTES;
use crate::audit::comparer::Comparer;
use crate::audit::findings::GOOD_PAGES_NOTE;
use crate::audit::rules::sections::{PageReading, SectionReading};
use crate::audit::rules::{ACCESS, Event, PARITY, SHELL};
use crate::audit::site_state::own_hosts::{HOSTS_NOTE, Hosts};
use crate::model::observation::Drops;
use crate::store::SiteStore;
use crate::util::clock;

const KEY_PAGES: &str = "the key pages";
/// A section with less of the pages is asked for as one agent a round.
const LARGE_PERCENT: usize = 5;
/// Of those that traffic or a grade has pointed to, in one section and round.
const MAX_SUSPECTS: usize = 3;
/// More good pages than these are stored only every few rounds.
const FEW_PAGES: usize = 2000;
const ROUNDS_TO_LEARN: usize = 60;
const ROUNDS_BETWEEN_SAVES: usize = 10;
/// What a page is taken to weigh until one has been seen.
const ASSUMED_BYTES: usize = 128 << 10;

/// What the watch has just seen of the key pages, and when its round began.
pub type KeyPages = (Vec<PageReading>, Instant);

pub struct SectionWatch {
    pub sampler: Sampler,
    pub store: SiteStore,
    pub watched_bytes: Arc<Semaphore>,
    pub drops: Drops,
    pub has_run: AtomicBool,
    /// After a reload, the round before it still stands until then.
    pub not_before: Mutex<Instant>,
    pub last_round: Mutex<Instant>,
    pub last_ended: Mutex<Instant>,
}

/// What passes from one round to the next.
#[derive(Default)]
struct Progress {
    round: usize,
    robots: ListedRobots,
    /// By the section's name: how many turns it has had, and the size of its last page.
    sections: HashMap<String, (usize, usize)>,
    /// Where the rotation through the pages starts, so that restarts do not keep to the first few.
    start: usize,
    saved_version: u64,
    saved_hosts: Hosts,
}

impl SectionWatch {
    pub async fn run(self: Arc<Self>, mut rounds: watch::Receiver<Option<KeyPages>>) {
        let has_run_before = self.sampler.comparer.findings.read().good.count() > 0;
        let start = if has_run_before { rand::random::<u16>().into() } else { 0 };
        let mut progress = Progress { start, ..Progress::default() };
        self.sampler.discovery.has_run.subscribe().wait_for(|has_run| *has_run).await.ok();
        while rounds.changed().await.is_ok() {
            let Some(key_pages) = rounds.borrow_and_update().clone() else { continue };
            self.drops.catch_panic(self.round(&mut progress, key_pages)).await;
            self.save(&mut progress);
            progress.round += 1;
            *self.last_ended.lock() = Instant::now();
            self.has_run.store(true, Ordering::Relaxed);
        }
    }

    async fn round(&self, progress: &mut Progress, (pages, began): KeyPages) {
        let Comparer { state, fetchers, findings, .. } = &*self.sampler.comparer;
        progress.robots.judge(&self.sampler.discovery, began).await;
        if state.is_unreachable() || (progress.round == 0 && began < *self.not_before.lock()) {
            return;
        }
        *self.last_round.lock() = began;
        let (listed, leads) = (state.public.listed(), state.leads.take());
        state.own_hosts.add_first(listed.host.as_deref().into_iter());
        state.own_hosts.settle();
        let inventory = listed.watched.clone();
        let names: Vec<_> = inventory.sections().iter().map(Section::name).collect();
        progress.sections.retain(|name, _| names.contains(name));
        // After a start, a sitemap may be down, and a site without one has yet to be visited.
        if listed.host.is_some() || progress.round >= ROUNDS_TO_LEARN {
            findings.submit(Event::SectionsListed(&[names, vec![KEY_PAGES.into()]].concat()));
        }
        findings.submit(Event::PagesSeenGood(leads.good));

        let (name, pattern, size) = (KEY_PAGES.into(), "/*".into(), pages.len());
        let key_pages = SectionReading { name, pattern, size, listed: size, is_key: true, pages };
        self.sampler.judge(key_pages, std::iter::empty(), began).await;
        self.sampler.probes.probe_files(&listed, progress.round).await;
        drop(listed);

        let agents = fetchers.probes().len();
        for (section, agents) in plan(&inventory, fetchers.for_sections, agents, progress.round) {
            let start = progress.start;
            let (turns, bytes) =
                progress.sections.entry(section.name()).or_insert((0, ASSUMED_BYTES));
            let _room =
                self.watched_bytes.acquire_many((*bytes).min(WATCHED_BYTES / 2) as u32).await;
            let turn = Turn { inventory: &inventory, section, nth: start + *turns, agents, began };
            *bytes = self.take_turn(turn, &leads.suspects).await.unwrap_or(*bytes);
            *turns += 1;
        }
    }

    /// Gives the size of the page whose turn it was.
    async fn take_turn(
        &self,
        turn: Turn<'_>,
        suspects: &BTreeSet<(String, Option<String>)>,
    ) -> Option<usize> {
        let Turn { inventory, section, nth, began, .. } = turn;
        let (Comparer { state, findings, .. }, name) = (&*self.sampler.comparer, section.name());
        let is_here = |path: &str| !state.is_watched(path) && turn.has(path);
        let mut rotation = (nth..).map(|nth| inventory.page_of(section, nth)).take(section.size());
        let due = rotation.find(|path| !state.is_watched(path))?;

        let mut paths = BTreeSet::new();
        for open in findings.read().open.all() {
            let is_its = open.scope.as_ref().is_some_and(|scope| scope.name == name);
            paths.extend((is_its && is_here(open.target())).then(|| open.target().to_owned()));
        }
        let suspects = suspects.iter().filter(|(path, _)| is_here(path));
        let for_everyone = suspects.clone().filter(|(_, agent)| agent.is_none());
        paths.extend(for_everyone.take(MAX_SUSPECTS).map(|(path, _)| path.clone()));
        let mut pages = Vec::new();
        for path in paths.iter().filter(|path| *path != due) {
            pages.extend(self.sampler.visit(path).await.map(|page| read(&page, state)));
        }
        let page = self.sampler.visit(due).await;
        pages.extend(page.iter().map(|page| read(page, state)));
        let (pattern, size, listed) = (section.pattern(), section.size(), inventory.page_count());
        let reading = SectionReading { name, pattern, size, listed, is_key: false, pages };
        let others = (nth..nth + size).map(|nth| inventory.page_of(section, nth));
        self.sampler.judge(reading, others, began).await;

        for (path, agent) in suspects.filter(|(_, agent)| agent.is_some()).take(MAX_SUSPECTS) {
            self.probe(&turn, &state.route().url(path), None, agent.as_deref()).await;
        }
        let page = page.filter(|page| state.route().keeps(&state.route().root(), &page.url))?;
        let bytes = page.answer.served().ok()?.captured().bytes.len();
        // Where a listed URL redirects to need not be listed.
        if state.is_public(path_of(&page.url)) || state.is_offered(due) {
            self.probe(&turn, &page.url, Some(&page.answer), None).await;
        }
        Some(bytes)
    }

    /// Asks as the agents whose turn it is, or as the `only` one. An agent that has a finding in
    /// the section or on a key page is left to its rechecks.
    async fn probe(
        &self,
        turn: &Turn<'_>,
        url: &Url,
        baseline: Option<&Answer>,
        only: Option<&str>,
    ) {
        let Comparer { state, fetchers, findings, .. } = &*self.sampler.comparer;
        let mut probes = fetchers.probes();
        let (count, first) = (probes.len(), turn.nth * turn.agents);
        match only {
            Some(token) => probes.retain(|probe| probe.agent.token == token),
            None => {
                probes.rotate_left(first.checked_rem(count).unwrap_or(0));
                probes.truncate(turn.agents);
            }
        }
        probes.retain(|probe| {
            let (rules, token) = (findings.read(), &probe.agent.token);
            let is_known = |check| {
                let mut open = rules.open.of_agent(check, token).map(|open| open.target());
                rules.distrusted.contains(check, token, clock::now())
                    || open.any(|path| turn.has(path) || (check != PARITY && path == "/"))
            };
            state.wants(&probe.agent, path_of(url))
                && ![ACCESS, PARITY, SHELL].into_iter().any(is_known)
        });
        for request in probes.iter().filter_map(|probe| probe.request(url)) {
            self.sampler.probes.send(request, baseline).await;
        }
    }

    fn save(&self, progress: &mut Progress) {
        let Comparer { state, findings, .. } = &*self.sampler.comparer;
        let (hosts, good) = (state.own_hosts.get(), &findings.read().good);
        if std::mem::replace(&mut progress.saved_hosts, hosts.clone()) != hosts {
            self.store.queue_note(HOSTS_NOTE, &hosts);
        }
        let is_due =
            good.count() < FEW_PAGES || progress.round.is_multiple_of(ROUNDS_BETWEEN_SAVES);
        if is_due && std::mem::replace(&mut progress.saved_version, good.version) != good.version {
            self.store.queue_note(GOOD_PAGES_NOTE, &good.encode());
        }
    }
}

/// One section's share of a round.
#[derive(Clone, Copy)]
struct Turn<'a> {
    inventory: &'a Inventory,
    section: &'a Section,
    /// Counts the section's turns.
    nth: usize,
    agents: usize,
    began: Instant,
}

impl Turn<'_> {
    fn has(&self, path: &str) -> bool {
        self.inventory.section_of(path).is_some_and(|it| std::ptr::eq(it, self.section))
    }
}

/// The sections of one round, each with how many agents to ask as, in so many `fetches` at most. With
/// enough of those, a large section meets every agent in two rounds.
fn plan(
    inventory: &Inventory,
    fetches: usize,
    agents: usize,
    round: usize,
) -> Vec<(&Section, usize)> {
    let sections = inventory.sections();
    let is_large =
        |section: &&Section| 100 * section.size() >= LARGE_PERCENT * inventory.page_count();
    let room = (fetches / 2).max(1);
    if sections.len() > room {
        // The large ones come round twice as often.
        let all: Vec<_> = sections.iter().chain(sections.iter().filter(is_large)).collect();
        return (round * room..).take(room).map(|nth| (all[nth % all.len()], 1)).collect();
    }
    let spare = fetches.saturating_sub(2 * sections.len());
    let more = spare.checked_div(sections.iter().filter(is_large).count()).unwrap_or(0);
    let most = (1 + more).min(agents.div_ceil(2));
    sections.iter().map(|section| (section, if is_large(&section) { most } else { 1 })).collect()
}
