//! One grade's record, less its report.

use std::collections::BTreeMap;

use crawlsight_catalog::Report;
use serde::{Deserialize, Serialize};

use super::{Entry, Marker, new_id};
use crate::util::clock::Time;

/// Unless `brief` is set, the API gives a grade that has a report with every field of
/// `crawlsight grade --format json` too, and it can be saved as a baseline.
#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Grade {
    pub id: u64,
    pub site: String,
    pub state: State,
    pub started_by: Trigger,
    /// While it waits, when it was asked for.
    pub started_at: Time,
    pub ended_at: Option<Time>,
    /// In `readiness`, as are `letter` and `measured`.
    pub score: Option<u32>,
    pub letter: Option<String>,
    /// Its report's `method`. Scores compare only within one.
    #[serde(default = "Report::first_method")]
    pub score_method: u32,
    /// The share of the applicable weight that was measured.
    pub measured: Option<f64>,
    /// By rubric.
    pub scores: BTreeMap<String, u32>,
    pub coverage: Option<Coverage>,
    /// Why it has no score.
    pub cause: Option<String>,
    pub deploy: Option<Marker>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum State {
    Waiting,
    Running,
    Scoring,
    Finished,
    /// The site gave too little to score.
    Failed,
    Interrupted,
    SignInRequired,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Trigger {
    Schedule,
    Request,
    Deploy,
    Dispute,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Coverage {
    Complete,
    OutOfTime,
    Stopped,
}

impl Grade {
    pub fn waiting(site: &str, started_by: Trigger) -> Self {
        Self {
            id: new_id(),
            site: site.to_owned(),
            state: State::Waiting,
            started_by,
            started_at: Time::now(),
            ended_at: None,
            score: None,
            letter: None,
            score_method: Report::METHOD,
            measured: None,
            scores: BTreeMap::new(),
            coverage: None,
            cause: None,
            deploy: None,
        }
    }

    pub fn stopped(self, state: State, cause: impl Into<String>) -> Self {
        let (ended_at, coverage) = (Some(Time::now()), Some(Coverage::Stopped));
        Self { state, cause: Some(cause.into()), ended_at, coverage, ..self }
    }

    /// By how many points it is better than an earlier grade, if their scores compare.
    pub fn gain_over(&self, earlier: &Self) -> Option<i64> {
        let (now, before) = (i64::from(self.score?), i64::from(earlier.score?));
        (self.score_method == earlier.score_method).then_some(now - before)
    }

    /// `failure` is its state if the report has no score.
    pub fn scored(self, report: &Report, coverage: Coverage, failure: State) -> Self {
        let Some(first) = report.rubrics.first().filter(|first| first.score.is_some()) else {
            let why = report.unmeasured.as_deref().unwrap_or("too little could be measured");
            let coverage =
                if coverage == Coverage::OutOfTime { coverage } else { Coverage::Stopped };
            return Self { coverage: Some(coverage), ..self.stopped(failure, why) };
        };
        let scores = report.rubrics.iter().filter_map(|it| Some((it.id.clone(), it.score?)));
        Self {
            state: State::Finished,
            ended_at: Some(Time::now()),
            score: first.score,
            letter: first.letter.clone(),
            score_method: report.method,
            measured: Some(first.coverage),
            scores: scores.collect(),
            coverage: Some(coverage),
            ..self
        }
    }
}

impl Entry for Grade {
    const KIND: &str = "grade";

    fn id(&self) -> u64 {
        self.id
    }

    fn state(&self) -> &'static str {
        self.state.label()
    }
}

impl State {
    pub const UNDER_WAY: [Self; 3] = [Self::Waiting, Self::Running, Self::Scoring];
    pub const ENDED: [Self; 4] =
        [Self::Finished, Self::Failed, Self::Interrupted, Self::SignInRequired];

    pub fn has_ended(self) -> bool {
        Self::ENDED.contains(&self)
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Running => "running",
            Self::Scoring => "scoring",
            Self::Finished => "finished",
            Self::Failed => "failed",
            Self::Interrupted => "interrupted",
            Self::SignInRequired => "sign_in_required",
        }
    }
}
