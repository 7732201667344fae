//! The questions that the record answers, for the API, the pages and `crawlsight logs` alike.

pub mod coverage;
pub mod dead_ends;
pub mod exposure;
pub mod patience;
pub mod policy_trial;
mod record;
pub mod referrals;
pub mod table;

use crawlsight_facts::text::excerpt;
use schemars::JsonSchema;
use serde::Deserialize;

pub use record::Record;

use super::problem::{ApiResult, Problem};
use crate::model::identity::Identity;
use crate::model::traffic::{Column, Level, Query, Span};
use crate::util::clock;

const USUAL_ROWS: usize = 100;
const MAX_ROWS: usize = 100_000;

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Json,
    Csv,
}

/// The time that a question is about.
#[derive(Clone, Copy)]
pub struct Range {
    pub since: u64,
    pub until: Option<u64>,
}

impl Range {
    pub fn parse(since: Option<&str>, until: Option<&str>) -> ApiResult<Self> {
        let read = |key: &str, text: Option<&str>| {
            let refuse = |hint| Problem::bad_request(format!("`{key}` is not a time: {hint}"));
            text.map(clock::parse_moment).transpose().map_err(refuse)
        };
        let (since, until) = (read("since", since)?.unwrap_or(0), read("until", until)?);
        if until.is_some_and(|until| until < since) {
            return Err(Problem::bad_request("`since` must be earlier than `until`"));
        }
        Ok(Self { since, until })
    }

    pub fn spans(self) -> Vec<Span> {
        Span::covering(self.since, self.until, clock::now())
    }

    /// Of agents' requests, with impostors left out.
    pub fn query(self, level: Level, by: &[Column]) -> Query {
        let identities = [Identity::Verified, Identity::Unverifiable].map(Identity::label);
        Query::new(level, self.spans(), by).with(Column::Identity, identities)
    }
}

pub fn limit(asked: Option<usize>) -> ApiResult<usize> {
    let limit = Some(asked.unwrap_or(USUAL_ROWS)).filter(|limit| (1..=MAX_ROWS).contains(limit));
    limit.ok_or_else(|| Problem::bad_request(format!("`limit` must be 1 to {MAX_ROWS}")))
}

/// The tokens of a list between commas, in any letter case.
pub fn agents(site: &dyn Record, list: Option<&str>) -> ApiResult<Option<Vec<String>>> {
    let known = site.registry().agents();
    let token = |name: &str| {
        let found = known.iter().find(|agent| agent.token.eq_ignore_ascii_case(name.trim()));
        let unknown =
            || format!("there is no agent {:?}. /api/v1/agents lists them", excerpt(name, 60));
        found.map(|agent| agent.token.clone()).ok_or_else(|| Problem::bad_request(unknown()))
    };
    list.map(|list| list.split(',').map(token).collect()).transpose()
}

/// Calls `each` with the key paths and the pages of the inventory, each once.
pub fn for_each_page(site: &dyn Record, mut each: impl FnMut(&str)) {
    let (inventory, keys) = (site.inventory(), site.key_paths());
    keys.iter().filter(|key| inventory.section_of(key).is_none()).for_each(|key| each(key));
    inventory.pages().for_each(each);
}
