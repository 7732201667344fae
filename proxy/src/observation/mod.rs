//! What a source of traffic hands to the audit: one real request from an agent, and what it got.

mod byte_budget;
mod counts;
pub mod dedup;
mod sender;

use bytes::Bytes;
use crawlsight_config::Claim;
use crawlsight_facts::{Gap, Persona};
use http::{HeaderMap, Method};
use url::Url;

pub use byte_budget::{ByteBudget, BytePermit};
pub use counts::{InFlight, RequestCount};
pub use sender::ObservationSender;

use crate::identity::Credentials;

pub struct Observation {
    /// The site's place in the settings.
    pub site: usize,
    pub claim: Claim,
    pub credentials: Credentials,
    pub method: Method,
    pub url: Url,
    pub persona: Persona,
    pub has_cookie: bool,
    pub has_authorization: bool,
    pub response: Result<Response, Gap>,
    /// Accounts for the body until it has been read.
    pub held: Option<BytePermit>,
}

/// A response as it was sent.
pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub chunks: Vec<Bytes>,
    /// Why the chunks are not the whole body.
    pub gap: Option<Gap>,
}

/// Why an agent's request was not compared with a browser's.
#[derive(Clone, Copy, Debug)]
pub enum Skipped {
    OwnFetch,
    ClientLeft,
    Impostor,
    Policy,
    Method,
    Credentials,
    NotPublic,
    NothingToCompare,
    AlreadyOpen,
    Superseded,
    Budget,
    /// Of the page checks alone, which are sampled when pages come faster than they are parsed.
    PageChecks,
}

impl Skipped {
    pub const ALL: [Self; 12] = [
        Self::OwnFetch,
        Self::ClientLeft,
        Self::Impostor,
        Self::Policy,
        Self::Method,
        Self::Credentials,
        Self::NotPublic,
        Self::NothingToCompare,
        Self::AlreadyOpen,
        Self::Superseded,
        Self::Budget,
        Self::PageChecks,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::OwnFetch => "own_fetch",
            Self::ClientLeft => "client_left",
            Self::Impostor => "impostor",
            Self::Policy => "policy",
            Self::Method => "method",
            Self::Credentials => "credentials",
            Self::NotPublic => "not_public",
            Self::NothingToCompare => "nothing_to_compare",
            Self::AlreadyOpen => "already_open",
            Self::Superseded => "superseded",
            Self::Budget => "budget",
            Self::PageChecks => "page_checks",
        }
    }
}
