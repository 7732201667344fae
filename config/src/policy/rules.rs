//! `[site.policy]` and its path rules.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::pattern::normalise;
use super::{MAX_RULES, PathPattern, read_pattern};
use crate::agents::{Agent, Purpose};
use crate::reader::{Loaded, Node, Table, excerpt, table, words};

/// What the owner intends for an agent. crawlsight enforces none of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stance {
    Allow,
    Deny,
    Ignore,
}

words!(Stance { "allow" => Allow, "deny" => Deny, "ignore" => Ignore });

/// The stance that the settings declare for one agent on one path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Declared {
    pub stance: Stance,
    /// The deciding rule names the agent itself, not its purpose or `all`.
    pub by_name: bool,
}

table! {
    /// The stances of one rule. An agent's name beats its purpose, which beats `all`.
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Stances: Default in "[site.policy]" {
        /// The stance for agents that collect training data.
        #[key(example = "deny")]
        pub training: Option<Stance> => stance,
        /// The stance for agents that build a search index.
        #[key(example = "allow")]
        pub search: Option<Stance> => stance,
        /// The stance for agents that fetch for a user.
        #[key(example = "allow")]
        pub user: Option<Stance> => stance,
        /// The stance for each purpose that is not set.
        #[key(example = "allow")]
        pub all: Option<Stance> => stance,
        /// Stances by token: `{ GPTBot = "allow" }`.
        #[key(example = { GPTBot = "allow" })]
        pub agents: BTreeMap<String, Stance> => |it| it.by_agent(stance),
    }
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

table! {
    /// Stances for the URLs that match a pattern.
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct PathRule
    in "[[site.policy.paths]]" or "in a rule of the policy's paths", then check_rule {
        /// The [pattern](reference/policy.md#path-patterns) of the URLs that the rule is for.
        #[key(example = "/members/*")]
        pub path: PathPattern => read_pattern,
        pub stances: Stances,
    }
}

table! {
    /// A site's declared policy. The default declares nothing.
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Policy: Default in "[site.policy]" or "in the site's policy" {
        pub site_wide: Stances,
        /// Up to 200 path rules.
        #[key(example = [{ path = "/members/*", all = "deny" }])]
        pub paths: Vec<PathRule> => path_rules,
    }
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

pub(crate) fn read_policy(node: &Node) -> Loaded<Policy> {
    refuse_bare_tokens(node)?;
    node.section()
}

fn path_rules(node: &Node) -> Loaded<Vec<PathRule>> {
    node.each(MAX_RULES, refuse_bare_tokens)?;
    let twice = ("another rule has the same path", "merge the two rules");
    node.distinct(MAX_RULES, ("path", |rule: &PathRule| &rule.path), twice)
}

fn check_rule(rule: &mut PathRule, table: &Table) -> Loaded<()> {
    if rule.stances == Stances::default() {
        let suggestion = "add a stance, for example: all = \"deny\"";
        return Err(table.blame("path").error("this rule declares nothing", suggestion));
    }
    Ok(())
}

/// Points a token written straight into a rule at `agents`, before it is refused as an unknown key.
fn refuse_bare_tokens(node: &Node) -> Loaded<()> {
    let known = node.context().agents.borrow();
    for (key, entry) in node.entries()? {
        if let Some(token) = known.iter().find(|token| token.eq_ignore_ascii_case(key)) {
            let suggestion =
                format!("name agents under `agents`: agents = {{ \"{token}\" = \"allow\" }}");
            return Err(entry.error("unknown key", suggestion));
        }
    }
    Ok(())
}

fn stance(node: &Node) -> Loaded<Stance> {
    // By spelling alone, "disallow" would be corrected to "allow".
    let word = node.text()?.to_ascii_lowercase();
    if ["dis", "block", "forbid", "no"].iter().any(|start| word.starts_with(start)) {
        return Err(node.error(
            format!("\"{}\" is not one of allow, deny, ignore", excerpt(&word)),
            "did you mean \"deny\"?",
        ));
    }
    node.word(&Stance::WORDS)
}
