//! Finds a brand's names in a text, and tells them from look-alikes.

use std::ops::Range;

use regex::{Regex, RegexBuilder, escape};
use unicode_normalization::UnicodeNormalization;

use crate::providers::Brand;

/// Stands where a name was.
pub(super) const MARK: char = '\u{e000}';
const MAX_NAMES: usize = 32;

/// Dropped from the end of a name.
const LEGAL_FORMS: &str = "inc incorporated llc llp ltd limited plc corp corporation co company \
    gmbh ag kg se sa sas sarl srl spa bv nv ab as oy pty pte kk";
/// After a name, these do not make it another's.
const OWN_SEQUELS: &str =
    "group holdings i is has was and or the api app store shop online website";
/// Nor do these, with which a heading says what follows.
const HEADINGS: &str = "overview summary profile review reviews background history introduction \
    description details information facts features products services pricing company";
/// Before a name, these make it another's. Any capitalised word will not do: it may be a verb, a
/// parent company or a German noun.
const OTHERS_PREFIXES: &str = "royal imperial grand saint united national general golden mount \
    fort port lake north south east west northern southern eastern western pacific atlantic";

pub(super) struct Names<'a> {
    brand: &'a Brand,
    /// Each as its words, without a leading "The" or a legal form.
    names: Vec<Vec<String>>,
}

/// Evens out accents, widths and quotation marks, and drops Markdown's emphasis. It keeps case.
pub(super) fn fold(text: &str) -> String {
    let kept = text.nfkd().filter(|it| !matches!(*it, '\u{300}'..='\u{36f}' | '*' | '`' | MARK));
    kept.nfc().map(|it| if matches!(it, '’' | '‘' | 'ʼ') { '\'' } else { it }).collect()
}

/// Of a script that puts spaces between its words, and no endings onto a foreign name.
fn is_spaced(letter: char) -> bool {
    letter.is_alphanumeric() && letter < '\u{590}'
}

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|it| it.eq_ignore_ascii_case(word))
}

/// Whether a marked clause says nothing beside the name, as "## Acme Overview" does.
pub(super) fn is_only_a_heading(clause: &str) -> bool {
    clause.split(|it: char| !it.is_alphabetic()).all(|it| it.is_empty() || is_among(HEADINGS, it))
}

fn words_of(name: &str) -> Vec<String> {
    let name = fold(name).replace('&', " and ");
    let words =
        name.split(|it: char| it.is_whitespace() || matches!(it, ',' | '-' | '!' | '®' | '™'));
    let mut words: Vec<_> =
        words.map(|it| it.trim_end_matches('.')).filter(|it| !it.is_empty()).collect();
    while let [_, .., last] = words[..]
        && (is_among(LEGAL_FORMS, &last.replace('.', "")) || last == "and")
    {
        words.pop();
    }
    let skipped = usize::from(words.len() > 2 && words[0].eq_ignore_ascii_case("the"));
    words.into_iter().skip(skipped).map(str::to_owned).collect()
}

/// Takes "PixelForge", "Pixel Forge" and "Pixel-Forge" for one another.
fn pattern(words: &[String]) -> String {
    const JOINT: &str = "[ -]?";
    let word = |word: &String| {
        if word == "and" {
            return r"(?:and|&|\+)".to_owned();
        }
        let mut last = ' ';
        let letter = |letter: char| {
            let is_hump =
                std::mem::replace(&mut last, letter).is_lowercase() && letter.is_uppercase();
            let joint = if is_hump { JOINT } else { "" };
            format!(
                "{joint}{}{}",
                escape(&letter.to_string()),
                if letter == '\'' { "?" } else { "" }
            )
        };
        word.chars().map(letter).collect()
    };
    words.iter().map(word).collect::<Vec<String>>().join(JOINT)
}

fn any_of(patterns: impl Iterator<Item = String>) -> Option<Regex> {
    let mut patterns: Vec<_> = patterns.filter(|it| !it.is_empty()).collect();
    patterns.sort_by_key(|it| std::cmp::Reverse(it.len()));
    RegexBuilder::new(&patterns.join("|")).case_insensitive(true).build().ok()
}

impl<'a> Names<'a> {
    pub fn of(brand: &'a Brand) -> Self {
        let all = [&brand.name].into_iter().chain(&brand.aliases).take(MAX_NAMES);
        Self { brand, names: all.map(|name| words_of(name)).filter(|it| !it.is_empty()).collect() }
    }

    /// Puts [`MARK`] in place of each name in a folded text.
    pub fn mark(&self, text: &str) -> String {
        let domain = &self.brand.domain.name;
        let patterns = self.names.iter().map(|words| pattern(words)).chain([escape(domain)]);
        let Some(any) = any_of(patterns) else { return text.to_owned() };
        let found: Vec<_> = any.find_iter(text).map(|it| it.range()).collect();
        let is_domain = |at: &Range<usize>| text[at.clone()].eq_ignore_ascii_case(domain);
        let sightings = found.into_iter().map(|at| NameMatch::at(text, at));
        let whole: Vec<_> = sightings.filter(|it| it.is_whole(is_domain(&it.at))).collect();
        let is_ours = |it: &&NameMatch| {
            is_domain(&it.at)
                || (self.is_proper(it) && !self.is_longer(it) && !self.ends_another(it))
        };
        let (mut marked, mut done) = (String::new(), 0);
        for sighting in whole.iter().filter(is_ours) {
            marked += &text[done..sighting.at.start];
            marked.push(MARK);
            done = sighting.at.end;
        }
        marked + &text[done..]
    }

    pub fn are_hinted_at(&self, text: &str) -> bool {
        let patterns = self.names.iter().map(|words| pattern(words));
        let any = any_of(patterns.chain([escape(self.brand.domain.label())]));
        let is_word =
            |it: NameMatch| !it.before.ends_with(is_spaced) && !it.after.starts_with(is_spaced);
        any.is_none_or(|any| any.find_iter(text).any(|it| is_word(NameMatch::at(text, it.range()))))
    }

    /// "drift" is a word, and "Drift" a name, unless the brand writes itself in lower case.
    fn is_proper(&self, sighting: &NameMatch) -> bool {
        let is_as_written = |words: &Vec<String>| words.join(" ") == sighting.text;
        sighting.text.contains(char::is_uppercase)
            || !sighting.text.contains(char::is_lowercase)
            || self.names.iter().any(is_as_written)
    }

    /// Whether it only ends another name, as "Acme" does "Royal Acme".
    fn ends_another(&self, sighting: &NameMatch) -> bool {
        let Some(rest) = sighting.before.strip_suffix(' ') else { return false };
        let last = rest.rsplit(|it: char| !it.is_alphanumeric()).next().unwrap_or_default();
        !sighting.text.contains(' ')
            && last.starts_with(char::is_uppercase)
            && is_among(OTHERS_PREFIXES, last)
            && !self.brand.domain.name.contains(&last.to_lowercase())
    }

    /// Whether it only starts another name, as "Acme" does "Acme Markets".
    fn is_longer(&self, sighting: &NameMatch) -> bool {
        let Some(rest) = sighting.after.strip_prefix(' ') else { return false };
        let next = rest.split(|it: char| !it.is_alphanumeric()).next().unwrap_or_default();
        let (lower, brand) = (next.to_lowercase(), self.brand);
        let is_own_word = brand.categories.iter().chain([&brand.domain.name]);
        !sighting.text.contains(' ')
            && next.starts_with(char::is_uppercase)
            && next.contains(char::is_lowercase)
            && !is_among(LEGAL_FORMS, next)
            && !is_among(OWN_SEQUELS, next)
            && !is_among(HEADINGS, next)
            && !is_own_word
                .into_iter()
                .any(|it| it.to_lowercase().contains(lower.trim_end_matches('s')))
    }
}

struct NameMatch<'a> {
    at: Range<usize>,
    before: &'a str,
    text: &'a str,
    after: &'a str,
}

impl<'a> NameMatch<'a> {
    fn at(text: &'a str, at: Range<usize>) -> Self {
        Self { before: &text[..at.start], text: &text[at.clone()], after: &text[at.end..], at }
    }

    /// Whether it is no part of a longer word, or of another's host name.
    fn is_whole(&self, is_domain: bool) -> bool {
        let goes_on =
            |joint| self.after.strip_prefix(joint).is_some_and(|it| it.starts_with(is_spaced));
        let comes_from =
            |joint| self.before.strip_suffix(joint).is_some_and(|it| it.ends_with(is_spaced));
        let is_host = goes_on('.') && self.after.chars().nth(1).is_some_and(char::is_lowercase);
        let is_in_a_word = (self.text.starts_with(is_spaced) && self.before.ends_with(is_spaced))
            || (self.text.ends_with(is_spaced) && self.after.starts_with(is_spaced));
        !is_in_a_word && !is_host && !comes_from('-') && (is_domain || !comes_from('/'))
    }
}
