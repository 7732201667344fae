//! The commonest items of a stream, in constant memory (Misra and Gries, in batches).

use std::collections::HashMap;

const CAPACITY: usize = 8192;

pub struct Top<Item> {
    slots: HashMap<u64, Slot<Item>>,
    pub total: u64,
    /// Items were forgotten to make room, so a count may be too low.
    pub has_forgotten: bool,
}

struct Slot<Item> {
    item: Item,
    count: u64,
    /// The count, less what each round of forgetting took.
    weight: u64,
}

impl<Item> Default for Top<Item> {
    fn default() -> Self {
        Self { slots: HashMap::new(), total: 0, has_forgotten: false }
    }
}

impl<Item> Top<Item> {
    pub fn add(&mut self, key: u64, item: impl FnOnce() -> Item) {
        let slot =
            self.slots.entry(key).or_insert_with(|| Slot { item: item(), count: 0, weight: 0 });
        slot.count += 1;
        slot.weight += 1;
        self.total += 1;
        if self.slots.len() > CAPACITY {
            self.forget_the_rarer_half();
        }
    }

    pub fn into_counts(self) -> impl Iterator<Item = (Item, u64)> {
        self.slots.into_values().map(|slot| (slot.item, slot.count))
    }

    fn forget_the_rarer_half(&mut self) {
        let mut weights: Vec<_> = self.slots.values().map(|slot| slot.weight).collect();
        let median = *weights.select_nth_unstable(CAPACITY / 2).1;
        self.slots.retain(|_, slot| {
            slot.weight = slot.weight.saturating_sub(median);
            slot.weight > 0
        });
        self.has_forgotten = true;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_common_item_that_comes_late_outlasts_a_flood_of_rare_ones() {
        let mut top = Top::default();
        for key in 1..200_000 {
            top.add(key, || key);
            if key > 100_000 && key % 100 == 0 {
                top.add(0, || 0);
            }
            assert!(top.slots.len() <= CAPACITY);
        }
        assert!(top.has_forgotten);
        assert_eq!(top.into_counts().max_by_key(|&(_, count)| count), Some((0, 999)));
    }
}
