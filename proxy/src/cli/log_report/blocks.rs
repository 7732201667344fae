//! When each agent was refused, and for how long. Lines may come somewhat out of order.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::Serialize;

use crate::model::finding::PathId;
use crate::util::clock::Time;

/// Refusals this close together are one block, whatever was served between them.
const SLOT_SECONDS: u64 = 600;
/// Refusals further apart than this are two blocks, though nothing was served between them.
const LONGEST_GAP_SECONDS: u64 = 2 * 24 * 3600;
/// For each agent. The slots hold more than a year of one that is always refused.
const MAX_SLOTS: usize = 60_000;
const MAX_PATHS: usize = 10_000;

/// Those of one agent.
#[derive(Default)]
pub struct Refusals {
    slots: BTreeMap<u64, Run>,
    paths: HashSet<PathId>,
    /// The first and last time in each slot at which it was served a path that it had been refused.
    served: BTreeMap<u64, (u64, u64)>,
}

#[derive(Clone)]
struct Run {
    first: u64,
    last: u64,
    requests: u64,
    outcomes: BTreeSet<&'static str>,
    scope: String,
}

#[derive(Serialize)]
pub struct Block {
    pub agent: String,
    /// A path, or a pattern such as `/docs/*`.
    pub scope: String,
    pub outcomes: BTreeSet<&'static str>,
    pub requests: u64,
    pub first_refused: Time,
    pub last_refused: Time,
    /// When it was next served a path that it had been refused.
    pub served_again: Option<Time>,
}

impl Refusals {
    /// `path` is safe to show.
    pub fn refused(&mut self, second: u64, target: &str, path: &str, outcome: &'static str) {
        if self.paths.len() < MAX_PATHS {
            self.paths.insert(PathId::of(target));
        }
        let scope = path.split('?').next().unwrap_or_default().to_owned();
        let run =
            Run { first: second, last: second, requests: 1, outcomes: [outcome].into(), scope };
        let (slot, is_full) = (second / SLOT_SECONDS, self.slots.len() >= MAX_SLOTS);
        match self.slots.range_mut(..=slot).next_back() {
            Some((own, before)) if *own == slot || is_full => before.join(run),
            _ if is_full => self.slots.values_mut().take(1).for_each(|it| it.join(run.clone())),
            _ => drop(self.slots.insert(slot, run)),
        }
    }

    pub fn served(&mut self, second: u64, target: &str) {
        let may_count = !self.paths.is_empty() && self.served.len() < MAX_SLOTS;
        if may_count && self.paths.contains(&PathId::of(target)) {
            let (first, last) =
                self.served.entry(second / SLOT_SECONDS).or_insert((second, second));
            (*first, *last) = ((*first).min(second), (*last).max(second));
        }
    }

    pub fn blocks(&self, agent: &str) -> impl Iterator<Item = Block> {
        let mut runs: Vec<Run> = Vec::new();
        for run in self.slots.values().cloned() {
            let goes_on = |before: &Run| {
                let gap = run.first.saturating_sub(before.last);
                let was_over = self.served_after(before.last).is_some_and(|at| at < run.first);
                gap <= SLOT_SECONDS || (gap <= LONGEST_GAP_SECONDS && !was_over)
            };
            match runs.last_mut().filter(|before| goes_on(before)) {
                Some(before) => before.join(run),
                None => runs.push(run),
            }
        }
        runs.into_iter().map(move |Run { first, last, requests, outcomes, scope }| Block {
            agent: agent.to_owned(),
            scope,
            outcomes,
            requests,
            first_refused: Time(first),
            last_refused: Time(last),
            served_again: self.served_after(last).map(Time),
        })
    }

    fn served_after(&self, second: u64) -> Option<u64> {
        let later = self.served.range(second / SLOT_SECONDS..);
        later.flat_map(|(_, (first, last))| [*first, *last]).find(|at| *at > second)
    }
}

impl Run {
    fn join(&mut self, other: Self) {
        (self.first, self.last) = (self.first.min(other.first), self.last.max(other.last));
        self.requests += other.requests;
        self.outcomes.extend(other.outcomes);
        if self.scope != other.scope {
            let mut folders = self.scope.rmatch_indices('/').map(|(at, _)| &self.scope[..=at]);
            let common = folders.find(|folder| other.scope.starts_with(folder));
            self.scope = format!("{}*", common.unwrap_or("/"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_lasts_until_a_refused_path_is_served() {
        let (mut refusals, hour) = (Refusals::default(), 3600);
        for (at, path) in [(1, "/docs/a"), (5, "/docs/b"), (20, "/docs/a"), (100, "/docs/a")] {
            refusals.refused(at * hour, path, path, "blocked");
        }
        refusals.served(3 * hour, "/");
        refusals.served(6 * hour, "/docs/b");
        let blocks: Vec<_> = refusals.blocks("GPTBot").collect();
        let hours = |it: &Block| {
            let again = it.served_again.map(|at| at.0 / hour);
            (it.first_refused.0 / hour, it.last_refused.0 / hour, again)
        };
        let found: Vec<_> = blocks.iter().map(hours).collect();
        assert_eq!(found, [(1, 5, Some(6)), (20, 20, None), (100, 100, None)]);
        assert_eq!((&*blocks[0].scope, blocks[0].requests), ("/docs/*", 2));
    }
}
