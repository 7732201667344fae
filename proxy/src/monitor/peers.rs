//! Grades other people's sites, slowly and under crawlsight's own name.

use std::sync::Arc;
use std::time::Duration;

use crawlsight_catalog::{Report, Traffic, Vantage};
use crawlsight_config::{Peer, Settings, Site};
use crawlsight_facts::robots::RobotsFile;
use crawlsight_facts::scope::{is_same_site, under};
use crawlsight_gather::browsers::browser;
use crawlsight_gather::{Fetcher, Route, Steady, files};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use url::Url;

use super::{Monitor, contained};
use crate::clock::Time;
use crate::grading::{self, Grading};
use crate::store::{Shelf, Store};

/// It needs no fetch under an agent's name, so the site and its peers are measured alike.
pub const PEERS_RUBRIC: &str = "agentexchange";
const NOTE: &str = "standing";
const TIME_BUDGET: Duration = Duration::from_mins(30);
const LONGEST_SLEEP: Duration = Duration::from_mins(10);
/// To https, and then to `www`.
const MAX_MOVES: usize = 2;

pub struct PeerMonitor {
    shelf: Shelf,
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
    pub(super) fn restore(peer: &Peer, store: &Arc<Store>) -> Self {
        let shelf = Shelf::of_peer(store, &peer.url);
        Self { standing: Mutex::new(shelf.note(NOTE).unwrap_or_default()), shelf }
    }

    fn update(&self, change: impl FnOnce(&mut Standing)) {
        change(&mut self.standing.lock());
        let standing = self.standing.lock().clone();
        tokio::task::block_in_place(|| self.shelf.save_note(NOTE, &standing));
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
                let graded = contained(&self.metrics, grade(&peer.url, &self.settings)).await;
                let scored =
                    graded.unwrap_or_else(|| Err("the grade crashed".into())).and_then(score_of);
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

async fn grade(url: &Url, settings: &Settings) -> Result<Report, String> {
    let mut settings = settings.clone();
    (settings.grade.pages, settings.grade.in_flight, settings.grade.browser) = (1, 1, None);
    settings.grade.time_budget = TIME_BUDGET;
    let pace = Arc::new(Steady::new(Some(settings.peers.fetches_per_second), TIME_BUDGET));
    let options = grading::options(&settings, None);
    let fetcher =
        Fetcher::new(Route::direct(url, false), &options, pace).map_err(|it| it.to_string())?;
    let fetcher = at_its_home(fetcher.as_guest(Arc::default())).await;
    let rules = match files::robots(&fetcher).await.0.file {
        RobotsFile::Rules(rules) => rules,
        RobotsFile::Absent { .. } | RobotsFile::NotRobots { .. } => Arc::default(),
        RobotsFile::ServerError { status } => {
            return Err(format!("its robots.txt answers {status}"));
        }
        RobotsFile::Unknown(gap) => return Err(gap.to_string()),
    };
    let (fetcher, site) = (fetcher.as_guest(rules), Site::for_origin("peer", url.clone()));
    let grading = Grading {
        settings: &settings,
        site: &site,
        pinned: None,
        vantage: Vantage::Public,
        fetcher: &fetcher,
        probes: Vec::new(),
        left_out: Vec::new(),
        sources: None,
        records: Vec::new(),
    };
    Ok(grading.run(url, |_| {}, Traffic::default).await)
}

/// Follows robots.txt to the site's https or `www` address, and nowhere else.
async fn at_its_home(mut fetcher: Fetcher) -> Fetcher {
    for _ in 0..MAX_MOVES {
        let asked = fetcher.route().url("/robots.txt");
        let answer = fetcher.get(&asked, &browser(0, None)).await;
        let target = answer.admitted().ok().and_then(|reply| reply.redirect_target());
        let is_home = |target: &Url| {
            let hosts = target.host_str().zip(asked.host_str());
            hosts.is_some_and(|(one, other)| is_same_site(one, other))
                && target.port().is_none()
                && ["http", "https"].contains(&target.scheme())
        };
        let Some(home) = target.filter(is_home) else { break };
        fetcher = fetcher.routed(Route::direct(&under(&home, "/"), false));
    }
    fetcher
}
