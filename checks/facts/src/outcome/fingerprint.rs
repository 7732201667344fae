//! Loading `fingerprints.toml`, and matching a reply's headers and redirect against it.

use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use regex::Regex;
use serde::Deserialize;
use url::Url;

use super::login::host_and_path;
use super::{Outcome, block_page};
use crate::Reply;
use crate::text::excerpt;

pub(super) const MAX_SIGN_CHARS: usize = 120;

pub(super) static FINGERPRINTS: LazyLock<Fingerprints> = LazyLock::new(|| {
    let table = toml::from_str(include_str!("fingerprints.toml"));
    Fingerprints::new(table.expect("the embedded fingerprints are valid"))
});

pub(super) struct Found {
    pub outcome: Outcome,
    pub vendor: Option<&'static str>,
    pub sign: String,
}

pub(super) struct Fingerprints {
    pub table: Table,
    /// The markers that count on a page of any length. An ordinary page is scanned for these alone.
    pub decisive: Regex,
    /// Every marker, by its index in `markers`.
    pub marker_finder: AhoCorasick,
    pub markers: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Table {
    header: Vec<HeaderPrint>,
    redirect: Vec<RedirectPrint>,
    pub page: Vec<PagePrint>,
    pub wording: Vec<Wording>,
    pub vocabulary: Vocabulary,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct HeaderPrint {
    vendor: String,
    outcome: Outcome,
    name: String,
    value: Option<String>,
    /// The header also comes with pages that are served, so it decides nothing alone.
    #[serde(default)]
    refusals_only: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RedirectPrint {
    vendor: Option<String>,
    outcome: Outcome,
    to: Anywhere,
}

/// A vendor's page. Every condition given must hold.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PagePrint {
    pub vendor: Option<String>,
    pub outcome: Outcome,
    #[serde(default)]
    pub size: Size,
    #[serde(default)]
    pub markup: Vec<Vec<String>>,
    pub headline: Option<WholeLine>,
    pub says: Option<LineStart>,
    pub mentions: Option<Anywhere>,
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub(super) enum Size {
    Any,
    #[default]
    Short,
    Bare,
}

/// How pages of no known vendor put a refusal.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Wording {
    pub outcome: Outcome,
    pub headline: WholeLine,
    pub says: LineStart,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Vocabulary {
    pub on_topic: Anywhere,
    pub explaining: Anywhere,
}

pub(super) type Anywhere = Phrase<false, false>;
pub(super) type LineStart = Phrase<true, false>;
pub(super) type WholeLine = Phrase<true, true>;

/// A list of alternative patterns, tied to the start or to both ends of a line.
#[derive(Deserialize)]
#[serde(try_from = "Vec<String>")]
pub(super) struct Phrase<const START: bool, const END: bool> {
    source: String,
    /// On first use: most are never needed, and together they take longer than a small grade.
    compiled: OnceLock<Regex>,
}

impl<const START: bool, const END: bool> TryFrom<Vec<String>> for Phrase<START, END> {
    type Error = regex::Error;

    fn try_from(alternatives: Vec<String>) -> Result<Self, Self::Error> {
        const LEAD_IN: &str = "^(?:(?:please|sorry|were sorry|but|oops|error|http|status|to continue|[45][0-9][0-9]) )*";
        let (start, end) = match (START, END) {
            (true, true) => (LEAD_IN, "$"),
            (true, false) => (LEAD_IN, "(?: |$)"),
            (false, _) => ("", ""),
        };
        let source = format!("(?m){start}(?:{}){end}", alternatives.join("|"));
        if cfg!(test) {
            Regex::new(&source)?;
        }
        Ok(Self { source, compiled: OnceLock::new() })
    }
}

impl<const START: bool, const END: bool> Phrase<START, END> {
    pub fn find<'a>(&self, text: &'a str) -> Option<&'a str> {
        if text.is_empty() {
            return None;
        }
        let compiled = self
            .compiled
            .get_or_init(|| Regex::new(&self.source).expect("a test compiles every phrase"));
        compiled.find(text).map(|found| found.as_str().trim())
    }
}

impl Fingerprints {
    fn new(table: Table) -> Self {
        let markers_of = |print: &PagePrint| print.markup.concat();
        let markers: Vec<String> = table.page.iter().flat_map(markers_of).collect();
        let decisive =
            table.page.iter().filter(|print| print.size == Size::Any).flat_map(markers_of);
        // A regular expression keeps its vectorised search when it ignores case.
        let decisive: Vec<String> = decisive.map(|marker| regex::escape(&marker)).collect();
        let decisive = Regex::new(&format!("(?i-u){}", decisive.join("|")));
        let marker_finder = AhoCorasick::builder().ascii_case_insensitive(true).build(&markers);
        Self {
            decisive: decisive.expect("the embedded markers are ASCII"),
            marker_finder: marker_finder.expect("the embedded markers are few"),
            markers,
            table,
        }
    }

    pub fn recognise(&'static self, reply: &Reply) -> Option<Found> {
        let by_header = self.by_header(reply);
        let found = match reply.redirect_target() {
            _ if by_header.as_ref().is_some_and(|found| found.outcome != Outcome::Blocked) => None,
            Some(target) => self.by_redirect(&reply.url, &target),
            None => block_page::recognise(self, reply),
        };
        // A page can tell a challenge from a block where its header does not.
        match (found, by_header) {
            (Some(found), Some(header)) if found.vendor != header.vendor => Some(header),
            (found, header) => found.or(header),
        }
    }

    pub fn by_header(&'static self, reply: &Reply) -> Option<Found> {
        let refused = Outcome::of_status(reply.status).is_refusal() && reply.status < 500;
        self.table.header.iter().filter(|print| refused || !print.refusals_only).find_map(|print| {
            let value = reply.header(print.name.as_str())?;
            print.value.as_ref().is_none_or(|wanted| wanted.eq_ignore_ascii_case(value)).then(
                || {
                    // Other values are tokens, which have no place in evidence.
                    let value = print.value.as_ref().map(|value| format!(": {value}"));
                    let sign = format!("the header {}{}", print.name, value.unwrap_or_default());
                    Found { outcome: print.outcome, vendor: Some(&print.vendor), sign }
                },
            )
        })
    }

    pub fn by_redirect(&'static self, from: &Url, to: &Url) -> Option<Found> {
        let (source, target) = (host_and_path(from), host_and_path(to));
        let leads_in = |print: &&RedirectPrint| {
            print.to.find(&target).is_some() && print.to.find(&source).is_none()
        };
        let print = self.table.redirect.iter().find(leads_in)?;
        Some(Found {
            outcome: print.outcome,
            vendor: print.vendor.as_deref(),
            sign: redirect_sign(to),
        })
    }
}

/// The query is left out, because it may hold a token.
pub(super) fn redirect_sign(to: &Url) -> String {
    let address = format!("{}{}", to.host_str().unwrap_or_default(), to.path());
    format!("a redirect to {}", excerpt(&address, MAX_SIGN_CHARS))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_phrase_compiles() {
        assert!(!super::FINGERPRINTS.table.wording.is_empty());
    }
}
