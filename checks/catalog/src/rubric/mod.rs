//! Weighs the checks into scores.

mod node;
mod value;

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::{CheckReport, Mark};
use node::{Node, Pages, Role};
use value::Scorer;

/// With less of the applicable weight measured, a score would be a guess.
const LEAST_COVERAGE: f64 = 0.5;

/// The default comes first.
#[rustfmt::skip]
const FILES: &[&str] = &[
    include_str!("../../rubrics/readiness.toml"),
    include_str!("../../rubrics/agentexchange.toml"),
    include_str!("../../rubrics/agentlayers.toml"),
    include_str!("../../rubrics/agent-ready.toml"),
    include_str!("../../rubrics/dealer.toml"),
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
    pub weight: f64,
    pub scored: bool,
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

    pub fn is_well_formed(&self) -> bool {
        self.tree().all(Node::is_well_formed)
            && self.letters.is_sorted_by(|one, next| one.1 > next.1)
    }

    /// `pages` are the paths that the checks' `per_page` results are of.
    pub fn score(&self, checks: &[CheckReport], pages: &[String]) -> RubricReport {
        let by_id: HashMap<&str, &CheckReport> =
            checks.iter().map(|check| (check.id.as_str(), check)).collect();
        let home = pages.iter().position(|path| path == "/").unwrap_or_default();
        let scorer =
            Scorer { checks: &by_id, home, unmeasured_counts: self.unmeasured_counts, fixed: None };
        let total = scorer.total(&self.nodes);
        let caps = |check: &&CheckReport| {
            self.cap.is_some() && check.result == Mark::Fail && check.shuts_out && !check.suspected
        };
        let capped_by: Vec<String> =
            checks.iter().filter(caps).map(|check| check.id.clone()).collect();
        let ceiling = self.cap.filter(|_| !capped_by.is_empty()).unwrap_or(self.max);
        let has_score = total.coverage() >= LEAST_COVERAGE;
        let score = total.score(self.max).filter(|_| has_score).map(|score| score.min(ceiling));
        let letter =
            score.and_then(|score| self.letters.iter().find(|(_, lowest)| score >= *lowest));
        let mut report = RubricReport {
            id: self.id.clone(),
            note: self.note.clone(),
            score,
            max: self.max,
            letter: letter.map(|(letter, _)| letter.clone()),
            coverage: (total.coverage() * 100.0 + 1e-9).floor() / 100.0,
            gains: score.map(|score| self.gains(&scorer, score, &capped_by)).unwrap_or_default(),
            capped_by,
            assumed: self.assumed.clone(),
            groups: Vec::new(),
            items: Vec::new(),
        };
        self.nodes.iter().for_each(|node| list(node, &scorer, None, true, &mut report));
        report
    }

    fn gains(&self, scorer: &Scorer, score: u32, capped_by: &[String]) -> Vec<Gain> {
        let points = |fixed| {
            Scorer { fixed, ..*scorer }.total(&self.nodes).credit().unwrap_or_default()
                * f64::from(self.max)
        };
        let uncapped = points(None);
        let gain = |check| {
            let before = if capped_by.iter().any(|id| id == check) {
                uncapped.min(score.into())
            } else {
                uncapped
            };
            let points = points(Some(check)) - before;
            (points > 1e-6)
                .then(|| Gain { check: check.to_owned(), points: (points * 10.0).round() / 10.0 })
        };
        let mut gains: Vec<Gain> = self.checks().into_iter().filter_map(gain).collect();
        gains.sort_by(|one, other| other.points.total_cmp(&one.points));
        gains
    }

    fn tree(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().flat_map(Node::tree)
    }
}

/// Adds a node's groups and items to the report.
fn list(
    node: &Node,
    scorer: &Scorer,
    group: Option<&str>,
    is_scored: bool,
    report: &mut RubricReport,
) {
    let scored = is_scored && node.role != Role::Shown;
    // A page that could not be measured does not make an item's other pages partial.
    let as_measured = Scorer { unmeasured_counts: false, ..*scorer };
    if let Some(name) = &node.group {
        let value = scorer.value(node);
        let score = value.score(node.max).filter(|_| value.coverage() >= LEAST_COVERAGE);
        report.groups.push(GroupReport {
            name: name.clone(),
            score,
            max: node.max,
            scored,
            assumed: node.assumed.clone(),
        });
    }
    if let Some(name) = &node.item {
        let is_plain =
            node.bands.is_empty() && node.not_applicable.is_none() && node.pages == Pages::Rolled;
        let own = node.check.as_deref().filter(|_| is_plain).and_then(|id| scorer.checks.get(id));
        let inner = node
            .tree()
            .into_iter()
            .filter(|inner| std::ptr::eq(*inner, node) || inner.item.is_none());
        let assumed: Vec<&str> = inner.filter_map(|inner| inner.assumed.as_deref()).collect();
        report.items.push(ItemReport {
            name: name.clone(),
            result: own.map_or_else(|| as_measured.value(node).mark(), |check| check.result),
            group: group.map(str::to_owned),
            weight: node.weight,
            scored,
            checks: node.checks().into_iter().map(str::to_owned).collect(),
            reason: node.outside.clone(),
            assumed: (!assumed.is_empty()).then(|| assumed.join(" ")),
        });
    }
    node.children()
        .for_each(|child| list(child, scorer, node.group.as_deref().or(group), scored, report));
}
