//! A grade, in the shape that `--format json` prints.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crawlsight_facts::{Gap, Survey};
use serde::{Deserialize, Serialize};

use crate::{
    Check, Context, Evidence, Judged, Rubric, RubricReport, Skip, Traffic, Verdict, checks,
};

const SCHEMA: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub schema: u32,
    pub url: String,
    /// Why nothing could be measured, if so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unmeasured: Option<String>,
    /// The pages that were visited.
    pub pages: Vec<String>,
    pub checks: Vec<CheckReport>,
    pub rubrics: Vec<RubricReport>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckReport {
    pub id: String,
    pub revision: u16,
    pub result: Mark,
    pub reason: String,
    /// The fault may be real for crawlsight's fetches alone.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub suspected: bool,
    /// The fault keeps agents from the site's content.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shuts_out: bool,
    pub evidence: Vec<Evidence>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Pass,
    Partial,
    Fail,
    NotApplicable,
    Unmeasured,
}

impl Report {
    pub fn new(url: &str, survey: &Survey, traffic: &Traffic, context: &Context) -> Self {
        let run = |check: &&Check| {
            let judged = catch_unwind(AssertUnwindSafe(|| check.judge(survey, traffic, context)));
            let crashed =
                || Gap::Withheld("the check crashed, which is a bug in crawlsight".into());
            CheckReport::new(check, judged.unwrap_or_else(|_| Err(crashed().into())))
        };
        let checks: Vec<CheckReport> = checks::ALL.iter().map(run).collect();
        Self {
            schema: SCHEMA,
            url: url.to_owned(),
            unmeasured: survey.outage().map(|gap| gap.to_string()),
            pages: survey.pages.iter().map(|page| page.path.clone()).collect(),
            rubrics: Rubric::all().iter().map(|rubric| rubric.score(&checks)).collect(),
            checks,
        }
    }
}

impl CheckReport {
    fn new(check: &Check, judged: Judged) -> Self {
        let result = Mark::of(&judged);
        let (reason, suspected, shuts_out, evidence) = match judged {
            Ok(found) => (found.reason, found.suspected, found.shuts_out, found.evidence),
            Err(Skip::NotApplicable(reason)) => (reason, false, false, Vec::new()),
            Err(Skip::Unmeasured(gap)) => (gap.to_string(), false, false, Vec::new()),
        };
        let (id, revision) = (check.id.to_owned(), check.revision);
        Self { id, revision, result, reason, suspected, shuts_out, evidence }
    }
}

impl Mark {
    pub const ALL: [Self; 5] =
        [Self::Pass, Self::Partial, Self::Fail, Self::NotApplicable, Self::Unmeasured];

    pub fn of(judged: &Judged) -> Self {
        match judged.as_ref().map(|judgement| judgement.verdict) {
            Ok(Verdict::Pass) => Self::Pass,
            Ok(Verdict::Partial) => Self::Partial,
            Ok(Verdict::Fail) => Self::Fail,
            Err(Skip::NotApplicable(_)) => Self::NotApplicable,
            Err(Skip::Unmeasured(_)) => Self::Unmeasured,
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Partial => "partial",
            Self::Fail => "fail",
            Self::NotApplicable => "not_applicable",
            Self::Unmeasured => "unmeasured",
        }
    }

    /// 1, 0.5 or 0. None for a check that was not judged.
    pub fn credit(self) -> Option<f64> {
        match self {
            Self::Pass => Some(1.0),
            Self::Partial => Some(0.5),
            Self::Fail => Some(0.0),
            Self::NotApplicable | Self::Unmeasured => None,
        }
    }
}
