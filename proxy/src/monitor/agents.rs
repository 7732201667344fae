//! What the owner intends for each agent, beside what it gets.

use std::collections::BTreeMap;

use crawlsight_catalog::checks::robots::{judged_agents, rules_of};
use crawlsight_catalog::{EVERYONE, Mark, Report, robots_verdict};
use crawlsight_config::{Agent, Stance};
use crawlsight_facts::formats::robots::Robots;
use crawlsight_facts::outcome::Outcome;
use serde::Serialize;

use super::SiteMonitor;
use super::counts::Requests;
use crate::clock::Time;
use crate::findings::Finding;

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
    /// On every key path.
    pub allowed: bool,
    pub line: Option<u32>,
    pub rule: Option<String>,
}

/// Each of the first four comes of an open finding about this agent, or of the last grade.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum AgentStatus {
    Blocked,
    OtherContent,
    WrongRules,
    Disobeys,
    Served,
    Refused,
    Disallowed,
    /// It has not come, and has not been probed as.
    Unseen,
}

impl AgentStatus {
    /// For each agent that a grade asked as.
    pub(super) fn all_in(report: &Report) -> BTreeMap<String, Self> {
        let tried = report.resources.iter().flat_map(|page| &page.agents);
        let mut all: BTreeMap<_, _> = tried.map(|token| (token.clone(), Self::Served)).collect();
        // The graver comes last.
        for (id, reality) in
            [("content-parity", Self::OtherContent), ("agent-access", Self::Blocked)]
        {
            let findings =
                report.check(id).into_iter().flat_map(|check| check.findings.iter().flatten());
            let failures = findings.filter(|found| found.result == Mark::Fail);
            all.extend(failures.filter_map(|found| Some((found.agent.clone()?, reality))));
        }
        all
    }

    fn of(finding: &Finding) -> Self {
        let is_refusal = finding.evidence.iter().any(|evidence| evidence.outcome.is_some());
        match &*finding.key.check {
            "agent-access" => Self::Blocked,
            "edge-parity" if is_refusal => Self::Blocked,
            "content-parity" | "content-without-js" => Self::OtherContent,
            "robots-obeyed" => Self::Disobeys,
            _ => Self::WrongRules,
        }
    }
}

impl SiteMonitor {
    /// The major agents, those that the policy names, and all that have come or have a finding.
    pub fn agents(&self) -> Vec<AgentSummary> {
        let (open, mut requests) = (self.findings.all(), self.counts.by_agent());
        let judged: Vec<String> = self.judge(|context| {
            judged_agents(&context.intent).map(|agent| agent.token.clone()).collect()
        });
        let is_of_interest = |token: &String| {
            judged.contains(token)
                || self.activity.of(token).is_some()
                || open.iter().any(|finding| finding.key.agent == *token)
        };
        let agents = self.all_settings.registry.agents().iter();
        let mut rows: Vec<_> = agents
            .filter(|agent| is_of_interest(&agent.token))
            .map(|agent| self.standing(agent, &open, &mut requests))
            .collect();
        rows.sort_by_key(|row| (row.reality, row.last_seen.is_none(), row.agent.to_lowercase()));
        rows
    }

    pub fn agent(&self, agent: &Agent) -> AgentSummary {
        self.standing(agent, &self.findings.all(), &mut self.counts.by_agent())
    }

    /// Whether a finding is about this agent, or about everyone who is let in.
    pub fn concerns(&self, finding: &Finding, agent: &Agent) -> bool {
        finding.key.agent == agent.token
            || (finding.key.agent == EVERYONE && self.wants(agent, finding.target()))
    }

    /// The lines of today's robots.txt around one of them, each with its number.
    pub fn robots_around(&self, line: u32, reach: u32) -> Vec<(u32, String)> {
        let snapshot = self.snapshot.load();
        let source = rules_of(&snapshot.robots.file).ok().flatten().map_or("", Robots::source);
        let numbered = (1u32..).zip(source.lines()).filter(|(nth, _)| nth.abs_diff(line) <= reach);
        numbered.map(|(nth, text)| (nth, crawlsight_facts::text::excerpt(text, 200))).collect()
    }

    fn standing(
        &self,
        agent: &Agent,
        open: &[Finding],
        requests: &mut BTreeMap<String, Requests>,
    ) -> AgentSummary {
        let (snapshot, token) = (self.snapshot.load(), &agent.token);
        let first = snapshot.key_paths.first().map_or("/", String::as_str);
        let wish = self.judge(|context| context.intent.wish(agent, first));
        let robots = rules_of(&snapshot.robots.file).ok().map(|rules| {
            let none = Robots::default();
            let verdicts = snapshot
                .key_paths
                .iter()
                .map(|path| robots_verdict(rules.unwrap_or(&none), agent, path));
            let worst = verdicts.min_by_key(|verdict| verdict.allowed);
            let allowed = worst.as_ref().is_none_or(|verdict| verdict.allowed);
            let (line, rule) =
                worst.and_then(|it| it.rule).map(|rule| (rule.line, rule.text)).unzip();
            RobotsStanding { allowed, line, rule }
        });
        let findings: Vec<_> =
            open.iter().filter(|finding| self.concerns(finding, agent)).collect();
        let (activity, probe) = (self.activity.of(token), self.caches.last_probe.get(token));
        let times =
            activity.map_or([None; 3], |it| [Some(it.last_seen), it.last_success, it.last_block]);
        let [last_seen, last_success, last_block] = times.map(|time| time.map(Time));
        let is_refused = last_block > last_success;

        let own = findings.iter().filter(|finding| finding.key.agent == *token);
        let graded = self.grades.trials.lock().get(token).copied();
        let usual = match probe {
            _ if let Some(fault) = graded.filter(|it| *it != AgentStatus::Served) => fault,
            _ if robots.as_ref().is_some_and(|robots| !robots.allowed) => AgentStatus::Disallowed,
            Some(Outcome::Served) => AgentStatus::Served,
            Some(Outcome::Blocked | Outcome::Challenged) if last_success.is_none() => {
                AgentStatus::Refused
            }
            _ if is_refused => AgentStatus::Refused,
            _ if last_success.is_some() || graded.is_some() => AgentStatus::Served,
            _ => AgentStatus::Unseen,
        };
        AgentSummary {
            site: self.name().to_owned(),
            agent: token.clone(),
            operator: agent.operator.clone(),
            purpose: agent.purpose.label(),
            intent: match wish.stance {
                Stance::Allow => "allow",
                Stance::Deny => "deny",
                Stance::Ignore => "ignore",
            },
            basis: wish.basis.label(),
            robots,
            reality: own.map(|finding| AgentStatus::of(finding)).min().unwrap_or(usual),
            findings: findings.len(),
            last_seen,
            last_success,
            last_block,
            probe: probe.map(Outcome::label),
            requests: requests.remove(token).unwrap_or_default(),
        }
    }
}
