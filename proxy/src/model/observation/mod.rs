//! What a source of traffic hands to the audit: one real request from an agent, and what it got.

mod counts;
mod losses;
mod sender;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use crawlsight_config::{Agent, Claim};
use crawlsight_facts::http::kind::BodyKind;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::outcome::Outcome;
use crawlsight_facts::{Answer, Gap, Persona};
use http::{HeaderMap, Method};
use url::Url;

pub use counts::{InFlight, RequestCount};
pub use losses::{Dropped, Drops, Skipped, Skips};
pub use sender::{LogIntake, ObservationSender};

use super::identity::{Credentials, Identity};
use crate::util::byte_budget::BytePermit;

pub struct Observation {
    /// The site's place in the settings.
    pub site: usize,
    pub head: RequestHead,
    pub via: Via,
    pub response: Observed,
    pub cost: Cost,
}

/// What a request took of the site. A log may say neither.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// Of the reply's body, as it was sent.
    pub bytes: u64,
    /// Until the reply began, or the agent left.
    pub waited: Option<Duration>,
}

pub struct RequestHead {
    pub claim: Claim,
    pub credentials: Credentials,
    pub method: Method,
    pub url: Url,
    pub persona: Persona,
    /// None if the request had none, or a log is the witness.
    pub accept_encoding: Option<String>,
    /// A CDN says that it passed the request on, so the headers may be its own.
    pub is_relayed: bool,
    pub has_cookie: bool,
    pub has_authorization: bool,
}

/// Who saw a request.
#[derive(Clone, Copy)]
pub enum Via {
    Proxy,
    Log(LogLine),
}

#[derive(Clone, Copy)]
pub struct LogLine {
    pub is_from_edge: bool,
    pub refused_by_edge: bool,
    /// It has been counted already, by a source that could not verify it or cannot be heard.
    pub is_repeat: bool,
    /// By the reply's Content-Type, if that was logged.
    pub kind: Option<BodyKind>,
}

pub enum Observed {
    /// The permit accounts for the body until it has been read.
    Captured(Result<Response, Gap>, BytePermit),
    /// A log has a status and no body, and a client that left has neither.
    Status(Box<Answer>),
}

/// A response as it was sent.
pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub chunks: Vec<Bytes>,
    /// Of the chunks.
    pub digest: u64,
    /// Why the chunks are not the whole body.
    pub gap: Option<Gap>,
}

/// A line of a log that the audit has a use for.
pub enum Logged {
    Agent(Box<Observation>, Identity),
    /// In its place among the agents' lines, it tells their errors from an outage.
    Browser {
        path: String,
        outcome: Outcome,
        at: SystemTime,
    },
}

/// An observation that has been verified and read. The sinks and the rules get this.
pub struct AgentRequest {
    pub head: RequestHead,
    pub via: Via,
    pub identity: Identity,
    pub answer: Answer,
    pub cost: Cost,
    pub heard: Heard,
}

/// How the replica that judges a request has come to know of it.
#[derive(Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Heard {
    #[default]
    Directly,
    /// A little late, among requests that were chosen without regard to their outcome.
    InSample,
    /// The same, but chosen for its path or its outcome, so it says nothing of shares.
    BeyondSample,
    /// From a replica that has judged it already.
    Afterwards,
}

/// As much of a request as it takes to judge it by robots.txt.
#[derive(Clone)]
pub struct Crawl {
    pub agent: Arc<Agent>,
    pub url: Url,
    pub is_verified: bool,
}

impl RequestHead {
    /// Whether its URL may be a person's own.
    pub fn is_personal(&self) -> bool {
        self.has_cookie || self.has_authorization || self.claim.on_users_machine
    }
}

impl AgentRequest {
    pub fn crawl(&self) -> Crawl {
        let (agent, url) = (self.head.claim.agent.clone(), self.head.url.clone());
        Crawl { agent, url, is_verified: self.is_verified() }
    }

    pub fn token(&self) -> &str {
        &self.head.claim.agent.token
    }

    /// With its query.
    pub fn path(&self) -> &str {
        path_of(&self.head.url)
    }

    pub fn at(&self) -> SystemTime {
        self.head.credentials.at
    }

    pub fn is_verified(&self) -> bool {
        self.identity == Identity::Verified
    }
}
