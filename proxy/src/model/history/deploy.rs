//! A deploy, and the verdict on it.

use crawlsight_catalog::{Comparison, Conclusion};
use serde::{Deserialize, Serialize};

use super::Entry;
use crate::util::clock::Time;
use crate::util::failure::Exit;

/// How a grade or a finding names a deploy.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Marker {
    pub id: u64,
    pub version: String,
    pub at: Time,
}

#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Deploy {
    #[serde(flatten)]
    pub marker: Marker,
    pub site: String,
    pub verdict: Verdict,
    /// The checks that regressed.
    pub checks: Vec<String>,
    /// Why it is unmeasured.
    pub cause: Option<String>,
    pub grade: Option<u64>,
    /// The grade that it is compared with.
    pub baseline: Option<u64>,
    /// Whether the owner has taken whatever it changes as meant.
    pub accept: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Verdict {
    Pending,
    Passed,
    Regressed,
    Unmeasured,
    Accepted,
    /// Another deploy came before its verdict.
    Superseded,
}

impl Deploy {
    pub fn judged(self, comparison: &Comparison) -> Self {
        let verdict = match comparison.conclusion() {
            Conclusion::Passed => Verdict::Passed,
            Conclusion::Regressed => Verdict::Regressed,
            Conclusion::Unmeasured => Verdict::Unmeasured,
        };
        let checks = comparison.regressed_checks().into_iter().map(str::to_owned).collect();
        let cause = comparison.unmeasured.first().filter(|_| verdict == Verdict::Unmeasured);
        Self { verdict, checks, cause: cause.cloned(), ..self }
    }

    pub fn unmeasured(self, cause: &str) -> Self {
        Self { verdict: Verdict::Unmeasured, cause: Some(cause.to_owned()), ..self }
    }
}

impl Entry for Deploy {
    const KIND: &str = "deploy";

    fn id(&self) -> u64 {
        self.marker.id
    }

    fn state(&self) -> &'static str {
        self.verdict.label()
    }
}

impl Verdict {
    pub const GIVEN: [Self; 5] =
        [Self::Passed, Self::Regressed, Self::Unmeasured, Self::Accepted, Self::Superseded];

    pub fn label(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Passed => "passed",
            Self::Regressed => "regressed",
            Self::Unmeasured => "unmeasured",
            Self::Accepted => "accepted",
            Self::Superseded => "superseded",
        }
    }

    pub fn exit(self) -> Option<Exit> {
        match self {
            Self::Pending => None,
            Self::Passed | Self::Accepted => Some(Exit::Good),
            Self::Regressed => Some(Exit::Failed),
            Self::Unmeasured | Self::Superseded => Some(Exit::Unmeasured),
        }
    }
}
