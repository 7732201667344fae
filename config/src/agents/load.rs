//! A registry from a list of `[[agent]]`, for the built-in data and for the settings alike.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::agent::name_for_matching;
use super::{Entry, Registry};
use crate::reader::{
    Context, Document, Loaded, Mistake, Node, Schema, Section, Setting, Table, values,
};

/// Each agent is a value of a metric label, so their number is bounded.
const MAX_AGENTS: usize = 256;
/// The agent of a finding that is true for everyone.
pub(crate) const EVERYONE: &str = "all";

pub(super) fn built_in_agents() -> Loaded<Vec<Entry>> {
    let text = include_str!("../../data/agents.toml");
    let document =
        Document::new(text, Path::new("agents.toml"), Entry::schema(), Context::default());
    let root = document.parse()?;
    let mut tables = Vec::new();
    for (_, list) in Node::root(&document, &root).entries()? {
        tables.extend(list.tables(Entry::schema(), MAX_AGENTS)?);
    }
    // A few operators put spaces in their tokens.
    merge(Vec::new(), &tables, |token| Ok(token.to_owned()))
}

/// The built-in agents, with those of the settings added or changed.
pub(crate) fn with_agents(node: &Node) -> Loaded<Registry> {
    let tables = node.tables(Entry::schema(), MAX_AGENTS)?;
    let entries = merge(super::BUILT_IN.entries.to_vec(), &tables, new_token)?;
    let registry = Registry::new(entries)
        .map_err(|cause| node.error(cause.to_string(), "list fewer agents"))?;
    for table in &tables {
        let token = table.require("token")?.text()?;
        let Some(agent) = registry.get(token).filter(|agent| agent.probe) else { continue };
        // A probe that is not recognised as its agent would be judged by another's rules at the origin.
        let claim =
            agent.user_agent.as_ref().and_then(|sample| registry.by_user_agent(sample.as_bytes()));
        if claim.is_none_or(|claim| claim.agent.token != agent.token) {
            let suggestion = format!("write \"Mozilla/5.0 (compatible; {}/1.0)\"", agent.token);
            return Err(table.blame("user_agent").error("does not name this agent", suggestion));
        }
    }
    Ok(registry)
}

impl Setting for Arc<Registry> {
    const UNSET: &str = "none";
    const TABLE: Option<fn() -> &'static Schema> = Entry::TABLE;

    fn unset() -> Option<Self> {
        Some(Self::new(Registry::built_in()))
    }

    /// The tokens of those that differ from the built-in ones.
    fn show(&self) -> Value {
        let changed = self.agents.iter().filter(|it| super::BUILT_IN.get(&it.token) != Some(it));
        changed.map(|it| it.token.as_str()).collect()
    }
}

fn new_token(text: &str) -> Result<String, Mistake> {
    if text.eq_ignore_ascii_case(EVERYONE) {
        return Err(Mistake::new("\"all\" is reserved for findings that concern every agent"));
    }
    name_for_matching(values::label(text)?)
}

fn merge(
    mut entries: Vec<Entry>,
    tables: &[Table],
    new_token: fn(&str) -> Result<String, Mistake>,
) -> Loaded<Vec<Entry>> {
    // Tokens come first, so that an agent can fall back on one that is listed after it.
    let mut seen = HashSet::new();
    let mut indices = Vec::new();
    for table in tables {
        let node = table.require("token")?;
        let token = node.text()?;
        if !seen.insert(token.to_ascii_lowercase()) {
            return Err(node.error("this agent is listed twice", "merge the two [[agent]] tables"));
        }
        let known = entries.iter().position(|entry| entry.agent.token.eq_ignore_ascii_case(token));
        if known.is_none() {
            node.context().agents.borrow_mut().push(node.parsed(new_token)?);
        }
        indices.push(known);
    }
    for (table, known) in tables.iter().zip(indices) {
        match known.and_then(|index| entries.get_mut(index)) {
            Some(entry) => *entry = Entry::read(table, Some(entry))?,
            None => entries.push(Entry::read(table, None)?),
        }
    }
    Ok(entries)
}
