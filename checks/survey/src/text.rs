//! Words.

pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// Whether one of `known`, which bars divide, is a word of `text`.
pub(crate) fn has_word(text: &str, known: &str) -> bool {
    words(text).any(|word| known.split('|').any(|it| it.eq_ignore_ascii_case(word)))
}
