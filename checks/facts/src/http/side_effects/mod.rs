//! The verbs by which an address or an operation is taken to change something. Each guard reads
//! these lists: that of any URL here, and the stricter one of an API's GETs in the survey's `safe_get`.

pub mod translations;

use url::Url;

use crate::text::words::words;

/// What a visitor does with one click.
#[rustfmt::skip]
const CLICKS: &[&str] = &[
    "activate", "add", "addtocart", "basket", "cart", "claim", "confirm", "follow", "like", "logoff",
    "logout", "signout", "upvote", "verify", "vote",
];
const REMOVALS: &[&str] = &["cancel", "delete", "remove", "reset", "unsubscribe"];
/// With [`REMOVALS`], the verbs that leave no doubt, even deep in a sentence.
#[rustfmt::skip]
const EFFECTS: &[&str] = &[
    "abort", "allocate", "approve", "clear", "consume", "create", "deactivate", "decrement", "dequeue", "destroy",
    "disable", "disconnect", "empty", "enable", "enqueue", "erase", "evict", "execute", "flush", "generate",
    "increment", "invalidate", "kill", "mint", "notify", "prune", "publish", "purge", "reboot", "rebuild",
    "regenerate", "reindex", "reject", "reload", "resend", "reserve", "restart", "retry", "revoke", "rotate",
    "send", "shutdown", "suspend", "terminate", "toggle", "trigger", "truncate", "unlock", "unpublish", "wipe",
];
/// Actions in an API, and at the end of a record's address. Elsewhere they name a page, or a
/// protocol's endpoint.
#[rustfmt::skip]
const CALLS: &[&str] = &[
    "accept", "apply", "archive", "ask", "authorize", "backup", "book", "buy", "callback", "charge",
    "checkout", "clean", "cleanup", "close", "connect", "cron", "decline", "deny", "deploy", "download",
    "drop", "exec", "expire", "export", "import", "init", "install", "invite", "lock", "login",
    "mark", "migrate", "new", "pause", "pay", "pop", "purchase", "refresh", "refund", "register",
    "renew", "restore", "resume", "run", "seed", "set", "signin", "signup", "start", "stop",
    "submit", "subscribe", "sync", "token", "update",
];
/// What is acted on in a name of one word, as in `clearcache`, or before its verb.
#[rustfmt::skip]
const OBJECTS: &[&str] = &[
    "all", "cache", "caches", "data", "database", "db", "everything", "index", "logs", "queue", "session", "sessions",
];
/// Folders of things to read, whose names may open with a verb, as `clear-glass` does.
#[rustfmt::skip]
const SHELVES: &[&str] = &[
    "article", "articles", "blog", "category", "collections", "docs", "documentation", "guide", "guides", "help",
    "news", "posts", "product", "products", "reference", "tag", "tags", "tutorials", "wiki",
];
const STATIC_ENDINGS: &[&str] = &[".css", ".ico", ".jpg", ".js", ".md", ".mjs", ".png", ".svg"];

pub fn effects() -> impl Iterator<Item = &'static str> {
    REMOVALS.iter().chain(EFFECTS).copied()
}

/// Every verb of every list.
pub fn verbs() -> impl Iterator<Item = &'static str> {
    effects().chain(CLICKS.iter().chain(CALLS).copied())
}

/// Whether fetching a URL looks likely to change something.
pub fn acts(url: &Url) -> bool {
    has_effect(url)
        || names(url, |name| {
            opens_with(name, CLICKS) || translations::is_order(name, translations::CLICKS)
        })
}

/// As [`acts`], less the likes of `/cart` and `/verify`, to which a site may send any visitor.
pub fn has_effect(url: &Url) -> bool {
    let is_static = STATIC_ENDINGS.iter().any(|ending| url.path().ends_with(ending));
    names(url, |name| opens_with(name, REMOVALS))
        || !is_static && !is_skill(url) && path_has_effect(url.path())
        || url.query_pairs().any(|(key, value)| is_effect(&key) || is_effect(&value))
}

/// A skill's file is named for what it teaches, as `cancel-order` is.
fn is_skill(url: &Url) -> bool {
    url.path().ends_with("/SKILL.md")
        || url.path().starts_with("/.well-known/agent-skills/")
            && [".md", ".tar.gz", ".tgz", ".zip"].iter().any(|end| url.path().ends_with(end))
}

/// Whether a segment or a part of the query passes a test.
fn names(url: &Url, is_verb: impl Fn(&str) -> bool) -> bool {
    !is_skill(url) && url.path().split('/').any(&is_verb)
        || url.query_pairs().any(|(key, value)| is_verb(&key) || is_verb(&value))
}

/// Whether a name is one of the verbs, alone or with one more word.
fn opens_with(name: &str, verbs: &[&str]) -> bool {
    let name = stem(name).to_ascii_lowercase();
    let first = name.split(['-', '_']).next().unwrap_or_default();
    // In a longer name, as in an article's, a verb is only a word.
    let is_short = name.split(['-', '_']).count() <= 2;
    verbs.contains(&name.replace(['-', '_'], "").as_str()) || is_short && verbs.contains(&first)
}

fn path_has_effect(path: &str) -> bool {
    let (mut is_shelved, mut follows_id) = (false, false);
    let mut segments = path.split('/').filter(|it| !it.is_empty()).enumerate().peekable();
    while let Some((nth, segment)) = segments.next() {
        let is_title = is_shelved && !follows_id && words(stem(segment)).len() > 1;
        let is_call = follows_id && !is_shelved && segments.peek().is_none();
        if !is_title && is_effect(segment) || is_call && CALLS.contains(&stem(segment)) {
            return true;
        }
        is_shelved |= SHELVES.contains(&segment);
        // A number that comes first is a year or a version.
        follows_id = nth > 0 && segment.bytes().all(|it| it.is_ascii_digit());
    }
    false
}

/// `purge`, `clear-cache`, `clearcache`, `cache-purge` or `delete-all-orders`.
fn is_effect(name: &str) -> bool {
    // A query's value may be a whole path or a sentence, which is not what is asked for.
    if name.contains(['/', ' ']) {
        return false;
    }
    if translations::is_order(name, translations::EFFECTS) {
        return true;
    }
    let is_verb = |word: &str| effects().any(|verb| verb == word);
    let words = words(stem(name));
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [word] => effects()
            .filter_map(|verb| word.strip_prefix(verb))
            .any(|object| object.is_empty() || OBJECTS.contains(&object)),
        [first, second] => is_verb(first) || OBJECTS.contains(&first) && is_verb(second),
        [first, second, third] => is_verb(first) && (second == "all" || OBJECTS.contains(&third)),
        _ => false,
    }
}

fn stem(name: &str) -> &str {
    name.split('.').next().unwrap_or_default()
}
