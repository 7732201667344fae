//! The listed pages that robots.txt closes to agents, line by line.

use std::collections::BTreeMap;
use std::sync::Arc;

use crawlsight_config::{Agent, Stance};
use crawlsight_facts::formats::robots::{Robots, Rule};

use super::judged_agents;
use crate::{Intent, robots_verdict};

/// Of one line's pages. The policy is asked about these, and not about every page for every agent.
const MAX_EXAMPLES: usize = 64;

/// One line of robots.txt, as it applies to one agent that is welcome on the pages.
#[derive(Clone, Debug)]
pub struct ClosedPages {
    pub agent: Arc<Agent>,
    pub rule: Rule,
    /// The line stands in a group that names the agent.
    pub is_named: bool,
    pub count: usize,
    /// Whether the pinned file left some of them open.
    pub is_new: bool,
    /// One that is new, if any is.
    pub example: String,
}

#[derive(Default)]
struct Pages<'p> {
    count: usize,
    /// Those that were closed in the pinned file too, and those that were not.
    examples: [Vec<&'p str>; 2],
}

/// An agent to whom `/` is closed is left out: `robots-policy` says so of the key paths.
pub fn closed_pages<'p>(
    rules: &Robots,
    pages: impl Iterator<Item = &'p str> + Clone,
    intent: &Intent,
) -> Vec<ClosedPages> {
    // Agents that neither file names have the same verdicts, and share one pass over the pages.
    let mut alike: BTreeMap<_, Vec<&Arc<Agent>>> = BTreeMap::new();
    for agent in judged_agents(intent).filter(|agent| robots_verdict(rules, agent, "/").allowed) {
        let groups = (group_of(rules, agent), intent.pinned.map(|pinned| group_of(pinned, agent)));
        alike.entry((groups, &agent.robots_may_follow)).or_default().push(agent);
    }
    let mut closed = Vec::new();
    for (((group, _), _), agents) in alike {
        for (rule, Pages { count, examples }) in by_line(rules, agents[0], pages.clone(), intent) {
            for agent in &agents {
                let is_allowed = |path: &&&str| intent.wish(agent, path).stance == Stance::Allow;
                let new = examples[1].iter().find(|path| intent.wants(agent, path));
                closed.extend(new.or(examples[0].iter().find(is_allowed)).map(|example| {
                    ClosedPages {
                        agent: Arc::clone(agent),
                        rule: rule.clone(),
                        is_named: group.is_some(),
                        count,
                        is_new: new.is_some(),
                        example: (*example).to_owned(),
                    }
                }));
            }
        }
    }
    closed
}

/// None for the `*` group.
fn group_of<'a>(rules: &Robots, agent: &'a Agent) -> Option<&'a str> {
    let tokens = [Some(&*agent.token), agent.robots_fallback.as_deref()];
    tokens.into_iter().flatten().find(|token| rules.names(token))
}

fn by_line<'p>(
    rules: &Robots,
    agent: &Agent,
    pages: impl Iterator<Item = &'p str>,
    intent: &Intent,
) -> impl Iterator<Item = (Rule, Pages<'p>)> {
    let mut lines: BTreeMap<u32, (Rule, Pages)> = BTreeMap::new();
    for path in pages {
        let verdict = robots_verdict(rules, agent, path);
        let Some(rule) = verdict.rule.filter(|_| !verdict.allowed) else { continue };
        let (_, pages) = lines.entry(rule.line).or_insert_with(|| (rule, Pages::default()));
        pages.count += 1;
        if pages.examples[1].len() < MAX_EXAMPLES {
            let is_new = intent.pinned.is_some_and(|it| robots_verdict(it, agent, path).allowed);
            let examples = &mut pages.examples[usize::from(is_new)];
            examples.extend((examples.len() < MAX_EXAMPLES).then_some(path));
        }
    }
    lines.into_values()
}
