//! A rubric is a tree of these nodes.
//!
//! A leaf has `check`. Any other node has children in one of these:
//!
//! | Key | Its credit, from 0 to 1 |
//! |---|---|
//! | `mean` | The weighted mean of its children |
//! | `pool` | None of its own: its children count in its parent, as if they stood there |
//! | `sum` | The points (credit times weight) of its children over `cap`, at most 1 |
//! | `worst`, `best` | That of one child |
//!
//! A node with `item` is listed in the report under that name. One with `group` gets a sub-score.

use crawlsight_survey::crawl::capability::Capability;
use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Node {
    pub item: Option<String>,
    pub group: Option<String>,
    /// A group's sub-score is out of this.
    #[serde(default = "hundred")]
    pub max: u32,
    #[serde(default = "one")]
    pub weight: f64,
    #[serde(default)]
    pub role: Role,
    /// What it fails to earn counts this many times: for what is worth little, and harms if broken.
    #[serde(default = "one")]
    pub penalty: f64,
    /// Whether a short report leaves its faults out. By default it does so for what is `shown`.
    pub folded: Option<bool>,
    /// A short report leaves its faults out while this other check, whose fix comes first, fails:
    /// as a whole, or on each page that has them.
    pub folded_while: Option<String>,
    /// How much the method asks for an item, in its own word.
    pub tier: Option<String>,
    /// A group has no sub-score with less of its weight measured.
    #[serde(default = "half")]
    pub least_coverage: f64,
    /// A group has no sub-score with less of its children's weight applicable. For a `pool`.
    #[serde(default)]
    pub least_weight: f64,
    /// It earns nothing while one of its checks fails with this measure above 0.
    pub voided_by: Option<String>,
    /// It applies only to a site that has this surface, such as `sells`.
    pub only_if: Option<String>,
    /// Which of this node's numbers or rules the method does not give.
    pub assumed: Option<String>,

    pub check: Option<String>,
    /// Beside `best`, where any one child settles the item and a failure takes them all: why the
    /// item is unmeasured while a child is.
    pub outside: Option<String>,
    #[serde(default)]
    pub pages: Pages,
    /// The credit for a `partial`.
    #[serde(default = "half")]
    pub partial: f64,
    /// A credit for `not_applicable`, which otherwise leaves the total.
    pub not_applicable: Option<f64>,
    /// The check's measures to add up, in place of its verdict. One that is missing is 0.
    #[serde(default)]
    pub measure: Vec<String>,
    /// Pairs of a least measure and its credit. The last that the measure reaches counts.
    #[serde(default)]
    pub bands: Vec<(f64, f64)>,
    /// Whether a result that has none of the measures goes by its verdict.
    #[serde(default)]
    pub or_verdict: bool,
    /// Whether the credit rises evenly from each band to the next.
    #[serde(default)]
    pub sloped: bool,
    /// A page on which this other check fails leaves the total.
    pub unless_failing: Option<String>,
    pub scale: Option<Scale>,

    #[serde(default)]
    pub mean: Vec<Node>,
    #[serde(default)]
    pub pool: Vec<Node>,
    #[serde(default)]
    pub sum: Vec<Node>,
    #[serde(default = "one")]
    pub cap: f64,
    #[serde(default)]
    pub worst: Vec<Node>,
    #[serde(default)]
    pub best: Vec<Node>,
}

/// A fault that takes a part of the whole score, since nothing else matters on the pages it touches.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Scale {
    /// One of the check's measures. Without it, the score stays whole.
    pub by: String,
    /// Pairs of a measure and the part of the score that is kept, with even slopes between them.
    keeps: Vec<(f64, f64)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Role {
    #[default]
    Counted,
    /// Adds what it earns to both sides, so it can only help.
    Bonus,
    /// In the report, and not in the score.
    Shown,
}

/// How a page check's results count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Pages {
    /// The check's one result for the site.
    #[default]
    Rolled,
    /// The mean over the pages.
    Mean,
    /// The mean over the site: each page counts for those that it stands for.
    Share,
    /// Each page with the node's whole weight.
    Each,
    Home,
}

impl Node {
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        [&self.mean, &self.pool, &self.sum, &self.worst, &self.best].into_iter().flatten()
    }

    /// This node and all under it.
    pub fn tree(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.children().flat_map(Self::tree)).collect()
    }

    /// The ids of the checks that it rests on, each once.
    pub fn checks(&self) -> Vec<&str> {
        let mut ids = Vec::new();
        for id in self.tree().into_iter().filter_map(|node| node.check.as_deref()) {
            if !ids.contains(&id) {
                ids.push(id);
            }
        }
        ids
    }

    /// What `bands` give for a measure.
    pub fn banded(&self, measure: f64) -> f64 {
        banded(&self.bands, self.sloped, measure)
    }

    pub fn scores_a_source(&self) -> bool {
        let asks = self.check.as_deref().is_some_and(crate::checks::asks_a_provider);
        self.role != Role::Shown && (asks || self.children().any(Self::scores_a_source))
    }

    pub fn is_well_formed(&self) -> bool {
        let lists = [&self.mean, &self.pool, &self.sum, &self.worst, &self.best]
            .map(|list| !list.is_empty());
        let kinds = lists.into_iter().chain([self.check.is_some()]);
        kinds.filter(|is_set| *is_set).count() == 1
            && (self.outside.is_none() || !self.best.is_empty())
            && self.only_if.iter().all(|key| Capability::ALL.iter().any(|it| it.key() == key))
            && self.measure.is_empty() == self.bands.is_empty()
            && self.bands.is_sorted_by(|one, next| one.0 < next.0)
            && self.scale.iter().all(|scale| {
                self.check.is_some() && scale.keeps.is_sorted_by(|one, next| one.0 < next.0)
            })
    }
}

impl Scale {
    pub fn kept_at(&self, measure: f64) -> f64 {
        banded(&self.keeps, true, measure)
    }
}

fn banded(bands: &[(f64, f64)], is_sloped: bool, measure: f64) -> f64 {
    let reached = bands.iter().rfind(|(least, _)| measure >= *least);
    match (reached, bands.iter().find(|(least, _)| measure < *least)) {
        (Some((from, low)), Some((to, high))) if is_sloped => {
            low + (high - low) * (measure - from) / (to - from)
        }
        _ => reached.map_or(0.0, |(_, credit)| *credit),
    }
}

fn one() -> f64 {
    1.0
}

fn half() -> f64 {
    0.5
}

fn hundred() -> u32 {
    100
}
