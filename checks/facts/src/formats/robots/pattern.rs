//! Path patterns, and the one spelling in which patterns and paths are compared.

use std::fmt::Write;

use memchr::memmem;

/// A path pattern with `*` wildcards and an optional final `$`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Pattern(String);

impl Pattern {
    pub fn new(written: &str) -> Self {
        let (open, end) = written.strip_suffix('$').map_or((written, ""), |open| (open, "$"));
        let pieces: Vec<String> = open.split('*').map(normalise).collect();
        Self(pieces.join("*") + end)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// `path` is normalised. Pieces between wildcards are sought in its first `reach` bytes.
    ///
    /// The leftmost place for a piece leaves the most room for the rest, so nothing backtracks.
    pub fn matches(&self, path: &str, reach: usize) -> bool {
        let anchored = self.0.strip_suffix('$');
        let mut pieces = anchored.unwrap_or(&self.0).split('*');
        let Some(mut rest) = pieces.next().and_then(|first| path.strip_prefix(first)) else {
            return false;
        };
        if anchored.is_some() {
            let Some(last) = pieces.next_back() else { return rest.is_empty() };
            let Some(middle) = rest.strip_suffix(last) else { return false };
            rest = middle;
        }
        let rest = &rest.as_bytes()[..rest.len().min(reach)];
        pieces
            .try_fold(rest, |rest, piece| {
                rest.get(memmem::find(rest, piece.as_bytes())? + piece.len()..)
            })
            .is_some()
    }
}

/// RFC 9309 section 2.2.2: escapes of unreserved characters are decoded, the others are put in
/// upper case, and what a URL may not hold is escaped. So are a literal `*` and `$`, which a
/// pattern can only name by escape, and `'`, which clients escape in a query.
pub(super) fn normalise(text: &str) -> String {
    let mut normal = String::with_capacity(text.len());
    let mut rest = text.as_bytes();
    while let [first, tail @ ..] = rest {
        let escaped = escape_at(rest);
        let byte = escaped.unwrap_or(*first);
        rest = if escaped.is_some() { &rest[3..] } else { tail };
        let unreserved = byte.is_ascii_alphanumeric() || b"-._~".contains(&byte);
        if unreserved || (escaped.is_none() && b":/?#[]@!&()+,;=".contains(&byte)) {
            normal.push(char::from(byte));
        } else {
            let _ = write!(normal, "%{byte:02X}");
        }
    }
    normal
}

fn escape_at(bytes: &[u8]) -> Option<u8> {
    let [b'%', high, low, ..] = *bytes else { return None };
    u8::try_from(char::from(high).to_digit(16)? * 16 + char::from(low).to_digit(16)?).ok()
}
