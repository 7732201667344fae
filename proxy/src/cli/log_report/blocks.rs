//! When each agent was refused, and for how long. Lines may come somewhat out of order.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::Serialize;

use crate::model::finding::{PathId, folder_of, is_incidental};
use crate::util::clock::Time;

/// Refusals this close together are one block, whatever was served between them.
const SLOT_SECONDS: u64 = 600;
/// Refusals further apart than this are two blocks, though nothing was served between them.
const LONGEST_GAP_SECONDS: u64 = 2 * 24 * 3600;
/// For each agent. The slots hold two years of one that never rests.
const MAX_FOLDERS: usize = 50;
const MAX_SERVED_SLOTS: usize = 110_000;
/// For each folder. Further refusals join the run before them.
const MAX_SLOTS: usize = 10_000;
const MAX_PATHS: usize = 2000;

/// Those of one agent.
#[derive(Default)]
pub struct Refusals {
    /// A path that is closed for good must not lengthen a block of another folder.
    folders: BTreeMap<String, Folder>,
    /// The slots in which it was served any page.
    served: BTreeSet<u64>,
}

#[derive(Default)]
struct Folder {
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
    served_again: Option<u64>,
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
        let name = self.name_for(target);
        self.folders.entry(name.to_owned()).or_default().refused(second, target, path, outcome);
    }

    pub fn served(&mut self, second: u64, target: &str) {
        if self.served.len() < MAX_SERVED_SLOTS && !is_incidental(target) {
            self.served.insert(second / SLOT_SECONDS);
        }
        if let Some(folder) = self.folders.get_mut(self.name_for(target)) {
            folder.served(second, target);
        }
    }

    /// Runs in several folders are one block if no page was served from the start of one to the next.
    pub fn blocks(&self, agent: &str) -> Vec<Block> {
        let mut runs: Vec<_> = self.folders.values().flat_map(Folder::runs).collect();
        runs.sort_by_key(|run| run.first);
        let mut joined: Vec<Run> = Vec::new();
        for run in runs {
            let is_same = |before: &Run| {
                let between = (before.first / SLOT_SECONDS + 1)..run.first / SLOT_SECONDS;
                run.first.saturating_sub(before.last) <= LONGEST_GAP_SECONDS
                    && before.served_again.is_none_or(|at| at > run.first)
                    && (between.is_empty() || self.served.range(between).next().is_none())
            };
            match joined.last_mut().filter(|before| is_same(before)) {
                Some(before) => before.join(run),
                None => joined.push(run),
            }
        }
        let block = |Run { first, last, requests, outcomes, scope, served_again }| Block {
            agent: agent.to_owned(),
            scope,
            outcomes,
            requests,
            first_refused: Time(first),
            last_refused: Time(last),
            served_again: served_again.map(Time),
        };
        joined.into_iter().map(block).collect()
    }

    fn name_for<'a>(&self, target: &'a str) -> &'a str {
        let folder = folder_of(target);
        if self.folders.len() < MAX_FOLDERS || self.folders.contains_key(folder) {
            folder
        } else {
            "/"
        }
    }
}

impl Folder {
    fn refused(&mut self, second: u64, target: &str, path: &str, outcome: &'static str) {
        if self.paths.len() < MAX_PATHS {
            self.paths.insert(PathId::of(target));
        }
        let scope = path.split('?').next().unwrap_or_default().to_owned();
        let run = Run {
            first: second,
            last: second,
            requests: 1,
            outcomes: [outcome].into(),
            scope,
            served_again: None,
        };
        let (slot, is_full) = (second / SLOT_SECONDS, self.slots.len() >= MAX_SLOTS);
        match self.slots.range_mut(..=slot).next_back() {
            Some((own, before)) if *own == slot || is_full => before.join(run),
            _ if is_full => self.slots.values_mut().take(1).for_each(|it| it.join(run.clone())),
            _ => drop(self.slots.insert(slot, run)),
        }
    }

    fn served(&mut self, second: u64, target: &str) {
        let may_count = !self.paths.is_empty() && self.served.len() < MAX_SLOTS;
        if may_count && self.paths.contains(&PathId::of(target)) {
            let (first, last) =
                self.served.entry(second / SLOT_SECONDS).or_insert((second, second));
            (*first, *last) = ((*first).min(second), (*last).max(second));
        }
    }

    fn runs(&self) -> impl Iterator<Item = Run> {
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
        runs.into_iter().map(|run| Run { served_again: self.served_after(run.last), ..run })
    }

    fn served_after(&self, second: u64) -> Option<u64> {
        let later = self.served.range(second / SLOT_SECONDS..);
        later.flat_map(|(_, (first, last))| [*first, *last]).find(|at| *at > second)
    }
}

impl Run {
    fn join(&mut self, other: Self) {
        (self.first, self.last) = (self.first.min(other.first), self.last.max(other.last));
        self.served_again =
            self.served_again.into_iter().chain(other.served_again).find(|at| *at > self.last);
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
        let blocks = refusals.blocks("GPTBot");
        let hours = |it: &Block| {
            let again = it.served_again.map(|at| at.0 / hour);
            (it.first_refused.0 / hour, it.last_refused.0 / hour, again)
        };
        let found: Vec<_> = blocks.iter().map(hours).collect();
        assert_eq!(found, [(1, 5, Some(6)), (20, 20, None), (100, 100, None)]);
        assert_eq!((&*blocks[0].scope, blocks[0].requests), ("/docs/*", 2));
    }

    #[test]
    fn folders_are_one_block_only_while_nothing_is_served() {
        let (mut refusals, hour) = (Refusals::default(), 3600);
        for day in 0..5 {
            refusals.refused(day * 24 * hour, "/admin/", "/admin/", "blocked");
            refusals.served((day * 24 + 1) * hour, "/docs/a");
        }
        for (at, path) in [(60, "/docs/a"), (62, "/blog/a")] {
            refusals.refused(at * hour, path, path, "blocked");
        }
        let blocks = refusals.blocks("GPTBot");
        let found: Vec<_> =
            blocks.iter().map(|it| (&*it.scope, it.first_refused.0 / hour, it.requests)).collect();
        assert_eq!(found, [("/admin/", 0, 5), ("/*", 60, 2)]);
    }
}
