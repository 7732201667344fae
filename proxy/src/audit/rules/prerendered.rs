//! The pages where some agents get content, and a browser gets a shell.

use std::collections::{BTreeSet, HashMap};

use crate::model::finding::PathId;

const SECONDS_KEPT: u64 = 24 * 3600;
const MAX_PAGES: usize = 2000;

/// With those agents, and when they last changed.
#[derive(Default)]
pub struct Prerendered(HashMap<PathId, (BTreeSet<String>, u64)>);

impl Prerendered {
    pub fn contains(&self, path: &str, now: u64) -> bool {
        self.0.get(&PathId::of(path)).is_some_and(|(_, at)| now.abs_diff(*at) < SECONDS_KEPT)
    }

    pub(super) fn set(&mut self, path: &str, token: &str, gets_content: bool, now: u64) {
        let (id, is_known) = (PathId::of(path), self.contains(path, now));
        let (mut agents, at) = self.0.remove(&id).filter(|_| is_known).unwrap_or_default();
        let is_news =
            if gets_content { agents.insert(token.to_owned()) } else { agents.remove(token) };
        if agents.is_empty() {
            return;
        }
        if self.0.len() >= MAX_PAGES
            && let Some(oldest) = self.0.iter().min_by_key(|(_, (_, at))| at).map(|(id, _)| *id)
        {
            self.0.remove(&oldest);
        }
        self.0.insert(id, (agents, if is_news { now } else { at }));
    }
}
