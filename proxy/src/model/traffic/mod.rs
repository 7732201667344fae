//! The record of traffic: what is added to it, and what can be asked of it. Times are in seconds
//! since 1970, unless they say otherwise.

mod query;
mod times;

use std::sync::Arc;

use ahash::HashMap;

pub use query::{Column, Query, Row, Span};
pub use times::Times;

/// What some requests add up to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Measure {
    pub requests: u64,
    pub bytes: u64,
    /// Of the requests, those that were served HTML, and Markdown.
    pub html: u64,
    pub markdown: u64,
    /// The waits for the first byte, added up.
    pub waited_ms: u64,
    pub times: Times,
}

/// What a row's name stands for. Each agent's request is in one row of each of the first three.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Level {
    Site = 0,
    Section = 1,
    Path = 2,
    /// The name is a listed path or a section, and the agent is an assistant.
    Referral = 3,
}

/// Every request is in the row of its hour and in that of its day, by UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Period {
    Hour = 0,
    Day = 1,
    /// Of 32 days, and only for paths. A year of a popular page is then a few rows.
    Month = 2,
}

/// Requests that the record does not tell apart.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Group {
    pub hour: u64,
    /// The section's name stands in for a path that is not kept.
    pub path: Arc<str>,
    /// None for a referral.
    pub section: Option<Arc<str>>,
    pub agent: Arc<str>,
    pub identity: &'static str,
    pub outcome: &'static str,
}

/// When an agent was last served a path, in milliseconds. 0 is never.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LastServed {
    pub at: u64,
    pub verified_at: u64,
}

/// What has come since the record was last written.
#[derive(Default)]
pub struct Batch {
    pub groups: HashMap<Group, Measure>,
    /// By agent and path.
    pub served: HashMap<(Arc<str>, Arc<str>), LastServed>,
}

/// One row of the store.
#[derive(PartialEq, Eq, Hash)]
pub struct RowKey<'a> {
    pub level: Level,
    pub period: Period,
    pub start: u64,
    /// The name, the agent, the identity and the outcome.
    pub labels: [&'a str; 4],
}

impl Measure {
    pub fn add(&mut self, other: &Self) {
        self.requests += other.requests;
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.html += other.html;
        self.markdown += other.markdown;
        self.waited_ms = self.waited_ms.saturating_add(other.waited_ms);
        self.times.add(&other.times);
    }
}

impl Level {
    pub const ALL: [Self; 4] = [Self::Site, Self::Section, Self::Path, Self::Referral];
}

impl Period {
    pub const ALL: [Self; 3] = [Self::Hour, Self::Day, Self::Month];

    pub fn seconds(self) -> u64 {
        match self {
            Self::Hour => 3600,
            Self::Day => 24 * 3600,
            Self::Month => 32 * 24 * 3600,
        }
    }

    pub fn start_of(self, at: u64) -> u64 {
        at - at % self.seconds()
    }

    /// The start of the oldest one that is kept.
    pub fn oldest(self, now: u64) -> u64 {
        let days = match self {
            Self::Hour => 14,
            Self::Day | Self::Month => 400,
        };
        Self::Day.start_of(now.saturating_sub(days * Self::Day.seconds()))
    }
}

impl LastServed {
    pub fn add(&mut self, other: Self) {
        (self.at, self.verified_at) =
            (self.at.max(other.at), self.verified_at.max(other.verified_at));
    }
}

impl Batch {
    pub fn rows(&self) -> HashMap<RowKey<'_>, Measure> {
        let mut rows = HashMap::<_, Measure>::default();
        for (Group { hour, path, section, agent, identity, outcome }, measure) in &self.groups {
            let names = match section {
                Some(section) => {
                    &[(Level::Site, ""), (Level::Section, section), (Level::Path, path)][..]
                }
                None => &[(Level::Referral, &**path)][..],
            };
            for (&(level, name), period) in
                names.iter().flat_map(|it| Period::ALL.map(|one| (it, one)))
            {
                if period == Period::Month && level != Level::Path {
                    continue;
                }
                let labels = [name, agent, identity, outcome];
                let key = RowKey { level, period, start: period.start_of(*hour), labels };
                rows.entry(key).or_default().add(measure);
            }
        }
        rows
    }
}
