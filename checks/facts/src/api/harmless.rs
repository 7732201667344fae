//! Which of an API's GETs may be sent. No list of verbs is whole, so one needs a sign that it only
//! reads, and no sign that it acts.

use super::description::Operation;
use super::words::{has_word, is_version, words};

/// A GET should change nothing, but one that is named so may, or may be costly.
#[rustfmt::skip]
const ACTIONS: [&str; 92] = [
    "abort", "accept", "activate", "add", "apply", "approve", "archive", "ask", "authorize", "backup",
    "book", "buy", "callback", "cancel", "charge", "checkout", "claim", "clean", "cleanup", "clear",
    "close", "confirm", "connect", "consume", "create", "cron", "deactivate", "decrement", "delete", "deploy",
    "dequeue", "destroy", "disable", "disconnect", "download", "drop", "enable", "erase", "exec", "execute",
    "export", "flush", "generate", "import", "increment", "init", "install", "invalidate", "invite", "kill",
    "lock", "login", "logout", "mark", "migrate", "new", "notify", "pause", "pay", "pop",
    "publish", "purchase", "purge", "reboot", "rebuild", "refresh", "refund", "regenerate", "register", "reindex",
    "reload", "remove", "renew", "resend", "reset", "restart", "revoke", "rotate", "run", "seed",
    "send", "set", "shutdown", "start", "stop", "subscribe", "sync", "toggle", "token", "trigger",
    "update", "wipe",
];
/// Verbs that leave no doubt, even run together with their object or deep in a sentence.
#[rustfmt::skip]
const EFFECTS: [&str; 28] = [
    "cancel", "clear", "consume", "create", "decrement", "delete", "dequeue", "destroy", "erase", "flush",
    "generate", "increment", "invalidate", "mint", "prune", "purge", "rebuild", "remove", "reserve", "reset",
    "restart", "revoke", "rotate", "send", "trigger", "truncate", "unlock", "wipe",
];
/// What makes a noun of such a verb, as in `senders`.
const NOUN_ENDINGS: [&str; 6] = ["ers", "ing", "ings", "ance", "ances", "lations"];
const READS: [&str; 10] =
    ["get", "list", "read", "fetch", "retrieve", "return", "show", "search", "find", "give"];
/// Last words of a path that name data, and are no plural.
#[rustfmt::skip]
const DATA: [&str; 22] = [
    "about", "account", "all", "api", "catalog", "count", "current", "data", "health", "healthz", "history",
    "index", "info", "inventory", "latest", "me", "metadata", "people", "ping", "profile", "user", "version",
];

pub(super) fn sounds_active(path: &str) -> bool {
    let starts_with_effect = |word: &String| {
        let mut objects = EFFECTS.iter().filter_map(|verb| word.strip_prefix(verb));
        objects.any(|it| it.is_empty() || it.len() >= 2 && !NOUN_ENDINGS.contains(&it))
    };
    has_word(path, &ACTIONS)
        || has_word(path, &["signin", "signout", "signup", "logoff", "out"])
        || words(path).iter().any(starts_with_effect)
}

/// Whether a path ends as that of a collection or a status does.
pub(super) fn names_data(path: &str) -> bool {
    let last = path.rsplit('/').find(|it| !it.is_empty()).unwrap_or("index");
    let is_noun = |word: &String| {
        word.ends_with('s') && !word.ends_with("ss")
            || DATA.contains(&word.as_str())
            || READS.contains(&word.as_str())
    };
    is_version(last) || words(last.trim_end_matches(".json")).last().is_some_and(is_noun)
}

/// Whether it takes nothing, gives data, and sounds as if it did nothing else.
pub(super) fn is_safe(operation: &Operation) -> bool {
    let Operation { path, id, summary, description, .. } = operation;
    let id = id.as_deref().unwrap_or_default();
    let is_read = opens_with(id, &READS);
    let is_active = |text: &str| opens_with(text, &ACTIONS) || tells_of_effect(text);
    let is_other = |media: &String| media.contains("html") || media.contains("event-stream");
    let mut bodies = operation.successes().filter_map(|response| response.body.as_ref());
    let is_file = [".txt", ".md", ".xml", ".ico", ".html"].iter().any(|it| path.ends_with(it));
    operation.method == "get"
        && !(operation.is_deprecated || operation.needs_body || operation.unresolved.is_some())
        && !operation.parameters.iter().any(|parameter| parameter.is_required)
        && !(path.contains(['{', ':', '<', '*', '?', '#', '\\', '%']) || path.contains(".."))
        && !(is_file || path.starts_with("/.well-known/"))
        && (is_read
            || names_data(path)
            || opens_with(summary, &READS)
            || opens_with(description, &READS))
        && !(sounds_active(path) || is_active(summary) || is_active(description))
        && (is_read || !has_word(id, &ACTIONS) && !has_word(id, &EFFECTS))
        && !bodies.any(|body| body.media_types.iter().any(is_other))
}

fn opens_with(text: &str, verbs: &[&str]) -> bool {
    words(text).first().is_some_and(|word| verbs.contains(&word.as_str()) || is_told(word, verbs))
}

/// As in "Gives the next job and removes it".
fn tells_of_effect(text: &str) -> bool {
    let words = words(text);
    let is_second_order = |pair: &[String]| {
        ["and", "then", "will"].contains(&pair[0].as_str()) && EFFECTS.contains(&pair[1].as_str())
    };
    opens_with(text, &EFFECTS)
        || words.iter().any(|word| is_told(word, &EFFECTS))
        || words.windows(2).any(is_second_order)
}

/// Whether a word is one of the verbs in the third person.
fn is_told(word: &str, verbs: &[&str]) -> bool {
    verbs.iter().any(|verb| matches!(word.strip_prefix(verb), Some("s" | "es")))
}
