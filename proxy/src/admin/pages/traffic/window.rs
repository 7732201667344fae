//! The time that a traffic page is about, cut into a chart's bars.

use crate::admin::pages::links::Link;
use crate::admin::problem::{ApiResult, Problem};
use crate::admin::traffic::Range;
use crate::model::traffic::{Period, Query, Span};
use crate::util::clock::{self, Time};

const HOUR: u64 = 3600;
const DAY: u64 = 24 * HOUR;

/// It starts on an edge of the record's rows, so that no bar but the last is a part of one.
#[derive(Clone, Copy)]
pub struct Window {
    pub length: Length,
    pub since: u64,
    now: u64,
}

#[derive(Clone, Copy)]
pub struct Length {
    pub key: &'static str,
    pub words: &'static str,
    seconds: u64,
    pub bar: u64,
    pub bar_words: &'static str,
}

impl Length {
    pub const DAY: Self = Self::new("24h", "24 hours", DAY, HOUR, "an hour");
    pub const MONTH: Self = Self::new("30d", "30 days", 30 * DAY, DAY, "a day");
    const ALL: [Self; 5] = [
        Self::DAY,
        Self::new("7d", "7 days", 7 * DAY, 6 * HOUR, "six hours"),
        Self::MONTH,
        Self::new("90d", "90 days", 90 * DAY, DAY, "a day"),
        Self::new("1y", "52 weeks", 364 * DAY, 7 * DAY, "a week"),
    ];

    const fn new(
        key: &'static str,
        words: &'static str,
        seconds: u64,
        bar: u64,
        bar_words: &'static str,
    ) -> Self {
        Self { key, words, seconds, bar, bar_words }
    }

    pub fn parse(key: &str) -> ApiResult<Self> {
        let found = Self::ALL.into_iter().find(|it| it.key == key);
        found.or(key.is_empty().then_some(Self::MONTH)).ok_or_else(|| {
            let keys = Self::ALL.map(|it| it.key).join(", ");
            Problem::bad_request(format!("`period` must be one of {keys}"))
        })
    }

    pub fn options(&self) -> Vec<Link> {
        Self::ALL
            .map(|it| Link::new(format!("Last {}", it.words), it.key, it.key == self.key))
            .into()
    }
}

impl Window {
    pub fn ending_at(now: u64, length: Length) -> Self {
        let edge = if length.seconds > DAY { Period::Day } else { Period::Hour };
        let since = (edge.start_of(now) + edge.seconds()).saturating_sub(length.seconds);
        Self { length, since, now }
    }

    pub fn until(&self) -> u64 {
        self.since + self.length.seconds
    }

    pub fn bars(&self) -> usize {
        (self.length.seconds / self.length.bar) as usize
    }

    pub fn start_of(&self, bar: usize) -> u64 {
        self.since + bar as u64 * self.length.bar
    }

    pub fn bar_at(&self, time: u64) -> usize {
        ((time.saturating_sub(self.since) / self.length.bar) as usize).min(self.bars() - 1)
    }

    /// Those that have begun.
    pub fn bars_so_far(&self) -> usize {
        self.bar_at(self.now) + 1
    }

    pub fn label(&self, bar: usize) -> String {
        let start = Time(self.start_of(bar));
        match self.length.bar {
            ..DAY => format!("{} {}", start.day(), start.hour()),
            DAY => start.day(),
            _ => format!("Week from {}", start.day()),
        }
    }

    /// At most `most` evenly spaced times for an axis, with their words.
    pub fn ticks(&self, most: u64) -> Vec<(u64, String)> {
        let is_a_day = self.length.seconds <= DAY;
        let unit = if is_a_day { HOUR } else { self.length.bar.max(DAY) };
        let every = (self.length.seconds / unit).div_ceil(most) * unit;
        let words = |at| if is_a_day { Time(at).hour() } else { Time(at).day() };
        // Under the middle of a bar that is the whole day or week.
        let shift = if unit == self.length.bar && !is_a_day { unit / 2 } else { 0 };
        let times = (self.since..self.until()).step_by(every as usize);
        times.map(|at| (at + shift, words(at))).collect()
    }

    pub fn range(&self) -> Range {
        Range { since: self.since, until: None }
    }

    /// As the API takes it.
    pub fn since_in_words(&self) -> String {
        clock::rfc3339(self.since)
    }

    /// The API's `by` that is no coarser than a bar.
    pub fn finest_key(&self) -> &'static str {
        if self.length.bar < DAY { "hour" } else { "day" }
    }

    /// As long a time before it, if the record keeps that much.
    pub fn previous(&self) -> Option<Range> {
        let since = self.since.checked_sub(self.now - self.since)?;
        (since >= Period::Day.oldest(self.now)).then_some(Range { since, until: Some(self.since) })
    }

    /// The same question, with a row for each bar or less.
    pub fn over_time(&self, query: Query) -> Query {
        match self.length.bar {
            ..DAY => Query {
                per: Some(Period::Hour),
                spans: vec![Span::hours(self.since, None)],
                ..query
            },
            _ => Query { per: Some(Period::Day), ..query },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_period_ends_with_the_present_and_starts_on_an_edge() {
        let now = 20_000 * DAY + 13 * HOUR + 59;
        for length in Length::ALL {
            let window = Window::ending_at(now, length);
            let last = window.start_of(window.bar_at(now));
            assert!((last..last + length.bar).contains(&now), "{}", length.key);
            assert_eq!(window.since % length.bar.min(DAY), 0);
            assert_eq!(window.start_of(window.bars()), window.until());
            assert_eq!(window.previous().is_none(), length.key == "1y");
        }
    }
}
