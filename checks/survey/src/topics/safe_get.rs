//! Which of an API's GETs may be sent. No list of verbs is whole, so one needs a sign that it only
//! reads, and no sign that it acts.

use crawlsight_facts::formats::openapi::description::Operation;
use crawlsight_facts::http::side_effects::{effects, translations, verbs};
use crawlsight_facts::text::words::{has_word, is_version, words};

/// Verbs that are nouns too, and so are taken for verbs only where they come first.
#[rustfmt::skip]
const OPENERS: &[&str] = &[
    "assign", "ban", "bill", "block", "broadcast", "build", "bump", "calculate", "call", "capture",
    "change", "collect", "commit", "complete", "compute", "convert", "copy", "crawl", "dispatch", "do",
    "edit", "email", "end", "fix", "force", "fulfill", "grant", "handle", "insert", "issue",
    "launch", "mail", "make", "merge", "modify", "move", "perform", "place", "populate", "print",
    "process", "push", "queue", "release", "remind", "rename", "repair", "replace", "replay", "resolve",
    "save", "scan", "schedule", "settle", "ship", "transfer", "upgrade", "upload", "void", "warm",
    "withdraw", "write",
];
/// What makes a noun of a verb, as in `senders`.
const NOUN_ENDINGS: [&str; 7] = ["ers", "ing", "ings", "ance", "ances", "ions", "lations"];
const READS: [&str; 10] =
    ["get", "list", "read", "fetch", "retrieve", "return", "show", "search", "find", "give"];
/// Other first words of a summary that tell of no action.
#[rustfmt::skip]
const LOOKS: [&str; 12] = [
    "all", "browse", "check", "count", "describe", "display", "for", "lookup", "only", "provide", "query", "view",
];
/// A word before one of these is likely to be a verb.
const DETERMINERS: [&str; 9] = ["a", "all", "an", "any", "each", "every", "state", "the", "your"];
const NO_PLURALS: [&str; 3] = ["mms", "sms", "tts"];
/// Last words of a path that name data, and are no plural.
#[rustfmt::skip]
const DATA: [&str; 22] = [
    "about", "account", "all", "api", "catalog", "count", "current", "data", "health", "healthz", "history",
    "index", "info", "inventory", "latest", "me", "metadata", "people", "ping", "profile", "user", "version",
];
/// As [`DATA`], for a resource that is sold.
#[rustfmt::skip]
const WARES: [&str; 16] = [
    "article", "content", "csv", "dataset", "feed", "forecast", "fortune", "joke", "paid", "pdf", "premium",
    "price", "protected", "quote", "report", "weather",
];

/// What a description or a list says of a GET. Any of it but the path may be empty.
#[derive(Clone, Copy, Default)]
pub(crate) struct OperationText<'a> {
    pub path: &'a str,
    pub id: &'a str,
    pub summary: &'a str,
    pub description: &'a str,
    pub is_sold: bool,
}

impl OperationText<'_> {
    /// Whether it shows that it reads, and sounds as if it did nothing else.
    pub fn only_reads(self) -> bool {
        let Self { path, id, summary, description, is_sold } = self;
        let prose = [summary, description];
        let is_read = opens_with(id, READS);
        let is_named = names_data(path, is_sold)
            && !opens_with_verb(id)
            && !prose.into_iter().any(opens_as_order);
        let is_active = |text: &str| opens_with(text, verbs()) || tells_of_effect(text);
        (is_read || is_named || prose.iter().any(|text| opens_with(text, READS)))
            && !(sounds_active(path) || prose.into_iter().any(is_active))
            && !opens_with_verb(summary)
            && ![id, summary, description].into_iter().any(translations::is_spoken_of)
            && (is_read || !words(id).iter().any(|word| is_verb(word)))
    }
}

pub(super) fn sounds_active(path: &str) -> bool {
    let starts_with_effect = |word: &str| {
        let mut objects = effects().filter_map(|verb| word.strip_prefix(verb));
        objects.any(|it| it.len() >= 2 && !NOUN_ENDINGS.contains(&it))
    };
    has_word(path, &["out"])
        || translations::is_spoken_of(path)
        || words(path).iter().any(|it| is_verb(it) || starts_with_effect(it))
}

/// Whether it takes nothing, gives data, and sounds as if it did nothing else.
pub(super) fn is_safe(operation: &Operation) -> bool {
    let path = &operation.path;
    let is_page = |media: &String| media.contains("html");
    let is_file = [".txt", ".md", ".xml", ".ico", ".html"].iter().any(|it| path.ends_with(it));
    is_plain_read(operation, false)
        && !(is_file || path.starts_with("/.well-known/") || media_types(operation).any(is_page))
}

/// As [`is_safe`], but it may give a page or a file.
pub(crate) fn is_plain_read(operation: &Operation, is_sold: bool) -> bool {
    let Operation { path, id, summary, description, .. } = operation;
    let id = id.as_deref().unwrap_or_default();
    operation.method == "get"
        && !(operation.is_deprecated || operation.needs_body || operation.unresolved.is_some())
        && !operation.parameters.iter().any(|parameter| parameter.is_required)
        && !(path.contains(['{', ':', '<', '*', '?', '#', '\\', '%']) || path.contains(".."))
        && !media_types(operation).any(|media| media.contains("event-stream"))
        && OperationText { path, id, summary, description, is_sold }.only_reads()
}

fn media_types(operation: &Operation) -> impl Iterator<Item = &String> {
    operation.successes().flat_map(|response| &response.body).flat_map(|body| &body.media_types)
}

/// Whether a path ends as that of a collection or a status does.
fn names_data(path: &str, is_sold: bool) -> bool {
    let mut segments = path.rsplit('/').filter(|it| !it.is_empty());
    let is_number = |it: &&str| it.bytes().all(|byte| byte.is_ascii_digit());
    // One thing that is sold goes by its number, as in `/reports/7`.
    let last = segments.find(|it| !(is_sold && is_number(it))).unwrap_or("index");
    let is_noun = |word: &String| {
        word.ends_with('s') && !word.ends_with("ss") && !NO_PLURALS.contains(&word.as_str())
            || DATA.contains(&word.as_str())
            || READS.contains(&word.as_str())
            || is_sold && WARES.contains(&word.as_str())
    };
    let is_ordered = opens_with_verb(last) || segments.next().is_some_and(opens_with_verb);
    !is_ordered
        && (is_version(last) || words(last.trim_end_matches(".json")).last().is_some_and(is_noun))
}

fn is_verb(word: &str) -> bool {
    verbs().any(|verb| verb == word)
}

/// As `process-payouts`, `emailReminders` and "Recalculate totals" do.
fn opens_with_verb(text: &str) -> bool {
    let is_known = |word: &str| is_verb(word) || OPENERS.contains(&word);
    words(text).first().is_some_and(|word| {
        is_known(word)
            || ["re", "un"].iter().filter_map(|it| word.strip_prefix(it)).any(is_known)
            || word.len() > 5 && ["ize", "ify"].iter().any(|it| word.ends_with(it))
    })
}

/// As "Nudge every customer" and "Processes payouts" do, whether or not the verb is known.
fn opens_as_order(text: &str) -> bool {
    let has_object = words(text).get(1).is_some_and(|it| DETERMINERS.contains(&it.as_str()));
    let is_told = words(text).len() > 1 && opens_with(text, OPENERS.iter().copied());
    is_told || has_object && !opens_with(text, READS.into_iter().chain(LOOKS))
}

fn opens_with<'a>(text: &str, verbs: impl IntoIterator<Item = &'a str>) -> bool {
    let is_one = |word: &String| verbs.into_iter().any(|verb| verb == word || is_told(word, verb));
    words(text).first().is_some_and(is_one)
}

/// As in "Gives the next job and removes it", "is used to delete drafts" and "this changes state".
fn tells_of_effect(text: &str) -> bool {
    let words = words(text);
    (0..words.len()).any(|at| {
        let word = words[at].as_str();
        let before = at.checked_sub(1).map(|before| words[before].as_str());
        let is_order = before.is_some_and(|it| ["also", "and", "then", "to", "will"].contains(&it));
        let is_used = |verb: &str| is_told(word, verb) || is_order && word == verb;
        let has_object = words.get(at + 1).is_some_and(|it| DETERMINERS.contains(&it.as_str()));
        effects().any(is_used) || has_object && verbs().chain(OPENERS.iter().copied()).any(is_used)
    })
}

/// Whether a word is the verb in the third person.
fn is_told(word: &str, verb: &str) -> bool {
    matches!(word.strip_prefix(verb), Some("s" | "es"))
        || verb.strip_suffix('y').is_some_and(|stem| word.strip_prefix(stem) == Some("ies"))
}
