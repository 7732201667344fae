//! What came of asking for one URL as an agent and as a browser.

use serde::{Deserialize, Serialize};
use url::Url;

use crate::parity::Difference;
use crate::{Answer, Gap, Persona, Refusal};

#[derive(Clone, Debug)]
pub struct Trial {
    pub url: Url,
    /// The agent's robots token.
    pub token: String,
    pub persona: Persona,
    /// The first answer that the agent got.
    pub agent: Answer,
    /// The answer that a browser got, if one had to be asked for.
    pub browser: Option<Answer>,
    pub access: Access,
    pub content: Result<Content, Gap>,
}

#[derive(Clone, Debug)]
pub enum Access {
    Admitted,
    /// Refused every time, in turn with a browser that was admitted every time.
    Refused(Refusal, Cause),
    /// Refused beside an admitted browser, and then treated otherwise.
    NotReproduced(Refusal),
    /// Asking again would spend the agent's own allowance, so nobody did.
    RateLimited(Refusal),
    /// A browser is refused as well.
    RefusedToAll(Refusal),
    Unknown(Gap),
}

#[derive(Clone, Debug)]
pub enum Content {
    Same,
    /// The agent gets the content that a browser has to fetch by script.
    Prerendered,
    /// Small stable differences that are no cloaking. Never empty.
    DiffersSlightly(Vec<Difference>),
    /// Never empty.
    Differs(Vec<Difference>, Cause),
    /// The agent gets a page that is empty until its scripts run.
    Shell {
        for_browsers_too: bool,
    },
}

/// The part of the request that the site goes by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    UserAgent,
    Accept,
    Address,
    /// No one part was enough by itself.
    Unknown,
}

impl Cause {
    /// Ends a sentence that describes the fault.
    pub fn clause(self) -> &'static str {
        match self {
            Self::UserAgent => "; cause: User-Agent",
            Self::Accept => "; cause: Accept header",
            Self::Address => "; cause: address",
            Self::Unknown => "",
        }
    }
}
