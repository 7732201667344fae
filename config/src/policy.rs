//! What the owner intends for each agent, and the findings that the owner has waived.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use crate::pattern::{PathPattern, normalise};
use crate::registry::{Agent, Purpose};

/// The checks that can open a finding.
pub const FINDING_CHECKS: [&str; 8] = [
    "agent-access",
    "content-parity",
    "robots-policy",
    "robots-health",
    "robots-obeyed",
    "indexable",
    "content-without-js",
    "edge-parity",
];

/// What the owner intends for an agent. crawlsight enforces none of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stance {
    Allow,
    Deny,
    Ignore,
}

impl Stance {
    pub const ALL: [Self; 3] = [Self::Allow, Self::Deny, Self::Ignore];

    pub fn label(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Deny => "deny",
            Self::Ignore => "ignore",
        }
    }
}

/// The stance that the settings declare for one agent on one path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Declared {
    pub stance: Stance,
    /// The deciding rule names the agent itself, not its purpose or `all`.
    pub by_name: bool,
}

/// The stances of one rule. An agent's name beats its purpose, which beats `all`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stances {
    pub all: Option<Stance>,
    pub training: Option<Stance>,
    pub search: Option<Stance>,
    pub user: Option<Stance>,
    /// By the registry's spelling of the token.
    pub agents: BTreeMap<String, Stance>,
}

impl Stances {
    fn declared(&self, agent: &Agent) -> Option<Declared> {
        if let Some(&stance) = self.agents.get(&agent.token) {
            return Some(Declared { stance, by_name: true });
        }
        let for_purpose = match agent.purpose {
            Purpose::Training => self.training,
            Purpose::Search => self.search,
            Purpose::User => self.user,
        };
        for_purpose.or(self.all).map(|stance| Declared { stance, by_name: false })
    }
}

/// Stances for the URLs that match a pattern.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PathRule {
    pub path: PathPattern,
    pub stances: Stances,
}

/// A site's declared policy. The default declares nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Policy {
    pub site_wide: Stances,
    pub paths: Vec<PathRule>,
}

impl Policy {
    /// The stance of the longest matching path rule that speaks of this agent (the first of equals),
    /// else the site-wide one. `None` when nothing is declared.
    pub fn declared(&self, agent: &Agent, path_and_query: &str) -> Option<Declared> {
        let url = normalise(path_and_query);
        self.paths
            .iter()
            .filter_map(|rule| Some((&rule.path, rule.stances.declared(agent)?)))
            .filter(|(path, _)| path.matches_normalised(&url))
            .min_by_key(|(path, _)| Reverse(path.length()))
            .map(|(_, declared)| declared)
            .or_else(|| self.site_wide.declared(agent))
    }

    /// The tokens that any rule names, each once.
    pub fn named_agents(&self) -> impl Iterator<Item = &str> {
        let rules = self.paths.iter().map(|rule| &rule.stances).chain([&self.site_wide]);
        rules
            .flat_map(|stances| stances.agents.keys())
            .map(String::as_str)
            .collect::<BTreeSet<_>>()
            .into_iter()
    }
}

/// A known departure that is not to be reported until it expires.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Waiver {
    /// A check's id.
    pub check: String,
    /// `None` is any agent.
    pub agent: Option<String>,
    /// `None` is any path.
    pub path: Option<PathPattern>,
    pub reason: String,
    /// The first instant that the waiver no longer covers.
    pub expires: SystemTime,
}

impl Waiver {
    pub fn covers(&self, check: &str, agent: &str, path: &str, now: SystemTime) -> bool {
        now < self.expires && self.names(check, agent, Some(path))
    }

    /// Whether it is about this departure, expired or not. `None` is a whole site.
    pub fn names(&self, check: &str, agent: &str, path: Option<&str>) -> bool {
        self.check == check
            && self.agent.as_ref().is_none_or(|waived| waived.eq_ignore_ascii_case(agent))
            && self.path.as_ref().is_none_or(|waived| path.is_some_and(|path| waived.matches(path)))
    }
}
