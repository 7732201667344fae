//! The items that one side has had more of in every copy than the other side has in any.

use std::ops::Range;

use super::items::{Item, Items, Role};
use super::standing::Standing;
use super::{Noise, Side};

#[derive(Debug)]
pub struct StableDiff {
    pub agent: Surplus,
    pub browser: Surplus,
}

/// One side's first copy, and those of its items that still set the side apart.
#[derive(Debug)]
pub struct Surplus {
    side: Side,
    pub first: Items,
    candidates: Vec<Candidate>,
}

#[derive(Debug)]
struct Candidate {
    hash: u64,
    /// Its occurrences among the first copy's items.
    items: Range<usize>,
    /// The fewest in any copy of its own side.
    floor: usize,
    /// The most in any copy of the other side.
    ceiling: usize,
}

impl StableDiff {
    pub fn new(agent: Items, browser: Items) -> Self {
        let of_agent = surplus(&agent, &browser, Side::Agent);
        let of_browser = surplus(&browser, &agent, Side::Browser);
        let mut diff = Self {
            agent: Surplus { side: Side::Agent, first: agent, candidates: of_agent },
            browser: Surplus { side: Side::Browser, first: browser, candidates: of_browser },
        };
        diff.agent.add_other(&diff.browser.first);
        diff.browser.add_other(&diff.agent.first);
        diff
    }

    pub fn add(&mut self, side: Side, copy: &Items, noise: &mut Noise) {
        let (own, other) = match side {
            Side::Agent => (&mut self.agent, &mut self.browser),
            Side::Browser => (&mut self.browser, &mut self.agent),
        };
        own.add_own(copy);
        other.add_other(copy);
        if side == Side::Browser {
            let varied = |&&(slot, value): &&(u64, u64)| {
                own.first.stamp(slot).is_some_and(|first| first != value)
            };
            noise.learn(copy.stamps.iter().filter(varied).map(|&(slot, _)| slot));
        }
    }

    /// Drops the stamps that stand in noisy slots.
    pub fn forget(&mut self, noise: &Noise) {
        for Surplus { first, candidates, .. } in [&mut self.agent, &mut self.browser] {
            let is_noise = |item: &Item| matches!(item.role, Role::Stamp { slot } if noise.knows(slot) && first.stamp(slot).is_some());
            candidates
                .retain(|candidate| !first.items[candidate.items.clone()].iter().all(is_noise));
        }
    }

    /// For each candidate, the side that `copy` is like.
    pub fn votes(&self, copy: &Items) -> Vec<Side> {
        let vote = |candidate: &Candidate, own, other| {
            if copy.count(candidate.hash, own) > candidate.ceiling { own } else { other }
        };
        let agent = self.agent.candidates.iter().map(|one| vote(one, Side::Agent, Side::Browser));
        let browser =
            self.browser.candidates.iter().map(|one| vote(one, Side::Browser, Side::Agent));
        agent.chain(browser).collect()
    }
}

impl Surplus {
    /// The occurrences of each candidate, and whether the other side has never had it at all. What
    /// the other side does have is taken for the weightiest occurrences, which are left out.
    pub fn items(&self) -> impl Iterator<Item = (&Item, bool)> {
        self.candidates.iter().flat_map(move |candidate| {
            let items = self.first.items[candidate.items.clone()].iter();
            let items = items.filter(move |item| self.first.counts(item, self.side));
            let mut standings: Vec<_> = items.clone().map(|it| self.first.standing(it)).collect();
            standings.sort_unstable();
            let least = standings.get(candidate.ceiling).copied().unwrap_or(Standing::Content);
            let items = items.filter(move |item| self.first.standing(item) >= least);
            items.map(move |item| (item, candidate.ceiling == 0))
        })
    }

    fn add_own(&mut self, copy: &Items) {
        self.candidates.retain_mut(|candidate| {
            candidate.floor = candidate.floor.min(copy.count(candidate.hash, self.side));
            candidate.floor > candidate.ceiling
        });
    }

    fn add_other(&mut self, copy: &Items) {
        let other = self.side.other();
        let is_explained = |item: &Item| matches!(item.role, Role::Placement { unless } if copy.cover(unless, other) > 0);
        self.candidates.retain_mut(|candidate| {
            candidate.ceiling = candidate.ceiling.max(copy.cover(candidate.hash, other));
            candidate.floor > candidate.ceiling
                && !self.first.items[candidate.items.clone()].iter().any(is_explained)
        });
    }
}

/// Walks both sorted lists once.
fn surplus(own: &Items, other: &Items, side: Side) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    let mut theirs =
        other.items.iter().filter(|it| it.role != Role::Aside).map(|item| item.hash).peekable();
    let mut start = 0;
    for run in own.items.chunk_by(|one, next| one.hash == next.hash) {
        let hash = run[0].hash;
        let mut matches = 0;
        while let Some(their) = theirs.next_if(|&their| their <= hash) {
            matches += usize::from(their == hash);
        }
        if run.len() > matches {
            let items = start..start + run.len();
            candidates.push(Candidate { hash, items, floor: own.count(hash, side), ceiling: 0 });
        }
        start += run.len();
    }
    candidates
}
