//! An objection to a check's result, and what a fresh grade made of it.

use crawlsight_catalog::{Mark, Report};
use serde::{Deserialize, Serialize};

use super::Entry;
use super::Grade;
use crate::util::clock::Time;

#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Dispute {
    pub id: u64,
    pub site: String,
    pub at: Time,
    pub check: String,
    pub reason: String,
    pub before: Reading,
    /// Null until the regrade has ended.
    pub after: Option<Reading>,
}

/// A copy, so that it outlasts the grade.
#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Reading {
    pub grade: u64,
    pub score: Option<u32>,
    pub result: Mark,
}

impl Dispute {
    pub const MAX_REASON_CHARS: usize = 500;
    pub const PENDING: &str = "pending";
}

impl Reading {
    pub fn of(check: &str, grade: &Grade, report: Option<&Report>) -> Self {
        let result = report.and_then(|report| report.check(check)).map(|check| check.result);
        Self { grade: grade.id, score: grade.score, result: result.unwrap_or(Mark::Unmeasured) }
    }
}

impl Entry for Dispute {
    const KIND: &str = "dispute";

    fn id(&self) -> u64 {
        self.id
    }

    fn state(&self) -> &'static str {
        if self.after.is_some() { "regraded" } else { Self::PENDING }
    }
}
