//! The known agents, and which of them a request claims to be.

mod accept;
mod agent;
mod fields;
mod load;
mod signature;
mod user_agent;

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, LazyLock};

use http::HeaderMap;
use http::header::{ACCEPT, USER_AGENT};
use url::Url;

pub use accept::prefers_markdown;
use agent::Entry;
pub use agent::{Agent, Obeys, Purpose};
pub(crate) use load::{EVERYONE, with_agents};
use user_agent::Names;

// The data is embedded and every test loads it, so no input can make this fail.
static BUILT_IN: LazyLock<Registry> = LazyLock::new(|| {
    let entries = load::built_in_agents().expect("the built-in agents load");
    Registry::new(entries).expect("the built-in names fit an automaton")
});

/// Who a request says it is. Nothing here is verified.
#[derive(Clone, Debug)]
pub struct Claim {
    pub agent: Arc<Agent>,
    pub by: ClaimedBy,
    /// The client runs on its user's own machine, so an address outside the operator's proves nothing.
    pub on_users_machine: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum ClaimedBy {
    UserAgent,
    Signature,
    Accept,
}

#[derive(Clone)]
pub struct Registry {
    agents: Vec<Arc<Agent>>,
    /// In step with `agents`.
    entries: Arc<[Entry]>,
    by_lower_case_token: HashMap<String, usize>,
    names: Names,
    /// Each signer's origin and its agent. The first that matches decides.
    signers: Vec<(String, Arc<Agent>)>,
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Registry").field("agents", &self.agents.len()).finish_non_exhaustive()
    }
}

impl Registry {
    /// The token of a signed request whose signer is tied to no agent.
    pub const SIGNED_AGENT: &str = "signed-agent";
    /// The token of a request that is known only by preferring Markdown.
    pub const MARKDOWN_CLIENT: &str = "markdown-client";

    pub fn built_in() -> Self {
        BUILT_IN.clone()
    }

    fn new(entries: Vec<Entry>) -> Result<Self, aho_corasick::BuildError> {
        let agents: Vec<_> = entries.iter().map(|entry| Arc::new(entry.agent.clone())).collect();
        let tokens = agents
            .iter()
            .enumerate()
            .map(|(index, agent)| (agent.token.to_ascii_lowercase(), index));
        let signers = agents.iter().filter_map(|agent| {
            Some((agent.signer.as_ref()?.origin().ascii_serialization(), Arc::clone(agent)))
        });
        Ok(Self {
            by_lower_case_token: tokens.collect(),
            signers: signers.collect(),
            names: Names::new(&entries)?,
            entries: entries.into(),
            agents,
        })
    }

    /// Ties a configured signer to its agent, ahead of the agents' own `signer`.
    pub(crate) fn add_signer(&mut self, signer: &Url, token: &str) {
        if let Some(agent) = self.get(token).cloned() {
            self.signers.insert(0, (signer.origin().ascii_serialization(), agent));
        }
    }

    pub(crate) fn tokens(&self) -> Vec<String> {
        self.agents.iter().map(|agent| agent.token.clone()).collect()
    }

    /// Every agent, in the order of the data file and then of the settings.
    pub fn agents(&self) -> &[Arc<Agent>] {
        &self.agents
    }

    /// The agent with this token, in any letter case.
    pub fn get(&self, token: &str) -> Option<&Arc<Agent>> {
        self.agents.get(*self.by_lower_case_token.get(&token.to_ascii_lowercase())?)
    }

    /// The agent that a User-Agent value names.
    pub fn by_user_agent(&self, user_agent: &[u8]) -> Option<Claim> {
        let found = self.names.find(user_agent, &self.entries)?;
        let agent = Arc::clone(self.agents.get(found.entry)?);
        Some(Claim { agent, by: ClaimedBy::UserAgent, on_users_machine: found.on_users_machine })
    }

    /// Every token and alias that a User-Agent can claim.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let names =
            self.entries.iter().flat_map(|it| [&it.agent.token].into_iter().chain(&it.aliases));
        names
            .map(String::as_str)
            .filter(|name| ![Self::SIGNED_AGENT, Self::MARKDOWN_CLIENT].contains(name))
    }

    /// The User-Agent values that name an agent only when nothing else is in them.
    pub fn exact_user_agents(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().flat_map(|it| &it.exact_user_agents).map(String::as_str)
    }

    /// The agent that a request claims to be: by User-Agent, else by signature, else by Accept.
    /// A browser's request allocates nothing.
    pub fn classify(&self, headers: &HeaderMap) -> Option<Claim> {
        let named = headers.get(USER_AGENT).and_then(|value| self.by_user_agent(value.as_bytes()));
        named.or_else(|| self.by_signature(headers)).or_else(|| self.by_accept(headers))
    }

    fn by_signature(&self, headers: &HeaderMap) -> Option<Claim> {
        let input = signature::web_bot_auth_input(headers)?;
        let known = signature::signer_url(headers, input).and_then(|url| {
            self.signers.iter().find(|(origin, _)| signature::is_on_origin(url, origin))
        });
        let agent = known.map(|(_, agent)| agent).or_else(|| self.get(Self::SIGNED_AGENT))?;
        Some(Claim { agent: Arc::clone(agent), by: ClaimedBy::Signature, on_users_machine: false })
    }

    fn by_accept(&self, headers: &HeaderMap) -> Option<Claim> {
        let lines = || headers.get_all(ACCEPT).iter().map(|value| value.as_bytes());
        if !lines().any(accept::may_name_markdown)
            || !accept::ranks_markdown_first(fields::members(headers, &ACCEPT))
        {
            return None;
        }
        let agent = Arc::clone(self.get(Self::MARKDOWN_CLIENT)?);
        Some(Claim { agent, by: ClaimedBy::Accept, on_users_machine: false })
    }
}
