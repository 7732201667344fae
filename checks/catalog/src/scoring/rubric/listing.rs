//! A rubric's groups and items, as a report lists them.

use super::node::{Node, Pages, Role};
use super::total::Total;
use super::value::Scorer;
use super::{GroupReport, ItemReport};
use crate::check::judgement::NEEDLESS;
use crate::{CheckReport, Mark};

pub(super) struct Listing<'a> {
    scorer: Scorer<'a>,
    /// None where there is no score.
    total: Option<&'a Total<'a>>,
    pub groups: Vec<GroupReport>,
    pub items: Vec<ItemReport>,
}

/// What a node takes from those above it.
#[derive(Clone, Copy, Default)]
pub(super) struct Place<'a> {
    group: Option<&'a str>,
    role: Role,
    folded: Option<bool>,
}

impl<'a> Listing<'a> {
    pub fn new(scorer: Scorer<'a>, total: Option<&'a Total<'a>>) -> Self {
        Self { scorer, total, groups: Vec::new(), items: Vec::new() }
    }

    /// Adds a node and all under it.
    pub fn add(&mut self, node: &Node, above: Place) {
        let inherits = above.role == Role::Shown || node.role == Role::Counted;
        let role = if inherits { above.role } else { node.role };
        let place = Place { role, folded: node.folded.or(above.folded), ..above };
        self.groups.extend(node.group.as_ref().map(|name| self.group(name, node, role)));
        self.items.extend(node.item.as_ref().map(|name| self.item(name, node, place)));
        let below = Place { group: node.group.as_deref().or(above.group), ..place };
        node.children().for_each(|child| self.add(child, below));
    }

    fn group(&self, name: &str, node: &Node, role: Role) -> GroupReport {
        let value = self.scorer.value(node);
        let says_enough =
            value.coverage() >= node.least_coverage && value.applicable >= node.least_weight;
        GroupReport {
            name: name.to_owned(),
            score: value.score(node.max).filter(|_| says_enough),
            max: node.max,
            coverage: (value.applicable > 0.0).then(|| value.shown_coverage()),
            scored: role != Role::Shown,
            assumed: node.assumed.clone(),
        }
    }

    fn comes_first(&self, first: &CheckReport, node: &Node) -> bool {
        let own = node.check.as_deref().and_then(|id| self.scorer.checks.get(id));
        let fails_alike = |own: &&CheckReport| {
            let mut pages = own.per_page.iter().zip(&first.per_page);
            first.result.is_fault()
                && !first.per_page.is_empty()
                && pages.all(|(own, first)| !own.mark.is_fault() || first.mark == Mark::Fail)
        };
        first.result == Mark::Fail || own.is_some_and(fails_alike)
    }

    fn item(&self, name: &str, node: &Node, place: Place) -> ItemReport {
        let Place { group, role, folded } = place;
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
        let worth = self.total.filter(|_| may_gain).and_then(|total| total.worth_of(node));
        let first = node.folded_while.as_deref().and_then(|id| self.scorer.checks.get(id));
        let check = node.check.as_deref().and_then(|id| self.scorer.checks.get(id));
        let is_needless = result == Mark::Pass
            && check.is_some_and(|it| it.measures.iter().any(|(name, _)| *name == NEEDLESS));
        ItemReport {
            name: name.to_owned(),
            result,
            group: group.map(str::to_owned),
            tier: node.tier.clone(),
            weight: node.weight,
            scored: role != Role::Shown,
            bonus: role == Role::Bonus,
            credit: value.credit().map(|credit| (credit * 100.0).round() / 100.0),
            gain: worth.as_ref().map(|worth| worth.alone).filter(|gain| *gain > 0.0),
            gain_once_uncapped: worth.and_then(|worth| worth.once_uncapped),
            folded: folded.unwrap_or(role == Role::Shown)
                || is_needless
                || first.is_some_and(|first| self.comes_first(first, node)),
            checks: node.checks().into_iter().map(str::to_owned).collect(),
            reason: node.outside.clone().filter(|_| result == Mark::Unmeasured),
            assumed: (!assumed.is_empty()).then(|| assumed.join(" ")),
        }
    }
}
