//! From the bytes of a robots.txt to its `key: value` lines.

use std::fmt::Write;

use encoding_rs::{Encoding, UTF_8};

use crate::text;

/// Twice the 500 KiB that RFC 9309 asks for. Lines that end past it are dropped.
const MAX_TEXT_BYTES: usize = 1024 * 1024;

pub(super) struct Line<'a> {
    pub number: u32,
    /// Without its comment.
    pub written: &'a str,
    pub key: &'a str,
    pub value: &'a str,
}

/// The file as text. Decoding that text again changes nothing.
pub(super) fn decode(bytes: &[u8]) -> String {
    // UTF-16 takes two bytes for each one of the text.
    let bytes = &bytes[..bytes.len().min(4 * MAX_TEXT_BYTES)];
    let decoded = match Encoding::for_bom(bytes) {
        Some((encoding, _)) if encoding != UTF_8 => text::decode_file(bytes).into_owned(),
        _ => escape_invalid_utf8(bytes),
    };
    let source = decoded.trim_start_matches('\u{feff}').replace('\0', "\u{fffd}");
    if source.len() <= MAX_TEXT_BYTES {
        return source;
    }
    String::from_utf8_lossy(whole_lines(&source.as_bytes()[..MAX_TEXT_BYTES])).into_owned()
}

/// Drops an unfinished last line: half a rule forbids more than the whole one does.
pub(super) fn whole_lines(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memrchr2(b'\n', b'\r', bytes).map_or(0, |at| at + 1)]
}

/// Rules match octets, so a byte that is not UTF-8 becomes its percent-escape.
fn escape_invalid_utf8(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        match chunk.invalid() {
            // What an editor leaves of a byte order mark.
            [0xef] | [0xef, 0xbb] if text.is_empty() => {}
            [0xa0] => text.push('\u{a0}'),
            invalid => {
                for byte in invalid {
                    let _ = write!(text, "%{byte:02X}");
                }
            }
        }
    }
    text
}

pub(super) fn split(source: &str) -> impl Iterator<Item = Line<'_>> {
    text::lines(source).zip(1..).filter_map(|(line, number)| {
        let written = trim(line.split('#').next()?);
        let (key, value) = written.split_once(':')?;
        Some(Line { number, written, key: trim(key), value: trim(value) })
    })
}

fn trim(text: &str) -> &str {
    text.trim_matches(|character: char| character.is_whitespace() || character == '\u{200b}')
}
