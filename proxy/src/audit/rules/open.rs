//! A site's open findings, and their bounds.

use std::collections::BTreeMap;

use super::PARITY;
use crate::model::finding::{Confidence, Finding, Key, PathId};

/// For each confidence by itself, so that unverified agents cannot crowd out what is confirmed.
pub const MAX_OPEN: usize = 2000;
/// For one check, agent and confidence. Each page that differs is news; each refused one is not.
const MAX_DIFFERING_PATHS: usize = 1000;
const MAX_PATHS: usize = 100;

#[derive(Default)]
pub struct OpenFindings(pub(super) BTreeMap<Key, Finding>);

impl OpenFindings {
    pub fn get(&self, key: &Key) -> Option<&Finding> {
        self.0.get(key)
    }

    pub fn has(&self, key: &Key) -> bool {
        self.0.contains_key(key)
    }

    pub fn all(&self) -> impl Iterator<Item = &Finding> {
        self.0.values()
    }

    pub fn of_check<'a>(&'a self, check: &'a str) -> impl Iterator<Item = &'a Finding> {
        let first = Key { check: check.to_owned(), agent: String::new(), path_id: PathId(0) };
        self.0.range(first..).map(|(_, open)| open).take_while(move |open| open.key.check == check)
    }

    pub fn of_agent(&self, check: &str, agent: &str) -> impl Iterator<Item = &Finding> + use<'_> {
        let key =
            |id| Key { check: check.to_owned(), agent: agent.to_owned(), path_id: PathId(id) };
        self.0.range(key(0)..=key(u64::MAX)).map(|(_, open)| open)
    }

    /// Whether one more path would tell the owner nothing.
    pub fn has_enough_like(&self, key: &Key, confidence: Confidence) -> bool {
        let most = if key.check == PARITY { MAX_DIFFERING_PATHS } else { MAX_PATHS };
        let alike = self.of_agent(&key.check, &key.agent);
        alike.filter(|other| other.confidence == confidence).nth(most - 1).is_some()
    }

    pub fn is_full(&self, confidence: Confidence) -> bool {
        self.all().filter(|other| other.confidence == confidence).count() >= MAX_OPEN
    }
}
