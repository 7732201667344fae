//! Suggestions for a misspelt or misplaced word, and safe quoting of it.

use super::Schema;

const MAX_EXCERPT: usize = 80;

/// Text from the settings, cut short and free of control characters.
pub(crate) fn excerpt(text: &str) -> String {
    let mut excerpt: String = text
        .chars()
        .take(MAX_EXCERPT)
        .map(|c| if c.is_control() { '\u{fffd}' } else { c })
        .collect();
    if text.chars().nth(MAX_EXCERPT).is_some() {
        excerpt.push_str("...");
    }
    excerpt
}

/// The candidate that `word` is most likely a slip for.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = excerpt(word).to_lowercase();
    let likeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        // Edits find typing slips, and Jaro-Winkler finds shortened or lengthened words.
        let by_edits = strsim::normalized_damerau_levenshtein(&word, &candidate);
        let by_start = strsim::jaro_winkler(&word, &candidate);
        (by_edits >= 0.6 || by_start >= 0.82).then_some(by_edits + by_start)
    };
    let scored =
        candidates.into_iter().filter_map(|candidate| Some((likeness(candidate)?, candidate)));
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, candidate)| candidate)
}

/// What to do about a key that `schema` does not have.
pub(super) fn for_unknown_key(key: &str, schema: &Schema, top: &Schema) -> String {
    fn names(schema: &Schema) -> impl Iterator<Item = &'static str> {
        schema.keys.iter().map(|key| key.name)
    }
    let near = nearest(key, names(schema));
    match (near, top.places_of(key)) {
        (Some(near), Some(places)) => format!("did you mean `{near}`? `{key}` belongs {places}"),
        (Some(near), None) => format!("did you mean `{near}`?"),
        (None, Some(places)) => format!("it belongs {places}"),
        (None, None) => {
            let elsewhere = nearest(key, top.tables().into_iter().flat_map(names));
            match elsewhere.and_then(|near| Some((near, top.places_of(near)?))) {
                Some((near, places)) => format!("did you mean `{near}`, which belongs {places}?"),
                None => {
                    format!("the keys here are {}", names(schema).collect::<Vec<_>>().join(", "))
                }
            }
        }
    }
}
