//! What the rules are told, and what they ask for.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, SystemTime};

use crawlsight_catalog::checks::listed::PageFault;
use crawlsight_catalog::checks::robots::closed_pages::ClosedPages;
use crawlsight_catalog::{Departure, Judged, Mark, Skip};
use crawlsight_facts::outcome::Outcome;
use crawlsight_facts::{Answer, Gap, Trial};
use crawlsight_gather::compare::Request;

use super::sections::SectionReading;
use crate::model::finding::{Confidence, Finding, FindingChange, Key, PathId};
use crate::model::history::Marker;
use crate::model::observation::{AgentRequest, Crawl, Dropped, Skipped};

pub enum Event<'a> {
    // From the intake.
    /// An agent that is no impostor has asked for a URL, whether or not it is welcome there.
    Crawled(&'a Crawl),
    /// The same, where the policy allows it. `replay` says whether the URL may be fetched again.
    Requested {
        request: &'a AgentRequest,
        replay: Result<(), Skipped>,
    },
    /// A verified agent got a good status, and there was no time to read the body.
    MaybeServed(&'a AgentRequest),
    /// A browser's line in a log, ahead of the agents' lines that were read with it.
    BrowserLogged {
        path: &'a str,
        outcome: Outcome,
    },
    /// The same line again, in its place among them.
    BrowserInTurn {
        path: &'a str,
        outcome: Outcome,
        at: SystemTime,
    },

    // From the comparer.
    /// A comparison has fetched a URL as a browser.
    BrowserFetched {
        path: &'a str,
        is_admitted: bool,
    },
    /// Nothing lists a URL, and a browser got no ordinary page there.
    NotAPage {
        path: &'a str,
    },
    Compared {
        trial: &'a Trial,
        trigger: &'a Trigger,
    },

    // From the prober.
    /// The watch has taken up another Host.
    HostChanged,
    /// The snapshot has a fresh robots.txt, or new key paths to judge it on.
    RobotsRead,
    /// `outage` is how long a browser has got no key page, if it got none in this round.
    RobotsAnswered {
        answer: &'a Answer,
        outage: Option<Duration>,
    },
    KeyPageJudged {
        check: &'static str,
        path: &'a str,
        departures: Result<Vec<Departure>, Skip>,
    },
    /// `is_whole` says that the page was asked for as every agent.
    KeyPageProbed {
        path: &'a str,
        is_shell: Option<bool>,
        trials: &'a [Trial],
        is_whole: bool,
    },
    KeyPathsFound(&'a [String]),
    /// No key page was served. The round before, which ended at this second, had one.
    Unreachable {
        since: u64,
    },
    EdgeRobotsJudged(Result<Vec<Departure>, Gap>),
    EdgeProbed {
        token: &'a str,
        path: &'a str,
        judged: Judged,
    },
    /// Listed pages that real replies have shown to be without these faults.
    PagesSeenGood(HashMap<PathId, Vec<PageFault>>),
    SectionGlanced(&'a SectionReading),
    SectionSampled(&'a SectionReading),
    /// The names of all sections.
    SectionsListed(&'a [String]),
    /// robots.txt has been judged on this many listed pages.
    PagesClosed {
        lines: &'a [ClosedPages],
        listed: usize,
    },
    /// The sitemaps and llms.txt have been read.
    UrlsListed,
    /// The stored findings, read again once the site's listed URLs are known.
    StoredReread(Vec<Finding>),
    /// A loop or a coding that a recheck had reproduced is gone.
    UnusableMended(&'a Key),
    /// Comes once a watch round.
    Tick,

    // From the grader.
    Deployed(&'a Marker),
    /// A release is live before its marker comes. What it broke may have been found `since` then.
    DeployRegressed {
        marker: &'a Marker,
        checks: &'a [&'a str],
        since: u64,
    },

    // At a start or a reload.
    /// Nothing has been seen of this origin. With when each agent was last served, in seconds.
    NewOrigin {
        last_served: Vec<(String, u64)>,
    },
    /// `stored` is what an earlier process left open.
    SettingsLoaded {
        stored: Vec<Finding>,
    },

    // Among replicas.
    /// The leader's findings take the place of all that are open.
    Mirrored {
        stored: Vec<Finding>,
        distrusted: BTreeMap<String, u64>,
    },
    /// The encoded good pages, as the last leader stored them.
    GoodPagesRead(&'a str),
    /// Another replica has proved it while the database was away.
    Adopted(Box<Finding>),
}

/// They are carried out in order.
#[derive(Debug)]
pub enum Effect {
    Publish(Box<FindingChange>),
    Compare(Box<Job>),
    WakeProber,
    /// The agents whose probes are distrusted have changed, and are to be stored.
    SaveDistrusted(BTreeMap<String, u64>),
    Count(&'static str, Mark),
    Skip(Skipped),
    Drop(Dropped),
}

/// A URL to fetch as an agent and as a browser.
#[derive(Debug)]
pub struct Job {
    pub request: Request,
    pub trigger: Trigger,
}

/// What caused a comparison, and so how much its result can prove.
#[derive(Debug)]
pub enum Trigger {
    Verified,
    /// An agent whose identity could not be checked.
    Unverified,
    Watch,
    Recheck(Box<Finding>),
    /// A probe of a URL on which the agent itself has just passed this check.
    ProbeControl(&'static str),
    /// A verified agent's own copy, with differences that no replay shows.
    OwnCopy,
    /// An agent left a page, or goes round its redirects. Only a browser is fetched as.
    BrowserVisit(Confidence),
}

impl Trigger {
    pub fn of(request: &AgentRequest) -> Self {
        if request.is_verified() { Self::Verified } else { Self::Unverified }
    }

    pub fn confidence(&self) -> Confidence {
        match self {
            Self::Verified | Self::OwnCopy => Confidence::Confirmed,
            Self::BrowserVisit(confidence) => *confidence,
            Self::Recheck(finding) => finding.confidence,
            Self::Unverified | Self::Watch | Self::ProbeControl(_) => Confidence::Suspected,
        }
    }

    pub fn is_traffic(&self) -> bool {
        matches!(self, Self::Verified | Self::Unverified | Self::OwnCopy)
    }
}
