//! What is known about one agent.

use url::Url;

/// Why an agent fetches pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Purpose {
    Training,
    Search,
    User,
}

impl Purpose {
    pub const ALL: [Self; 3] = [Self::Training, Self::Search, Self::User];

    pub fn label(self) -> &'static str {
        match self {
            Self::Training => "training",
            Self::Search => "search",
            Self::User => "user",
        }
    }
}

/// Whether the operator claims that the agent obeys robots.txt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Obeys {
    Yes,
    No,
    Unknown,
}

impl Obeys {
    pub const ALL: [Self; 3] = [Self::Yes, Self::No, Self::Unknown];

    pub fn label(self) -> &'static str {
        match self {
            Self::Yes => "yes",
            Self::No => "no",
            Self::Unknown => "unknown",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Agent {
    /// Its name in robots.txt and in metric labels.
    pub token: String,
    pub operator: String,
    pub purpose: Purpose,
    pub obeys: Obeys,
    /// A name for robots.txt alone: the operator sends no requests under it.
    pub robots_only: bool,
    /// One of the few agents that most owners care about.
    pub major: bool,
    /// crawlsight may fetch under this agent's name.
    pub probe: bool,
    /// A full sample. Always present when `probe` is true.
    pub user_agent: Option<String>,
    /// The token whose robots.txt group it follows when none names it.
    pub robots_fallback: Option<String>,
    /// JSON lists of its addresses, in the operators' format.
    pub feeds: Vec<Url>,
    /// Suffixes of its addresses' names, each with its leading dot.
    pub reverse_dns: Vec<String>,
    /// The origin that it names in Signature-Agent.
    pub signer: Option<Url>,
}

/// An agent, with what it takes to recognise it.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub agent: Agent,
    /// Other names that it sends in User-Agent.
    pub aliases: Vec<String>,
    /// The token turns up in other clients' strings, so it counts only where a product name stands.
    pub common_word: bool,
    pub on_users_machine: bool,
}

impl Entry {
    pub fn new(token: &str, purpose: Purpose) -> Self {
        let agent = Agent {
            token: token.to_owned(),
            operator: "unknown".to_owned(),
            purpose,
            obeys: Obeys::Unknown,
            robots_only: false,
            major: false,
            probe: false,
            user_agent: None,
            robots_fallback: None,
            feeds: Vec::new(),
            reverse_dns: Vec::new(),
            signer: None,
        };
        Self { agent, aliases: Vec::new(), common_word: false, on_users_machine: false }
    }
}
