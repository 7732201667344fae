//! Which unlisted paths get rows of their own in one day, so that a crawl trap cannot fill the disk.

use ahash::{HashMap, HashSet};

use crate::model::finding::PathId;

const KEPT_AT_FIRST_SIGHT: usize = 1000;
/// After those, each further step takes four times as many requests as the one before.
const STEP: usize = 200;
const MAX_KEPT: usize = 2000;
const MAX_COUNTED: usize = 20_000;

#[derive(Default)]
pub struct FrequentPaths {
    day: u64,
    kept: HashSet<PathId>,
    counts: HashMap<PathId, u32>,
}

impl FrequentPaths {
    /// A line that comes a day late shares the newest day's room.
    pub fn keeps(&mut self, path: &str, day: u64) -> bool {
        if day > self.day {
            *self = Self { day, ..Self::default() };
        }
        let (id, kept) = (PathId::of(path), self.kept.len());
        if self.kept.contains(&id) || kept >= MAX_KEPT {
            return self.kept.contains(&id);
        }
        if self.counts.len() >= MAX_COUNTED {
            self.counts.retain(|_, count| {
                *count /= 2;
                *count > 0
            });
        }
        let steps = (kept + 1).saturating_sub(KEPT_AT_FIRST_SIGHT).div_ceil(STEP);
        let count = self.counts.entry(id).or_default();
        *count += 1;
        *count >= 4u32.pow(steps as u32) && self.kept.insert(id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trap_takes_bounded_room_and_shuts_out_no_frequent_path() {
        let mut paths = FrequentPaths::default();
        let kept = (0..200_000).filter(|nth| {
            let is_frequent = *nth > 100_000 && nth % 100 == 0;
            paths.keeps(&if is_frequent { "/gone".into() } else { format!("/trap/{nth}") }, 1)
        });
        assert!((1990..2000).contains(&kept.count()));
        assert!(paths.counts.len() <= MAX_COUNTED && paths.kept.len() == KEPT_AT_FIRST_SIGHT + 1);
        assert!(paths.keeps("/trap/new", 2));
    }
}
