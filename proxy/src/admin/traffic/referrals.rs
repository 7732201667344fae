//! The visitors that assistants send, against what their makers crawl.

use std::cmp::Reverse;

use crawlsight_facts::outcome::Outcome;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Format, Range, Record};
use crate::admin::problem::ApiResult;
use crate::model::referral::{ASSISTANTS, Assistant};
use crate::model::traffic::{Column, Level, Query};

const PAGES_SHOWN: usize = 10;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Question {
    /// Which site, if there are several.
    pub site: Option<String>,
    /// Such as `30d`. By default the whole record.
    pub since: Option<String>,
    /// The end of the period, written as `since` is. By default now.
    pub until: Option<String>,
    /// By default `json`.
    pub format: Option<Format>,
}

#[derive(Serialize, JsonSchema)]
pub struct Referrals {
    pub assistant: &'static str,
    /// A lower bound: many apps send no Referer.
    pub visits: u64,
    /// The requests that the same operator's agents were served.
    pub crawls: u64,
    pub crawls_per_visit: f64,
    /// Where most visits landed. A section stands for its unlisted pages.
    pub pages: Vec<Landing>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Landing {
    pub path: String,
    pub visits: u64,
}

impl Question {
    /// Most visits first.
    pub fn answer(&self, site: &dyn Record) -> ApiResult<Vec<Referrals>> {
        let range = Range::parse(self.since.as_deref(), self.until.as_deref())?;
        let mut landings = site.traffic(&Query::new(
            Level::Referral,
            range.spans(),
            &[Column::Agent, Column::Name],
        ));
        landings.sort_by(|one, other| {
            (other.measure.requests, &one.keys).cmp(&(one.measure.requests, &other.keys))
        });
        let served = range
            .query(Level::Site, &[Column::Agent])
            .with(Column::Outcome, [Outcome::Served.label()]);
        let (served, registry) = (site.traffic(&served), site.registry());
        let row = |assistant: &Assistant| {
            let own = landings.iter().filter(|row| row.keys[0] == assistant.name);
            let visits =
                Some(own.clone().map(|row| row.measure.requests).sum()).filter(|it| *it > 0)?;
            let is_its =
                |token: &str| registry.get(token).is_some_and(|agent| assistant.is_run_by(agent));
            let crawls = served
                .iter()
                .filter(|row| is_its(&row.keys[0]))
                .map(|row| row.measure.requests)
                .sum();
            let pages = own
                .take(PAGES_SHOWN)
                .map(|row| Landing { path: row.keys[1].clone(), visits: row.measure.requests });
            let crawls_per_visit = (crawls as f64 / visits as f64 * 10.0).round() / 10.0;
            Some(Referrals {
                assistant: assistant.name,
                visits,
                crawls,
                crawls_per_visit,
                pages: pages.collect(),
            })
        };
        let mut rows: Vec<_> = ASSISTANTS.iter().filter_map(row).collect();
        rows.sort_by_key(|row| Reverse(row.visits));
        Ok(rows)
    }
}
