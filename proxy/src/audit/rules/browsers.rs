//! How browsers fare in the followed logs, which is a control that costs no fetch.

use ahash::HashMap;
use crawlsight_facts::outcome::Outcome;

use crate::model::finding::PathId;

/// In each of two generations.
const MAX_PATHS: usize = 25_000;
const SECONDS_KEPT: u64 = 6 * 3600;
/// Fewer lines than these say nothing about a whole site.
const SITE_QUORUM: u32 = 3;

#[derive(Default)]
pub struct BrowserControl {
    newer: HashMap<PathId, History>,
    older: HashMap<PathId, History>,
    whole_site: Option<History>,
}

/// The last eight requests.
#[derive(Clone, Copy)]
struct History {
    /// A bit for each that was refused. The lowest is the latest.
    refused: u8,
    length: u32,
    noted: u64,
}

impl History {
    fn after(earlier: Option<Self>, is_refused: bool, now: u64) -> Self {
        let (refused, length) =
            earlier.filter(|it| it.is_recent(now)).map_or((0, 0), |it| (it.refused, it.length));
        Self {
            refused: refused << 1 | u8::from(is_refused),
            length: u8::BITS.min(length + 1),
            noted: now,
        }
    }

    fn is_recent(&self, now: u64) -> bool {
        now.abs_diff(self.noted) < SECONDS_KEPT
    }

    /// Scanners pose as browsers and are turned away, so one refusal does not decide.
    fn is_mostly_refused(&self) -> bool {
        2 * self.refused.count_ones() > self.length
    }
}

impl BrowserControl {
    pub fn note(&mut self, path: &str, outcome: Outcome, now: u64) {
        // A redirect may lead to the page or to a login.
        if outcome == Outcome::Redirected {
            return;
        }
        let (id, is_refused) = (PathId::of(path), outcome != Outcome::Served);
        self.newer.insert(id, History::after(self.history(id, now), is_refused, now));
        if self.newer.len() >= MAX_PATHS {
            self.older = std::mem::take(&mut self.newer);
        }
        if outcome != Outcome::NotFound {
            self.whole_site = Some(History::after(self.whole_site, is_refused, now));
        }
    }

    /// Whether browsers are served a path, if the logs tell.
    pub fn are_served(&self, path: &str, is_public: bool, now: u64) -> Option<bool> {
        let history = self.history(PathId::of(path), now)?;
        // Off the public pages, a mix of both is what a login looks like.
        Some(if is_public { !history.is_mostly_refused() } else { history.refused == 0 })
    }

    /// Whether an agent's refusal on a path may be what everyone gets just now.
    pub fn may_be_refused(&self, path: &str, now: u64) -> bool {
        match self.history(PathId::of(path), now) {
            Some(history) => history.refused & 0b11 == 0b11 || history.is_mostly_refused(),
            None => self.whole_site.is_some_and(|site| {
                site.is_recent(now)
                    && site.length >= SITE_QUORUM
                    && site.refused.count_ones() == site.length
            }),
        }
    }

    fn history(&self, id: PathId, now: u64) -> Option<History> {
        self.newer.get(&id).or_else(|| self.older.get(&id)).copied().filter(|it| it.is_recent(now))
    }
}
