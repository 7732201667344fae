//! What is known of one site: its settings, its robots.txt and its public URLs. It does no I/O.

pub mod key_pages;
pub mod leads;
pub mod own_hosts;
pub mod public;
mod snapshot;
pub mod stored_listing;
pub mod visited_hosts;
pub mod watched_host;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arc_swap::{ArcSwap, Guard};
use crawlsight_catalog::checks::listed::PageFault;
use crawlsight_catalog::{Context, Departure, Intent, Vantage, robots_verdict};
use crawlsight_config::{Agent, Settings, Site};
use crawlsight_facts::Gap;
use crawlsight_facts::formats::robots::{Robots, RobotsFile};
use crawlsight_facts::http::kind::BodyKind;
use crawlsight_gather::Route;
use crawlsight_survey::crawl::survey::{Located, Visit};
use parking_lot::Mutex;
use tokio::sync::Notify;
use url::Url;

pub use snapshot::SiteSnapshot;

use crate::grading;
use crate::sinks::record::names::SiteMap;
use crate::store::{SiteStore, checking_reads};
use crate::util::mask::Inventory;
use key_pages::KeyPageCopies;
use leads::Leads;
use own_hosts::{HOSTS_NOTE, OwnHosts};
use public::{Extent, PublicUrls};
use visited_hosts::{VisitedHosts, has_a_name, name_of};
use watched_host::{LearntHost, WatchedHost};

pub struct SiteState {
    pub all_settings: Arc<Settings>,
    pub public: PublicUrls,
    pub key_pages: KeyPageCopies,
    pub own_hosts: OwnHosts,
    pub host: WatchedHost,
    pub visited_hosts: Mutex<VisitedHosts>,
    pub leads: Leads,
    /// Traffic has seen something that the watch should not wait for.
    pub wake_prober: Notify,
    index: usize,
    route: Route,
    check_options: crawlsight_catalog::Options,
    snapshot: ArcSwap<SiteSnapshot>,
    is_unreachable: AtomicBool,
    /// Other replicas serve the site too, and cannot be heard.
    pub sees_only_a_part: AtomicBool,
}

impl SiteState {
    /// `index` is the site's place in the settings.
    pub fn new(
        settings: Arc<Settings>,
        index: usize,
        route: Route,
        copies: KeyPageCopies,
        learnt: LearntHost,
    ) -> Self {
        let site = &settings.sites[index];
        let host = WatchedHost::new(site, learnt);
        host.learnt().root.inspect(|root| route.move_to(root));
        let unread = RobotsFile::Unknown(Gap::NotFetched("it has not been fetched yet".into()));
        Self {
            public: PublicUrls::new(&site.public_paths),
            key_pages: copies,
            own_hosts: OwnHosts::default(),
            host,
            visited_hosts: Mutex::default(),
            leads: Leads::default(),
            wake_prober: Notify::new(),
            check_options: grading::check_options(site),
            snapshot: ArcSwap::from_pointee(SiteSnapshot {
                robots: Located { url: route.url("/robots.txt"), file: unread },
                public_robots: None,
                pin: None,
                history: Vec::new(),
                key_paths: site.key_paths.clone(),
            }),
            is_unreachable: AtomicBool::new(false),
            sees_only_a_part: AtomicBool::new(false),
            index,
            route,
            all_settings: settings,
        }
    }

    /// Takes the pin, the versions of robots.txt and the site's own hosts from the store.
    pub fn read_stored(&self, store: &SiteStore) {
        let read = || (store.robots_history(), store.pin(), store.note(HOSTS_NOTE));
        let ((mut history, pin, hosts), true) = checking_reads(read) else { return };
        let learnt = self.host.learnt();
        history.retain(|version| version.first_seen > learnt.left_at);
        self.change_snapshot(|it| {
            (it.pin, it.history) = (pin.filter(|it| !learnt.disowns(it)), history)
        });
        self.own_hosts.set(hosts.unwrap_or_default());
    }

    /// Whether what `before` learnt at its origin is true of this one's.
    pub fn has_origin_of(&self, before: &Self) -> bool {
        let (site, was) = (self.settings(), before.settings());
        (&site.origin, &site.origin_host, self.route.root())
            == (&was.origin, &was.origin_host, before.route.root())
    }

    /// For a site that [`Self::has_origin_of`] `before`.
    pub fn carry_over(&mut self, before: &Self) {
        if self.settings().hosts == before.settings().hosts {
            self.public.carry_over(&before.public);
            *self.visited_hosts.get_mut() = before.visited_hosts.lock().clone();
        }
        self.key_pages = before.key_pages.clone();
        self.host.carry_over(&before.host);
        self.own_hosts.set(before.own_hosts.get());
        let seen = before.snapshot();
        self.change_snapshot(|snapshot| {
            snapshot.robots = seen.robots.clone();
            snapshot.pin = snapshot.pin.take().or_else(|| seen.pin.clone());
            snapshot.history = seen.history.clone();
            if self.settings().key_paths == before.settings().key_paths {
                snapshot.key_paths = seen.key_paths.clone();
            }
        });
    }

    pub fn name(&self) -> &str {
        &self.settings().name
    }

    pub fn settings(&self) -> &Site {
        &self.all_settings.sites[self.index]
    }

    pub fn route(&self) -> &Route {
        &self.route
    }

    pub fn snapshot(&self) -> Guard<Arc<SiteSnapshot>> {
        self.snapshot.load()
    }

    /// Only the watch changes the snapshot, so no change is lost.
    pub fn change_snapshot(&self, change: impl FnOnce(&mut SiteSnapshot)) {
        let mut snapshot = SiteSnapshot::clone(&self.snapshot());
        change(&mut snapshot);
        self.snapshot.store(Arc::new(snapshot));
    }

    /// Whether the watch's last round was served no key page.
    pub fn is_unreachable(&self) -> bool {
        self.is_unreachable.load(Ordering::Relaxed)
    }

    pub fn set_unreachable(&self, is_unreachable: bool) {
        self.is_unreachable.store(is_unreachable, Ordering::Relaxed);
    }

    /// Many origins close every host but their real one, so nobody may be getting what the watch gets.
    pub fn is_host_in_doubt(&self) -> bool {
        self.host.is_a_guess() && (self.host.is_closed() || self.is_unreachable())
    }

    /// Whether the rules keep every agent that is probed as off the home page.
    pub fn is_closed_by(&self, robots: &Robots) -> bool {
        let mut probed = self.all_settings.registry.agents().iter().filter(|agent| agent.probe);
        !probed.any(|agent| robots_verdict(robots, agent, "/").allowed)
    }

    /// Whether the origin gets another Host for this URL than it does from the watch.
    pub fn is_on_another_host(&self, url: &Url) -> bool {
        self.settings().origin_host.is_none()
            && has_a_name(url)
            && name_of(url) != name_of(&self.route.root())
    }

    pub fn is_watched(&self, path: &str) -> bool {
        path == "/robots.txt" || self.snapshot().key_paths.iter().any(|key| key == path)
    }

    pub fn is_offered(&self, path: &str) -> bool {
        self.is_watched(path) || self.public.is_offered(path)
    }

    pub fn is_public(&self, path: &str) -> bool {
        self.is_watched(path) || self.public.contains(path)
    }

    pub fn wants(&self, agent: &Agent, path: &str) -> bool {
        self.judge(|context| context.intent.wants(agent, path))
    }

    /// None for a page without the fault, and a gap for one that cannot say.
    pub fn find(&self, fault: PageFault, page: &Visit) -> Result<Option<Departure>, Gap> {
        let is_own = |url: &Url| {
            self.route.is_own(url) || url.host_str().is_some_and(|it| self.own_hosts.contains(it))
        };
        self.judge(|context| fault.find(page, is_own, context))
    }

    /// The checks that a copy of a listed or a key page fails. If its agent sent no credentials, it
    /// is also a lead for the watch, which costs no fetch.
    pub fn note_visit(&self, page: &Visit, is_anonymous: bool) -> Vec<&'static str> {
        let is_listed = self.public.is_listed(&page.path);
        if !is_listed && !self.is_watched(&page.path) {
            return Vec::new();
        }
        let found = PageFault::ALL.map(|fault| (fault, self.find(fault, page)));
        let failed = found.iter().filter(|(_, found)| matches!(found, Ok(Some(_))));
        let failed: Vec<_> = failed.map(|(fault, _)| fault.check()).collect();
        if !is_listed || !is_anonymous {
            return failed;
        }
        if !failed.is_empty() {
            self.leads.suspect(&page.path, None);
        }
        // A browser's copy may have what a Markdown or a prerendered one lacks.
        let is_html = page.answer.served().is_ok_and(|reply| reply.kind() == BodyKind::Html);
        let is_telling = |fault: &PageFault| is_html && *fault != PageFault::Shell;
        let lacks = found.into_iter().filter(|(_, found)| matches!(found, Ok(None)));
        self.leads.good(&page.path, lacks.map(|(fault, _)| fault).filter(is_telling).collect());
        failed
    }

    /// Calls `judge` with what checks need to know about the origin.
    pub fn judge<T>(&self, judge: impl FnOnce(&Context) -> T) -> T {
        self.judge_from(&self.route, grading::vantage_of(self.settings()), judge)
    }

    pub fn judge_from<T>(
        &self,
        route: &Route,
        vantage: Vantage,
        judge: impl FnOnce(&Context) -> T,
    ) -> T {
        let snapshot = self.snapshot();
        let intent = Intent {
            registry: &self.all_settings.registry,
            policy: &self.settings().policy,
            pinned: snapshot.pin.as_ref().map(|pin| &*pin.robots),
            current: &snapshot.robots.file,
        };
        judge(&Context {
            intent,
            key_paths: &snapshot.key_paths,
            vantage,
            options: &self.check_options,
            curl: &|url, persona| route.curl(url, persona),
        })
    }
}

impl Inventory for SiteState {
    /// A URL that was only seen, or that a key path redirects to, may hold a session.
    fn lists(&self, target: &str) -> bool {
        self.public.is_listed(target) || self.settings().lists(target)
    }
}

impl SiteMap for SiteState {
    fn has_url(&self, target: &str) -> bool {
        self.public.is_listed(target)
            || self.public.listed().watched.lists(target)
            || self.settings().key_paths.iter().any(|path| path == target)
    }

    fn is_partial(&self) -> bool {
        self.public.listed().extent != Extent::Whole
    }

    fn sections(&self) -> Arc<crawlsight_gather::crawl::inventory::Inventory> {
        self.public.listed().watched.clone()
    }
}
