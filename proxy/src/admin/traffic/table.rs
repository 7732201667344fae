//! Requests, bytes and times by one key.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crawlsight_facts::outcome::Outcome;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Format, Range, Record};
use crate::admin::problem::{ApiResult, Problem};
use crate::model::identity::Identity;
use crate::model::traffic::{Column, Level, Measure, Period, Query, Span};
use crate::util::clock;

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum By {
    Path,
    Section,
    #[default]
    Agent,
    Purpose,
    Identity,
    Outcome,
    Hour,
    Day,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Question {
    /// Which site, if there are several.
    pub site: Option<String>,
    /// What the rows are grouped by. By default `agent`.
    pub by: Option<By>,
    /// Agents' tokens, separated by commas.
    pub agent: Option<String>,
    /// Outcomes, separated by commas.
    pub outcome: Option<String>,
    /// Identities, separated by commas. By default all but `failed`, which is impostors.
    pub identity: Option<String>,
    /// One path, as a row names it.
    pub path: Option<String>,
    /// One section, as a row names it.
    pub section: Option<String>,
    /// Such as `30d`, `2026-03-01` or `2026-03-01T12:00:00Z`. By default the whole record.
    pub since: Option<String>,
    /// The end of the period, written as `since` is. By default now.
    pub until: Option<String>,
    /// With `since`, each row gains its requests in the previous period of the same length.
    pub compare: Option<bool>,
    /// By default 100, and all for `hour` and `day`.
    pub limit: Option<usize>,
    /// By default `json`.
    pub format: Option<Format>,
}

#[derive(Serialize, JsonSchema)]
pub struct TrafficRow {
    /// One field, named as `by` is.
    #[serde(flatten)]
    pub key: BTreeMap<&'static str, String>,
    pub requests: u64,
    pub bytes: u64,
    /// Of the wait for the first byte. Null where no source gave a time.
    pub p50_ms: Option<u64>,
    pub p95_ms: Option<u64>,
    /// Those waits, added up.
    pub total_ms: u64,
    /// The requests that were served HTML, and Markdown. Some logs do not say.
    pub html: u64,
    pub markdown: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous_requests: Option<u64>,
}

impl TrafficRow {
    /// The value of its key.
    pub fn name(&self) -> &str {
        self.key.values().next().map_or("", String::as_str)
    }
}

impl By {
    pub fn label(self) -> &'static str {
        ["path", "section", "agent", "purpose", "identity", "outcome", "hour", "day"][self as usize]
    }

    fn period(self) -> Option<Period> {
        match self {
            Self::Hour => Some(Period::Hour),
            Self::Day => Some(Period::Day),
            _ => None,
        }
    }
}

impl Question {
    /// Most requests first, but times in their order.
    pub fn answer(&self, site: &dyn Record) -> ApiResult<Vec<TrafficRow>> {
        let (by, range) = (
            self.by.unwrap_or_default(),
            Range::parse(self.since.as_deref(), self.until.as_deref())?,
        );
        let limit = if self.limit.is_none() && by.period().is_some() {
            usize::MAX
        } else {
            super::limit(self.limit)?
        };
        let most_names = (by == By::Path).then_some(limit);
        let mut sums: Vec<_> =
            self.sums(site, Query { most_names, ..self.query(site, range)? }).into_iter().collect();
        match by.period() {
            Some(_) => drop(sums.drain(..sums.len().saturating_sub(limit))),
            None => {
                sums.sort_by_key(|(_, sum)| Reverse(sum.requests));
                sums.truncate(limit);
            }
        }
        let previous =
            self.compare.filter(|it| *it).map(|_| self.previous(site, range, &sums)).transpose()?;
        let row = |(key, sum): (String, Measure)| TrafficRow {
            previous_requests: previous
                .as_ref()
                .map(|all| all.get(&key).map_or(0, |it| it.requests)),
            key: [(by.label(), key)].into(),
            requests: sum.requests,
            bytes: sum.bytes,
            p50_ms: sum.times.quantile(0.5),
            p95_ms: sum.times.quantile(0.95),
            total_ms: sum.waited_ms,
            html: sum.html,
            markdown: sum.markdown,
        };
        Ok(sums.into_iter().map(row).collect())
    }

    fn previous(
        &self,
        site: &dyn Record,
        range: Range,
        rows: &[(String, Measure)],
    ) -> ApiResult<BTreeMap<String, Measure>> {
        if self.since.is_none() || self.by.and_then(By::period).is_some() {
            return Err(Problem::bad_request(
                "`compare` needs `since`, and cannot be used when `by` is a unit of time",
            ));
        }
        // On the edge that the present period's rows start at, so that none counts in both.
        let start = range.spans().first().map_or(range.since, |span| span.from);
        let length = range.until.unwrap_or_else(clock::now).saturating_sub(start);
        let query =
            self.query(site, Range { since: start.saturating_sub(length), until: Some(start) })?;
        Ok(self.sums(
            site,
            match self.by {
                Some(By::Path) => query.with(Column::Name, rows.iter().map(|(path, _)| path)),
                _ => query,
            },
        ))
    }

    fn sums(&self, site: &dyn Record, query: Query) -> BTreeMap<String, Measure> {
        let (registry, mut sums) = (site.registry(), BTreeMap::<_, Measure>::new());
        for mut row in site.traffic(&query) {
            let key = row.keys.pop().unwrap_or_else(|| clock::rfc3339(row.start));
            let key = match self.by {
                Some(By::Purpose) => {
                    registry.get(&key).map_or("unknown", |it| it.purpose.label()).into()
                }
                Some(By::Day) => key[.."2026-03-01".len()].to_owned(),
                _ => key,
            };
            sums.entry(key).or_default().add(&row.measure);
        }
        sums
    }

    fn query(&self, site: &dyn Record, range: Range) -> ApiResult<Query> {
        let by = self.by.unwrap_or_default();
        let level = match (
            by == By::Path || self.path.is_some(),
            by == By::Section || self.section.is_some(),
        ) {
            (true, true) => {
                return Err(Problem::bad_request("ask about paths or about sections, not both"));
            }
            (true, _) => Level::Path,
            (_, true) => Level::Section,
            _ => Level::Site,
        };
        let columns = match by {
            By::Path | By::Section => &[Column::Name][..],
            By::Agent | By::Purpose => &[Column::Agent],
            By::Identity => &[Column::Identity],
            By::Outcome => &[Column::Outcome],
            By::Hour | By::Day => &[],
        };
        let mut query =
            match words("identity", &self.identity, &Identity::ALL.map(Identity::label))? {
                Some(identities) => {
                    Query::new(level, range.spans(), columns).with(Column::Identity, identities)
                }
                None if by == By::Identity => Query::new(level, range.spans(), columns),
                None => range.query(level, columns),
            };
        let name = self.path.as_ref().or(self.section.as_ref()).map(|name| vec![name.clone()]);
        let agents = super::agents(site, self.agent.as_deref())?;
        let outcomes = words("outcome", &self.outcome, &Outcome::ALL.map(Outcome::label))?;
        let filters = [(Column::Name, name), (Column::Agent, agents), (Column::Outcome, outcomes)];
        query
            .only
            .extend(filters.into_iter().filter_map(|(column, values)| Some((column, values?))));
        query.per = by.period();
        if by == By::Hour {
            query.spans = vec![Span::hours(range.since, range.until)];
        }
        Ok(query)
    }
}

fn words(key: &str, list: &Option<String>, known: &[&str]) -> ApiResult<Option<Vec<String>>> {
    let words: Option<Vec<String>> =
        list.as_ref().map(|list| list.split(',').map(str::to_owned).collect());
    match words.iter().flatten().all(|word| known.contains(&&**word)) {
        true => Ok(words),
        false => Err(Problem::bad_request(format!("`{key}` must be among: {}", known.join(", ")))),
    }
}
