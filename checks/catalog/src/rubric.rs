//! Weighs the checks into a score.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::{CheckReport, Mark};

/// With less of the applicable weight measured, a score would be a guess.
const LEAST_COVERAGE: f64 = 0.5;

static RUBRICS: LazyLock<Vec<Rubric>> = LazyLock::new(|| {
    let files = [include_str!("../rubrics/readiness.toml")];
    files.map(|file| toml::from_str(file).expect("a test reads every embedded rubric")).into()
});

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rubric {
    pub id: String,
    max: u32,
    /// The most that a site can score while it is certain to shut agents out.
    cap: u32,
    /// Each letter with its lowest score, best first.
    letters: Vec<(String, u32)>,
    #[serde(rename = "item")]
    items: Vec<Item>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Item {
    check: String,
    weight: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RubricReport {
    pub id: String,
    pub score: Option<u32>,
    pub max: u32,
    pub letter: Option<String>,
    /// The share of the applicable weight that was measured.
    pub coverage: f64,
    /// The checks that hold the score at or under the cap.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub capped_by: Vec<String>,
    pub items: Vec<ItemReport>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ItemReport {
    pub name: String,
    pub result: Mark,
    pub weight: f64,
}

impl Rubric {
    /// The default comes first.
    pub fn all() -> &'static [Self] {
        &RUBRICS
    }

    pub fn checks(&self) -> impl Iterator<Item = &str> {
        self.items.iter().map(|item| item.check.as_str())
    }

    /// What was not measured earns nothing and keeps its weight, so an outage cannot raise a score.
    pub fn score(&self, checks: &[CheckReport]) -> RubricReport {
        let mut items = Vec::new();
        let mut capped_by = Vec::new();
        let (mut applicable, mut measured, mut earned) = (0.0, 0.0, 0.0);
        for Item { check: id, weight } in &self.items {
            let check = checks.iter().find(|check| check.id == *id);
            let result = check.map_or(Mark::Unmeasured, |check| check.result);
            if result != Mark::NotApplicable {
                applicable += weight;
            }
            if let Some(credit) = result.credit() {
                measured += weight;
                earned += weight * credit;
            }
            if result == Mark::Fail
                && check.is_some_and(|check| check.shuts_out && !check.suspected)
            {
                capped_by.push(id.clone());
            }
            items.push(ItemReport { name: id.clone(), result, weight: *weight });
        }
        let coverage = if applicable > 0.0 { measured / applicable } else { 0.0 };
        let ceiling = if capped_by.is_empty() { self.max } else { self.cap };
        let score = (coverage >= LEAST_COVERAGE)
            .then(|| ((earned / applicable * f64::from(self.max)).round() as u32).min(ceiling));
        let letter =
            score.and_then(|score| self.letters.iter().find(|(_, lowest)| score >= *lowest));
        RubricReport {
            id: self.id.clone(),
            score,
            max: self.max,
            letter: letter.map(|(letter, _)| letter.clone()),
            coverage: (coverage * 100.0).floor() / 100.0,
            capped_by,
            items,
        }
    }
}
