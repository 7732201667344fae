//! A question to the record.

use super::{Level, Measure, Period};

/// The latest time that a database takes.
const END: u64 = i64::MAX as u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    Name = 0,
    Agent = 1,
    Identity = 2,
    Outcome = 3,
}

/// The rows of one period that start from `from`, and before `to`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub period: Period,
    pub from: u64,
    pub to: u64,
}

#[derive(Clone)]
pub struct Query {
    pub level: Level,
    pub spans: Vec<Span>,
    /// Each column must have one of its values.
    pub only: Vec<(Column, Vec<String>)>,
    /// Rows are added up where these columns agree.
    pub by: Vec<Column>,
    /// And where they start in the same one of these.
    pub per: Option<Period>,
    /// Only so many names count: those with the most requests.
    pub most_names: Option<usize>,
    /// In choosing those names, only requests that waited so many milliseconds count.
    pub least_wait: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// The values of [`Query::by`].
    pub keys: Vec<String>,
    /// 0 without [`Query::per`].
    pub start: u64,
    pub measure: Measure,
}

impl Query {
    pub fn new(level: Level, spans: Vec<Span>, by: &[Column]) -> Self {
        Self {
            level,
            spans,
            only: Vec::new(),
            by: by.to_vec(),
            per: None,
            most_names: None,
            least_wait: None,
        }
    }

    /// The same time as [`Query::spans`], in the fewest rows.
    pub fn fewest_spans(&self, now: u64) -> Vec<Span> {
        match self.level == Level::Path && self.per.is_none() {
            true => self.spans.iter().flat_map(|span| span.in_months(now)).collect(),
            false => self.spans.clone(),
        }
    }

    pub fn with(mut self, column: Column, values: impl IntoIterator<Item: ToString>) -> Self {
        self.only.push((column, values.into_iter().map(|value| value.to_string()).collect()));
        self
    }
}

impl Span {
    /// Every hour that the time touches.
    pub fn hours(since: u64, until: Option<u64>) -> Self {
        Self { period: Period::Hour, from: Period::Hour.start_of(since), to: until.unwrap_or(END) }
    }

    /// The same time in fewer rows of paths. A month that has lost a day to its age is not used.
    pub fn in_months(self, now: u64) -> Vec<Self> {
        let month = Period::Month;
        let first = self.from.max(month.oldest(now)).next_multiple_of(month.seconds());
        let last = if self.to == END { END } else { month.start_of(self.to) };
        if self.period != Period::Day || first >= last {
            return vec![self];
        }
        let months = Self { period: month, from: first, to: last };
        let spans = [Self { to: first, ..self }, months, Self { from: last, ..self }];
        spans.into_iter().filter(|span| span.from < span.to).collect()
    }

    /// Whole days, with hours at each end. Where the hours are no longer kept, their day stands in.
    pub fn covering(since: u64, until: Option<u64>, now: u64) -> Vec<Self> {
        let (Self { from, to, .. }, day) = (Self::hours(since, until), Period::Day);
        let edge = |at: u64, rounds_up: bool| match rounds_up == (at >= Period::Hour.oldest(now)) {
            true => at.next_multiple_of(day.seconds()),
            false => day.start_of(at),
        };
        let (first, last) = (edge(from, true), until.map_or(END, |until| edge(until, false)));
        let hours = |from, to| Self { period: Period::Hour, from, to };
        let spans = match first < last {
            true => vec![
                hours(from, first),
                Self { period: day, from: first, to: last },
                hours(last, to),
            ],
            false => vec![hours(from, to)],
        };
        spans.into_iter().filter(|span| span.from < span.to && since < to).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: u64 = 3600;
    const NOW: u64 = 100 * 24 * HOUR;

    fn hours_of(since: u64, until: Option<u64>) -> Vec<(Period, u64, u64)> {
        let spans = Span::covering(since * HOUR, until.map(|it| it * HOUR), NOW).into_iter();
        spans.map(|it| (it.period, it.from / HOUR, it.to.min(NOW) / HOUR)).collect()
    }

    #[test]
    fn months_stand_in_for_whole_days_that_are_still_kept() {
        let day = 24 * HOUR;
        let days_of = |from: u64, to: u64, now: u64| -> Vec<_> {
            let span = Span { period: Period::Day, from: from * day, to: to * day };
            span.in_months(now * day).iter().map(|it| (it.from / day, it.to / day)).collect()
        };
        assert_eq!(days_of(10, 100, 100), [(10, 32), (32, 96), (96, 100)]);
        assert_eq!(days_of(10, 100, 440), [(10, 64), (64, 96), (96, 100)]);
        assert_eq!(days_of(10, 60, 100), [(10, 60)]);
    }

    #[test]
    fn spans_cover_the_time_once() {
        use Period::{Day, Hour};
        assert_eq!(hours_of(0, None), [(Day, 0, 2400)]);
        assert_eq!(hours_of(2310, Some(2315)), [(Hour, 2310, 2315)]);
        assert_eq!(
            hours_of(2300, Some(2330)),
            [(Hour, 2300, 2304), (Day, 2304, 2328), (Hour, 2328, 2330)]
        );
        assert_eq!(hours_of(30, Some(35)), [(Day, 24, 48)]);
        assert_eq!(hours_of(35, Some(30)), []);
    }
}
