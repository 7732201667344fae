//! How the pages say and colour what the API gives as codes.

use crate::grading::report::score::Tone;
use crate::model::agent_status::AgentStatus;
use crate::model::finding::Confidence;
use crate::model::history::{Coverage, State, Trigger, Verdict};
use crate::util::clock::{self, Time};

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

pub fn percent(share: &f64) -> String {
    format!("{:.0}%", share * 100.0)
}

pub fn tone_of(score: &Option<u32>) -> &'static str {
    Tone::of_percent(*score).class()
}
