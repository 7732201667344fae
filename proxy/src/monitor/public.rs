//! The URLs that are known to be public, and so safe to fetch again.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use arc_swap::ArcSwap;
use crawlsight_config::PathPattern;
use crawlsight_facts::Reply;
use crawlsight_facts::survey::path_of;
use http::header::{CACHE_CONTROL, SET_COOKIE};
use moka::sync::Cache;
use url::Url;

use crate::findings::PathId;

const MAX_LISTED: usize = 500_000;
const MAX_LISTED_WITH_QUERY: usize = 20_000;
const MAX_KEPT_QUERY_URL: usize = 512;
const MAX_SEEN: u64 = 50_000;
const SEEN_FOR: Duration = Duration::from_secs(24 * 3600);

pub struct PublicUrls {
    patterns: Vec<PathPattern>,
    listed: ArcSwap<Listed>,
    /// Linked from a graded page, or served as cacheable by anyone.
    seen: Cache<PathId, ()>,
}

/// What the sitemaps and llms.txt list.
#[derive(Clone, Default)]
pub struct Listed {
    ids: HashSet<PathId>,
    /// A stored finding has no query, and gets it back from here.
    with_query: HashMap<PathId, String>,
}

impl Listed {
    pub fn add(&mut self, url: &Url) {
        let path = path_of(url);
        if self.ids.len() < MAX_LISTED {
            self.ids.insert(PathId::of(path));
        }
        if url.query().is_some()
            && path.len() <= MAX_KEPT_QUERY_URL
            && self.with_query.len() < MAX_LISTED_WITH_QUERY
        {
            self.with_query.insert(PathId::of(path), path.to_owned());
        }
    }
}

impl PublicUrls {
    pub fn new(patterns: &[PathPattern]) -> Self {
        let seen = Cache::builder().max_capacity(MAX_SEEN).time_to_live(SEEN_FOR).build();
        Self { patterns: patterns.to_vec(), listed: ArcSwap::default(), seen }
    }

    pub fn inherit(&mut self, before: &Self) {
        self.listed.store(before.listed.load_full());
        self.seen = before.seen.clone();
    }

    pub fn contains(&self, path: &str) -> bool {
        let id = PathId::of(path);
        self.listed.load().ids.contains(&id)
            || self.seen.contains_key(&id)
            || self.patterns.iter().any(|pattern| pattern.matches_public(path))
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
        self.listed.load().with_query.get(&id).cloned()
    }

    pub fn add_link(&self, url: &Url) {
        if url.query().is_none() {
            self.seen.insert(PathId::of(url.path()), ());
        }
    }

    /// Learns from a reply that any cache may keep.
    pub fn add_if_cacheable(&self, reply: &Reply) {
        let values =
            reply.headers.get_all(CACHE_CONTROL).iter().filter_map(|value| value.to_str().ok());
        let directives: Vec<&str> =
            values.flat_map(|value| value.split(',')).map(str::trim).collect();
        let has =
            |name: &str| directives.iter().any(|directive| directive.eq_ignore_ascii_case(name));
        // A reply that starts a session may be the end of a sign-in link, whatever it says of caches.
        if has("public")
            && !has("private")
            && !has("no-store")
            && !reply.headers.contains_key(SET_COOKIE)
            && !self.seen.contains_key(&PathId::of(reply.url.path()))
        {
            self.add_link(&reply.url);
        }
    }
}
