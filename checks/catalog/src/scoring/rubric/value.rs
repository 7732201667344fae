//! What a node is worth, given the checks' results.

use std::collections::HashMap;

use super::node::{Node, Pages, Role};
use crate::checks::asks_a_provider;
use crate::scoring::exemption::is_waived;
use crate::{CapabilityReport, CheckReport, Mark, ResultSummary};

/// Sums of floats are compared to whole credits with this much slack.
const SLACK: f64 = 1e-9;

/// Weights, in the units of the node's parent.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Value {
    pub applicable: f64,
    pub measured: f64,
    /// What `earned` is out of.
    pub counted: f64,
    pub earned: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Scorer<'a> {
    pub checks: &'a HashMap<&'a str, &'a CheckReport>,
    pub surfaces: &'a [CapabilityReport],
    /// The home page's place among the pages.
    pub home: usize,
    /// Whether what was not measured earns nothing, as against leaving the total.
    pub unmeasured_counts: bool,
    /// Checks to score as if they had been fixed.
    pub fixed: &'a [&'a str],
    /// An item to score as if it had passed.
    pub passed: Option<&'a Node>,
    /// Whether a check leaves the total when its outside source was not heard.
    pub skips_unheard: bool,
}

/// Halves round up.
pub(super) fn rounded(points: f64) -> u32 {
    (points + SLACK).round() as u32
}

impl Value {
    pub fn credit(self) -> Option<f64> {
        (self.measured > 0.0 && self.counted > 0.0).then(|| self.earned / self.counted)
    }

    pub fn coverage(self) -> f64 {
        if self.applicable > 0.0 { self.measured / self.applicable } else { 0.0 }
    }

    /// Rounded down, so that 1 means all.
    pub fn shown_coverage(self) -> f64 {
        (self.coverage() * 100.0 + SLACK).floor() / 100.0
    }

    pub fn score(self, max: u32) -> Option<u32> {
        self.credit().map(|credit| rounded(credit * f64::from(max)))
    }

    pub fn mark(self) -> Mark {
        match self.credit() {
            None if self.applicable == 0.0 => Mark::NotApplicable,
            None => Mark::Unmeasured,
            Some(_) if self.earned >= self.counted - SLACK => Mark::Pass,
            Some(credit) if credit <= SLACK => Mark::Fail,
            Some(_) => Mark::Partial,
        }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            applicable: self.applicable + other.applicable,
            measured: self.measured + other.measured,
            counted: self.counted + other.counted,
            earned: self.earned + other.earned,
        }
    }

    fn times(self, weight: f64) -> Self {
        let [applicable, measured, counted, earned] =
            [self.applicable, self.measured, self.counted, self.earned].map(|part| part * weight);
        Self { applicable, measured, counted, earned }
    }

    /// The same credit and coverage, out of one.
    fn normalised(self) -> Self {
        let is = |part: f64| f64::from(u8::from(part > 0.0));
        Self {
            applicable: is(self.applicable),
            measured: self.coverage(),
            counted: is(self.counted),
            earned: self.credit().unwrap_or_default(),
        }
    }
}

impl Scorer<'_> {
    /// Of children that count side by side.
    pub fn total<'n>(&self, children: impl IntoIterator<Item = &'n Node>) -> Value {
        let add = |total: Value, child: &Node| {
            let value = self.value(child).times(child.weight);
            match child.role {
                Role::Counted => {
                    let extra = (value.counted - value.earned) * (child.penalty - 1.0);
                    total.plus(Value { counted: value.counted + extra, ..value })
                }
                Role::Bonus => total.plus(Value {
                    applicable: value.earned,
                    measured: value.earned,
                    counted: value.earned,
                    ..value
                }),
                Role::Shown => total,
            }
        };
        children.into_iter().filter(|child| child.role != Role::Shown).fold(Value::default(), add)
    }

    /// Before the node's own weight and role.
    pub fn value(&self, node: &Node) -> Value {
        let value = match self.applies(node) {
            Some(true) => self.own_value(node),
            Some(false) => Value::default(),
            None => self.unmeasured(),
        };
        match self.passed {
            Some(passed) if std::ptr::eq(passed, node) => Value { earned: value.counted, ..value },
            _ if self.is_void(node) => Value { earned: 0.0, ..value },
            _ => value,
        }
    }

    fn is_void(&self, node: &Node) -> bool {
        let Some(measure) = &node.voided_by else { return false };
        let is_fixed = |id: &str| {
            self.fixed.contains(&id) || self.passed.is_some_and(|it| it.checks().contains(&id))
        };
        let open = node.checks().into_iter().filter(|id| !is_fixed(id));
        open.filter_map(|id| self.checks.get(id)).any(|check| {
            check.result == Mark::Fail
                && !check.left_out
                && check.measures.iter().any(|(name, value)| name == measure && *value > 0.0)
        })
    }

    /// None where that could not be told.
    pub fn applies(&self, node: &Node) -> Option<bool> {
        let needed = self.surfaces.iter().find(|it| Some(&it.id) == node.only_if.as_ref());
        needed.map_or(Some(true), |surface| surface.present)
    }

    fn own_value(&self, node: &Node) -> Value {
        if let Some(id) = &node.check {
            return self.leaf(node, id);
        }
        let total = self.total(node.children());
        if !node.pool.is_empty() {
            total
        } else if !node.sum.is_empty() {
            let whole = total.normalised();
            // Points that were left out are not there to be earned.
            let is_left_out = |id: &&str| self.checks.get(id).is_some_and(|check| check.left_out);
            let is_cut = total.applicable > 0.0 && node.checks().iter().any(is_left_out);
            let cap = if is_cut { node.cap.min(total.applicable) } else { node.cap };
            Value { earned: (total.earned / cap).min(1.0) * whole.counted, ..whole }
        } else if !node.mean.is_empty() {
            total.normalised()
        } else {
            let credits = node.children().filter_map(|child| self.value(child).credit());
            let credit = credits.reduce(if node.best.is_empty() { f64::min } else { f64::max });
            let value = Value { earned: credit.unwrap_or_default(), ..total.normalised() };
            match node.outside {
                Some(_) if value.earned >= 1.0 - SLACK => Value { measured: 1.0, ..value },
                Some(_) if value.measured < value.applicable => self.unmeasured(),
                _ => value,
            }
        }
    }

    fn leaf(&self, node: &Node, id: &str) -> Value {
        let Some(check) = self.checks.get(id) else { return self.unmeasured() };
        let is_unheard = || check.result == Mark::Unmeasured && asks_a_provider(id);
        if check.left_out || self.skips_unheard && is_unheard() {
            return Value::default();
        }
        if node.pages == Pages::Rolled && !check.is_undecided() || check.per_page.is_empty() {
            return self.one(node, id, check.result, &check.measures);
        }
        let excuse = node.unless_failing.as_deref().and_then(|other| self.checks.get(other));
        let is_excused = |page: usize| {
            excuse
                .and_then(|other| other.per_page.get(page))
                .is_some_and(|other| other.mark == Mark::Fail || is_waived(&other.measures))
        };
        let pages = check.per_page.iter().enumerate().filter(|(page, _)| {
            !is_excused(*page) && (node.pages != Pages::Home || *page == self.home)
        });
        let weight =
            |page: &ResultSummary| if node.pages == Pages::Share { page.stands_for } else { 1.0 };
        let total = pages
            .map(|(_, page)| self.one(node, id, page.mark, &page.measures).times(weight(page)))
            .fold(Value::default(), Value::plus);
        if node.pages == Pages::Each { total } else { total.normalised() }
    }

    fn one(&self, node: &Node, id: &str, mark: Mark, measures: &[(&str, f64)]) -> Value {
        let is_wanted = |name: &str| node.measure.iter().any(|wanted| wanted == name);
        let by_verdict = node.or_verdict && !measures.iter().any(|(name, _)| is_wanted(name));
        let credit = match (mark, node.not_applicable) {
            (Mark::Unmeasured, _) => return self.unmeasured(),
            _ if is_waived(measures) => 1.0,
            (Mark::NotApplicable, None) => return Value::default(),
            _ if self.fixed.contains(&id) => 1.0,
            (Mark::NotApplicable, Some(credit)) => credit,
            _ if !node.bands.is_empty() && !by_verdict => {
                let named = measures.iter().filter(|(name, _)| is_wanted(name));
                node.banded(named.map(|(_, value)| value).sum())
            }
            (Mark::Pass, _) => 1.0,
            (Mark::Partial, _) => node.partial,
            (Mark::Fail, _) => 0.0,
        };
        Value { applicable: 1.0, measured: 1.0, counted: 1.0, earned: credit }
    }

    fn unmeasured(&self) -> Value {
        Value {
            applicable: 1.0,
            counted: f64::from(u8::from(self.unmeasured_counts)),
            ..Value::default()
        }
    }
}
