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
pub struct OpenFindings {
    by_key: BTreeMap<Key, Finding>,
    /// By confidence.
    counts: [usize; 2],
}

impl OpenFindings {
    pub(super) fn insert(&mut self, finding: Finding) {
        self.remove(&finding.key);
        self.counts[finding.confidence as usize] += 1;
        self.by_key.insert(finding.key.clone(), finding);
    }

    pub(super) fn remove(&mut self, key: &Key) -> Option<Finding> {
        self.by_key.remove(key).inspect(|it| self.counts[it.confidence as usize] -= 1)
    }

    pub(super) fn take_all(&mut self) -> impl Iterator<Item = Finding> + use<> {
        std::mem::take(self).by_key.into_values()
    }

    /// To change anything but its key and its confidence.
    pub(super) fn get_mut(&mut self, key: &Key) -> Option<&mut Finding> {
        self.by_key.get_mut(key)
    }

    pub(super) fn all_mut(&mut self) -> impl Iterator<Item = &mut Finding> {
        self.by_key.values_mut()
    }

    pub fn is_empty(&self) -> bool {
        self.by_key.is_empty()
    }

    pub fn get(&self, key: &Key) -> Option<&Finding> {
        self.by_key.get(key)
    }

    pub fn has(&self, key: &Key) -> bool {
        self.by_key.contains_key(key)
    }

    pub fn all(&self) -> impl Iterator<Item = &Finding> {
        self.by_key.values()
    }

    pub fn of_check<'a>(&'a self, check: &'a str) -> impl Iterator<Item = &'a Finding> {
        let first = Key { check: check.to_owned(), agent: String::new(), path_id: PathId(0) };
        self.by_key
            .range(first..)
            .map(|(_, open)| open)
            .take_while(move |open| open.key.check == check)
    }

    pub fn of_agent(&self, check: &str, agent: &str) -> impl Iterator<Item = &Finding> + use<'_> {
        let key =
            |id| Key { check: check.to_owned(), agent: agent.to_owned(), path_id: PathId(id) };
        self.by_key.range(key(0)..=key(u64::MAX)).map(|(_, open)| open)
    }

    /// Whether one more path would tell the owner nothing.
    pub fn has_enough_like(&self, key: &Key, confidence: Confidence) -> bool {
        let most = if key.check == PARITY { MAX_DIFFERING_PATHS } else { MAX_PATHS };
        let alike = self.of_agent(&key.check, &key.agent);
        alike.filter(|other| other.confidence == confidence).nth(most - 1).is_some()
    }

    pub fn is_full(&self, confidence: Confidence) -> bool {
        self.counts[confidence as usize] >= MAX_OPEN
    }
}
