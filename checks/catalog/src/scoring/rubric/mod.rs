//! Weighs the checks into scores.

mod gains;
mod listing;
mod node;
mod value;

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::{CapabilityReport, CheckReport, Mark};
use gains::ScoreBasis;
use listing::Listing;
use node::{Node, Role};
use value::Scorer;

/// With less of the applicable weight measured, a score would be a guess. What waits on an
/// outside source is not held against it: sources are off by default, and never decide a gate.
const LEAST_COVERAGE: f64 = 0.5;

/// The default comes first.
#[rustfmt::skip]
const FILES: &[&str] = &[
    include_str!("../../../rubrics/readiness.toml"),
    include_str!("../../../rubrics/agentexchange.toml"),
    include_str!("../../../rubrics/agentlayers.toml"),
    include_str!("../../../rubrics/agent-ready.toml"),
    include_str!("../../../rubrics/dealer.toml"),
    include_str!("../../../rubrics/agentrail.toml"),
    include_str!("../../../rubrics/trust.toml"),
];

static RUBRICS: LazyLock<Vec<Rubric>> = LazyLock::new(|| {
    FILES
        .iter()
        .map(|file| toml::from_str(file).expect("a test reads every embedded rubric"))
        .collect()
});

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rubric {
    pub id: String,
    /// Whose method it is, for every report to say.
    pub note: String,
    pub max: u32,
    /// The most that a site can score while it is certain to shut agents out.
    cap: Option<u32>,
    /// Whether what was not measured earns nothing, so that an outage cannot raise the score.
    /// Otherwise it leaves the total.
    #[serde(default)]
    unmeasured_counts: bool,
    /// Each letter with its lowest score, best first.
    letters: Vec<(String, u32)>,
    /// What the method calls each letter.
    #[serde(default)]
    letter_names: HashMap<String, String>,
    /// Choices about the whole rubric that its method does not make.
    #[serde(default)]
    assumed: Vec<String>,
    /// The score is their weighted mean.
    #[serde(rename = "node")]
    nodes: Vec<Node>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RubricReport {
    pub id: String,
    pub note: String,
    pub score: Option<u32>,
    pub max: u32,
    pub letter: Option<String>,
    /// What the method calls the letter.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub letter_name: Option<String>,
    /// The share of the applicable weight that was measured.
    pub coverage: f64,
    /// The checks that hold the score at or under the cap.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub capped_by: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assumed: Vec<String>,
    pub groups: Vec<GroupReport>,
    pub items: Vec<ItemReport>,
    /// Most first.
    pub gains: Vec<Gain>,
}

/// A layer, an area, a goal or a sub-score.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GroupReport {
    pub name: String,
    pub score: Option<u32>,
    pub max: u32,
    /// The share of its applicable weight that was measured. None if nothing in it applies.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub coverage: Option<f64>,
    /// Whether it counts in the rubric's score.
    pub scored: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assumed: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ItemReport {
    pub name: String,
    pub result: Mark,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// How much the method asks for it, in the method's word.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tier: Option<String>,
    pub weight: f64,
    pub scored: bool,
    /// It adds what it earns, and never lowers the score.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub bonus: bool,
    /// The share of its weight that it earned, if it was judged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub credit: Option<f64>,
    /// What passing it would add to the score, once nothing else caps that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gain: Option<f64>,
    /// The checks that it rests on.
    pub checks: Vec<String>,
    /// Why it is unmeasured, where no check could say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assumed: Option<String>,
}

/// What fixing one check would add to the score, once nothing else caps it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gain {
    pub check: String,
    pub points: f64,
}

impl Rubric {
    /// The default comes first.
    pub fn all() -> &'static [Self] {
        &RUBRICS
    }

    /// Every check that it names, each once.
    pub fn checks(&self) -> Vec<&str> {
        let mut ids: Vec<&str> = self
            .tree()
            .flat_map(|node| node.check.iter().chain(&node.unless_failing))
            .map(String::as_str)
            .collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    /// Each item's name, with the checks that it rests on.
    pub fn items(&self) -> impl Iterator<Item = (&str, Vec<&str>)> {
        self.tree().filter_map(|node| Some((node.item.as_deref()?, node.checks())))
    }

    /// Whether an outside source can move its score.
    pub fn scores_a_source(&self) -> bool {
        self.nodes.iter().any(Node::scores_a_source)
    }

    pub fn is_well_formed(&self) -> bool {
        self.tree().all(Node::is_well_formed)
            && self.letters.is_sorted_by(|one, next| one.1 > next.1)
    }

    /// `pages` are the paths that the checks' `per_page` results are of.
    pub fn score(&self, checks: &[CheckReport], pages: &[String]) -> RubricReport {
        self.score_site(checks, pages, &[])
    }

    /// Like [`Rubric::score`], leaving out the items for surfaces that the site lacks.
    pub fn score_site(
        &self,
        checks: &[CheckReport],
        pages: &[String],
        surfaces: &[CapabilityReport],
    ) -> RubricReport {
        let by_id: HashMap<&str, &CheckReport> =
            checks.iter().map(|check| (check.id.as_str(), check)).collect();
        let home = pages.iter().position(|path| path == "/").unwrap_or_default();
        let unmeasured_counts = self.unmeasured_counts;
        let scorer = Scorer {
            checks: &by_id,
            surfaces,
            home,
            unmeasured_counts,
            fixed: None,
            passed: None,
            skips_unheard: false,
        };
        let total = scorer.total(&self.nodes);
        let caps = |check: &&CheckReport| {
            self.cap.is_some() && check.result == Mark::Fail && check.shuts_out && !check.suspected
        };
        let capped_by: Vec<String> =
            checks.iter().filter(caps).map(|check| check.id.clone()).collect();
        let ceiling = self.cap.filter(|_| !capped_by.is_empty()).unwrap_or(self.max);
        let own_total = || Scorer { skips_unheard: true, ..scorer }.total(&self.nodes);
        let has_score =
            total.coverage() >= LEAST_COVERAGE || own_total().coverage() >= LEAST_COVERAGE;
        let score = total.score(self.max).filter(|_| has_score).map(|score| score.min(ceiling));
        let letter =
            score.and_then(|score| self.letters.iter().find(|(_, lowest)| score >= *lowest));
        let basis = score.map(|score| ScoreBasis::new(self, scorer, score, &capped_by));
        let mut listing = Listing::new(scorer, basis.as_ref());
        self.nodes.iter().for_each(|node| listing.add(node, None, Role::Counted));
        let Listing { groups, items, .. } = listing;
        RubricReport {
            id: self.id.clone(),
            note: self.note.clone(),
            score,
            max: self.max,
            letter: letter.map(|(letter, _)| letter.clone()),
            letter_name: letter.and_then(|(letter, _)| self.letter_names.get(letter)).cloned(),
            coverage: total.shown_coverage(),
            gains: basis.map(|basis| basis.gains()).unwrap_or_default(),
            capped_by,
            assumed: self.assumed.clone(),
            groups,
            items,
        }
    }

    fn tree(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().flat_map(Node::tree)
    }
}
