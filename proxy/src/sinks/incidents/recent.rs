//! Agents' latest requests. A fault is proved some time after its first bad reply.

use std::collections::VecDeque;
use std::sync::Arc;

use crawlsight_config::Agent;
use crawlsight_facts::outcome::Outcome;

/// Of those that were admitted, of the others, and of the faulty copies.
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
    pub body: Body,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Body {
    /// A log is the witness, or it was not read.
    Unseen,
    /// It is seen again if it fails a check.
    Captured,
    Fails(&'static str),
}

#[derive(Default)]
pub struct RecentRequests([VecDeque<Seen>; 3]);

impl RecentRequests {
    pub fn note(&mut self, seen: Seen) {
        let is_faulty = matches!(seen.body, Body::Fails(_));
        let alike = &mut self.0[usize::from(seen.is_admitted) + usize::from(is_faulty)];
        if alike.len() >= MAX_REQUESTS {
            alike.pop_front();
        }
        alike.push_back(seen);
    }

    pub fn admitted(&self) -> impl DoubleEndedIterator<Item = &Seen> {
        self.0[1].iter()
    }

    pub fn faulty(&self) -> impl Iterator<Item = &Seen> {
        self.0[2].iter()
    }

    pub fn others(&self) -> impl DoubleEndedIterator<Item = &Seen> {
        self.0[0].iter()
    }
}
