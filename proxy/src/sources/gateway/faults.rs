//! Whose fault a failed request is, and what the client is told.

use crawlsight_facts::Gap;
use pingora::{Error, ErrorSource, ErrorType};

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Unreachable,
    ConnectTimeout,
    Timeout,
    Dropped,
    Refused(Refusal),
    ClientLeft,
    Internal,
}

/// Why the proxy turns a client away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    BadRequest,
    Connect,
    UnknownCoding,
    UnknownHost,
    TargetTooLong,
    HeadTooLarge,
    SlowClient,
    Busy,
    Handshake,
    ProxyHeader,
}

impl Fault {
    pub const KINDS: [&str; 4] = ["connect", "timeout", "dropped", "internal"];

    pub fn of(error: &Error) -> Self {
        use ErrorType::*;
        match (error.esource(), error.etype()) {
            (ErrorSource::Downstream, ReadTimedout | WriteTimedout) => {
                Self::Refused(Refusal::SlowClient)
            }
            (ErrorSource::Downstream, ReadError | WriteError | ConnectionClosed | H2Error) => {
                Self::ClientLeft
            }
            (ErrorSource::Downstream, _) => Self::Refused(Refusal::BadRequest),
            (_, ConnectTimedout) => Self::ConnectTimeout,
            (_, ConnectError) => Self::Unreachable,
            (ErrorSource::Upstream, ReadTimedout | WriteTimedout) => Self::Timeout,
            (ErrorSource::Upstream, _) => Self::Dropped,
            (ErrorSource::Internal | ErrorSource::Unset, _) => Self::Internal,
        }
    }

    /// The metric label of a fault that is not the client's.
    pub fn kind(self) -> Option<&'static str> {
        match self {
            Self::Unreachable | Self::ConnectTimeout => Some("connect"),
            Self::Timeout => Some("timeout"),
            Self::Dropped => Some("dropped"),
            Self::Internal => Some("internal"),
            Self::Refused(_) | Self::ClientLeft => None,
        }
    }

    pub fn answer(self) -> Option<(u16, &'static str)> {
        match self {
            Self::Unreachable => Some((502, "the origin could not be reached")),
            Self::Dropped => Some((502, "the origin gave no valid reply")),
            Self::ConnectTimeout | Self::Timeout => {
                Some((504, "the origin did not answer in time"))
            }
            Self::Refused(refusal) => Some(refusal.answer()),
            Self::Internal => Some((500, "the proxy failed")),
            Self::ClientLeft => None,
        }
    }

    /// What the audit makes of it, when no reply had begun. None if the origin is not to blame.
    pub fn gap(self) -> Option<Gap> {
        match self {
            Self::Unreachable | Self::ConnectTimeout | Self::Internal => {
                Some(Gap::Unreachable("the proxy could not connect".into()))
            }
            Self::Timeout => Some(Gap::Dropped(Gap::TIMED_OUT.into())),
            Self::Dropped => Some(Gap::Dropped("the connection was closed".into())),
            Self::Refused(_) | Self::ClientLeft => None,
        }
    }
}

impl Refusal {
    pub const REASONS: [&str; 7] = [
        "bad_request",
        "unknown_host",
        "head_size",
        "slow_client",
        "busy",
        "tls_handshake",
        "proxy_header",
    ];

    pub fn reason(self) -> &'static str {
        match self {
            Self::BadRequest | Self::Connect | Self::UnknownCoding => "bad_request",
            Self::UnknownHost => "unknown_host",
            Self::TargetTooLong | Self::HeadTooLarge => "head_size",
            Self::SlowClient => "slow_client",
            Self::Busy => "busy",
            Self::Handshake => "tls_handshake",
            Self::ProxyHeader => "proxy_header",
        }
    }

    pub fn answer(self) -> (u16, &'static str) {
        match self {
            Self::BadRequest | Self::Handshake | Self::ProxyHeader => {
                (400, "the request is not valid HTTP")
            }
            Self::Connect => (405, "this is not a forward proxy"),
            Self::SlowClient => (408, "the request did not arrive in time"),
            Self::TargetTooLong => (414, "the request's target is too long"),
            Self::UnknownHost => (421, "no site has this host name"),
            Self::HeadTooLarge => (431, "the request's headers are too large or too many"),
            Self::UnknownCoding => (501, "the only transfer coding is chunked"),
            Self::Busy => (503, "the proxy is at its limit of connections"),
        }
    }
}
