//! The hosts at which agents visit one site. Each may have a robots.txt of its own.

use std::collections::BTreeMap;
use std::sync::Arc;

use crawlsight_catalog::robots_verdict;
use crawlsight_facts::formats::robots::{Robots, RobotsFile};
use crawlsight_facts::http::scope::{path_of, under};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::model::observation::Crawl;

const MAX_HOSTS: usize = 64;
const MAX_WAITING: usize = 16;
const REREAD_SECONDS: u64 = 3600;
/// All counts are halved here, so that they follow a site that moves.
const MAX_COUNT: u32 = 1000;

#[derive(Clone, Default)]
pub struct VisitedHosts(BTreeMap<String, VisitedHost>);

#[derive(Clone)]
pub struct VisitedHost {
    pub root: Url,
    /// Requests of verified crawlers that were served.
    pub served: u32,
    pub has_served_a_page: bool,
    /// The watch has used it, and left it.
    pub is_tried: bool,
    /// None until it has been read. A missing file has no rules.
    pub robots: Option<Arc<Robots>>,
    /// The file before, and when it was replaced.
    earlier: Option<(Arc<Robots>, u64)>,
    read_at: Option<u64>,
    waiting: Vec<Crawl>,
}

/// The stored form of a host's robots.txt.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct RobotsVersion {
    digest: u64,
    since: u64,
}

impl VisitedHosts {
    pub fn get(&self, url: &Url) -> Option<&VisitedHost> {
        self.0.get(name_of(url))
    }

    pub fn get_mut(&mut self, url: &Url) -> Option<&mut VisitedHost> {
        self.0.get_mut(name_of(url))
    }

    pub fn all(&self) -> impl Iterator<Item = &VisitedHost> {
        self.0.values()
    }

    /// Gives whether the host is new. The least visited one makes room.
    pub fn add(&mut self, url: &Url) -> bool {
        if self.get(url).is_some() {
            return false;
        }
        let least = self.0.iter().min_by_key(|(_, host)| host.served).map(|(name, _)| name.clone());
        if let Some(least) = least.filter(|_| self.0.len() >= MAX_HOSTS) {
            self.0.remove(&least);
        }
        let host = VisitedHost {
            root: under(url, "/"),
            served: 0,
            has_served_a_page: false,
            is_tried: false,
            robots: None,
            earlier: None,
            read_at: None,
            waiting: Vec::new(),
        };
        self.0.insert(name_of(url).to_owned(), host);
        true
    }

    /// Gives whether it is the host's first.
    pub fn count_served(&mut self, url: &Url) -> bool {
        let Some(host) = self.get_mut(url) else { return false };
        let served = host.served;
        if served == 0 {
            // Earlier requests may have been for http, and been sent on to https.
            host.root = under(url, "/");
        }
        host.served += 1;
        host.has_served_a_page |= path_of(url) != "/robots.txt";
        if served >= MAX_COUNT {
            self.0.values_mut().for_each(|host| host.served = host.served.div_ceil(2));
        }
        served == 0
    }
}

impl VisitedHost {
    /// Whether it takes a fresh reading of robots.txt to judge a request.
    pub fn must_wait(&self, Crawl { agent, url, .. }: &Crawl, now: u64) -> bool {
        let allows = |robots: &Arc<Robots>| robots_verdict(robots, agent, path_of(url)).allowed;
        !self.robots.as_ref().is_some_and(allows)
            || self.read_at.is_none_or(|at| now >= at + REREAD_SECONDS)
    }

    /// Gives whether there was room.
    pub fn hold(&mut self, crawl: Crawl) -> bool {
        let has_room = self.waiting.len() < MAX_WAITING;
        self.waiting.extend(has_room.then_some(crawl));
        has_room
    }

    /// None if nothing calls for a reading. The lowest is the most overdue.
    pub fn due_since(&self) -> Option<u64> {
        (self.robots.is_none() || !self.waiting.is_empty()).then(|| self.read_at.unwrap_or(0))
    }

    pub fn version(&self) -> Option<RobotsVersion> {
        let since = self.earlier.as_ref().map_or(0, |(_, at)| *at);
        Some(RobotsVersion { digest: self.robots.as_ref()?.rules_digest(), since })
    }

    /// Gives the requests that were waiting for it. `stored` is what an earlier process last read.
    pub fn read(
        &mut self,
        file: &RobotsFile,
        stored: Option<RobotsVersion>,
        now: u64,
    ) -> Vec<Crawl> {
        let robots = match file {
            RobotsFile::Rules(rules) => Some(rules.clone()),
            RobotsFile::Absent { .. } | RobotsFile::NotRobots { .. } => Some(Arc::default()),
            RobotsFile::ServerError { .. } | RobotsFile::Unknown(_) => None,
        };
        let digest = robots.as_ref().map(|robots| robots.rules_digest());
        let replaced = std::mem::replace(&mut self.robots, robots);
        if let Some(replaced) = replaced.filter(|it| Some(it.rules_digest()) != digest) {
            self.earlier = Some((replaced, now));
        }
        // The earlier rules are not stored, so they are taken to have allowed everything.
        if let Some((stored, digest)) = stored.zip(digest).filter(|_| self.earlier.is_none()) {
            let since = if stored.digest == digest { stored.since } else { now };
            self.earlier = Some((Arc::default(), since));
        }
        self.read_at = Some(now);
        std::mem::take(&mut self.waiting)
    }

    /// The files that a crawler may be going by, newest first.
    pub fn in_force(&self, grace_seconds: u64, now: u64) -> Vec<Arc<Robots>> {
        let Some(robots) = &self.robots else { return Vec::new() };
        let earlier = self.earlier.iter().filter(|(_, at)| at.saturating_add(grace_seconds) > now);
        [robots].into_iter().chain(earlier.map(|(robots, _)| robots)).cloned().collect()
    }
}

/// Whether a URL has a name that a site could go by, and not an address.
pub fn has_a_name(url: &Url) -> bool {
    url.domain().is_some() && name_of(url) != "localhost"
}

pub fn name_of(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_end_matches('.')
}
