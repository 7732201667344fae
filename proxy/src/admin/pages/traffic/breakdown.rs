//! One question to the record, added up both by its key and over time.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crawlsight_facts::outcome::Outcome;

use super::chart::{Ink, Series};
use super::scope::Scope;
use crate::admin::pages::figures::{self, Figure};
use crate::admin::traffic::table::TrafficRow;
use crate::model::traffic::{Column, Measure};

/// Most requests first.
pub struct Breakdown(pub Vec<Part>);

#[derive(Default)]
pub struct Part {
    pub name: String,
    pub sum: Measure,
    bars: Vec<u64>,
    /// The requests of as long a time before.
    pub previous: Option<u64>,
}

/// A row of a table.
#[derive(Default)]
pub struct Line {
    pub name: String,
    pub link: Option<String>,
    pub requests: u64,
    pub previous: Option<u64>,
    pub bytes: u64,
    pub p50_ms: Option<u64>,
    pub p95_ms: Option<u64>,
    pub total_ms: u64,
    pub html: u64,
    pub markdown: u64,
}

impl Breakdown {
    pub fn of(scope: &Scope, by: Column) -> Self {
        let (window, mut parts) = (&scope.window, BTreeMap::<_, Part>::new());
        for row in scope.site.store().traffic(&window.over_time(scope.query(window.range(), by))) {
            let part = parts.entry(row.keys.concat()).or_default();
            part.bars.resize(window.bars(), 0);
            part.bars[window.bar_at(row.start)] += row.measure.requests;
            part.sum.add(&row.measure);
        }
        Self::sorted(parts)
    }

    /// What came only in the period before gains a part too.
    pub fn compared(scope: &Scope, by: Column) -> Self {
        let now = Self::of(scope, by);
        let Some(range) = scope.previous() else { return now };
        let mut parts: BTreeMap<_, _> = now
            .0
            .into_iter()
            .map(|it| (it.name.clone(), Part { previous: Some(0), ..it }))
            .collect();
        for row in scope.site.store().traffic(&scope.query(range, by)) {
            parts.entry(row.keys.concat()).or_default().previous = Some(row.measure.requests);
        }
        Self::sorted(parts)
    }

    fn sorted(parts: BTreeMap<String, Part>) -> Self {
        let mut parts: Vec<_> = parts.into_iter().map(|(name, it)| Part { name, ..it }).collect();
        parts.sort_by_key(|part| Reverse(part.sum.requests));
        Self(parts)
    }

    pub fn grouped(&self, group_of: impl Fn(&str) -> &'static str) -> Self {
        let mut groups = BTreeMap::<_, Part>::new();
        self.0
            .iter()
            .for_each(|it| groups.entry(group_of(&it.name).to_owned()).or_default().add(it));
        Self::sorted(groups)
    }

    pub fn total(&self) -> Line {
        Part::sum_of(&self.0).line(None)
    }

    /// The largest, and the rest as one.
    pub fn series(&self) -> Vec<Series> {
        let count = self.0.iter().filter(|part| part.sum.requests > 0).count();
        let (largest, rest) = self.0[..count].split_at(count.min(Ink::OF_RANKS.len()));
        let named = largest.iter().zip(Ink::OF_RANKS).map(|(it, ink)| it.series(&it.name, ink));
        named.chain(rest.first().map(|_| Part::sum_of(rest).series("others", Ink::Grey))).collect()
    }

    /// Of a breakdown by outcome. Each keeps its place and its colour.
    pub fn outcome_series(&self) -> Vec<Series> {
        let series = |outcome: Outcome| {
            let part =
                self.0.iter().find(|it| it.name == outcome.label() && it.sum.requests > 0)?;
            Some(part.series(&part.name.replace('_', " "), Ink::of(outcome)))
        };
        Outcome::ALL.into_iter().filter_map(series).collect()
    }

    pub fn lines(&self, most: usize, link: impl Fn(&str) -> Option<String>) -> Vec<Line> {
        self.0.iter().take(most).map(|part| part.line(link(&part.name))).collect()
    }

    /// The first bar that has a request.
    pub fn first_bar(&self) -> Option<usize> {
        self.0.iter().filter_map(|part| part.bars.iter().position(|count| *count > 0)).min()
    }
}

impl Part {
    fn sum_of(parts: &[Self]) -> Self {
        let mut sum = Self::default();
        parts.iter().for_each(|part| sum.add(part));
        sum
    }

    fn add(&mut self, other: &Self) {
        self.sum.add(&other.sum);
        self.bars.resize(self.bars.len().max(other.bars.len()), 0);
        self.bars.iter_mut().zip(&other.bars).for_each(|(own, more)| *own += more);
        self.previous = other.previous.map(|more| more + self.previous.unwrap_or(0));
    }

    fn series(&self, name: &str, ink: Ink) -> Series {
        Series { name: name.to_owned(), ink, bars: self.bars.clone() }
    }

    fn line(&self, link: Option<String>) -> Line {
        let Measure { requests, bytes, html, markdown, waited_ms, ref times } = self.sum;
        Line {
            name: self.name.clone(),
            link,
            requests,
            previous: self.previous,
            bytes,
            p50_ms: times.quantile(0.5),
            p95_ms: times.quantile(0.95),
            total_ms: waited_ms,
            html,
            markdown,
        }
    }
}

impl Line {
    pub fn of_page(row: TrafficRow, scope: &Scope) -> Self {
        let TrafficRow { requests, bytes, p50_ms, p95_ms, total_ms, html, markdown, .. } = row;
        let (name, previous) = (row.key.into_values().collect::<String>(), row.previous_requests);
        let link = Some(scope.page_link(&name));
        Self { name, link, requests, previous, bytes, p50_ms, p95_ms, total_ms, html, markdown }
    }

    pub fn change(&self) -> String {
        self.previous.map_or_else(|| "–".into(), |before| figures::change(self.requests, before))
    }

    pub fn median(&self) -> String {
        self.p50_ms.map_or_else(|| "–".into(), |millis| millis.in_time())
    }

    pub fn slowest(&self) -> String {
        self.p95_ms.map_or_else(|| "–".into(), |millis| millis.in_time())
    }

    /// A log may give no times, and then their sum is not known to be nothing.
    pub fn origin_time(&self) -> String {
        self.p50_ms.map_or_else(|| "–".into(), |_| self.total_ms.in_time())
    }

    pub fn markdown_share(&self) -> String {
        figures::share(self.markdown, self.html + self.markdown)
    }

    pub fn markdown_percent(&self) -> u64 {
        (self.markdown * 100).div_ceil((self.html + self.markdown).max(1))
    }

    /// Of the first, which is the largest.
    pub fn percent_in(&self, lines: &[Self]) -> u64 {
        (self.requests * 100).div_ceil(lines.first().map_or(1, |first| first.requests.max(1)))
    }
}
