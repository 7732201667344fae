//! Whether a request comes from the agent that it names.

use std::net::IpAddr;
use std::time::SystemTime;

use url::Url;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Identity {
    Verified,
    Failed,
    Unverifiable,
}

impl Identity {
    pub const ALL: [Self; 3] = [Self::Verified, Self::Failed, Self::Unverifiable];

    pub fn label(self) -> &'static str {
        match self {
            Self::Verified => "verified",
            Self::Failed => "failed",
            Self::Unverifiable => "unverifiable",
        }
    }
}

/// What a request offers as proof.
#[derive(Clone, Debug)]
pub struct Credentials {
    pub address: Option<IpAddr>,
    /// When the request came, which for a log line may be long ago.
    pub at: SystemTime,
    /// Present when the request has a Signature-Input header.
    pub signed: Option<Box<SignedRequest>>,
}

#[derive(Clone, Debug)]
pub struct SignedRequest {
    pub method: http::Method,
    /// With the scheme and Host that the client sent.
    pub url: Url,
    /// The path and query to the letter. `url` has them escaped and tidied.
    pub target: String,
    pub headers: http::HeaderMap,
    /// A log may leave out or mask any header, and does not give the scheme.
    pub is_from_log: bool,
}
