//! Bunny's log: `cache|status|time|bytes|zone|address|referer|URL|edge|User-Agent|id|country`.

use super::fields::{Field, Fields};
use super::words::is_number;
use super::{Entry, Flaw, Format};

const COLUMNS: [(Field, usize); 7] = [
    (Field::Status, 1),
    (Field::Time, 2),
    (Field::Bytes, 3),
    (Field::Client, 5),
    (Field::Referer, 6),
    (Field::Target, 7),
    (Field::UserAgent, 9),
];
const WIDTH: usize = 12;

pub(super) fn parse(line: &str) -> Result<Entry<'_>, Flaw> {
    let values: Vec<_> = line.splitn(WIDTH, '|').collect();
    if !values.get(1..5).is_some_and(|numbers| numbers.iter().all(|it| is_number(it))) {
        return Err(Flaw::Unrecognised);
    }
    if values.len() < WIDTH {
        return Err(Flaw::Cut);
    }
    let mut fields = Fields::default();
    COLUMNS.into_iter().for_each(|(field, at)| fields.offer((field, 0), values[at].into()));
    fields.into_entry(Format::Bunny)
}
