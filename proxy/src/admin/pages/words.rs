//! How the pages say and colour what the API gives as codes.

use std::time::Duration;

use crawlsight_catalog::EVERYONE;

use super::figures::{self, Figure};
use super::incidents::Listed;
use crate::admin::agents::AgentSummary;
use crate::admin::reality::Witness;
use crate::grading::report::score::Tone;
use crate::model::agent_status::AgentStatus;
use crate::model::finding::{Confidence, Finding};
use crate::model::history::{Coverage, State, Trigger, Verdict};
use crate::model::incident::Incident;
use crate::util::clock::{self, Time};

const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const AGENTS_NAMED: usize = 3;

/// Something shown as a coloured label.
pub trait Worded {
    fn words(&self) -> (&'static str, Tone);
}

impl Worded for State {
    fn words(&self) -> (&'static str, Tone) {
        match self {
            Self::Waiting => ("Waiting", Tone::Neutral),
            Self::Running => ("Running", Tone::Neutral),
            Self::Scoring => ("Scoring", Tone::Neutral),
            Self::Finished => ("Finished", Tone::Good),
            Self::Failed => ("Failed", Tone::Bad),
            Self::Interrupted => ("Interrupted", Tone::Middling),
            Self::SignInRequired => ("Sign-in required", Tone::Middling),
        }
    }
}

impl Worded for Verdict {
    fn words(&self) -> (&'static str, Tone) {
        match self {
            Self::Pending => ("Being checked", Tone::Neutral),
            Self::Passed => ("No regression", Tone::Good),
            Self::Regressed => ("Regressed", Tone::Bad),
            Self::Unmeasured => ("Unmeasured", Tone::Middling),
            Self::Accepted => ("Accepted", Tone::Good),
            Self::Superseded => ("Superseded", Tone::Neutral),
        }
    }
}

impl Worded for Confidence {
    fn words(&self) -> (&'static str, Tone) {
        match self {
            Self::Confirmed => ("Confirmed", Tone::Bad),
            Self::Suspected => ("Suspected", Tone::Middling),
        }
    }
}

impl Worded for AgentStatus {
    fn words(&self) -> (&'static str, Tone) {
        match self {
            Self::Blocked => ("Blocked", Tone::Bad),
            Self::OtherContent => ("Other content", Tone::Bad),
            Self::WrongRules => ("Wrong rules", Tone::Bad),
            Self::Disobeys => ("Disobeys", Tone::Middling),
            Self::Served => ("Served", Tone::Good),
            Self::Refused => ("Refused", Tone::Middling),
            Self::Disallowed => ("Disallowed", Tone::Neutral),
            Self::Unseen => ("Not seen yet", Tone::Neutral),
        }
    }
}

impl Worded for AgentSummary {
    fn words(&self) -> (&'static str, Tone) {
        match self.reality {
            AgentStatus::Unseen if self.last_seen.is_some() => ("No page yet", Tone::Neutral),
            status => status.words(),
        }
    }
}

impl AgentSummary {
    /// What its status rests on.
    pub(super) fn grounds(&self) -> String {
        match (self.witness, self.probe) {
            (Some(Witness::Finding), _) => "according to an open finding".into(),
            (Some(Witness::Request), _) => "by its own last request".into(),
            (Some(Witness::Fix), _) => "fixed since its last request".into(),
            (Some(Witness::Grade), _) => "by the last grade".into(),
            (Some(Witness::Robots), _) => "by robots.txt".into(),
            (Some(Witness::Probe) | None, Some(probe)) => {
                format!("a probe: {}", probe.replace('_', " "))
            }
            (Some(Witness::Probe) | None, None) => String::new(),
        }
    }
}

impl Worded for Incident {
    fn words(&self) -> (&'static str, Tone) {
        self.closed.map_or(self.confidence.words(), |_| ("Closed", Tone::Neutral))
    }
}

impl Incident {
    /// "lasted 3 h 20 min"
    pub(super) fn duration(&self) -> String {
        let seconds = self.closed.unwrap_or_else(Time::now).0.saturating_sub(self.opened.0);
        let span = figures::span(Duration::from_secs(seconds));
        format!("{} {span}", if self.closed.is_some() { "lasted" } else { "open for" })
    }

    /// "/pricing", "40 pages in /docs/*"
    pub(super) fn place(&self) -> String {
        match (self.scope(), self.pages()) {
            (path, ..=1) if !path.ends_with('*') => path,
            (pattern, pages) => format!("{} in {pattern}", pages.of("page")),
        }
    }

    /// "GPTBot, ClaudeBot", "7 agents"
    pub(super) fn whom(&self) -> String {
        match self.agents() {
            agents if agents.iter().any(|agent| agent == EVERYONE) => "Everyone".into(),
            agents if agents.len() > AGENTS_NAMED => agents.len().of("agent"),
            agents => agents.join(", "),
        }
    }
}

impl Trigger {
    pub(super) fn phrase(self) -> &'static str {
        match self {
            Self::Schedule => "Scheduled",
            Self::Request => "On request",
            Self::Deploy => "Deploy",
            Self::Dispute => "Dispute",
        }
    }
}

impl Coverage {
    pub(super) fn phrase(self) -> &'static str {
        match self {
            Self::Complete => "Complete",
            Self::OutOfTime => "Time ran out",
            Self::Stopped => "Stopped",
        }
    }
}

impl Time {
    pub(super) fn exact(self) -> String {
        clock::rfc3339(self.0)
    }

    /// "2026-03-01 14:05:09 UTC"
    pub(super) fn dated(self) -> String {
        format!("{} UTC", self.exact()[..19].replace('T', " "))
    }

    /// "1 Mar"
    pub(super) fn day(self) -> String {
        let exact = self.exact();
        let month = exact[5..7].parse().ok().and_then(|nth: usize| MONTHS.get(nth - 1));
        format!("{} {}", exact[8..10].trim_start_matches('0'), month.unwrap_or(&""))
    }

    /// "14:05"
    pub(super) fn hour(self) -> String {
        self.exact()[11..16].to_owned()
    }

    /// "3 min ago", "in 2 h"
    pub(super) fn relative(self) -> String {
        let span = match self.0.abs_diff(clock::now()) {
            1..5 if self.0 > clock::now() => return "in a moment".to_owned(),
            0..5 => return "just now".to_owned(),
            seconds @ ..90 => format!("{seconds} s"),
            seconds @ ..5400 => format!("{} min", (seconds + 30) / 60),
            seconds @ ..172_800 => format!("{} h", (seconds + 1800) / 3600),
            seconds => format!("{} days", (seconds + 43_200) / 86_400),
        };
        if self.0 > clock::now() { format!("in {span}") } else { format!("{span} ago") }
    }
}

/// Between commas, as a form sends what it lists.
pub fn finding_ids(findings: &[Finding]) -> String {
    findings.iter().map(|finding| finding.key.id()).collect::<Vec<_>>().join(",")
}

pub fn incident_ids(listed: &[Listed]) -> String {
    listed.iter().map(|row| row.incident.id.to_string()).collect::<Vec<_>>().join(",")
}

pub fn percent(share: &f64) -> String {
    format!("{:.0}%", share * 100.0)
}

pub fn tone_of(score: &Option<u32>) -> &'static str {
    Tone::of_percent(*score).class()
}
