//! What the owner intends for each agent, beside what it gets.

use std::collections::BTreeMap;

use crawlsight_catalog::checks::robots::{judged_agents, policy, rules_of};
use crawlsight_catalog::{EVERYONE, robots_verdict};
use crawlsight_config::{Agent, Stance};
use crawlsight_facts::formats::robots::Robots;
use crawlsight_facts::outcome::Outcome;
use serde::Serialize;

use super::reality::{Evidence, Witness};
use super::replicas;
use crate::audit::SiteAudit;
use crate::model::agent_status::AgentStatus;
use crate::model::finding::Finding;
use crate::sinks::request_counts::Requests;
use crate::util::clock::Time;

#[derive(Serialize, schemars::JsonSchema)]
#[schemars(rename = "Standing")]
pub struct AgentSummary {
    pub site: String,
    pub agent: String,
    pub operator: String,
    #[schemars(extend("enum" = crawlsight_config::Purpose::ALL.map(|it| it.label())))]
    pub purpose: &'static str,
    /// On the first key path.
    #[schemars(extend("enum" = Stance::ALL.map(Stance::label)))]
    pub intent: &'static str,
    #[schemars(extend("enum" = ["declared", "pinned", "default"]))]
    pub basis: &'static str,
    /// Null while robots.txt cannot be read.
    pub robots: Option<RobotsStanding>,
    pub reality: AgentStatus,
    /// What `reality` rests on.
    #[serde(skip)]
    pub witness: Option<Witness>,
    /// Those about it, and those about everyone if it is allowed.
    pub findings: usize,
    pub last_seen: Option<Time>,
    pub last_success: Option<Time>,
    pub last_block: Option<Time>,
    /// What the watch last got under its name, on the first key page.
    pub probe: Option<&'static str>,
    /// Since the start, by identity and then by outcome.
    pub requests: Requests,
}

#[derive(Serialize, schemars::JsonSchema)]
#[schemars(inline)]
pub struct RobotsStanding {
    /// On every key path, and on the listed pages.
    pub allowed: bool,
    pub line: Option<u32>,
    pub rule: Option<String>,
}

/// The major agents, those that the policy names, and all that have come or have a finding.
pub fn summaries(site: &SiteAudit) -> Vec<AgentSummary> {
    let (open, mut requests) = (site.findings.all(), replicas::requests(site));
    let judged: Vec<String> = site
        .state
        .judge(|context| judged_agents(&context.intent).map(|agent| agent.token.clone()).collect());
    let is_of_interest = |token: &String| {
        judged.contains(token)
            || site.activity.of(token).is_some()
            || open.iter().any(|finding| finding.key.agent == *token)
    };
    let (agents, evidence) = (site.state.all_settings.registry.agents().iter(), Evidence::of(site));
    let mut rows: Vec<_> = agents
        .filter(|agent| is_of_interest(&agent.token))
        .map(|agent| standing(site, agent, &open, &evidence, &mut requests))
        .collect();
    rows.sort_by_key(|row| (row.reality, row.last_seen.is_none(), row.agent.to_lowercase()));
    rows
}

pub fn summary(site: &SiteAudit, agent: &Agent) -> AgentSummary {
    standing(site, agent, &site.findings.all(), &Evidence::of(site), &mut replicas::requests(site))
}

/// Whether a finding is about this agent, or about everyone who is let in.
pub fn concerns(site: &SiteAudit, finding: &Finding, agent: &Agent) -> bool {
    finding.key.agent == agent.token
        || (finding.key.agent == EVERYONE && site.state.wants(agent, finding.target()))
}

/// The lines of today's robots.txt around one of them, each with its number.
pub fn robots_around(site: &SiteAudit, line: u32, reach: u32) -> Vec<(u32, String)> {
    let snapshot = site.state.snapshot();
    let source = rules_of(&snapshot.robots.file).ok().flatten().map_or("", Robots::source);
    let numbered = (1u32..).zip(source.lines()).filter(|(nth, _)| nth.abs_diff(line) <= reach);
    numbered.map(|(nth, text)| (nth, crawlsight_facts::text::excerpt(text, 200))).collect()
}

fn standing(
    site: &SiteAudit,
    agent: &Agent,
    open: &[Finding],
    evidence: &Evidence,
    requests: &mut BTreeMap<String, Requests>,
) -> AgentSummary {
    let (snapshot, token) = (site.state.snapshot(), &agent.token);
    let first = snapshot.key_paths.first().map_or("/", String::as_str);
    let wish = site.state.judge(|context| context.intent.wish(agent, first));
    let robots = rules_of(&snapshot.robots.file).ok().map(|rules| {
        let closes_pages = |it: &&Finding| {
            it.scope.is_some() && it.key.check == policy::CHECK.id && it.key.agent == *token
        };
        if let Some(evidence) = open.iter().find(closes_pages).and_then(|it| it.evidence.first()) {
            return RobotsStanding {
                allowed: false,
                line: evidence.line,
                rule: evidence.rule.clone(),
            };
        }
        let none = Robots::default();
        let verdicts = snapshot
            .key_paths
            .iter()
            .map(|path| robots_verdict(rules.unwrap_or(&none), agent, path));
        let worst = verdicts.min_by_key(|verdict| verdict.allowed);
        let allowed = worst.as_ref().is_none_or(|verdict| verdict.allowed);
        let (line, rule) = worst.and_then(|it| it.rule).map(|rule| (rule.line, rule.text)).unzip();
        RobotsStanding { allowed, line, rule }
    });
    let findings: Vec<_> = open.iter().filter(|finding| concerns(site, finding, agent)).collect();
    let (activity, probe) = (site.activity.of(token), site.prober.last_probe(token));
    let times =
        activity.map_or([None; 3], |it| [Some(it.last_seen), it.last_success, it.last_block]);
    let [last_seen, last_success, last_block] = times.map(|time| time.map(Time));

    let own = findings.iter().filter(|finding| finding.key.agent == *token);
    let (reality, witness) = match own.map(|finding| AgentStatus::of(finding)).min() {
        Some(fault) => (fault, Some(Witness::Finding)),
        None => evidence.about(token, robots.as_ref().is_some_and(|robots| !robots.allowed)),
    };
    AgentSummary {
        site: site.name().to_owned(),
        agent: token.clone(),
        operator: agent.operator.clone(),
        purpose: agent.purpose.label(),
        intent: wish.stance.label(),
        basis: wish.basis.label(),
        robots,
        reality,
        witness,
        findings: findings.len(),
        last_seen,
        last_success,
        last_block,
        probe: probe.map(Outcome::label),
        requests: requests.remove(token).unwrap_or_default(),
    }
}
