//! `[[agent]]`, for the built-in data and for the settings alike.

use std::collections::HashSet;
use std::path::Path;

use super::document::Document;
use super::keys::{AGENT, TOP};
use super::node::{Loaded, Node, Table};
use super::values::{self, Mistake};
use crate::registry::{Entry, Obeys, Purpose, Registry};

/// Each agent is a value of a metric label, so their number is bounded.
const MAX_AGENTS: usize = 256;
const MAX_LIST: usize = 16;
/// The agent of a finding that is true for everyone.
pub(super) const EVERYONE: &str = "all";

pub(crate) fn built_in_agents() -> Loaded<Vec<Entry>> {
    let document = Document::new(include_str!("../../data/agents.toml"), Path::new("agents.toml"));
    let root = document.parse()?;
    let top = Node::root(&document, &root).table(&TOP)?;
    // A few operators put spaces in their tokens.
    merge(Vec::new(), &top.require("agent")?.tables(&AGENT, MAX_AGENTS)?, |token| Ok(token))
}

/// `base` with the agents of the settings added or changed.
pub(super) fn registry(node: &Node, base: &Registry) -> Loaded<Registry> {
    let tables = node.tables(&AGENT, MAX_AGENTS)?;
    let entries = merge(base.entries().to_vec(), &tables, new_token)?;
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

/// The registry's spelling of a token.
pub(super) fn known_token(text: &str, registry: &Registry) -> Result<String, Mistake> {
    values::token(text, registry.agents().iter().map(|agent| agent.token.as_str()))
}

fn new_token(text: &str) -> Result<&str, Mistake> {
    if text.eq_ignore_ascii_case(EVERYONE) {
        return Err(Mistake::new("\"all\" is reserved for findings that concern every agent"));
    }
    name_for_matching(values::label(text)?)
}

/// A name that browsers send too would make every visitor an agent.
fn name_for_matching(text: &str) -> Result<&str, Mistake> {
    const BROWSER_WORDS: &str = "mozilla applewebkit khtml like gecko chrome crios safari firefox fxios edg opr \
        version mobile compatible windows win64 x64 macintosh intel mac linux x11 x86_64 android iphone ipad cpu";
    let first_word = text.split('/').next().unwrap_or_default();
    if BROWSER_WORDS.split(' ').any(|word| word.eq_ignore_ascii_case(first_word)) {
        return Err(Mistake::new("is a word that browsers send, so people would count as agents"));
    }
    if !(3..=64).contains(&text.len())
        || !is_printable(text)
        || !text.contains(|c: char| c.is_ascii_alphabetic())
    {
        return Err(Mistake::new(
            "must be 3 to 64 printable ASCII characters, with a letter among them",
        ));
    }
    Ok(text)
}

fn is_printable(text: &str) -> bool {
    text.bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic())
}

fn merge(
    mut entries: Vec<Entry>,
    tables: &[Table],
    new_token: fn(&str) -> Result<&str, Mistake>,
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
        indices.push(known.unwrap_or(entries.len()));
        if known.is_none() {
            entries.push(Entry::new(node.parsed(new_token)?, purpose(table.require("purpose")?)?));
        }
    }
    let tokens: Vec<_> = entries.iter().map(|entry| entry.agent.token.clone()).collect();
    for (table, index) in tables.iter().zip(indices) {
        if let Some(entry) = entries.get_mut(index) {
            apply(table, entry, &tokens)?;
            check_probe(table, entry)?;
        }
    }
    Ok(entries)
}

fn purpose(node: &Node) -> Loaded<Purpose> {
    node.word(&Purpose::ALL.map(|purpose| (purpose.label(), purpose)))
}

fn obeys(node: &Node) -> Loaded<Obeys> {
    match node.value.as_bool() {
        Some(true) => Ok(Obeys::Yes),
        Some(false) => Ok(Obeys::No),
        None => node.word(&Obeys::ALL.map(|obeys| (obeys.label(), obeys))),
    }
}

fn apply(table: &Table, entry: &mut Entry, tokens: &[String]) -> Loaded<()> {
    let agent = &mut entry.agent;
    table.set("operator", &mut agent.operator, |node| node.parsed(operator))?;
    table.set("purpose", &mut agent.purpose, purpose)?;
    table.set("obeys", &mut agent.obeys, obeys)?;
    table.set("robots_only", &mut agent.robots_only, Node::boolean)?;
    table.set("major", &mut agent.major, Node::boolean)?;
    table.set("probe", &mut agent.probe, Node::boolean)?;
    table.set("user_agent", &mut agent.user_agent, |node| node.parsed(sample).map(Some))?;
    table.set("robots_fallback", &mut agent.robots_fallback, |node| {
        let others = tokens.iter().map(String::as_str).filter(|token| *token != agent.token);
        node.parsed(|text| values::token(text, others)).map(Some)
    })?;
    table.set("feeds", &mut agent.feeds, |node| {
        node.each(MAX_LIST, |feed| feed.parsed(values::http_url))
    })?;
    table.set("reverse_dns", &mut agent.reverse_dns, |node| {
        node.each(MAX_LIST, |name| name.parsed(dns_suffix))
    })?;
    table.set("signer", &mut agent.signer, |node| node.parsed(values::origin).map(Some))?;
    table.set("aliases", &mut entry.aliases, |node| {
        node.each(MAX_LIST, |alias| alias.parsed(name_for_matching).map(str::to_owned))
    })?;
    table.set("common_word", &mut entry.common_word, Node::boolean)?;
    table.set("on_users_machine", &mut entry.on_users_machine, Node::boolean)
}

fn check_probe(table: &Table, Entry { agent, .. }: &Entry) -> Loaded<()> {
    if agent.probe && agent.robots_only {
        let node = table.get("probe").unwrap_or(table.blame("robots_only"));
        return Err(node.error(
            "a robots-only token is never sent, so it cannot be probed as",
            "set probe = false",
        ));
    }
    if agent.probe && agent.user_agent.is_none() {
        table.require("user_agent")?;
    }
    Ok(())
}

fn operator(text: &str) -> Result<String, Mistake> {
    if text.len() > 64 || text.contains(char::is_control) {
        return Err(Mistake::new("must be one line of at most 64 bytes"));
    }
    Ok(text.to_owned())
}

fn sample(text: &str) -> Result<String, Mistake> {
    if text.len() > 512 || !is_printable(text) {
        return Err(Mistake::new("must be at most 512 printable ASCII characters"));
    }
    Ok(text.to_owned())
}

/// The leading dot keeps `notgooglebot.com` from passing as `googlebot.com`.
fn dns_suffix(text: &str) -> Result<String, Mistake> {
    let name = values::domain(text.trim_start_matches(['*', '.']))?;
    if !name.contains('.') {
        return Err(Mistake::new("is a top-level domain, under which anyone can have a name"));
    }
    Ok(format!(".{name}"))
}
