//! What is known to vary on one URL.

use std::collections::VecDeque;

use super::Difference;
use super::tokens::{hash, mix};

const MAX_SLOTS: usize = 256;
const MAX_SLIGHT: usize = 64;

/// What earlier comparisons of a URL have learnt. No cloaking can hide behind it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Noise {
    /// The places where browsers were seen to get a fresh nonce, id or time, oldest first. They
    /// excuse only another such value.
    slots: VecDeque<u64>,
    /// The slight differences that have been proved, oldest first.
    slight: VecDeque<u64>,
    /// The most variants of the page that browsers got in one comparison, if that is over one.
    pub(super) variants: usize,
    /// Another page or agent of the site has a slight difference, so one more is no surprise.
    pub(super) expects_slight: bool,
}

impl Noise {
    /// Takes over the slight differences that were proved on another page of the same site.
    pub fn share_slight(&mut self, other: &Self) {
        other.slight.iter().for_each(|&identity| self.remember(identity));
        self.expects_slight = !self.slight.is_empty();
    }

    pub(super) fn knows(&self, slot: u64) -> bool {
        self.slots.contains(&slot)
    }

    pub(super) fn is_proved(&self, slight: &Difference) -> bool {
        self.slight.contains(&identity(slight))
    }

    pub(super) fn prove(&mut self, slight: &Difference) {
        self.remember(identity(slight));
    }

    fn remember(&mut self, identity: u64) {
        if !self.slight.contains(&identity) {
            self.slight.drain(..(self.slight.len() + 1).saturating_sub(MAX_SLIGHT));
            self.slight.push_back(identity);
        }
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

/// Less any figures, which may be counts or times.
fn identity(difference: &Difference) -> u64 {
    mix([&difference.agent, &difference.browser]
        .map(|side| hash(&side.as_deref().unwrap_or_default().replace(char::is_numeric, ""))))
}
