//! Which listed pages agents have fetched, and how old their copies are.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Format, Range, Record};
use crate::admin::problem::ApiResult;
use crate::util::clock::{self, Time};

const USUAL_PATHS: usize = 1000;
const OLDEST_SHOWN: usize = 20;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Question {
    /// Which site, if there are several.
    pub site: Option<String>,
    /// Agents' tokens, separated by commas. By default any agent's fetch counts.
    pub agent: Option<String>,
    /// Such as `30d`. By default the whole record.
    pub since: Option<String>,
    /// The most paths to list in `never`. By default 1,000.
    pub limit: Option<usize>,
    /// By default `json`.
    pub format: Option<Format>,
}

#[derive(Serialize, JsonSchema)]
pub struct Coverage {
    pub listed: usize,
    /// Those that were served to a GET.
    pub fetched: usize,
    /// The first of the others.
    pub never: Vec<String>,
    /// Of the latest copies of the fetched pages.
    pub median_age_seconds: Option<u64>,
    pub oldest: Vec<LastFetch>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct LastFetch {
    pub path: String,
    pub fetched: Time,
}

impl Question {
    pub fn answer(&self, site: &dyn Record) -> ApiResult<Coverage> {
        let since = Range::parse(self.since.as_deref(), None)?.since;
        let (limit, agents) = (
            super::limit(self.limit.or(Some(USUAL_PATHS)))?,
            super::agents(site, self.agent.as_deref())?,
        );
        site.require_inventory()?;
        let mut served: HashMap<_, _> = site.last_served(agents.as_deref()).into_iter().collect();
        let (mut listed, mut never, mut fetched) = (0, Vec::new(), Vec::new());
        super::for_each_page(site, |path| {
            listed += 1;
            match served.remove_entry(path).filter(|(_, last)| last.at / 1000 >= since) {
                Some((path, last)) => fetched.push((last.at / 1000, path)),
                None => never.extend((never.len() < limit).then(|| path.to_owned())),
            }
        });
        never.sort();
        fetched.sort_unstable();
        Ok(Coverage {
            listed,
            fetched: fetched.len(),
            never,
            median_age_seconds: fetched
                .get(fetched.len() / 2)
                .map(|(at, _)| clock::now().saturating_sub(*at)),
            oldest: fetched
                .into_iter()
                .take(OLDEST_SHOWN)
                .map(|(at, path)| LastFetch { path, fetched: Time(at) })
                .collect(),
        })
    }
}
