//! Agents' latest requests. A fault is proved some time after its first bad reply.

use std::collections::VecDeque;
use std::sync::Arc;

use crawlsight_config::Agent;
use crawlsight_facts::outcome::Outcome;

/// Of those that were admitted, and of the others.
const MAX_REQUESTS: usize = 2048;

#[derive(Clone)]
pub struct Seen {
    /// In milliseconds.
    pub at: u64,
    pub agent: Arc<Agent>,
    pub is_verified: bool,
    /// As the record names it.
    pub path: Arc<str>,
    pub outcome: Outcome,
    pub is_admitted: bool,
}

#[derive(Default)]
pub struct RecentRequests([VecDeque<Seen>; 2]);

impl RecentRequests {
    pub fn note(&mut self, seen: Seen) {
        let alike = &mut self.0[usize::from(seen.is_admitted)];
        if alike.len() >= MAX_REQUESTS {
            alike.pop_front();
        }
        alike.push_back(seen);
    }

    pub fn admitted(&self) -> impl DoubleEndedIterator<Item = &Seen> {
        self.0[1].iter()
    }

    pub fn others(&self) -> impl DoubleEndedIterator<Item = &Seen> {
        self.0[0].iter()
    }
}
