//! Which requests are still judged while they come faster than they are read. The rest are counted.

use std::collections::HashMap;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::Instant;

use crate::model::observation::{Observation, Observed};

const LONG_QUEUE: usize = 1024;
/// A few large bodies are no backlog.
const SHORT_QUEUE: usize = 16;
const PERIOD: Duration = Duration::from_millis(100);
const JUDGED_IN_A_PERIOD: u32 = 10;

/// It goes by the time alone, and never by the outcome, so that shares and streaks stay true. Each
/// verified agent has its own allowance, so that a flood hides no quiet crawler's refusal.
#[derive(Default)]
pub struct Allowances {
    /// A period runs from the first request that is not judged, so that slow judging cannot fill it.
    began: Option<Instant>,
    /// By site and token. None stands for all who are not verified.
    taken: HashMap<Option<(usize, String)>, u32>,
}

/// `next` has just been taken from the queue.
pub fn is_behind(queue: &mpsc::Receiver<Observation>, next: &Observation) -> bool {
    queue.len() > LONG_QUEUE.min(queue.max_capacity() / 2)
        || (memory_taken(next) > 1.0 / 3.0 && queue.len() > SHORT_QUEUE)
}

/// Whether a quarter of the queue, and of the memory for its bodies, is still free.
pub fn has_room(queue: &mpsc::Receiver<Observation>, next: &Observation) -> bool {
    queue.capacity() * 4 >= queue.max_capacity() && memory_taken(next) <= 0.75
}

fn memory_taken(observation: &Observation) -> f64 {
    match &observation.response {
        Observed::Captured(_, held) => held.share_taken(),
        _ => 0.0,
    }
}

impl Allowances {
    pub fn take(&mut self, verified: Option<(usize, &str)>) -> bool {
        if self.began.take_if(|began| began.elapsed() >= PERIOD).is_some() {
            self.taken.clear();
        }
        let taken =
            self.taken.entry(verified.map(|(site, token)| (site, token.into()))).or_default();
        *taken = taken.saturating_add(1);
        if *taken > JUDGED_IN_A_PERIOD {
            self.began.get_or_insert_with(Instant::now);
        }
        *taken <= JUDGED_IN_A_PERIOD
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_flood_takes_no_other_agents_allowance() {
        let mut allowances = Allowances::default();
        for _ in 0..2 {
            for flooder in [None, Some((0, "GPTBot"))] {
                assert_eq!((0..1000).filter(|_| allowances.take(flooder)).count(), 10);
            }
            assert!(
                allowances.take(Some((0, "ClaudeBot"))) && allowances.take(Some((1, "GPTBot")))
            );
            tokio::time::advance(PERIOD).await;
        }
    }
}
