//! A rubric's groups and items, as a report lists them.

use super::gains::ScoreBasis;
use super::node::{Node, Pages, Role};
use super::value::Scorer;
use super::{GroupReport, ItemReport};
use crate::Mark;

pub(super) struct Listing<'a> {
    scorer: Scorer<'a>,
    /// None where there is no score.
    basis: Option<&'a ScoreBasis<'a>>,
    pub groups: Vec<GroupReport>,
    pub items: Vec<ItemReport>,
}

impl<'a> Listing<'a> {
    pub fn new(scorer: Scorer<'a>, basis: Option<&'a ScoreBasis<'a>>) -> Self {
        Self { scorer, basis, groups: Vec::new(), items: Vec::new() }
    }

    /// Adds a node and all under it. `above` is the role that it inherits.
    pub fn add(&mut self, node: &Node, group: Option<&str>, above: Role) {
        let role =
            if above == Role::Shown || node.role == Role::Counted { above } else { node.role };
        self.groups.extend(node.group.as_ref().map(|name| self.group(name, node, role)));
        self.items.extend(node.item.as_ref().map(|name| self.item(name, node, group, role)));
        node.children().for_each(|child| self.add(child, node.group.as_deref().or(group), role));
    }

    fn group(&self, name: &str, node: &Node, role: Role) -> GroupReport {
        let value = self.scorer.value(node);
        GroupReport {
            name: name.to_owned(),
            score: value.score(node.max).filter(|_| value.coverage() >= node.least_coverage),
            max: node.max,
            coverage: (value.applicable > 0.0).then(|| value.shown_coverage()),
            scored: role != Role::Shown,
            assumed: node.assumed.clone(),
        }
    }

    fn item(&self, name: &str, node: &Node, group: Option<&str>, role: Role) -> ItemReport {
        // A page that could not be measured does not make an item's other pages partial.
        let value = Scorer { unmeasured_counts: false, ..self.scorer }.value(node);
        let is_plain = node.bands.is_empty()
            && node.not_applicable.is_none()
            && node.pages == Pages::Rolled
            && self.scorer.applies(node) == Some(true);
        let own = node.check.as_deref().filter(|_| is_plain);
        let own = own.and_then(|id| self.scorer.checks.get(id));
        let result = own.map_or_else(|| value.mark(), |check| check.result);
        let is_own = |inner: &&Node| std::ptr::eq(*inner, node) || inner.item.is_none();
        let inner = node.tree().into_iter().filter(is_own);
        let assumed: Vec<&str> = inner.filter_map(|inner| inner.assumed.as_deref()).collect();
        let may_gain = role != Role::Shown && matches!(result, Mark::Fail | Mark::Partial);
        ItemReport {
            name: name.to_owned(),
            result,
            group: group.map(str::to_owned),
            tier: node.tier.clone(),
            weight: node.weight,
            scored: role != Role::Shown,
            bonus: role == Role::Bonus,
            credit: value.credit().map(|credit| (credit * 100.0).round() / 100.0),
            gain: self.basis.filter(|_| may_gain).and_then(|basis| basis.item_gain(node)),
            checks: node.checks().into_iter().map(str::to_owned).collect(),
            reason: node.outside.clone().filter(|_| result == Mark::Unmeasured),
            assumed: (!assumed.is_empty()).then(|| assumed.join(" ")),
        }
    }
}
