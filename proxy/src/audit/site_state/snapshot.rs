//! A site's robots.txt and key paths at one moment.

use std::sync::Arc;
use std::time::Duration;

use crawlsight_facts::formats::robots::{Robots, RobotsFile};
use crawlsight_survey::crawl::survey::Located;

use crate::store::{Pin, Version};

/// What the watch last saw.
#[derive(Clone)]
pub struct SiteSnapshot {
    pub robots: Located<RobotsFile>,
    /// The public URL's rules, where they are known.
    pub public_robots: Option<Arc<Robots>>,
    pub pin: Option<Pin>,
    /// Newest first. A missing file is a version with no rules.
    pub history: Vec<Version>,
    /// The configured ones, then those that they redirect to.
    pub key_paths: Vec<String>,
}

impl SiteSnapshot {
    /// The files that a crawler may be going by, newest first.
    pub fn in_force(&self, grace: Duration, now: u64) -> Vec<&Robots> {
        let RobotsFile::Rules(current) = &self.robots.file else { return Vec::new() };
        let replaced_lately =
            |pair: &&[Version]| pair[0].first_seen.saturating_add(grace.as_secs()) > now;
        let earlier =
            self.history.windows(2).take_while(replaced_lately).map(|pair| &*pair[1].robots);
        [&**current].into_iter().chain(earlier).chain(self.public_robots.as_deref()).collect()
    }

    pub fn has_had_rules(&self) -> bool {
        self.history.iter().any(|version| !version.robots.source().is_empty())
    }
}
