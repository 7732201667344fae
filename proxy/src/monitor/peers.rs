//! Keeps the scores of other people's sites, and grades each when it is due.

use std::sync::Arc;
use std::time::Duration;

use crawlsight_catalog::Report;
use crawlsight_config::Peer;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::Monitor;
use crate::clock::Time;
use crate::store::{SiteStore, StoreHandle};
use crate::worker::{self, Task};

/// It needs no fetch under an agent's name, so the site and its peers are measured alike.
pub const PEERS_RUBRIC: &str = "agentexchange";
const NOTE: &str = "standing";
const LONGEST_SLEEP: Duration = Duration::from_mins(10);

pub struct PeerMonitor {
    site_store: SiteStore,
    standing: Mutex<Standing>,
}

/// This is also the stored form.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Standing {
    /// The last that it got.
    pub score: Option<u32>,
    pub graded_at: Option<Time>,
    pub tried_at: Option<Time>,
    /// Why the last try gave no score.
    pub cause: Option<String>,
}

impl PeerMonitor {
    pub(super) fn restore(peer: &Peer, store: &Arc<StoreHandle>) -> Self {
        let site_store = SiteStore::of_peer(store, &peer.url);
        Self { standing: Mutex::new(site_store.note(NOTE).unwrap_or_default()), site_store }
    }

    fn update(&self, change: impl FnOnce(&mut Standing)) {
        change(&mut self.standing.lock());
        let standing = self.standing.lock().clone();
        tokio::task::block_in_place(|| self.site_store.save_note(NOTE, &standing));
    }
}

impl Monitor {
    pub fn peers(&self) -> impl Iterator<Item = (&Peer, Standing)> {
        let standings = self.peers.iter().map(|peer| peer.standing.lock().clone());
        self.settings.peers.sites.iter().zip(standings)
    }

    /// Why no peer is graded here, if none is.
    pub fn peers_are_off(&self) -> Option<&'static str> {
        match self.settings.grade.every {
            _ if self.settings.offline => Some("crawlsight is offline"),
            None => Some("scheduled grades are off here"),
            Some(_) => None,
        }
    }

    pub(super) async fn grade_peers(self: Arc<Self>) {
        while !self.peers.is_empty() && self.peers_are_off().is_none() {
            for (peer, monitor) in self.settings.peers.sites.iter().zip(&self.peers) {
                let tried_at = monitor.standing.lock().tried_at;
                if tried_at.is_some_and(|at| at.age() < self.settings.peers.every) {
                    continue;
                }
                let graded = worker::grade(&self.settings, Task::Peer(peer.url.clone()), None);
                let scored = graded.await.and_then(|graded| score_of(graded.report));
                monitor.update(|standing| {
                    standing.tried_at = Some(Time::now());
                    if let Ok(score) = scored {
                        (standing.score, standing.graded_at) = (Some(score), standing.tried_at);
                    }
                    standing.cause = scored.err();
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
