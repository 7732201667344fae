//! What a fix would add to a score.

use super::node::Node;
use super::value::Scorer;
use super::{Gain, Rubric};

/// A score, and what it rests on.
pub(super) struct ScoreBasis<'a> {
    rubric: &'a Rubric,
    scorer: Scorer<'a>,
    score: u32,
    uncapped: f64,
    capped_by: &'a [String],
}

impl<'a> ScoreBasis<'a> {
    pub fn new(
        rubric: &'a Rubric,
        scorer: Scorer<'a>,
        score: u32,
        capped_by: &'a [String],
    ) -> Self {
        Self { rubric, scorer, score, uncapped: points(rubric, scorer), capped_by }
    }

    /// For each check, most first.
    pub fn gains(&self) -> Vec<Gain> {
        let gain = |check| {
            let points = self.gain(Scorer { fixed: Some(check), ..self.scorer }, &[check])?;
            Some(Gain { check: check.to_owned(), points })
        };
        let mut gains: Vec<Gain> = self.rubric.checks().into_iter().filter_map(gain).collect();
        gains.sort_by(|one, other| other.points.total_cmp(&one.points));
        gains
    }

    pub fn item_gain(&self, item: &Node) -> Option<f64> {
        let gain = self.gain(Scorer { passed: Some(item), ..self.scorer }, &item.checks());
        gain.filter(|gain| *gain > 0.0)
    }

    fn gain(&self, after: Scorer, fixed: &[&str]) -> Option<f64> {
        let lifts_cap = self.capped_by.iter().any(|id| fixed.contains(&id.as_str()));
        let before = if lifts_cap { self.uncapped.min(self.score.into()) } else { self.uncapped };
        let gain = points(self.rubric, after) - before;
        (gain > 1e-6).then(|| (gain * 10.0).round() / 10.0)
    }
}

fn points(rubric: &Rubric, scorer: Scorer) -> f64 {
    scorer.total(&rubric.nodes).credit().unwrap_or_default() * f64::from(rubric.max)
}
