//! What the leader has in memory alone and other replicas need. It stores each part as a note when
//! that changes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crawlsight_facts::Gap;
use crawlsight_facts::formats::robots::{Robots, RobotsFile};
use serde::{Deserialize, Serialize};

use crate::audit::SiteAudit;
use crate::audit::prober::WatchStatus;
use crate::audit::site_state::SiteSnapshot;
use crate::model::finding::PathId;
use crate::sinks::activity::LastAnswer;

pub const WATCH_NOTE: &str = "watch";
pub const ROBOTS_NOTE: &str = "robots";
pub const LINKS_NOTE: &str = "links";
/// A link that is new waits this long at most to be shared, once the first have been.
const LINKS_EVERY: Duration = Duration::from_secs(10);

#[derive(PartialEq, Serialize, Deserialize)]
pub struct WatchNote {
    pub watch: WatchStatus,
    pub answers: BTreeMap<String, LastAnswer>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct RobotsNote {
    file: StoredRobots,
    public_robots: Option<String>,
    key_paths: Vec<String>,
    /// These change when the pin and the versions do, which have tables of their own.
    pinned_at: Option<u64>,
    changed_at: Option<u64>,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredRobots {
    Rules(String),
    Absent(u16),
    ServerError(u16),
    NotRobots(u16, String),
    Unknown(Gap),
}

/// Has each note as it was last stored.
#[derive(Default)]
pub struct Publisher {
    watch: Option<WatchNote>,
    snapshot: Option<Arc<SiteSnapshot>>,
    robots: Option<RobotsNote>,
    links: Option<BTreeSet<PathId>>,
    links_at: Option<Instant>,
}

impl Publisher {
    pub fn publish(&mut self, site: &SiteAudit) {
        let snapshot = site.state.snapshot().clone();
        if !self
            .snapshot
            .replace(snapshot.clone())
            .is_some_and(|last| Arc::ptr_eq(&last, &snapshot))
        {
            save(site, ROBOTS_NOTE, &mut self.robots, RobotsNote::of(&snapshot));
        }
        let are_few = self.links.as_ref().is_none_or(BTreeSet::is_empty);
        if are_few || self.links_at.is_none_or(|at| at.elapsed() > LINKS_EVERY) {
            self.links_at = Some(Instant::now());
            save(site, LINKS_NOTE, &mut self.links, site.state.public.links());
        }
        let watch =
            WatchNote { watch: site.prober.status(), answers: site.activity.last_answers() };
        save(site, WATCH_NOTE, &mut self.watch, watch);
    }
}

impl RobotsNote {
    fn of(snapshot: &SiteSnapshot) -> Self {
        Self {
            file: match snapshot.robots.file.clone() {
                RobotsFile::Rules(rules) => StoredRobots::Rules(rules.source().to_owned()),
                RobotsFile::Absent { status } => StoredRobots::Absent(status),
                RobotsFile::ServerError { status } => StoredRobots::ServerError(status),
                RobotsFile::NotRobots { status, what } => StoredRobots::NotRobots(status, what),
                RobotsFile::Unknown(gap) => StoredRobots::Unknown(gap),
            },
            public_robots: snapshot.public_robots.as_ref().map(|rules| rules.source().to_owned()),
            key_paths: snapshot.key_paths.clone(),
            pinned_at: snapshot.pin.as_ref().map(|pin| pin.at),
            changed_at: snapshot.history.first().map(|version| version.first_seen),
        }
    }

    pub fn apply_to(self, snapshot: &mut SiteSnapshot) {
        let rules = |text: String| Arc::new(Robots::parse(text.as_bytes()));
        snapshot.robots.file = match self.file {
            StoredRobots::Rules(text) => RobotsFile::Rules(rules(text)),
            StoredRobots::Absent(status) => RobotsFile::Absent { status },
            StoredRobots::ServerError(status) => RobotsFile::ServerError { status },
            StoredRobots::NotRobots(status, what) => RobotsFile::NotRobots { status, what },
            StoredRobots::Unknown(gap) => RobotsFile::Unknown(gap),
        };
        (snapshot.public_robots, snapshot.key_paths) =
            (self.public_robots.map(rules), self.key_paths);
    }
}

fn save<T: PartialEq + Serialize>(site: &SiteAudit, name: &str, last: &mut Option<T>, now: T) {
    if last.as_ref() != Some(&now) {
        site.store().queue_note(name, last.insert(now));
    }
}
