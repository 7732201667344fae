//! A rubric's score, once faults have scaled and capped it, and what each fix would add.

use super::node::Node;
use super::value::{Scorer, rounded};
use super::{Gain, Rubric, Scaling};
use crate::{CheckReport, Mark};

/// Less is an error of rounding.
const LEAST_GAIN: f64 = 1e-6;

pub(super) struct Total<'a> {
    rubric: &'a Rubric,
    scorer: Scorer<'a>,
    pub capped_by: Vec<&'a str>,
    /// Each check with the part of the score that it leaves.
    scaled_by: Vec<(&'a str, f64)>,
    uncapped: f64,
}

/// What a fix is worth, to a tenth of a point.
pub(super) struct Worth {
    pub alone: f64,
    /// Where a cap holds back some or all of it.
    pub once_uncapped: Option<f64>,
}

impl<'a> Total<'a> {
    pub fn new(rubric: &'a Rubric, scorer: Scorer<'a>, checks: &'a [CheckReport]) -> Self {
        let caps = |check: &&CheckReport| {
            rubric.cap.is_some()
                && check.result == Mark::Fail
                && check.shuts_out
                && !check.suspected
        };
        let scaling = |node: &Node| {
            let (scale, check) =
                (node.scale.as_ref()?, *scorer.checks.get(node.check.as_deref()?)?);
            let (_, measure) = check.measures.iter().find(|(name, _)| *name == scale.by)?;
            // The cap is the whole cost of a fault that sets it.
            (check.result.is_fault() && !caps(&check))
                .then(|| (&*check.id, scale.kept_at(*measure)))
        };
        let total = Self {
            rubric,
            scorer,
            capped_by: checks.iter().filter(caps).map(|check| &*check.id).collect(),
            scaled_by: rubric.tree().filter_map(scaling).collect(),
            uncapped: 0.0,
        };
        Self { uncapped: total.points(scorer, &[]), ..total }
    }

    pub fn score(&self) -> u32 {
        rounded(self.capped(self.uncapped, &[]))
    }

    /// With all that caps it fixed, and nothing else.
    pub fn score_once_uncapped(&self) -> Option<u32> {
        let fixed = &self.capped_by[..];
        (!fixed.is_empty()).then(|| rounded(self.points(Scorer { fixed, ..self.scorer }, fixed)))
    }

    pub fn scalings(&self) -> Vec<Scaling> {
        let each = self.scaled_by.iter().map(|(check, kept)| Scaling {
            check: (*check).to_owned(),
            factor: (kept * 100.0).round() / 100.0,
        });
        each.filter(|scaling| scaling.factor < 1.0).collect()
    }

    /// For each check, most first.
    pub fn gains(&self) -> Vec<Gain> {
        let gain = |check: &str| {
            let fixed = &[check];
            let Worth { alone, once_uncapped } =
                self.worth(Scorer { fixed, ..self.scorer }, fixed)?;
            Some(Gain { check: check.to_owned(), points: alone, once_uncapped })
        };
        let mut gains: Vec<Gain> = self.rubric.checks().into_iter().filter_map(gain).collect();
        gains.sort_by(|one, other| {
            other.points.total_cmp(&one.points).then(other.at_stake().total_cmp(&one.at_stake()))
        });
        gains
    }

    pub fn worth_of(&self, item: &Node) -> Option<Worth> {
        self.worth(Scorer { passed: Some(item), ..self.scorer }, &item.checks())
    }

    fn worth(&self, after: Scorer, fixed: &[&str]) -> Option<Worth> {
        let points = self.points(after, fixed);
        let alone = self.capped(points, fixed) - self.capped(self.uncapped, &[]);
        let uncapped = points - self.uncapped;
        let in_tenths = |gain: f64| (gain * 10.0).round() / 10.0;
        (alone.max(uncapped) > LEAST_GAIN).then(|| Worth {
            alone: in_tenths(alone),
            once_uncapped: (uncapped > alone + LEAST_GAIN).then(|| in_tenths(uncapped)),
        })
    }

    fn points(&self, scorer: Scorer, fixed: &[&str]) -> f64 {
        let scaling = self.scaled_by.iter().filter(|(check, _)| !fixed.contains(check));
        let kept: f64 = scaling.map(|(_, kept)| kept).product();
        let credit = scorer.total(&self.rubric.nodes).credit().unwrap_or_default();
        credit * kept * f64::from(self.rubric.max)
    }

    fn capped(&self, points: f64, fixed: &[&str]) -> f64 {
        let is_capped = self.capped_by.iter().any(|check| !fixed.contains(check));
        self.rubric.cap.filter(|_| is_capped).map_or(points, |cap| points.min(cap.into()))
    }
}
