//! Keeps the scores of other people's sites, and grades each when it is due.

use std::sync::Arc;
use std::time::Duration;

use crawlsight_catalog::Report;
use crawlsight_config::{Peer, Settings};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::grading::worker::{self, Task};
use crate::store::{Lease, SiteStore, StoreHandle};
use crate::util::clock::Time;

/// It needs no fetch under an agent's name, so the site and its peers are measured alike.
pub const PEERS_RUBRIC: &str = "agentexchange";
const NOTE: &str = "standing";
const LEASE_POLL: Duration = Duration::from_secs(5);
const LONGEST_SLEEP: Duration = Duration::from_mins(10);

pub struct Peers {
    settings: Arc<Settings>,
    /// In the order of the settings.
    records: Vec<PeerRecord>,
    /// Among replicas, the first site's. Its leader grades the peers.
    lease: Option<Arc<Lease>>,
}

struct PeerRecord {
    site_store: SiteStore,
    last: Mutex<PeerScore>,
}

/// This is also the stored form.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PeerScore {
    /// The last that it got.
    pub score: Option<u32>,
    pub graded_at: Option<Time>,
    pub tried_at: Option<Time>,
    /// Why the last try gave no score.
    pub cause: Option<String>,
}

impl PeerRecord {
    fn restore(peer: &Peer, store: &Arc<StoreHandle>) -> Self {
        let site_store = SiteStore::of_peer(store, &peer.url);
        Self { last: Mutex::new(site_store.note(NOTE).unwrap_or_default()), site_store }
    }

    fn update(&self, change: impl FnOnce(&mut PeerScore)) {
        change(&mut self.last.lock());
        let last = self.last.lock().clone();
        tokio::task::block_in_place(|| self.site_store.save_note(NOTE, &last));
    }
}

impl Peers {
    pub fn restore(settings: Arc<Settings>, store: &Arc<StoreHandle>) -> Self {
        let records = settings.peers.sites.iter().map(|peer| PeerRecord::restore(peer, store));
        let lease =
            settings.sites.first().and_then(|it| SiteStore::new(store, it).lease().cloned());
        Self { records: records.collect(), lease, settings }
    }

    pub fn all(&self) -> impl Iterator<Item = (&Peer, PeerScore)> {
        let scores = self.records.iter().map(|peer| self.last_of(peer));
        self.settings.peers.sites.iter().zip(scores)
    }

    fn last_of(&self, peer: &PeerRecord) -> PeerScore {
        if let Some(stored) = self.lease.as_ref().and_then(|_| peer.site_store.note(NOTE)) {
            *peer.last.lock() = stored;
        }
        peer.last.lock().clone()
    }

    fn is_left_to_another(&self) -> bool {
        let follows = |lease: &Arc<Lease>| lease.term().is_none() || lease.standing().is_cut_off;
        self.lease.as_ref().is_some_and(follows) || self.settings.leaves_grades_to_another()
    }

    /// Why no peer is graded here, if none is.
    pub fn are_off(&self) -> Option<&'static str> {
        match self.settings.grade.every {
            _ if self.settings.offline => Some("crawlsight is offline"),
            None => Some("scheduled grades are off here"),
            Some(_) => None,
        }
    }

    pub async fn grade_when_due(self: Arc<Self>) {
        while !self.records.is_empty() && self.are_off().is_none() {
            for (peer, record) in self.settings.peers.sites.iter().zip(&self.records) {
                while self.is_left_to_another() {
                    tokio::time::sleep(LEASE_POLL).await;
                }
                let tried_at = self.last_of(record).tried_at;
                if tried_at.is_some_and(|at| at.age() < self.settings.peers.every) {
                    continue;
                }
                let graded = worker::grade(&self.settings, Task::Peer(peer.url.clone()), None);
                let scored = graded.await.and_then(|graded| score_of(graded.report));
                record.update(|last| {
                    last.tried_at = Some(Time::now());
                    if let Ok(score) = scored {
                        (last.score, last.graded_at) = (Some(score), last.tried_at);
                    }
                    last.cause = scored.err();
                });
            }
            tokio::time::sleep(LONGEST_SLEEP).await;
        }
    }
}

fn score_of(report: Report) -> Result<u32, String> {
    let score = report.rubric(PEERS_RUBRIC).and_then(|rubric| rubric.score);
    score.ok_or_else(|| report.unmeasured.unwrap_or("too little could be measured".into()))
}
