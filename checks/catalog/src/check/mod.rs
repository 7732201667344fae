//! How a check is declared, what it is given, and what it says.

pub(crate) mod applicability;
pub(crate) mod context;
pub(crate) mod intent;
pub(crate) mod judgement;
pub(crate) mod rollup;

use std::collections::BTreeSet;

use crawlsight_facts::Trial;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::resource::Resources;
use crawlsight_survey::crawl::survey::Visit;

use crate::{Context, Judged, Judgement};

pub struct Check {
    pub id: &'static str,
    /// Results compare only within one revision.
    pub revision: u16,
    /// What is true of a site that passes.
    pub title: &'static str,
    /// Why it matters to an agent.
    pub why: &'static str,
    /// An example whose result is `fail`, and not just `partial`.
    pub fails: &'static str,
    /// An example whose result is `pass`.
    pub passes: &'static str,
    pub fix: &'static str,
    pub spec: &'static str,
    /// Whether the spec is a draft or a convention, and may change.
    pub draft: bool,
    pub run: Run,
}

pub enum Run {
    /// Over every trial. The worst result stands.
    Trial(fn(&Trial, &Context) -> Judged),
    /// Over every page, and over live traffic. Mixed results are `partial`, unless one shuts
    /// agents out.
    Page(fn(&Visit, &Context) -> Judged),
    /// Like `Page`, for a link that a page should have. In a grade, the second function may turn a
    /// pass into a fault by where the link leads. A target that was not fetched counts by its link.
    Pointer(fn(&Visit, &Context) -> Judged, fn(&Visit, &Resources, &Context) -> Option<Judgement>),
    /// Like `Page`, with what was fetched beside the page, and so not over live traffic.
    PageWith(fn(&Visit, &Resources, &Context) -> Judged),
    Site(fn(&Survey, &Context) -> Judged),
    /// Only a running monitor can tell, with the reason why.
    Live(&'static str),
}

/// What a running monitor knows of the site from outside the grade.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Traffic {
    /// The checks that it has judged at least once.
    pub judged: BTreeSet<String>,
    /// Its open findings, by check id.
    pub failures: Vec<(String, Judgement)>,
}
