//! Names and prose as words, so that `nextCursor`, `next_cursor` and `next-cursor` are one name.

use url::Url;

const MAX_WORDS: usize = 400;
#[rustfmt::skip]
const NEGATIONS: [&str; 12] = [
    "no", "not", "never", "without", "cannot", "don", "doesn", "isn", "aren", "won", "lack", "lacks",
];

/// In lower case, split at punctuation and at the humps of camel case.
pub fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for part in text.split(|mark: char| !mark.is_alphanumeric()).filter(|part| !part.is_empty()) {
        let (mut start, mut follows_lower) = (0, false);
        for (at, letter) in part.char_indices() {
            if follows_lower && letter.is_uppercase() {
                words.push(part[start..at].to_lowercase());
                start = at;
            }
            follows_lower = letter.is_lowercase();
        }
        words.push(part[start..].to_lowercase());
        if words.len() >= MAX_WORDS {
            break;
        }
    }
    words
}

/// Whether any word of a text is one of `wanted`.
pub fn has_word(text: &str, wanted: &[&str]) -> bool {
    words(text).iter().any(|word| wanted.contains(&word.as_str()))
}

/// A name's letters and digits, in lower case.
pub fn key(name: &str) -> String {
    name.chars().filter(|it| it.is_alphanumeric()).take(100).flat_map(char::to_lowercase).collect()
}

/// A full stop within a URL or a number ends none.
pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.lines().flat_map(|line| line.split(". ")).flat_map(|it| it.split("; "));
    pieces.map(str::trim).filter(|sentence| !sentence.is_empty())
}

/// Whether a sentence denies the first of its words that passes a test: a negation stands shortly
/// before that word, or right after it.
pub fn denies(sentence: &str, is_subject: impl Fn(&str) -> bool) -> bool {
    let words = words(sentence);
    let Some(at) = words.iter().position(|word| is_subject(word)) else { return false };
    let (before, after) = words.split_at(at);
    let is_negation = |word: &String| NEGATIONS.contains(&word.as_str());
    before.iter().rev().take(5).any(is_negation)
        || after.windows(2).take(5).any(|pair| {
            ["is", "are", "was"].contains(&pair[0].as_str()) && is_negation(&pair[1])
                || ["isn", "aren", "unavailable", "discontinued"].contains(&pair[1].as_str())
        })
}

/// `v1`, `v2beta1`, `2.0` or `2026-01-31`.
pub fn is_version(segment: &str) -> bool {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit());
    let after_v = segment.strip_prefix(['v', 'V']);
    after_v.is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
        || segment.contains(['.', '-']) && segment.split(['.', '-']).all(is_digits)
}

/// The start of a text.
pub fn clip(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// A word of prose or of a command, less the quotes and punctuation around it.
pub fn bare(token: &str) -> &str {
    token.trim_matches(|mark| "\"'`“”‘’()[],;*|\\".contains(mark)).trim_end_matches(['.', ':'])
}

/// The absolute URL that a word of prose or of a command holds.
pub fn url_in(token: &str) -> Option<Url> {
    let start = token.find("https://").or_else(|| token.find("http://"))?;
    let rest = clip(token.get(start..)?, 2048);
    let end = rest.find(['"', '\'', '`', ')', ']']).unwrap_or(rest.len());
    let is_autolink = token[..start].ends_with('<');
    bare(rest[..end].trim_end_matches(|mark| is_autolink && ">.,".contains(mark))).parse().ok()
}
