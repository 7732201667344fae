//! Whose fault a failed request is, and what the client is told.

use crawlsight_facts::Gap;
use pingora::{Error, ErrorSource, ErrorType};

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Unreachable,
    ConnectTimeout,
    Timeout,
    Dropped,
    UnknownHost,
    BadRequest,
    ClientLeft,
    Internal,
}

impl Fault {
    pub const KINDS: [&str; 4] = ["connect", "timeout", "dropped", "internal"];

    pub fn of(error: &Error) -> Self {
        use ErrorType::*;
        match (error.esource(), error.etype()) {
            (_, HTTPStatus(421)) => Self::UnknownHost,
            (_, HTTPStatus(400..500)) => Self::BadRequest,
            (
                ErrorSource::Downstream,
                ReadError | WriteError | ConnectionClosed | ReadTimedout | WriteTimedout,
            ) => Self::ClientLeft,
            (ErrorSource::Downstream, _) => Self::BadRequest,
            (_, ConnectTimedout | TLSHandshakeTimedout) => Self::ConnectTimeout,
            (
                _,
                ConnectRefused | ConnectNoRoute | ConnectError | TLSHandshakeFailure | InvalidCert
                | HandshakeError,
            ) => Self::Unreachable,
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
            Self::UnknownHost | Self::BadRequest | Self::ClientLeft => None,
        }
    }

    pub fn answer(self) -> Option<(u16, &'static str)> {
        match self {
            Self::Unreachable => Some((502, "the origin could not be reached")),
            Self::Dropped => Some((502, "the origin gave no valid reply")),
            Self::ConnectTimeout | Self::Timeout => {
                Some((504, "the origin did not answer in time"))
            }
            Self::UnknownHost => Some((421, "no site has this host name")),
            Self::BadRequest => Some((400, "the request is not valid HTTP")),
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
            Self::UnknownHost | Self::BadRequest | Self::ClientLeft => None,
        }
    }
}
