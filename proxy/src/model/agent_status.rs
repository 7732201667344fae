//! What an agent gets, in one word.

use std::collections::BTreeMap;

use crawlsight_catalog::{Mark, Report};
use serde::Serialize;

use super::finding::Finding;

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
    /// It has had no page of its own, and no fault is known.
    Unseen,
}

impl AgentStatus {
    /// For each agent that a grade asked as.
    pub fn all_in(report: &Report) -> BTreeMap<String, Self> {
        let tried = report.resources.iter().flat_map(|page| &page.agents);
        let mut all: BTreeMap<_, _> = tried.map(|token| (token.clone(), Self::Served)).collect();
        // Only a refusal that may be meant for impostors is partial.
        let access = report.check("agent-access").into_iter().flat_map(|it| &it.findings).flatten();
        let doubted = access.filter(|found| found.result == Mark::Partial);
        all.extend(doubted.filter_map(|found| Some((found.agent.clone()?, Self::Refused))));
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

    pub fn of(finding: &Finding) -> Self {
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
