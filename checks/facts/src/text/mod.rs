//! Bytes to text as browsers do it, and text made safe to show.

pub mod language;
mod lazy_regex;
pub mod words;

use std::borrow::Cow;
use std::collections::HashSet;
use std::hash::Hash;
use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252, X_USER_DEFINED};
use regex::bytes::Regex;

pub use self::lazy_regex::{LazyRegex, pattern};

/// Browsers also honour a charset tag past the first 1,024 bytes, by parsing again.
const DECLARATION_WINDOW: usize = 64 * 1024;

static DECLARED_CHARSET: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?is-u)<!--.*?(?:-->|$)|<(?:meta\s[^>]*?charset|\?xml\s[^>]*?encoding)\s*=\s*["']?\s*([\w:.-]+)"#,
    )
    .expect("the pattern is valid")
});

/// Decodes a reply by byte order mark, then `header_charset`, then the document's own declaration,
/// then a guess from the bytes.
pub fn decode<'a>(bytes: &'a [u8], header_charset: Option<&str>) -> Cow<'a, str> {
    let encoding = utf16(bytes)
        .or_else(|| Encoding::for_label_no_replacement(header_charset?.as_bytes()))
        .or_else(|| declared(bytes))
        .unwrap_or_else(|| guessed(bytes));
    encoding.decode(bytes).0
}

/// A file is UTF-8, unless its byte order mark says otherwise.
pub fn decode_file(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// The flavour of UTF-16 that a reply's first bytes show, with or without a byte order mark.
pub(crate) fn utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    match bytes {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, 1..=0x7f, 0, ..] => Some(UTF_16LE),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, 1..=0x7f, ..] => Some(UTF_16BE),
        _ => None,
    }
}

fn declared(bytes: &[u8]) -> Option<&'static Encoding> {
    let window = &bytes[..bytes.len().min(DECLARATION_WINDOW)];
    DECLARED_CHARSET
        .captures_iter(window)
        .find_map(|found| Encoding::for_label_no_replacement(found.get(1)?.as_bytes()))
        // A declaration that was readable as ASCII cannot be right about UTF-16.
        .map(Encoding::output_encoding)
        .map(|encoding| if encoding == X_USER_DEFINED { WINDOWS_1252 } else { encoding })
}

fn guessed(bytes: &[u8]) -> &'static Encoding {
    // A capture may end in the middle of a character.
    if std::str::from_utf8(bytes).map_or_else(|error| error.error_len().is_none(), |_| true) {
        return UTF_8;
    }
    let mut detector = chardetng::EncodingDetector::new();
    // Any amount of ASCII may come first, and says nothing.
    let telling = &bytes[Encoding::ascii_valid_up_to(bytes).saturating_sub(16)..];
    detector.feed(&telling[..telling.len().min(DECLARATION_WINDOW)], false);
    detector.guess(None, true)
}

/// Lines that end in LF, CRLF or a bare CR.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split('\n').flat_map(|line| line.strip_suffix('\r').unwrap_or(line).split('\r'))
}

/// One line of at most `max_chars` characters that is safe on a terminal and in a log: no control
/// characters, and none that reorder the text around them.
pub fn excerpt(text: &str, max_chars: usize) -> String {
    let is_printable = |all: bool, byte: u8| all & (b' '..=b'~').contains(&byte);
    if text.len() <= max_chars && text.bytes().fold(true, is_printable) && !text.contains("  ") {
        return text.trim().to_owned();
    }
    let mut line = String::new();
    let mut length = 0;
    let mut pending_space = false;
    for character in text.chars() {
        if character.is_whitespace() {
            pending_space = length > 0;
            continue;
        }
        if length + usize::from(pending_space) >= max_chars {
            if length == max_chars && line.pop().is_none() {
                break;
            }
            line.truncate(line.trim_end().len());
            line.push('…');
            break;
        }
        if std::mem::take(&mut pending_space) {
            line.push(' ');
            length += 1;
        }
        let reorders = matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        line.push(if character.is_control() || reorders { '\u{fffd}' } else { character });
        length += 1;
    }
    line
}

/// The first of each, in order.
pub fn distinct<T: Clone + Eq + Hash>(all: impl Iterator<Item = T>) -> Vec<T> {
    first_distinct(usize::MAX, all)
}

/// Like [`distinct`], and stops at `most`.
pub fn first_distinct<T: Clone + Eq + Hash>(most: usize, all: impl Iterator<Item = T>) -> Vec<T> {
    let mut met = HashSet::new();
    all.filter(|it| met.insert(it.clone())).take(most).collect()
}
