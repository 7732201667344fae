//! A grade, in the shape that `--format json` prints.

pub(crate) mod comparison;
pub(crate) mod published;
mod reach;
pub(crate) mod resource_map;
pub(crate) mod runner;
pub(crate) mod sample;
mod withheld;

use crawlsight_survey::crawl::hints::EndpointRecord;
use serde::{Deserialize, Serialize};

use crate::{
    CapabilityReport, CheckReport, MappedResource, Publication, Rubric, RubricReport, Sample,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub schema: u32,
    /// Scores compare only within one method, and so do most results.
    #[serde(default = "Report::first_method")]
    pub method: u32,
    pub url: String,
    /// Why nothing could be measured, if so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unmeasured: Option<String>,
    /// About the grade as a whole, such as that its time ran out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The pages that were visited.
    pub pages: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sample: Option<Sample>,
    /// What crawlsight found that the site offers, which decides the checks that apply.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub surfaces: Vec<CapabilityReport>,
    pub checks: Vec<CheckReport>,
    pub rubrics: Vec<RubricReport>,
    /// The pages and files that were read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<MappedResource>,
    /// The file as it was, if it could stand for the owner's policy. Empty where there was none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub robots_txt: Option<String>,
    /// The hosts by which the site names itself. A later grade's canonical links are held to them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hosts: Vec<String>,
    /// The tools and skills that the site gave agents to read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub published: Vec<Publication>,
    /// The next grade carries these on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub endpoints: Vec<EndpointRecord>,
}

impl Report {
    pub const SCHEMA: u32 = 1;
    /// Raised in each release that can give an unchanged site another result or score.
    pub const METHOD: u32 = 2;

    /// Of the reports that name none.
    pub fn first_method() -> u32 {
        1
    }

    pub(crate) fn new(
        url: &str,
        pages: Vec<String>,
        surfaces: Vec<CapabilityReport>,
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
            method: Self::METHOD,
            sample: None,
            resources: Vec::new(),
            robots_txt: None,
            hosts: Vec::new(),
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
