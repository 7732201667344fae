//! Weighs the checks into scores.

mod listing;
mod node;
mod total;
mod value;

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::{CapabilityReport, CheckReport, Mark};
use listing::{Listing, Place};
use node::Node;
use total::Total;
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
    /// The surface, such as `sells`, of the sites that it is meant for.
    meant_for: Option<String>,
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
    /// The score with all of those fixed, and nothing else.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub score_once_uncapped: Option<u32>,
    /// The faults that take a part of the whole score.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scaled_by: Vec<Scaling>,
    /// The surface that the rubric is meant for, if the site lacks it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lacks_surface: Option<String>,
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
    /// What passing it alone would add to the score.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gain: Option<f64>,
    /// What it would add if nothing capped the score, where that is more.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gain_once_uncapped: Option<f64>,
    /// A short report leaves it out: it is optional, repeats another item, or is not scored.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub folded: bool,
    /// The checks that it rests on.
    pub checks: Vec<String>,
    /// Why it is unmeasured, where no check could say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assumed: Option<String>,
}

/// What fixing one check alone would add to the score.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gain {
    pub check: String,
    pub points: f64,
    /// What it would add if nothing capped the score, where that is more.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub once_uncapped: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scaling {
    pub check: String,
    /// The part of the score that it leaves.
    pub factor: f64,
}

impl Gain {
    /// What the fault costs, whether or not a cap hides that.
    pub fn at_stake(&self) -> f64 {
        self.once_uncapped.unwrap_or(self.points)
    }
}

impl ItemReport {
    /// As [`Gain::at_stake`].
    pub fn at_stake(&self) -> Option<f64> {
        self.gain_once_uncapped.or(self.gain)
    }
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
            .flat_map(|node| [&node.check, &node.unless_failing, &node.folded_while])
            .flatten()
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
            fixed: &[],
            passed: None,
            skips_unheard: false,
        };
        let value = scorer.total(&self.nodes);
        let own_value = || Scorer { skips_unheard: true, ..scorer }.total(&self.nodes);
        let has_score = value.credit().is_some()
            && (value.coverage() >= LEAST_COVERAGE || own_value().coverage() >= LEAST_COVERAGE);
        let total = Total::new(self, scorer, checks);
        let scored = has_score.then_some(&total);
        let score = scored.map(Total::score);
        let letter =
            score.and_then(|score| self.letters.iter().find(|(_, lowest)| score >= *lowest));
        let is_lacked =
            |id: &String| surfaces.iter().any(|it| it.id == *id && it.present == Some(false));
        let mut listing = Listing::new(scorer, scored);
        self.nodes.iter().for_each(|node| listing.add(node, Place::default()));
        let Listing { groups, items, .. } = listing;
        RubricReport {
            id: self.id.clone(),
            note: self.note.clone(),
            score,
            max: self.max,
            letter: letter.map(|(letter, _)| letter.clone()),
            letter_name: letter.and_then(|(letter, _)| self.letter_names.get(letter)).cloned(),
            coverage: value.shown_coverage(),
            gains: scored.map(Total::gains).unwrap_or_default(),
            capped_by: total.capped_by.iter().map(|id| (*id).to_owned()).collect(),
            score_once_uncapped: scored.and_then(Total::score_once_uncapped),
            scaled_by: scored.map(Total::scalings).unwrap_or_default(),
            lacks_surface: self.meant_for.clone().filter(is_lacked),
            assumed: self.assumed.clone(),
            groups,
            items,
        }
    }

    fn tree(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().flat_map(Node::tree)
    }
}
