//! The URLs that are known to be public, and so safe to fetch again.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use arc_swap::{ArcSwap, ArcSwapOption};
use crawlsight_config::PathPattern;
use crawlsight_facts::Answer;
use crawlsight_facts::http::caching::is_fresh_for_anyone;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::http::side_effects::acts;
use crawlsight_facts::outcome::is_login_url;
use crawlsight_facts::page::ordinary::Layout;
use crawlsight_gather::Fetcher;
use crawlsight_gather::crawl::plain_links;
use moka::sync::Cache;
use url::Url;

use crate::model::finding::PathId;

const MAX_LISTED: usize = 500_000;
const MAX_SOUGHT: usize = 20_000;
const MAX_SEEN: u64 = 50_000;
const SEEN_FOR: Duration = Duration::from_secs(24 * 3600);

pub struct PublicUrls {
    patterns: Vec<PathPattern>,
    listed: ArcSwap<Listed>,
    /// Linked from a public page.
    linked: Cache<PathId, ()>,
    /// Of URLs that nobody lists: whether the first reply was plainly an ordinary page.
    pages: Cache<PathId, bool>,
    /// None until the watch has asked for the key pages.
    layout: ArcSwapOption<Layout>,
}

/// What the sitemaps and llms.txt list.
#[derive(Clone, Default)]
pub struct Listed {
    ids: HashSet<PathId>,
    /// A stored finding may have lost its URL to the mask, and gets it back from here.
    sought: HashMap<PathId, String>,
}

impl Listed {
    /// Only the URLs that are `sought` are kept whole, so a site of any size has room for them.
    pub fn add(&mut self, url: &Url, sought: &HashSet<PathId>) {
        let path = path_of(url);
        let id = PathId::of(path);
        if self.ids.len() < MAX_LISTED {
            self.ids.insert(id);
        }
        if sought.contains(&id) && self.sought.len() < MAX_SOUGHT {
            self.sought.insert(id, path.to_owned());
        }
    }
}

impl PublicUrls {
    pub fn new(patterns: &[PathPattern]) -> Self {
        Self {
            patterns: patterns.to_vec(),
            listed: ArcSwap::default(),
            linked: Cache::builder().max_capacity(MAX_SEEN).time_to_live(SEEN_FOR).build(),
            pages: Cache::builder().max_capacity(MAX_SEEN).time_to_idle(SEEN_FOR).build(),
            layout: ArcSwapOption::empty(),
        }
    }

    pub fn carry_over(&mut self, before: &Self) {
        self.listed.store(before.listed.load_full());
        self.layout.store(before.layout.load_full());
        (self.linked, self.pages) = (before.linked.clone(), before.pages.clone());
    }

    pub fn contains(&self, path: &str) -> bool {
        self.is_offered(path) || self.pages.get(&PathId::of(path)) == Some(true)
    }

    /// Whether the owner offers it, in a sitemap, in llms.txt or in `public_paths`.
    pub fn is_offered(&self, path: &str) -> bool {
        self.is_listed(path) || self.patterns.iter().any(|pattern| pattern.matches_public(path))
    }

    /// Whether a sitemap or llms.txt has it.
    pub fn is_listed(&self, path: &str) -> bool {
        self.listed.load().ids.contains(&PathId::of(path))
    }

    pub fn listed(&self) -> Listed {
        Listed::clone(&self.listed.load())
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

    /// Notes where a public page leads.
    pub fn add_links(&self, fetcher: &Fetcher, page: &Answer) {
        plain_links(fetcher, page).for_each(|link| self.add_link(link.path()));
    }

    /// Notes whether a browser got an ordinary page at a path.
    pub fn set_page(&self, path: &str, is_page: bool) {
        self.pages.insert(PathId::of(path), is_page);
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
            self.pages.insert(id, is_page);
        }
        is_page
    }
}
