//! How long each agent waits before it leaves, and the pages that are slower than that.

use std::cmp::Reverse;

use crawlsight_facts::outcome::Outcome;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Range, Record};
use crate::model::traffic::{Column, Level, Query, Row, Times};

/// Fewer departures than these may be chance.
const LEAST_DEPARTURES: u64 = 3;
/// Those with the most requests that were too slow.
const PAGES_TIMED: usize = 200;
const PAGES_SHOWN: usize = 20;

#[derive(Serialize, JsonSchema)]
pub struct Patience {
    pub agent: String,
    /// The requests that it left.
    pub abandoned: u64,
    /// The median of how long it waited for those. Null with fewer than three.
    pub waits_ms: Option<u64>,
    /// Pages on which one request in twenty, of any agent, took about that long or longer.
    pub slower_pages: Vec<SlowPage>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct SlowPage {
    pub path: String,
    pub p95_ms: u64,
}

/// Only of agents that have left a request.
pub fn of(site: &dyn Record, range: Range) -> Vec<Patience> {
    let left = range
        .query(Level::Site, &[Column::Agent])
        .with(Column::Outcome, [Outcome::Abandoned.label()]);
    let mut left = site.traffic(&left);
    left.sort_by_key(|row| Reverse(row.measure.requests));
    let wait_of = |times: &Times| times.quantile(0.5).filter(|_| times.count() >= LEAST_DEPARTURES);
    let least_wait = left.iter().filter_map(|row| wait_of(&row.measure.times)).min();
    let by_page = range.query(Level::Path, &[Column::Name]);
    let timed = Query { most_names: Some(PAGES_TIMED), least_wait, ..by_page };
    let timed = if least_wait.is_some() { site.traffic(&timed) } else { Vec::new() };
    let mut pages: Vec<_> = timed
        .iter()
        .filter_map(|row| Some((Reverse(row.measure.times.quantile(0.95)?), &row.keys[0])))
        .collect();
    pages.sort();
    let patience = |Row { keys, measure, .. }: Row| {
        let waits_ms = wait_of(&measure.times);
        let slower = pages
            .iter()
            .take_while(|(Reverse(p95), _)| waits_ms.is_some_and(|waits| *p95 >= waits));
        let slower = slower
            .take(PAGES_SHOWN)
            .map(|(Reverse(p95_ms), path)| SlowPage { path: (*path).clone(), p95_ms: *p95_ms });
        Patience {
            agent: keys.concat(),
            abandoned: measure.requests,
            waits_ms,
            slower_pages: slower.collect(),
        }
    };
    left.into_iter().map(patience).collect()
}
