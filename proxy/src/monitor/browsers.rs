//! How browsers fare in the followed logs, which is a control that costs no fetch.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use crawlsight_facts::outcome::Outcome;

use crate::findings::PathId;

/// In each of two generations.
const MAX_PATHS: usize = 25_000;
const REMEMBERED_FOR: Duration = Duration::from_hours(6);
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
    noted: Instant,
}

impl History {
    fn after(earlier: Option<Self>, is_refused: bool) -> Self {
        let (refused, length) =
            earlier.filter(Self::is_recent).map_or((0, 0), |it| (it.refused, it.length));
        Self {
            refused: refused << 1 | u8::from(is_refused),
            length: u8::BITS.min(length + 1),
            noted: Instant::now(),
        }
    }

    fn is_recent(&self) -> bool {
        self.noted.elapsed() < REMEMBERED_FOR
    }

    /// Scanners pose as browsers and are turned away, so one refusal does not decide.
    fn is_mostly_refused(&self) -> bool {
        2 * self.refused.count_ones() > self.length
    }
}

impl BrowserControl {
    pub fn note(&mut self, path: &str, outcome: Outcome) {
        // A redirect may lead to the page or to a login.
        if outcome == Outcome::Redirected {
            return;
        }
        let (id, is_refused) = (PathId::of(path), outcome != Outcome::Served);
        self.newer.insert(id, History::after(self.history(id), is_refused));
        if self.newer.len() >= MAX_PATHS {
            self.older = std::mem::take(&mut self.newer);
        }
        if outcome != Outcome::NotFound {
            self.whole_site = Some(History::after(self.whole_site, is_refused));
        }
    }

    /// Whether browsers are served a path, if the logs tell.
    pub fn are_served(&self, path: &str, is_public: bool) -> Option<bool> {
        let history = self.history(PathId::of(path))?;
        // Off the public pages, a mix of both is what a login looks like.
        Some(if is_public { !history.is_mostly_refused() } else { history.refused == 0 })
    }

    /// Whether an agent's refusal on a path may be what everyone gets just now.
    pub fn may_be_refused(&self, path: &str) -> bool {
        match self.history(PathId::of(path)) {
            Some(history) => history.refused & 0b11 == 0b11 || history.is_mostly_refused(),
            None => self.whole_site.is_some_and(|site| {
                site.is_recent()
                    && site.length >= SITE_QUORUM
                    && site.refused.count_ones() == site.length
            }),
        }
    }

    fn history(&self, id: PathId) -> Option<History> {
        self.newer.get(&id).or_else(|| self.older.get(&id)).copied().filter(History::is_recent)
    }
}
