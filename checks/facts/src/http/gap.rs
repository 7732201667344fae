//! Why something could not be measured.

/// The cause of an `unmeasured` result. Its text completes "not measured: ...".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gap {
    #[error("the reply has no body to read")]
    NoBody,
    #[error("the body was cut short")]
    Cut,
    #[error("the body is larger than the {0} byte cap")]
    Oversized(usize),
    #[error("the body inflates past the {0} byte cap")]
    InflatesPastCap(usize),
    #[error("the body is not what its headers say: {0}")]
    Mislabelled(String),
    #[error("the body is not a page ({0})")]
    NotAPage(String),
    #[error("the body could not be read: {0}")]
    Unreadable(String),
    /// No connection was made, so the site never saw who asked.
    #[error("the site could not be reached: {0}")]
    Unreachable(String),
    /// The site took the request and gave no reply.
    #[error("the site gave no reply: {0}")]
    Dropped(String),
    #[error("the client left before it had its answer")]
    Abandoned,
    /// The site answered, with a refusal or an error in place of the thing asked for.
    #[error("{0}")]
    Withheld(String),
    #[error("it was not fetched: {0}")]
    NotFetched(String),
    /// It was read, and holds something that may be the fault. Other pages' passes do not settle that.
    #[error("{0}")]
    Undecided(String),
}

impl Gap {
    /// How a site that hangs is said to give no reply.
    pub const TIMED_OUT: &str = "timed out";

    /// A name from a closed set, for metric labels.
    pub fn label(&self) -> &'static str {
        match self {
            Self::NoBody => "no_body",
            Self::Cut => "body_cut",
            Self::Oversized(_) => "body_oversized",
            Self::InflatesPastCap(_) => "body_inflates",
            Self::Mislabelled(_) => "body_mislabelled",
            Self::NotAPage(_) => "not_a_page",
            Self::Unreadable(_) => "body_unreadable",
            Self::Unreachable(_) => "unreachable",
            Self::Dropped(_) => "dropped",
            Self::Abandoned => "abandoned",
            Self::Withheld(_) => "withheld",
            Self::NotFetched(_) => "not_fetched",
            Self::Undecided(_) => "undecided",
        }
    }
}
