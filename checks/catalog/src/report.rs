//! A grade, in the shape that `--format json` prints.

use crawlsight_survey::topics::trust::EndpointRecord;
use serde::{Deserialize, Serialize};

use crate::{
    Check, Evidence, Judged, Mapped, Occurrence, Publication, Rubric, RubricReport, Skip,
    SurfaceReport, Verdict,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub schema: u32,
    pub url: String,
    /// Why nothing could be measured, if so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unmeasured: Option<String>,
    /// About the grade as a whole, such as that its time ran out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The pages that were visited.
    pub pages: Vec<String>,
    /// What the site was taken to offer, which decides the checks that apply.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub surfaces: Vec<SurfaceReport>,
    pub checks: Vec<CheckReport>,
    pub rubrics: Vec<RubricReport>,
    /// The pages and files that were read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<Mapped>,
    /// The file as it was, if it could stand for the owner's policy. Empty where there was none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub robots_txt: Option<String>,
    /// The tools and skills that the site gave agents to read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub published: Vec<Publication>,
    /// The next grade carries these on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub endpoints: Vec<EndpointRecord>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckReport {
    pub id: String,
    pub revision: u16,
    pub title: String,
    pub result: Mark,
    pub reason: String,
    /// The fault may be real for crawlsight's fetches alone.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub suspected: bool,
    /// The fault keeps agents from the site's content.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shuts_out: bool,
    /// It is not in the selection, and counts in no rubric.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub left_out: bool,
    /// It covers a failure. If it leaves none, the result is `not_applicable`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waiver: Option<WaiverReport>,
    pub evidence: Vec<Evidence>,
    pub fix: String,
    pub spec: String,
    pub draft: bool,
    /// The grade's own results that are not passes. Reports from before this list have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub findings: Option<Vec<Occurrence>>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub findings_cut: bool,
    /// For scoring: the figures behind the result.
    #[serde(skip)]
    pub measures: Vec<(&'static str, f64)>,
    /// For scoring: a page check's result on each of the report's pages.
    #[serde(skip)]
    pub per_page: Vec<Outcome>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WaiverReport {
    pub reason: String,
    pub expires: String,
}

/// A result, less all that only people read.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub mark: Mark,
    pub measures: Vec<(&'static str, f64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Result")]
pub enum Mark {
    Pass,
    Partial,
    Fail,
    NotApplicable,
    Unmeasured,
}

impl Report {
    pub const SCHEMA: u32 = 1;

    pub(crate) fn new(
        url: &str,
        pages: Vec<String>,
        surfaces: Vec<SurfaceReport>,
        checks: Vec<CheckReport>,
        unmeasured: Option<String>,
        notes: Vec<String>,
    ) -> Self {
        let rubrics = Rubric::all()
            .iter()
            .map(|rubric| rubric.score_site(&checks, &pages, &surfaces))
            .collect();
        Self {
            schema: Self::SCHEMA,
            resources: Vec::new(),
            robots_txt: None,
            published: Vec::new(),
            endpoints: Vec::new(),
            url: url.to_owned(),
            unmeasured,
            notes,
            pages,
            surfaces,
            checks,
            rubrics,
        }
    }

    pub fn check(&self, id: &str) -> Option<&CheckReport> {
        self.checks.iter().find(|check| check.id == id)
    }

    pub fn rubric(&self, id: &str) -> Option<&RubricReport> {
        self.rubrics.iter().find(|rubric| rubric.id == id)
    }
}

impl CheckReport {
    pub fn new(check: &Check, judged: Judged, per_page: Vec<Outcome>) -> Self {
        let Outcome { mark: result, measures } = Outcome::of(&judged);
        let (reason, suspected, shuts_out, evidence) = match judged {
            Ok(found) => (found.reason, found.suspected, found.shuts_out, found.evidence),
            Err(Skip::NotApplicable(reason)) => (reason, false, false, Vec::new()),
            Err(Skip::Unmeasured(gap)) => (gap.to_string(), false, false, Vec::new()),
        };
        let [id, title, fix, spec] =
            [check.id, check.title, check.fix, check.spec].map(str::to_owned);
        let Check { revision, draft, .. } = *check;
        Self {
            id,
            revision,
            title,
            result,
            reason,
            suspected,
            shuts_out,
            left_out: false,
            waiver: None,
            evidence,
            fix,
            spec,
            draft,
            findings: None,
            findings_cut: false,
            measures,
            per_page,
        }
    }
}

impl Outcome {
    pub(crate) fn of(judged: &Judged) -> Self {
        Self {
            mark: Mark::of(judged),
            measures: judged.iter().flat_map(|found| found.measures.clone()).collect(),
        }
    }
}

impl Mark {
    pub const ALL: [Self; 5] =
        [Self::Pass, Self::Partial, Self::Fail, Self::NotApplicable, Self::Unmeasured];

    pub fn of(judged: &Judged) -> Self {
        match judged {
            Ok(judgement) => Self::of_verdict(judgement.verdict),
            Err(Skip::NotApplicable(_)) => Self::NotApplicable,
            Err(Skip::Unmeasured(_)) => Self::Unmeasured,
        }
    }

    pub(crate) fn of_verdict(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Pass => Self::Pass,
            Verdict::Partial => Self::Partial,
            Verdict::Fail => Self::Fail,
        }
    }

    pub fn is_fault(self) -> bool {
        matches!(self, Self::Partial | Self::Fail)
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
