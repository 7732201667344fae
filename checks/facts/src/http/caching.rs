//! Whether a shared cache may reuse a reply (RFC 9111), and for which requests.

use std::time::{Duration, SystemTime};

use crate::Reply;
use crate::text::excerpt;

/// A CDN obeys the first of these that a reply has, and ignores the rest (RFC 9213).
const CONTROLS: [&str; 4] =
    ["Cloudflare-CDN-Cache-Control", "CDN-Cache-Control", "Surrogate-Control", "Cache-Control"];
/// RFC 9110 section 15.1.
const CACHEABLE_BY_DEFAULT: [u16; 12] =
    [200, 203, 204, 206, 300, 301, 308, 404, 405, 410, 414, 501];
/// Stands in for a missing `Date`. The dates that sites send to mean "never" lie before it.
const YEAR_2010: Duration = Duration::from_secs(1_262_304_000);

/// On what ground a cache may serve a reply again without asking the site.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Freshness {
    /// By this header line, which is safe to show.
    Stated(String),
    /// The reply sets no lifetime and forbids nothing, so the cache picks one.
    Heuristic,
}

struct Directives(Vec<(String, Option<String>)>);

impl Directives {
    fn of(reply: &Reply, header: &str) -> Self {
        let line = joined(reply, header).to_ascii_lowercase();
        let mut is_quoted = false;
        let parts = line.split(|character| {
            is_quoted ^= character == '"';
            !is_quoted && matches!(character, ',' | ';')
        });
        let directive = |part: &str| match part.split_once('=') {
            Some((name, value)) => {
                (name.trim().into(), Some(value.trim_matches([' ', '"']).into()))
            }
            None => (part.trim().into(), None),
        };
        Self(parts.map(directive).collect())
    }

    /// With a value, `private` and `no-cache` hold back only the headers that they name.
    fn has(&self, wanted: &str) -> bool {
        self.0.iter().any(|(name, value)| name == wanted && value.is_none())
    }

    fn forbids(&self) -> bool {
        ["no-store", "no-store-remote", "private", "no-cache"].iter().any(|name| self.has(name))
    }

    /// Whether a number of seconds is above zero. One that cannot be read is zero.
    fn lasts(&self, wanted: &str) -> Option<bool> {
        let (_, value) = self.0.iter().find(|(name, _)| name == wanted)?;
        let mut digits =
            value.iter().flat_map(|value| value.bytes()).take_while(u8::is_ascii_digit);
        Some(digits.any(|digit| digit != b'0'))
    }

    /// None where they set no lifetime.
    fn allow_reuse(&self) -> Option<bool> {
        let is_fresh = self.lasts("s-maxage").or(self.lasts("max-age"))?;
        let must_ask = self.has("must-revalidate") || self.has("proxy-revalidate");
        Some(is_fresh || (!must_ask && self.lasts("stale-while-revalidate") == Some(true)))
    }
}

/// None for a reply that no shared cache may serve without asking the site first.
pub fn freshness(reply: &Reply) -> Option<Freshness> {
    let stated = |header: &str| {
        Freshness::Stated(excerpt(&format!("{header}: {}", joined(reply, header)), 120))
    };
    let mut is_public = false;
    for header in CONTROLS {
        let directives = Directives::of(reply, header);
        if directives.forbids() {
            return None;
        }
        if let Some(allowed) = directives.allow_reuse() {
            return allowed.then(|| stated(header));
        }
        is_public |= directives.has("public");
    }
    if reply.headers.contains_key("expires") {
        let date = |header| httpdate::parse_http_date(reply.header(header)?).ok();
        let sent = date("date").unwrap_or(SystemTime::UNIX_EPOCH + YEAR_2010);
        return (date("expires")? > sent).then(|| stated("Expires"));
    }
    let by_default =
        CACHEABLE_BY_DEFAULT.contains(&reply.status) && !Directives::of(reply, "pragma").forbids();
    (is_public || by_default).then_some(Freshness::Heuristic)
}

/// Whether the site says that anyone may be given this very reply for some time.
pub fn is_fresh_for_anyone(reply: &Reply) -> bool {
    let own = Directives::of(reply, "Cache-Control");
    let is_fresh = match own.lasts("s-maxage") {
        Some(lasts) => lasts,
        None => own.has("public") && own.lasts("max-age") == Some(true),
    };
    // A reply that starts a session may be the end of a sign-in link, whatever it says of caches.
    is_fresh && !own.forbids() && !reply.headers.contains_key("set-cookie")
}

/// Whether not even the visitor's own browser may keep the reply.
pub(crate) fn forbids_storing(reply: &Reply) -> bool {
    Directives::of(reply, "Cache-Control").has("no-store")
}

/// Whether `Vary` keeps requests apart that differ in `header`.
pub fn varies_on(reply: &Reply, header: &str) -> bool {
    let names = joined(reply, "vary");
    names.split(',').map(str::trim).any(|name| name == "*" || name.eq_ignore_ascii_case(header))
}

fn joined(reply: &Reply, header: &str) -> String {
    let lines = reply.headers.get_all(header).iter().filter_map(|line| line.to_str().ok());
    lines.collect::<Vec<_>>().join(", ")
}
