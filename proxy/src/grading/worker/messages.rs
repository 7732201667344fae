//! What `serve` and a worker tell each other, as one line of JSON each. Both are the same program.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::net::SocketAddr;
use std::time::Duration;

use crawlsight_catalog::{Comparison, Report};
use crawlsight_config::Written;
use crawlsight_gather::compare::probes::SentProbe;
use crawlsight_gather::providers::Entry;
use crawlsight_survey::crawl::hints::EndpointRecord;
use serde::{Deserialize, Serialize};
use url::Url;

/// The first line that a worker reads. Each further one answers a question of its own.
#[derive(Serialize, Deserialize)]
pub struct Job {
    pub settings: Written,
    pub task: Task,
}

#[derive(Serialize, Deserialize)]
pub enum Task {
    Site(Box<SiteJob>),
    Peer(Url),
}

/// What the audit knows of a site that its settings do not say.
#[derive(Serialize, Deserialize)]
pub struct SiteJob {
    pub name: String,
    pub root: Url,
    pub mark_secret: [u8; 32],
    pub preferred_servers: Vec<(usize, SocketAddr)>,
    pub pinned_robots: Option<String>,
    pub probes: Vec<SentProbe>,
    pub records: Vec<EndpointRecord>,
    pub baseline: Option<Report>,
    pub may_ask_sources: bool,
    pub source_pauses: HashMap<String, Duration>,
}

#[derive(Serialize, Deserialize)]
pub enum FromWorker {
    /// A regression that has been proved before the grade is over.
    Glance(Box<Comparison>),
    /// All pages are in. The answer is a `Traffic`.
    AskTraffic,
    /// The answer is an `Option<Entry>`.
    AskCache(String),
    Cache(String, Entry),
    Ended(Result<Box<Graded>, String>),
}

#[derive(Serialize, Deserialize)]
pub struct Graded {
    pub report: Report,
    pub comparison: Option<Comparison>,
    pub visited: Visited,
    pub source_pauses: HashMap<String, Duration>,
}

/// What the pages of a grade showed that is not in its report.
#[derive(Default, Serialize, Deserialize)]
pub struct Visited {
    pub met_sign_in: bool,
    /// The paths that the pages link to.
    pub links: BTreeSet<String>,
    /// By path, whether it is safe to fetch again.
    pub repeatable: BTreeMap<String, bool>,
}
