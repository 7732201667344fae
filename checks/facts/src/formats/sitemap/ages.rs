//! How old a sitemap's dates are.

use chrono::DateTime;

use super::Entry;
use crate::Reply;

#[derive(Debug)]
pub struct Ages {
    /// The entries with a date that has come.
    pub dated: usize,
    /// The latest such date, and its age in days.
    pub newest: Option<(String, i64)>,
}

impl Ages {
    /// Goes by the reply's own `Date`, so that a recording is judged as on the day it was made.
    pub fn of<'a>(entries: impl Iterator<Item = &'a Entry>, reply: &Reply) -> Option<Self> {
        let today = DateTime::parse_from_rfc2822(reply.header("date")?).ok()?.date_naive();
        // It may already be tomorrow where the site is.
        let days = entries.filter_map(Entry::day).filter(|day| (today - *day).num_days() >= -1);
        let (dated, newest) =
            days.fold((0, None), |(count, newest), day| (count + 1, newest.max(Some(day))));
        Some(Self { dated, newest: newest.map(|day| (day.to_string(), (today - day).num_days())) })
    }
}
