//! What a reply amounts to for the one who asked, whatever its status claims.

pub mod answer;
mod block_page;
pub mod exchange;
pub mod file;
mod fingerprint;
mod login;
mod markup;
mod scan;
mod sentences;

use std::fmt;

use serde::{Deserialize, Serialize};

use self::fingerprint::FINGERPRINTS;
pub use self::login::is_login_url;
use crate::Reply;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Served,
    Redirected,
    NotFound,
    Blocked,
    Challenged,
    RateLimited,
    PaymentRequired,
    Error,
    /// The client left before it had its answer.
    Abandoned,
}

impl Outcome {
    pub const ALL: [Self; 9] = [
        Self::Served,
        Self::Redirected,
        Self::NotFound,
        Self::Blocked,
        Self::Challenged,
        Self::RateLimited,
        Self::PaymentRequired,
        Self::Error,
        Self::Abandoned,
    ];

    /// The value of the `outcome` metric label.
    pub fn label(self) -> &'static str {
        match self {
            Self::Served => "served",
            Self::Redirected => "redirected",
            Self::NotFound => "not_found",
            Self::Blocked => "blocked",
            Self::Challenged => "challenged",
            Self::RateLimited => "rate_limited",
            Self::PaymentRequired => "payment_required",
            Self::Error => "error",
            Self::Abandoned => "abandoned",
        }
    }

    pub fn from_label(label: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|outcome| outcome.label() == label)
    }

    /// The outcome when only the status is known, as in an access log.
    pub fn of_status(status: u16) -> Self {
        match status {
            100..=299 | 304 => Self::Served,
            300..=399 => Self::Redirected,
            404 | 410 => Self::NotFound,
            402 => Self::PaymentRequired,
            420 | 429 => Self::RateLimited,
            // 418 is a favourite of bot filters, 444 is nginx hanging up, and 999 is LinkedIn's.
            401 | 403 | 406 | 407 | 418 | 423 | 444 | 451 | 999 => Self::Blocked,
            _ => Self::Error,
        }
    }

    /// Whether the content was withheld, on purpose or by a fault.
    pub fn is_refusal(self) -> bool {
        !matches!(self, Self::Served | Self::Redirected | Self::NotFound | Self::Abandoned)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.label())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reading {
    pub outcome: Outcome,
    /// Whose block or challenge it is, as a lower-case name such as `cloudflare`.
    pub vendor: Option<&'static str>,
    /// What gave it away, safe to show. `None` when the status alone decided.
    pub sign: Option<String>,
    /// It is a redirect to a sign-in page. The outcome stays `Redirected`.
    pub login: bool,
}

impl Reading {
    /// A noun phrase, such as "a challenge page from cloudflare".
    pub fn describe(&self) -> String {
        let what = match self.outcome {
            Outcome::Served => "the content",
            Outcome::Redirected if self.login => "a redirect to a sign-in page",
            Outcome::Redirected => "a redirect",
            Outcome::NotFound => "a not-found page",
            Outcome::Blocked => "a block page",
            Outcome::Challenged => "a challenge page",
            Outcome::RateLimited => "a rate limit",
            Outcome::PaymentRequired => "a demand for payment",
            Outcome::Error => "an error",
            Outcome::Abandoned => "no reply in time",
        };
        self.vendor.map_or_else(|| what.to_owned(), |vendor| format!("{what} from {vendor}"))
    }
}

/// Reads a reply by its status, its headers and as much of its body as was captured.
pub fn read(reply: &Reply) -> Reading {
    let by_status = Outcome::of_status(reply.status);
    if let Some(found) = FINGERPRINTS.recognise(reply) {
        let outcome = match (found.outcome, by_status) {
            // These statuses say why the page was refused, which a block page does not.
            (Outcome::Blocked, Outcome::RateLimited | Outcome::PaymentRequired) => by_status,
            (outcome, _) => outcome,
        };
        return Reading { outcome, vendor: found.vendor, sign: Some(found.sign), login: false };
    }
    let login = reply.redirect_target().filter(|to| is_login_url(to) && !is_login_url(&reply.url));
    let sign = login.as_ref().map(fingerprint::redirect_sign);
    Reading { outcome: by_status, vendor: None, sign, login: login.is_some() }
}
