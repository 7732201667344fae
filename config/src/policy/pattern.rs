//! Path patterns in the style of robots.txt.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use percent_encoding::percent_encode_byte;

use crate::reader::{Loaded, Mistake, Node, Setting, values};

/// A prefix of a path and query, where `*` is any run of characters and a final `$` is the end.
#[derive(Clone, Debug, Eq)]
pub struct PathPattern {
    written: String,
    /// The normalised text before the first `*`.
    prefix: String,
    /// The normalised text after each `*`.
    pieces: Vec<String>,
    anchored: bool,
}

/// Why a text is not a [`PathPattern`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PatternError {
    #[error("a path pattern starts with / or *")]
    NoSlash,
    #[error("a path pattern cannot hold #, because a fragment never reaches the server")]
    Fragment,
}

impl FromStr for PathPattern {
    type Err = PatternError;

    fn from_str(written: &str) -> Result<Self, PatternError> {
        if !written.starts_with(['/', '*']) {
            return Err(PatternError::NoSlash);
        }
        if written.contains('#') {
            return Err(PatternError::Fragment);
        }
        let body = written.strip_suffix('$');
        let mut pieces =
            body.unwrap_or(written).split('*').map(|piece| normalise(piece).into_owned());
        let prefix = pieces.next().unwrap_or_default();
        Ok(Self {
            written: written.to_owned(),
            prefix,
            pieces: pieces.collect(),
            anchored: body.is_some(),
        })
    }
}

/// Two spellings of one pattern are equal.
impl PartialEq for PathPattern {
    fn eq(&self, other: &Self) -> bool {
        self.prefix == other.prefix
            && self.pieces == other.pieces
            && self.anchored == other.anchored
    }
}

impl fmt::Display for PathPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.written)
    }
}

impl Setting for PathPattern {
    fn show(&self) -> serde_json::Value {
        self.written.as_str().into()
    }
}

pub(crate) fn read_pattern(node: &Node) -> Loaded<PathPattern> {
    node.parsed(|text| {
        text.parse().map_err(|cause| match cause {
            PatternError::NoSlash => values::without_slash(text),
            PatternError::Fragment => Mistake::new(cause.to_string()),
        })
    })
}

impl PathPattern {
    /// Whether the pattern matches, however either side is percent-encoded. Takes linear time.
    pub fn matches(&self, path_and_query: &str) -> bool {
        self.matches_normalised(&normalise(path_and_query))
    }

    /// Whether the pattern vouches for this URL as safe to fetch again.
    ///
    /// A query may hold a one-time secret, so only a pattern with a `?` vouches for one. None
    /// vouches for a path with `..` in it, which the origin may resolve to anywhere.
    pub fn matches_public(&self, path_and_query: &str) -> bool {
        let url = normalise(path_and_query);
        let path = match url.split_once('?') {
            Some(_) if !self.written.contains('?') => return false,
            Some((path, _)) => path,
            None => &url,
        };
        !climbs(path) && self.matches_normalised(&url)
    }

    /// The length that ranks patterns against each other.
    pub(super) fn length(&self) -> usize {
        let after_stars: usize = self.pieces.iter().map(|piece| piece.len() + 1).sum();
        self.prefix.len() + after_stars + usize::from(self.anchored)
    }

    pub(super) fn matches_normalised(&self, url: &str) -> bool {
        let Some(mut rest) = url.strip_prefix(&self.prefix) else { return false };
        let Some((last, middle)) = self.pieces.split_last() else {
            return !self.anchored || rest.is_empty();
        };
        // The leftmost place for a piece leaves the most room for the rest, so nothing backtracks.
        for piece in middle {
            let Some((_, after)) = rest.split_once(piece.as_str()) else { return false };
            rest = after;
        }
        if self.anchored { rest.ends_with(last) } else { rest.contains(last) }
    }
}

/// Servers differ in what ends a segment, so every reading counts.
fn climbs(path: &str) -> bool {
    path.contains("..")
        && path
            .replace("%2F", "/")
            .replace("%5C", "/")
            .split(['/', ';'])
            .any(|segment| segment == "..")
}

/// One spelling for each URL. Only delimiters keep apart from their escapes: `%2F` is not `/`.
pub(super) fn normalise(text: &str) -> Cow<'_, str> {
    let is_plain = |byte: u8| is_unreserved(byte) || b"/?&=+;,:@".contains(&byte);
    if text.bytes().all(is_plain) {
        return Cow::Borrowed(text);
    }
    let mut normal = String::with_capacity(text.len());
    let mut rest = text.as_bytes();
    while let Some((&first, tail)) = rest.split_first() {
        let (byte, plain, after) = match leading_escape(rest) {
            Some((byte, after)) => (byte, is_unreserved(byte), after),
            None => (first, is_plain(first), tail),
        };
        if plain {
            normal.push(char::from(byte));
        } else {
            normal.push_str(percent_encode_byte(byte));
        }
        rest = after;
    }
    Cow::Owned(normal)
}

fn leading_escape(bytes: &[u8]) -> Option<(u8, &[u8])> {
    let [b'%', high, low, after @ ..] = bytes else { return None };
    let value = char::from(*high).to_digit(16)? * 16 + char::from(*low).to_digit(16)?;
    Some((u8::try_from(value).ok()?, after))
}

fn is_unreserved(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_' | b'~')
}
