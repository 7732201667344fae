//! Whether prose states a deprecation policy. This is a heuristic, for English.

use crawlsight_facts::text::words::{denies, sentences, words};

const PERIODS: [&str; 8] = ["day", "days", "week", "weeks", "month", "months", "year", "years"];

/// The first sentence that says how long something deprecated stays, how that is announced, or
/// where the policy is.
pub fn stated(prose: &str) -> Option<&str> {
    let is_subject = |word: &str| {
        ["deprecat", "sunset", "retire", "breaking"].iter().any(|stem| word.starts_with(stem))
    };
    sentences(prose).find(|sentence| {
        let words = words(sentence);
        let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
        let is_linked = has(&["policy"]) && (sentence.contains("://") || sentence.contains("]("));
        let is_denied = match has(&PERIODS) {
            true => has(&["policy"]) && denies(sentence, |word| word == "policy"),
            false => denies(sentence, is_subject),
        };
        words.iter().any(|word| is_subject(word))
            && (has(&PERIODS) || has(&["header", "headers", "changelog"]) || is_linked)
            && !is_denied
    })
}

/// Whether a note on something deprecated says what to use instead, or when it goes.
pub fn guides_away(note: &str) -> bool {
    const POINTERS: [&str; 12] = [
        "use",
        "instead",
        "replaced",
        "renamed",
        "moved",
        "favor",
        "favour",
        "see",
        "prefer",
        "superseded",
        "migrate",
        "successor",
    ];
    let is_year =
        |word: &str| word.len() == 4 && word.starts_with("20") && word.parse::<u16>().is_ok();
    sentences(note).any(|sentence| {
        let points = |word: &str| POINTERS.contains(&word);
        let words = words(sentence);
        words.iter().any(|word| is_year(word))
            || words.iter().any(|word| points(word)) && !denies(sentence, points)
            || words.iter().any(|word| word == "instead")
    })
}
