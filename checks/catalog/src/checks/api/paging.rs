//! Ways to page a list, which REST and GraphQL share.

use std::collections::BTreeMap;

use super::share::Share;
use crate::{Evidence, Judgement, Verdict};

/// The server gives these out, so its answer must hold the next one.
#[rustfmt::skip]
const CURSORS: [&str; 14] = [
    "cursor", "after", "pagetoken", "nexttoken", "nextpagetoken", "continuationtoken", "continuation",
    "marker", "pagecursor", "startcursor", "pageafter", "nextcursor", "paginationtoken", "skiptoken",
];
/// A client works these out for itself.
#[rustfmt::skip]
const POSITIONS: [&str; 15] = [
    "startingafter", "sinceid", "afterid", "maxid", "offset", "skip", "startindex", "startat",
    "pageoffset", "page", "pagenumber", "pagenum", "pageno", "pageindex", "pageable",
];
#[rustfmt::skip]
const SIZES: [&str; 10] = [
    "limit", "perpage", "pagesize", "size", "maxresults", "first", "top", "take", "count", "pagelimit",
];

pub enum Paging {
    /// By the parameter with this key.
    By(&'static str),
    /// A predicate that says what is missing.
    Lacking(&'static str),
}

impl Paging {
    /// `gives_next` is whether the answer leads to the next page, or may for all that is known.
    pub fn of(keys: &[&str], gives_next: bool) -> Self {
        let find = |names: &[&'static str]| names.iter().copied().find(|name| keys.contains(name));
        let has_size = find(&SIZES).is_some();
        // Alone, `after` and `start` are as likely to be dates.
        let cursor = find(&CURSORS).filter(|name| *name != "after" || has_size || gives_next);
        match (cursor, find(&POSITIONS).or(find(&["start", "from"]).filter(|_| has_size))) {
            (Some(name), _) if gives_next => Self::By(name),
            (_, Some(name)) => Self::By(name),
            (Some(_), None) => Self::Lacking("takes a cursor, but gives none back"),
            (None, None) if has_size => Self::Lacking("takes a size, but no position"),
            (None, None) => Self::Lacking("has no paging"),
        }
    }
}

pub fn leads_on(key: &str) -> bool {
    key.starts_with("next")
        || ["cursor", "marker", "continuation", "pagetoken"].iter().any(|it| key.contains(it))
        || ["after", "links", "paging", "pagination", "pageinfo", "odatanextlink"].contains(&key)
}

/// Short fixed lists need no paging, so it is enough that most lists have it, and in one way.
pub fn judge(lists: &[(String, Paging)], evidence: Evidence) -> Judgement {
    let mut ways: BTreeMap<&str, usize> = BTreeMap::new();
    for (_, paging) in lists {
        if let Paging::By(name) = paging {
            *ways.entry(name).or_default() += 1;
        }
    }
    let usual = ways.iter().max_by_key(|(_, count)| **count).map(|(name, _)| *name);
    let mut share = Share::default();
    for (name, paging) in lists {
        share.add(match paging {
            Paging::By(way) if Some(*way) == usual => None,
            Paging::By(way) => Some(format!("{name} pages by `{way}`")),
            Paging::Lacking(what) => Some(format!("{name} {what}")),
        });
    }
    let what = usual.map_or("lists that page".into(), |way| format!("lists that page by `{way}`"));
    let mut judgement = share.judge(&what, [0.0, 0.6], evidence);
    if share.met * 10 < ways.values().sum::<usize>() * 9 {
        judgement.verdict = judgement.verdict.min(Verdict::Partial);
    }
    judgement
}
