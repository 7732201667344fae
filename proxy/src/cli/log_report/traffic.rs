//! What the API would say of a log's traffic.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::admin::Problem;
use crate::admin::traffic::coverage::{self, Coverage};
use crate::admin::traffic::dead_ends::{self, DeadEnd};
use crate::admin::traffic::patience::{self, Patience};
use crate::admin::traffic::referrals::{self, Referrals};
use crate::admin::traffic::table::{self, By, TrafficRow};
use crate::admin::traffic::{Range, Record};

const PATHS_SHOWN: usize = 20;

#[derive(Serialize)]
pub struct Traffic {
    pub agents: Vec<TrafficRow>,
    pub purposes: Vec<TrafficRow>,
    pub sections: Vec<TrafficRow>,
    pub paths: Vec<TrafficRow>,
    pub days: Vec<TrafficRow>,
    pub dead_ends: Vec<DeadEnd>,
    /// None with no sitemap.
    pub coverage: Option<Coverage>,
    pub referrals: Vec<Referrals>,
    pub patience: Vec<Patience>,
}

impl Traffic {
    /// `previous` has each agent's requests in as long a time before `--since`.
    pub fn of(
        record: &dyn Record,
        previous: Option<&BTreeMap<String, u64>>,
    ) -> Result<Self, Problem> {
        let rows = |by, limit| {
            table::Question { by: Some(by), limit, ..Default::default() }.answer(record)
        };
        let mut agents = rows(By::Agent, Some(record.registry().agents().len()))?;
        for row in &mut agents {
            row.previous_requests = previous.map(|all| all.get(row.name()).copied().unwrap_or(0));
        }
        let has_sitemap = record.inventory().page_count() > 0;
        Ok(Self {
            agents,
            purposes: rows(By::Purpose, None)?,
            sections: rows(By::Section, None)?,
            paths: rows(By::Path, Some(PATHS_SHOWN))?,
            days: rows(By::Day, None)?,
            dead_ends: dead_ends::Question::default().answer(record)?,
            coverage: has_sitemap
                .then(|| coverage::Question::default().answer(record))
                .transpose()?,
            referrals: referrals::Question::default().answer(record)?,
            patience: patience::of(record, Range { since: 0, until: None }),
        })
    }
}
