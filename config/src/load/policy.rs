//! A site's `policy` and `[[site.waiver]]`.

use std::collections::BTreeMap;

use super::agents::{EVERYONE, known_token};
use super::keys::{PATH_RULE, POLICY, WAIVER};
use super::node::{Loaded, Node, Table};
use super::suggest::{nearest, places_of, shown};
use super::values;
use crate::policy::{FINDING_CHECKS, PathRule, Policy, Stance, Stances, Waiver};
use crate::registry::Registry;

const MAX_RULES: usize = 200;

pub(super) fn policy(node: &Node, registry: &Registry) -> Loaded<Policy> {
    let table = rule_table(node, registry, |node| node.table(&POLICY))?;
    let mut policy = Policy { site_wide: stances(&table, registry)?, paths: Vec::new() };
    for node in table.read("paths", |paths| paths.list(MAX_RULES))?.unwrap_or_default() {
        let table = rule_table(&node, registry, |node| node.table(&PATH_RULE))?;
        let path = table.require("path")?;
        let rule =
            PathRule { path: path.parsed(values::pattern)?, stances: stances(&table, registry)? };
        if rule.stances == Stances::default() {
            return Err(path
                .error("this rule declares nothing", "add a stance, for example: all = \"deny\""));
        }
        if policy.paths.iter().any(|earlier| earlier.path == rule.path) {
            return Err(path.error("another rule has the same path", "merge the two rules"));
        }
        policy.paths.push(rule);
    }
    Ok(policy)
}

/// Points a token written straight into a rule at `agents`, before it is refused as an unknown key.
fn rule_table<'a>(
    node: &Node<'a>,
    registry: &Registry,
    open: fn(&Node<'a>) -> Loaded<Table<'a>>,
) -> Loaded<Table<'a>> {
    for (key, entry) in node.entries()? {
        if let Some(agent) = registry.get(key) {
            let suggestion = format!(
                "name agents under `agents`: agents = {{ \"{}\" = \"allow\" }}",
                agent.token
            );
            return Err(entry.error("unknown key", suggestion));
        }
    }
    open(node)
}

fn stance(node: &Node) -> Loaded<Stance> {
    // By spelling alone, "disallow" would be corrected to "allow".
    let word = node.text()?.to_ascii_lowercase();
    if ["dis", "block", "forbid", "no"].iter().any(|start| word.starts_with(start)) {
        return Err(node.error(
            format!("\"{}\" is not one of allow, deny, ignore", shown(&word)),
            "did you mean \"deny\"?",
        ));
    }
    node.word(&Stance::ALL.map(|stance| (stance.label(), stance)))
}

fn stances(table: &Table, registry: &Registry) -> Loaded<Stances> {
    Ok(Stances {
        all: table.read("all", stance)?,
        training: table.read("training", stance)?,
        search: table.read("search", stance)?,
        user: table.read("user", stance)?,
        agents: table
            .read("agents", |agents| by_agent(agents, registry, stance))?
            .unwrap_or_default(),
    })
}

/// A table whose keys are agents' tokens, under the registry's spelling.
pub(super) fn by_agent<T>(
    node: &Node,
    registry: &Registry,
    mut read: impl FnMut(&Node) -> Loaded<T>,
) -> Loaded<BTreeMap<String, T>> {
    let mut values = BTreeMap::new();
    for (key, entry) in node.entries()? {
        let token = known_token(key, registry).map_err(|mistake| {
            let misplaced = places_of(key).map(|places| format!("it belongs {places}"));
            let split_at_dot =
                entry.value.is_table().then(|| "put a token that holds a dot in quotes".to_owned());
            let suggestion = misplaced.or(split_at_dot).or(mistake.suggestion);
            entry.error(mistake.problem, suggestion.unwrap_or_default())
        })?;
        if values.insert(token, read(&entry)?).is_some() {
            return Err(entry.error(
                "this agent is named twice, in different letter case",
                "name it only once",
            ));
        }
    }
    Ok(values)
}

fn check_id(node: &Node, checks: &[&str]) -> Loaded<String> {
    let text = node.text()?;
    let known = || checks.iter().copied().chain(FINDING_CHECKS);
    known().find(|id| id.eq_ignore_ascii_case(text)).map(str::to_owned).ok_or_else(|| {
        let suggestion = match nearest(text, known()) {
            Some(near) => format!("did you mean \"{near}\"?"),
            None => "`crawlsight checks` lists them".to_owned(),
        };
        node.error(format!("there is no check \"{}\"", shown(text)), suggestion)
    })
}

pub(super) fn waivers(node: &Node, registry: &Registry, checks: &[&str]) -> Loaded<Vec<Waiver>> {
    let agent = |text: &str| {
        if text.eq_ignore_ascii_case(EVERYONE) {
            Ok(EVERYONE.to_owned())
        } else {
            known_token(text, registry)
        }
    };
    node.each(MAX_RULES, |node| {
        let table = node.table(&WAIVER)?;
        Ok(Waiver {
            check: check_id(table.require("check")?, checks)?,
            agent: table.read("agent", |node| node.parsed(agent))?,
            path: table.read("path", |node| node.parsed(values::pattern))?,
            reason: table.require("reason")?.text()?.to_owned(),
            expires: values::expiry(table.require("expires")?)?,
        })
    })
}
