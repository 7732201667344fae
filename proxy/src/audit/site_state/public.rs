//! The URLs that are known to be public, and so safe to fetch again.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::{ArcSwap, ArcSwapOption};
use crawlsight_config::PathPattern;
use crawlsight_facts::Answer;
use crawlsight_facts::http::caching::is_fresh_for_anyone;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::http::side_effects::acts;
use crawlsight_facts::outcome::is_login_url;
use crawlsight_facts::page::ordinary::Layout;
use crawlsight_gather::Fetcher;
use crawlsight_gather::crawl::inventory::Inventory;
use crawlsight_gather::crawl::plain_links;
use moka::sync::Cache;
use parking_lot::Mutex;

use crate::model::finding::PathId;

const MAX_ORDINARY: usize = 2000;
const MAX_SHARED_LINKS: usize = 5000;
const MAX_SEEN: u64 = 50_000;
const SEEN_FOR: Duration = Duration::from_secs(24 * 3600);

pub struct PublicUrls {
    patterns: Vec<PathPattern>,
    listed: ArcSwap<Listed>,
    /// Linked from a public page.
    linked: Cache<PathId, ()>,
    /// Of URLs that nobody lists: whether the first reply was plainly an ordinary page.
    pages: Cache<PathId, bool>,
    /// Some of the ordinary ones, which stand in for a sitemap.
    ordinary: Arc<Mutex<BTreeSet<String>>>,
    /// None until the watch has asked for the key pages.
    layout: ArcSwapOption<Layout>,
}

/// What one reading of the sitemaps and llms.txt gave.
#[derive(Default)]
pub struct Listed {
    pub inventory: Arc<Inventory>,
    /// The same, and for a site with no sitemap also the ordinary pages that have been seen.
    pub watched: Arc<Inventory>,
    /// The paths of the sitemaps and llms.txt themselves.
    pub files: Vec<String>,
    /// The host that most of the sitemaps' URLs name. None with no sitemap.
    pub host: Option<String>,
    /// Since when it has held URLs that could not be read again.
    pub kept_since: Option<Instant>,
    /// A stored finding may have lost its URL to the mask, and gets it back from here.
    pub sought: HashMap<PathId, String>,
    pub extent: Extent,
}

/// How much of what the site lists is known.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Extent {
    /// The first reading has not ended, or the site has sitemaps and none could be read.
    #[default]
    Unread,
    /// It lists more than is read.
    Cut,
    Whole,
}

impl PublicUrls {
    pub fn new(patterns: &[PathPattern]) -> Self {
        Self {
            patterns: patterns.to_vec(),
            listed: ArcSwap::default(),
            linked: Cache::builder().max_capacity(MAX_SEEN).time_to_live(SEEN_FOR).build(),
            pages: Cache::builder().max_capacity(MAX_SEEN).time_to_idle(SEEN_FOR).build(),
            ordinary: Arc::default(),
            layout: ArcSwapOption::empty(),
        }
    }

    pub fn carry_over(&mut self, before: &Self) {
        self.listed.store(before.listed.load_full());
        self.layout.store(before.layout.load_full());
        (self.linked, self.pages) = (before.linked.clone(), before.pages.clone());
        self.ordinary = before.ordinary.clone();
    }

    pub fn contains(&self, path: &str) -> bool {
        self.is_offered(path) || self.pages.get(&PathId::of(path)) == Some(true)
    }

    /// Whether the owner offers it, in a sitemap, in llms.txt or in `public_paths`.
    pub fn is_offered(&self, path: &str) -> bool {
        self.is_listed(path) || self.patterns.iter().any(|pattern| pattern.matches_public(path))
    }

    /// Whether a sitemap or llms.txt has it, or it is one of those.
    pub fn is_listed(&self, path: &str) -> bool {
        let listed = self.listed.load();
        listed.inventory.lists(path) || listed.files.iter().any(|file| file == path)
    }

    pub fn listed(&self) -> Arc<Listed> {
        self.listed.load_full()
    }

    pub fn set_listed(&self, listed: Listed) {
        self.listed.store(listed.into());
    }

    pub fn listed_path(&self, id: PathId) -> Option<String> {
        self.listed.load().sought.get(&id).cloned()
    }

    pub fn layout(&self) -> Arc<Layout> {
        self.layout.load_full().unwrap_or_default()
    }

    /// What was known stays while no key page is served.
    pub fn set_layout(&self, layout: Layout) {
        if !layout.is_empty() || self.layout.load().is_none() {
            self.layout.store(Some(layout.into()));
        }
    }

    pub fn add_link(&self, path: &str) {
        self.linked.insert(PathId::of(path), ());
    }

    /// Some of the URLs that public pages link to and nothing lists.
    pub fn links(&self) -> BTreeSet<PathId> {
        let listed = self.listed();
        let all: BTreeSet<_> = self.linked.iter().map(|(id, ())| *id).collect();
        all.into_iter().filter(|id| !listed.inventory.has_id(id.0)).take(MAX_SHARED_LINKS).collect()
    }

    /// Takes what [`PublicUrls::links`] gave on another replica.
    pub fn add_shared_links(&self, links: BTreeSet<PathId>) {
        links.into_iter().for_each(|id| self.linked.insert(id, ()));
    }

    /// Whether anyone can find it, though it may not be safe to fetch again.
    pub fn is_led_to(&self, path: &str) -> bool {
        self.linked.contains_key(&PathId::of(path)) || self.listed.load().watched.lists(path)
    }

    /// Notes where a public page leads.
    pub fn add_links(&self, fetcher: &Fetcher, page: &Answer) {
        plain_links(fetcher, page).for_each(|link| self.add_link(link.path()));
    }

    /// Notes whether a browser got an ordinary page at a path.
    pub fn set_page(&self, path: &str, is_page: bool) {
        self.pages.insert(PathId::of(path), is_page);
        let mut ordinary = self.ordinary.lock();
        if !is_page {
            ordinary.remove(path);
        } else if ordinary.len() < MAX_ORDINARY {
            ordinary.insert(path.to_owned());
        }
    }

    pub fn ordinary_pages(&self) -> BTreeSet<String> {
        let mut ordinary = self.ordinary.lock();
        ordinary.retain(|path| self.pages.contains_key(&PathId::of(path)));
        ordinary.clone()
    }

    /// Judges the first reply at an unlisted URL that is linked or cacheable. Gives whether that
    /// has just made it public.
    pub fn learn_from(&self, answer: &Answer) -> bool {
        let (Ok(reply), Some(layout)) = (answer.admitted(), &*self.layout.load()) else {
            return false;
        };
        let (url, path) = (&reply.url, path_of(&reply.url));
        let id = PathId::of(path);
        let is_new =
            url.query().is_none() && !self.pages.contains_key(&id) && !self.is_offered(path);
        let is_led_to = || self.linked.contains_key(&id) || is_fresh_for_anyone(reply);
        if !is_new || !is_led_to() || acts(url) || is_login_url(url) {
            return false;
        }
        let is_page = layout.is_ordinary_page(answer);
        // A range, another format or a redirect to https says nothing of what the URL is.
        let is_telling = match reply.redirect_target() {
            Some(target) => target.path() != url.path(),
            None => matches!(reply.status, 201..=205) || reply.page().is_ok(),
        };
        if is_page || (is_telling && !layout.is_empty()) {
            self.set_page(path, is_page);
        }
        is_page
    }
}
