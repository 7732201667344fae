//! One check's result, as a report holds it.

use serde::{Deserialize, Serialize};

use crate::{Check, Evidence, Judged, Occurrence, Skip, Verdict};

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
    pub per_page: Vec<ResultSummary>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WaiverReport {
    pub reason: String,
    pub expires: String,
}

/// A result, less all that only people read.
#[derive(Clone, Debug, PartialEq)]
pub struct ResultSummary {
    pub mark: Mark,
    pub measures: Vec<(&'static str, f64)>,
    /// How many of the site's pages it speaks for.
    pub stands_for: f64,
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

impl CheckReport {
    pub fn new(check: &Check, judged: Judged, per_page: Vec<ResultSummary>) -> Self {
        let ResultSummary { mark: result, measures, .. } = ResultSummary::of(&judged);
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

    /// Whether it is unmeasured only for the pages in its findings. The others' results stand.
    pub(crate) fn is_undecided(&self) -> bool {
        self.result == Mark::Unmeasured && self.doubts().next().is_some()
    }

    /// Whether it has a verdict, or lacks one only for the pages in doubt.
    pub(crate) fn has_judged(&self) -> bool {
        self.result.credit().is_some() || self.is_undecided()
    }

    pub(crate) fn doubts(&self) -> impl Iterator<Item = &Occurrence> {
        self.findings.iter().flatten().filter(|one| one.is_undecided())
    }
}

impl ResultSummary {
    pub(crate) fn of(judged: &Judged) -> Self {
        Self {
            mark: Mark::of(judged),
            measures: judged.iter().flat_map(|found| found.measures.clone()).collect(),
            stands_for: 1.0,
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
