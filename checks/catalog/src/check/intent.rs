//! What the owner intends for an agent on a path.

use std::sync::Arc;

use crawlsight_config::{Agent, Policy, Purpose, Registry, Stance};
use crawlsight_facts::formats::robots::{Robots, RobotsFile, Verdict};

#[derive(Clone, Copy)]
pub struct Intent<'a> {
    pub registry: &'a Registry,
    pub policy: &'a Policy,
    /// The robots.txt that stands for the owner's word where the policy is silent.
    pub pinned: Option<&'a Robots>,
    pub current: &'a RobotsFile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wish {
    pub stance: Stance,
    pub basis: Basis,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// The policy names the agent.
    Named,
    /// The policy speaks of the agent's purpose, or of all agents.
    Declared,
    Pinned,
    Default,
}

impl Basis {
    pub fn label(self) -> &'static str {
        match self {
            Self::Named | Self::Declared => "declared",
            Self::Pinned => "pinned",
            Self::Default => "default",
        }
    }
}

impl Intent<'_> {
    /// What may be pinned from a file: nothing from one that is broken or shuts everyone out.
    pub fn pinnable(file: &RobotsFile) -> Option<Arc<Robots>> {
        match file {
            RobotsFile::Rules(rules) if !rules.disallows_all() => Some(rules.clone()),
            RobotsFile::Absent { status: 404 | 410 } => Some(Arc::default()),
            _ => None,
        }
    }

    pub fn wish(&self, agent: &Agent, path: &str) -> Wish {
        if let Some(declared) = self.policy.declared(agent, path) {
            let basis = if declared.by_name { Basis::Named } else { Basis::Declared };
            return Wish { stance: declared.stance, basis };
        }
        let (stance, basis) = match (agent.purpose, self.pinned, self.current) {
            (Purpose::Search | Purpose::User, ..) => (Stance::Allow, Basis::Default),
            (Purpose::Training, Some(pinned), _) => {
                (pinned_stance(pinned, agent, path), Basis::Pinned)
            }
            // A crawler finds no rules in a catch-all page or behind a 4xx, and so may fetch all.
            (_, None, RobotsFile::NotRobots { status: 200, .. } | RobotsFile::Absent { .. }) => {
                (Stance::Allow, Basis::Default)
            }
            (Purpose::Training, None, _) => (Stance::Ignore, Basis::Default),
        };
        Wish { stance, basis }
    }

    /// Whether a refusal or another copy of `path` would go against the owner's wishes.
    pub fn wants(&self, agent: &Agent, path: &str) -> bool {
        // Whoever may have the site must be able to read its rules.
        let path = if path == "/robots.txt" { "/" } else { path };
        let wish = self.wish(agent, path);
        let opted_out = wish.basis == Basis::Pinned
            && self.pinned.and_then(|pinned| pinned.content_signal(&agent.token, path)?.ai_train)
                == Some(false);
        let fenced_off = wish.basis == Basis::Default
            && self.pinned.is_some_and(|pinned| {
                !robots_verdict(pinned, agent, path).allowed
                    && robots_verdict(pinned, agent, "/").allowed
            });
        wish.stance == Stance::Allow && !opted_out && !fenced_off
    }
}

fn pinned_stance(pinned: &Robots, agent: &Agent, path: &str) -> Stance {
    if robots_verdict(pinned, agent, path).allowed { Stance::Allow } else { Stance::Deny }
}

/// The verdict for an agent, which may follow another's group when it has none of its own.
pub fn robots_verdict(robots: &Robots, agent: &Agent, path: &str) -> Verdict {
    robots.verdict(robots_token(robots, agent, path), path)
}

/// The token whose group decides a path for an agent.
pub fn robots_token<'a>(robots: &Robots, agent: &'a Agent, path: &str) -> &'a str {
    if robots.names(&agent.token) {
        return &agent.token;
    }
    let usual =
        agent.robots_fallback.as_ref().filter(|it| robots.names(it)).unwrap_or(&agent.token);
    let allows = |token: &str| robots.verdict(token, path).allowed;
    let opening = agent.robots_may_follow.iter().find(|it| robots.names(it) && allows(it));
    opening.filter(|_| !allows(usual)).unwrap_or(usual)
}
