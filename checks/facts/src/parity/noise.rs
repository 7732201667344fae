//! What is known to vary on one URL.

use std::collections::VecDeque;

const MAX_SLOTS: usize = 256;

/// The places on a page where browsers were seen to get a fresh nonce, id or time.
///
/// It holds places, never values, and excuses only another nonce, id or time in the same place. So
/// no word, price or short number can hide behind it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Noise {
    /// Oldest first.
    slots: VecDeque<u64>,
}

impl Noise {
    pub(super) fn knows(&self, slot: u64) -> bool {
        self.slots.contains(&slot)
    }

    pub(super) fn learn(&mut self, slots: impl Iterator<Item = u64>) {
        for slot in slots.take(MAX_SLOTS) {
            self.slots.retain(|&known| known != slot);
            if self.slots.len() == MAX_SLOTS {
                self.slots.pop_front();
            }
            self.slots.push_back(slot);
        }
    }
}
