//! What a database must do to be the store. Times are in seconds since 1970.

use std::sync::Arc;

use crawlsight_facts::formats::robots::Robots;
pub use crawlsight_gather::providers::Entry as SourceReply;

use super::lease::Term;
use crate::model::finding::Key;
use crate::model::traffic::{Batch, LastServed, Query, Row};

pub type Result<T> = std::result::Result<T, StoreError>;

/// Every call may block. One thread connects, writes and closes, while any other may read.
/// A read gives at most `most` rows, and only those of its site.
pub trait Store: Send + Sync {
    /// Creates or migrates the database, unless that is done. It is called again after a failure.
    fn connect(&self) -> Result<()>;

    /// Makes all of the writes, in order, or none of them.
    fn apply(&self, batch: &[Arc<Write>]) -> Result<()>;

    /// Takes what was deleted or replaced out of the database's files, where that can be done.
    fn erase_deleted(&self) -> Result<()>;

    fn close(&self) -> Result<()>;

    /// As JSON, in any order.
    fn findings(&self, site: &str, most: usize) -> Result<Vec<String>>;

    fn pin(&self, site: &str) -> Result<Option<Pin>>;

    /// The last written comes first.
    fn robots_history(&self, site: &str, most: usize) -> Result<Vec<Version>>;

    /// With each agent's name, in any order.
    fn activity(&self, site: &str, most: usize) -> Result<Vec<(String, Activity)>>;

    /// A position belongs to one machine, so only the store in `data_dir` is asked.
    fn log_position(&self, site: &str, path: &str) -> Result<Option<String>>;

    fn note(&self, site: &str, name: &str) -> Result<Option<String>>;

    /// As JSON, in the order of their names' bytes.
    fn notes(&self, site: &str, most: usize) -> Result<Vec<String>>;

    /// The JSON of the entries with an id below `before`, highest first.
    fn entries(
        &self,
        of: &Series,
        state: Option<&str>,
        before: u64,
        most: usize,
    ) -> Result<Vec<String>>;

    /// Over all sites and kinds.
    fn highest_entry_id(&self) -> Result<Option<u64>>;

    fn attachment(&self, id: u64) -> Result<Option<Vec<u8>>>;

    /// In any order.
    fn traffic(&self, site: &str, query: &Query) -> Result<Vec<Row>>;

    /// For each of `paths`, the latest over `agents`. None stands for all. In any order.
    fn last_served(
        &self,
        site: &str,
        agents: Option<&[String]>,
        paths: Option<&[String]>,
    ) -> Result<Vec<(String, LastServed)>>;

    /// Whether or not it has expired.
    fn source_reply(&self, key: &str) -> Result<Option<SourceReply>>;
}

/// A write replaces the row that has its key, unless it says otherwise.
pub enum Write {
    Finding {
        site: Arc<str>,
        key: Key,
        last_seen: u64,
        json: String,
    },
    DeleteFinding {
        site: Arc<str>,
        key: Key,
    },
    Pin {
        site: Arc<str>,
        pin: Pin,
    },
    /// Does nothing where the site has a pin.
    FirstPin {
        site: Arc<str>,
        pin: Pin,
    },
    /// Adds a version, and keeps the site's last `most`.
    Robots {
        site: Arc<str>,
        version: Version,
        most: usize,
    },
    Activity {
        site: Arc<str>,
        agent: String,
        activity: Activity,
    },
    LogPosition {
        site: Arc<str>,
        path: String,
        json: String,
    },
    Note {
        site: Arc<str>,
        name: String,
        json: String,
    },
    DeleteNote {
        site: Arc<str>,
        name: String,
    },
    /// The id alone is the key, and one above `i64::MAX` is refused. With no `gzip`, the entry keeps
    /// the attachment that it has.
    Entry {
        of: Series,
        id: u64,
        state: &'static str,
        json: String,
        gzip: Option<Arc<[u8]>>,
    },
    /// Does nothing where there is no attachment.
    ReplaceAttachment {
        id: u64,
        gzip: Arc<[u8]>,
    },
    /// An attachment goes with its entry, here and in pruning.
    DeleteEntry {
        of: Series,
        id: u64,
    },
    /// Also deletes the replies that had expired when this one was stored.
    SourceReply {
        key: String,
        reply: SourceReply,
    },
    /// Adds to the record. So it must be made exactly once.
    Traffic {
        site: Arc<str>,
        batch: Batch,
    },
    /// Deletes the hours and the days of the record that are no longer kept.
    PruneTraffic {
        now: u64,
    },
    /// Deletes the findings and activity last seen, and the versions of robots.txt replaced, before then.
    Prune {
        before: u64,
    },
    /// Deletes the notes whose names sort below `before`, of the sites whose names have the prefix.
    PruneNotes {
        site_prefix: &'static str,
        before: String,
    },
    /// Deletes all but the highest `most`, and all up to `through_id`, except those `spared`.
    PruneEntries {
        of: Series,
        most: usize,
        through_id: u64,
        spared: Vec<u64>,
    },
    /// Deletes the entries below `before_id` of all other sites.
    PruneOtherSites {
        in_use: Vec<String>,
        before_id: u64,
    },

    // Only replicas that share a store make these.
    /// A leader's write. It does nothing once another term has begun.
    Fenced {
        term: Arc<Term>,
        write: Box<Write>,
    },
    /// Frees the site's lease.
    Resign(Arc<str>),
    Message {
        site: Arc<str>,
        topic: Topic,
        sender: i64,
        body: Vec<u8>,
    },
    /// To the command with this id.
    Reply {
        id: i64,
        reply: String,
    },
    DeleteReceipt {
        site: Arc<str>,
        hash: u64,
        attempt: i64,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Topic {
    /// Agents' requests, for the leader to judge.
    Evidence = 0,
    /// Hashes of requests, by which any replica knows them in a log.
    Sightings = 1,
}

/// The names of a site's parts in [`super::Standing::revisions`], beside those of its notes and
/// of its kinds of entry.
pub const FINDINGS: &str = "findings";
pub const ACTIVITY: &str = "activity";

impl Write {
    pub fn unfenced(&self) -> &Self {
        match self {
            Self::Fenced { write, .. } => write,
            other => other,
        }
    }

    /// The part of the site's state that other replicas must read again.
    pub fn part_of(&self, led: &str) -> Option<&str> {
        match self {
            Self::Finding { .. } | Self::DeleteFinding { .. } => Some(FINDINGS),
            Self::Activity { .. } => Some(ACTIVITY),
            Self::Note { site, name, .. } if **site == *led => Some(name),
            Self::Entry { of, .. } | Self::DeleteEntry { of, .. } => Some(of.kind),
            _ => None,
        }
    }
}

/// The text is for the log, in the backend's own words.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// A write that would never work.
    #[error("{0}")]
    Refused(String),
    /// No room, though there may be for a smaller batch.
    #[error("{0}")]
    Full(String),
    #[error("{0}")]
    Unavailable(String),
}

impl StoreError {
    pub fn out_of_touch() -> Self {
        Self::Unavailable("the database cannot be reached. The log names the cause".into())
    }
}

/// One site's history entries of one kind: its grades, deploys or disputes.
#[derive(Clone)]
pub struct Series {
    pub site: Arc<str>,
    pub kind: &'static str,
}

#[derive(Clone, Debug)]
pub struct Pin {
    pub at: u64,
    pub robots: Arc<Robots>,
}

/// One version of robots.txt.
#[derive(Clone, Debug)]
pub struct Version {
    pub first_seen: u64,
    pub robots: Arc<Robots>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Activity {
    pub last_seen: u64,
    pub last_success: Option<u64>,
    pub last_block: Option<u64>,
}
