//! Fields of a text line, which may be quoted and escaped.

use std::borrow::Cow;

/// The fields between spaces. A quoted one may hold spaces, and is given without its quotes.
pub(super) struct Words<'a>(pub &'a str);

impl<'a> Iterator for Words<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        if self.0.is_empty() {
            return None;
        }
        let plain = || self.0.split_once(' ').unwrap_or((self.0, ""));
        let (word, rest) = quoted(self.0).unwrap_or_else(plain);
        self.0 = rest.trim_ascii_start();
        Some(word)
    }
}

impl<'a> Words<'a> {
    pub fn several<const N: usize>(&mut self) -> Option<[&'a str; N]> {
        let mut words = [""; N];
        for word in &mut words {
            *word = self.next()?;
        }
        Some(words)
    }
}

/// The quoted field that `text` starts with, and what follows it.
pub(super) fn quoted(text: &str) -> Option<(&str, &str)> {
    let inner = text.strip_prefix('"')?;
    let bytes = inner.as_bytes();
    let mut at = 0;
    loop {
        at += memchr::memchr2(b'"', b'\\', bytes.get(at..)?)?;
        match (bytes[at], bytes.get(at + 1)) {
            (b'\\', _) => at += 2,
            (_, None | Some(b' ' | b'\t')) => {
                return Some((&inner[..at], inner[at + 1..].trim_ascii_start()));
            }
            // A log with escaping turned off.
            _ => at += 1,
        }
    }
}

/// Undoes Apache's `\"` and nginx's `\x22`. `None` when there is nothing to undo.
pub(super) fn unescaped(text: &str) -> Option<Vec<u8>> {
    memchr::memchr(b'\\', text.as_bytes())?;
    let digit = |byte: &u8| char::from(*byte).to_digit(16).unwrap_or_default() as u8;
    let mut plain = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    loop {
        let (byte, after) = match rest {
            [b'\\', b'x', high, low, after @ ..]
                if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() =>
            {
                (digit(high) << 4 | digit(low), after)
            }
            [b'\\', b'n', after @ ..] => (b'\n', after),
            [b'\\', b'r', after @ ..] => (b'\r', after),
            [b'\\', b't', after @ ..] => (b'\t', after),
            [b'\\', byte @ (b'"' | b'\\'), after @ ..] | [byte, after @ ..] => (*byte, after),
            [] => return Some(plain),
        };
        plain.push(byte);
        rest = after;
    }
}

pub(super) fn plain(text: &str) -> Cow<'_, str> {
    unescaped(text).map_or(text.into(), |bytes| String::from_utf8_lossy(&bytes).into_owned().into())
}

pub(super) fn percent_decoded(text: Cow<str>) -> Cow<str> {
    if text.contains('%') {
        percent_encoding::percent_decode_str(&text).decode_utf8_lossy().into_owned().into()
    } else {
        text
    }
}

/// For a User-Agent whose spaces were logged as `+`. The one that crawlers put before their URL stays.
pub(super) fn with_spaces(text: &str) -> String {
    text.replace('+', " ").replace("  http", " +http").replace("( http", "(+http")
}

pub(super) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
