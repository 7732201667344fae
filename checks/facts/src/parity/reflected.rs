//! Finding where a page repeats the visitor's own User-Agent or address.

use std::net::IpAddr;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use regex::Regex;

use crate::text::pattern;

const MAX_REFLECTIONS: usize = 64;
const REFLECTION_BYTES: Range<usize> = 3..1024;
/// How nearly every User-Agent starts, listed or not.
const MOZILLA: &str = "Mozilla/5.0";

/// The rest of a User-Agent: comments, products, contact addresses and serial numbers.
static TAIL: LazyLock<Regex> = LazyLock::new(|| {
    let comment = r"\([^()]{0,160}(?:\)|$)";
    let word = r"[\w.+@:-]*[0-9/@][\w.+@:/?=-]*|compatible|Mobile";
    pattern(&format!(r"\A(?:[ ;,)]*(?:{comment}|(?-u:{word})))*"))
});

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reflection {
    Address,
    Name,
    UserAgent,
}

#[derive(Debug)]
pub struct Reflections {
    finder: Option<AhoCorasick>,
    kinds: Vec<Reflection>,
}

impl Reflections {
    pub fn new(reflections: &[&str]) -> Self {
        let listed = reflections.iter().map(|reflection| reflection.trim());
        let listed = listed
            .filter(|reflection| REFLECTION_BYTES.contains(&reflection.len()))
            .take(MAX_REFLECTIONS);
        let patterns: Vec<&str> = listed.chain([MOZILLA]).collect();
        let kinds = patterns.iter().map(|pattern| match pattern.parse::<IpAddr>() {
            Ok(_) => Reflection::Address,
            Err(_) if pattern.contains('/') => Reflection::UserAgent,
            Err(_) => Reflection::Name,
        });
        let mut builder = AhoCorasick::builder();
        builder.ascii_case_insensitive(true).match_kind(MatchKind::LeftmostLongest);
        Self { kinds: kinds.collect(), finder: builder.build(&patterns).ok() }
    }

    /// In order, and without overlaps.
    pub fn find(&self, text: &str) -> Vec<(Range<usize>, Reflection)> {
        let mut reflections: Vec<(Range<usize>, Reflection)> = Vec::new();
        let in_word =
            |index: usize| text.as_bytes().get(index).is_some_and(u8::is_ascii_alphanumeric);
        for found in self.finder.iter().flat_map(|finder| finder.find_iter(text)) {
            let Range { start, mut end } = found.range();
            let is_taken = reflections.last().is_some_and(|(last, _)| start < last.end);
            if is_taken || in_word(start.wrapping_sub(1)) || in_word(end) {
                continue;
            }
            let rest = text.get(end..).unwrap_or_default();
            let kind = self.kinds[found.pattern()];
            if kind == Reflection::UserAgent || (kind == Reflection::Name && rest.starts_with('/'))
            {
                end += TAIL.find(rest).map_or(0, |tail| tail.as_str().trim_end_matches('.').len());
            }
            reflections.push((start..end, kind));
        }
        reflections
    }
}
