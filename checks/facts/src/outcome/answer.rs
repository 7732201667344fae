//! Who asked, and how the site treated them.

use std::fmt;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::outcome::fingerprint::FINGERPRINTS;
use crate::outcome::{self, Outcome, Reading};
use crate::{Gap, Reply};

/// All that a fetch says about who is asking.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Persona {
    pub user_agent: String,
    pub accept: Option<String>,
    pub language: Option<String>,
    /// The address to forward to the origin.
    pub address: Option<IpAddr>,
}

impl Persona {
    pub fn names_markdown(&self) -> bool {
        self.accept.as_ref().is_some_and(|it| it.to_ascii_lowercase().contains("markdown"))
    }
}

/// One request's reply, or the reason for having none.
#[derive(Clone, Debug)]
pub struct Answer {
    pub reply: Result<Arc<Reply>, Gap>,
    pub treatment: Treatment,
    /// How long the client waited for the reply's headers, or before it left.
    pub first_byte: Option<Duration>,
}

#[derive(Clone, Debug)]
pub enum Treatment {
    /// Served, or redirected to anywhere but a login.
    Admitted(Outcome),
    Refused(Refusal),
    /// The site never saw the request, or the client did not wait for its answer.
    Unknown(Gap),
}

/// Anything but the thing asked for or a redirect to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// `Redirected` stands for a redirect to a login.
    pub outcome: Outcome,
    /// None when the connection was dropped.
    pub status: Option<u16>,
    pub vendor: Option<&'static str>,
    pub sign: Option<String>,
    pub refuser: Option<Box<Refuser>>,
}

/// What made a refusal, as a log tells it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refuser {
    /// Such as `rule 4f2a ("Block AI bots")`, safe to show. Some logs name none.
    pub rule: Option<String>,
    /// Where it is changed, such as "in the Caddyfile".
    pub place: &'static str,
}

impl Answer {
    pub fn new(reply: Result<Reply, Gap>) -> Self {
        let treatment = match &reply {
            Ok(reply) => Treatment::read(reply.status, outcome::read(reply)),
            Err(Gap::Dropped(how)) => Treatment::Refused(Refusal {
                outcome: Outcome::Error,
                status: None,
                vendor: None,
                sign: Some(how.clone()),
                refuser: None,
            }),
            Err(gap) => Treatment::Unknown(gap.clone()),
        };
        Self { reply: reply.map(Arc::new), treatment, first_byte: None }
    }

    /// As [`Answer::new`], for a 200 whose body is known to be no block page. It is not read.
    pub fn of_ordinary_body(reply: Reply) -> Self {
        if FINGERPRINTS.by_header(&reply).is_some() {
            return Self::new(Ok(reply));
        }
        let treatment = Treatment::Admitted(Outcome::Served);
        Self { reply: Ok(reply.into()), treatment, first_byte: None }
    }

    /// Of a client that left before it had its answer.
    pub fn abandoned(waited: Option<Duration>) -> Self {
        Self { first_byte: waited, ..Self::new(Err(Gap::Abandoned)) }
    }

    pub fn status(&self) -> Option<u16> {
        self.reply.as_ref().ok().map(|reply| reply.status)
    }

    pub fn outcome(&self) -> Outcome {
        match &self.treatment {
            Treatment::Admitted(outcome) => *outcome,
            Treatment::Refused(refusal) => refusal.outcome,
            Treatment::Unknown(Gap::Abandoned) => Outcome::Abandoned,
            Treatment::Unknown(_) => Outcome::Error,
        }
    }

    pub fn refusal(&self) -> Option<&Refusal> {
        match &self.treatment {
            Treatment::Refused(refusal) => Some(refusal),
            _ => None,
        }
    }

    /// Whether it is a rate limit, by its status or by a `Retry-After` on a bare 403 or 503.
    pub fn asks_to_wait(&self) -> bool {
        let has_retry_after =
            || self.reply.as_ref().is_ok_and(|reply| reply.headers.contains_key("retry-after"));
        self.refusal().is_some_and(|refusal| {
            let is_bare = refusal.vendor.is_none() && matches!(refusal.status, Some(403 | 503));
            refusal.outcome == Outcome::RateLimited || (is_bare && has_retry_after())
        })
    }

    pub fn is_admitted(&self) -> bool {
        matches!(self.treatment, Treatment::Admitted(_))
    }

    /// The reply, if it is the thing asked for or a redirect to it.
    pub fn admitted(&self) -> Result<&Arc<Reply>, Gap> {
        match &self.treatment {
            Treatment::Refused(refusal) => Err(Gap::Withheld(format!("the site gave {refusal}"))),
            _ => self.reply.as_ref().map_err(Gap::clone),
        }
    }

    /// The reply, if it is the thing asked for.
    pub fn served(&self) -> Result<&Arc<Reply>, Gap> {
        let reply = self.admitted()?;
        if reply.is_success() {
            return Ok(reply);
        }
        Err(Gap::Withheld(format!("the site gave a redirect (status {})", reply.status)))
    }
}

impl Treatment {
    fn read(status: u16, reading: Reading) -> Self {
        let Reading { outcome, vendor, sign, login } = reading;
        if matches!(outcome, Outcome::Served | Outcome::Redirected) && !login {
            return Self::Admitted(outcome);
        }
        Self::Refused(Refusal { outcome, status: Some(status), vendor, sign, refuser: None })
    }
}

impl Refusal {
    pub fn is_timeout(&self) -> bool {
        self.status.is_none() && self.sign.as_deref() == Some(Gap::TIMED_OUT)
    }

    /// What to add to a sentence about it: who refused, and where to change that. It may be empty.
    pub fn blame(&self) -> String {
        match self.refuser.as_deref() {
            Some(Refuser { rule: Some(rule), place }) => {
                format!(". It was refused by {rule}. Change that {place}")
            }
            Some(Refuser { rule: None, place }) => format!(". The log names no rule. Look {place}"),
            None => String::new(),
        }
    }

    /// Whether a site in trouble gives this to anyone, as against a rule that gives it on purpose.
    pub fn may_be_passing(&self) -> bool {
        matches!(self.outcome, Outcome::Error | Outcome::RateLimited)
    }
}

/// A noun phrase, such as "a challenge from Cloudflare (status 403)".
impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(status) = self.status else {
            return write!(out, "no reply ({})", self.sign.as_deref().unwrap_or("dropped"));
        };
        out.write_str(match self.outcome {
            Outcome::Blocked => "a refusal",
            Outcome::Challenged => "a challenge",
            Outcome::RateLimited => "a rate limit",
            Outcome::PaymentRequired => "a demand for payment",
            Outcome::NotFound => "a not-found page",
            Outcome::Redirected => "a redirect to a login",
            Outcome::Error | Outcome::Served | Outcome::Abandoned => "an error",
        })?;
        if let Some(vendor) = self.vendor {
            write!(out, " from {vendor}")?;
        }
        write!(out, " (status {status})")
    }
}
