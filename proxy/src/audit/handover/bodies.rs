//! Chooses the pages whose bodies go to the leader. It cannot compare more than its fetch budget allows.

use std::collections::HashMap;
use std::time::{Duration, Instant};

/// So many can go at once after a quiet time.
const BURST: f64 = 16.0;
/// An agent's own copies are believed when three of them differ.
const MOST_ALIKE: u8 = 4;
const MAX_PAGES: usize = 10_000;

pub struct BodyAllowance {
    left: f64,
    filled_at: Instant,
    /// By agent and path: the last body's digest, and how often that has gone.
    sent: HashMap<u64, (u64, u8)>,
    cleared_at: Instant,
}

impl Default for BodyAllowance {
    fn default() -> Self {
        let now = Instant::now();
        Self { left: BURST, filled_at: now, sent: HashMap::new(), cleared_at: now }
    }
}

impl BodyAllowance {
    /// Each page may go again after a `round`.
    pub fn fill(&mut self, per_second: f64, round: Duration) {
        let passed = std::mem::replace(&mut self.filled_at, Instant::now()).elapsed();
        self.left = (self.left + per_second * passed.as_secs_f64()).min(BURST.max(per_second));
        if self.cleared_at.elapsed() > round || self.sent.len() > MAX_PAGES {
            (self.sent, self.cleared_at) = (HashMap::new(), Instant::now());
        }
    }

    /// Half is kept for verified agents' first copies, so that no busy page crowds out the rest.
    pub fn take(&mut self, page: u64, digest: u64, is_verified: bool) -> bool {
        let earlier = self.sent.get(&page);
        let reserve = if is_verified && earlier.is_none() { 0.0 } else { BURST / 2.0 };
        let times = earlier.filter(|(last, _)| *last == digest).map_or(0, |(_, times)| *times);
        let goes = self.left >= reserve + 1.0 && times < MOST_ALIKE;
        if goes {
            self.left -= 1.0;
            self.sent.insert(page, (digest, times + 1));
        }
        goes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_that_keeps_changing_leaves_room_for_others() {
        let mut allowance = BodyAllowance::default();
        assert_eq!((0..100).filter(|_| allowance.take(1, 7, true)).count(), 4);
        assert_eq!((0..100).filter(|digest| allowance.take(2, *digest, true)).count(), 4);
        assert!(!allowance.take(3, 7, false));
        assert_eq!((4..100).filter(|page| allowance.take(*page, 7, true)).count(), 8);
    }
}
