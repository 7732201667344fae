//! Reads the robots.txt of a site's other hosts, and moves the watch to the Host that visitors use.

use std::sync::Arc;

use crawlsight_catalog::Intent;
use crawlsight_facts::formats::robots::RobotsFile;
use crawlsight_gather::crawl::files;
use parking_lot::Mutex;
use url::Url;

use super::robots::is_alike;
use crate::audit::comparer::Comparer;
use crate::audit::rules::Event;
use crate::audit::site_state::visited_hosts::{VisitedHost, name_of};
use crate::audit::site_state::watched_host::LearntHost;
use crate::store::SiteStore;
use crate::util::clock;

const READINGS_A_ROUND: usize = 4;
/// A Host that serves well is left only for one with so many visits, and so many times its own.
const LEAST_TO_MOVE: u32 = 20;
const TIMES_TO_MOVE: u32 = 4;

pub struct HostChooser {
    comparer: Arc<Comparer>,
    store: SiteStore,
    saved: Mutex<LearntHost>,
}

/// The watch has taken up another Host.
pub struct Move {
    pub has_other_robots: bool,
}

impl HostChooser {
    pub fn new(comparer: Arc<Comparer>, store: SiteStore) -> Self {
        let saved = Mutex::new(LearntHost::stored(&store, comparer.state.settings()));
        Self { comparer, store, saved }
    }

    /// Comes first in a round.
    pub async fn choose(&self) -> Option<Move> {
        let Comparer { state, fetchers, findings, .. } = &*self.comparer;
        let named = self.named_by_the_sitemap();
        named.as_ref().map(|root| state.visited_hosts.lock().add(root));
        self.read_others().await;
        let best = self.best(named.as_ref()).filter(|_| !state.host.is_named())?;
        let (before, after) =
            (files::robots(&fetchers.watch).await.0.file, self.robots_at(&best.root).await);
        if [&before, &after].iter().any(|it| matches!(it, RobotsFile::Unknown(_)))
            && !state.is_unreachable()
        {
            return None;
        }
        let has_other_robots = !is_alike(&before, &after);
        if let Some(left) = state.visited_hosts.lock().get_mut(&state.route().root()) {
            left.is_tried = true;
        }
        state.route().move_to(&best.root);
        state.host.change(|host| {
            (host.root, host.is_crawled) = (Some(best.root.clone()), best.has_served_a_page);
            host.was_open = false;
            if has_other_robots {
                host.left_at = clock::now();
                host.left_rules = Intent::pinnable(&before).map(|robots| robots.rules_digest());
            }
        });
        tracing::info!(site = %state.name(), "the watch and grades now ask for {}. To choose the Host yourself, set `hosts`", best.root);
        findings.submit(Event::HostChanged);
        state.host.has_moved.notify_one();
        Some(Move { has_other_robots })
    }

    /// Comes last in a round.
    pub fn save(&self) {
        let host = &self.comparer.state.host;
        let learnt = host.learnt();
        if !host.is_named() && std::mem::replace(&mut *self.saved.lock(), learnt.clone()) != learnt
        {
            learnt.save(&self.store);
        }
    }

    /// The site's own word is worth a try when the guess gets nowhere.
    fn named_by_the_sitemap(&self) -> Option<Url> {
        let state = &self.comparer.state;
        let host = state.public.listed().host.clone().filter(|_| state.is_host_in_doubt())?;
        let root = format!("{}://{host}", state.route().root().scheme()).parse().ok();
        root.filter(|root| state.is_on_another_host(root))
    }

    async fn read_others(&self) {
        let Comparer { state, findings, .. } = &*self.comparer;
        let mut due: Vec<_> = {
            let hosts = state.visited_hosts.lock();
            let others = hosts.all().filter(|host| state.is_on_another_host(&host.root));
            others.filter_map(|host| Some((host.due_since()?, host.root.clone()))).collect()
        };
        due.sort();
        for (_, root) in due.into_iter().take(READINGS_A_ROUND) {
            let file = self.robots_at(&root).await;
            let note = format!("robots_version {}", name_of(&root));
            let stored = self.store.note(&note);
            let read =
                |host: &mut VisitedHost| (host.read(&file, stored, clock::now()), host.version());
            let (waiting, version) = state.visited_hosts.lock().get_mut(&root).map(read).unzip();
            if let Some(version) = version.flatten().filter(|it| Some(*it) != stored) {
                self.store.queue_note(&note, &version);
            }
            for crawl in waiting.iter().flatten() {
                findings.submit(Event::Crawled(crawl));
            }
        }
    }

    async fn robots_at(&self, root: &Url) -> RobotsFile {
        let Comparer { state, fetchers, .. } = &*self.comparer;
        files::robots(&fetchers.watch.routed(state.route().under(root))).await.0.file
    }

    fn best(&self, named: Option<&Url>) -> Option<VisitedHost> {
        let state = &self.comparer.state;
        let (learnt, hosts) = (state.host.learnt(), state.visited_hosts.lock());
        let own_visits = hosts.get(&state.route().root()).map_or(0, |host| host.served);
        let is_open =
            |host: &VisitedHost| host.robots.as_ref().is_some_and(|it| !state.is_closed_by(it));
        let is_better = |host: &&VisitedHost| {
            let is_named = named.is_some_and(|named| name_of(named) == name_of(&host.root));
            let is_first = learnt.root.is_none() && own_visits == 0 && host.has_served_a_page;
            // An outage of the Host that crawlers use is no reason to watch another.
            let is_a_way_out = (!learnt.was_open || (state.is_unreachable() && !learnt.is_crawled))
                && !host.is_tried
                && (host.served > 0 || is_named);
            // Crawlers stay away from a site that has just been closed, which must not hide that.
            let is_busier = !state.host.is_closed()
                && host.served >= LEAST_TO_MOVE.max(TIMES_TO_MOVE * own_visits);
            is_first || (is_open(host) && (is_a_way_out || is_busier))
        };
        let others =
            hosts.all().filter(|it| state.is_on_another_host(&it.root) && it.robots.is_some());
        others.filter(is_better).max_by_key(|host| (is_open(host), host.served)).cloned()
    }
}
