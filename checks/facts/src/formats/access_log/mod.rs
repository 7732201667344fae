//! Access logs of web servers and CDNs, read as a stream. Each line tells its own format.

mod akamai;
mod alb;
mod bunny;
mod caddy;
mod cloudflare;
mod cloudfront;
mod columns;
mod combined;
mod entry;
mod envoy;
mod fields;
mod format;
mod google;
mod haproxy;
mod json;
mod layout;
mod lines;
mod netlify;
mod parser;
mod records;
mod template;
mod time;
mod traefik;
mod vercel;
mod words;
mod wrapper;

use std::borrow::Cow;

pub use self::entry::{Ending, Entry};
pub use self::format::Format;
pub use self::layout::Layout;
use self::lines::Splitter;
use self::parser::Parser;

/// A longer line is bad, and no more of it than this is kept.
pub const MAX_LINE_BYTES: usize = 128 * 1024;

/// One line that is not blank, or one JSON object.
#[derive(Debug)]
pub struct Line<'a> {
    /// Counted from 1.
    pub number: u64,
    /// As written, and so not safe to show.
    pub text: &'a str,
    /// `None` for a line that belongs in a log and records no visitor's request, such as a header.
    pub entry: Result<Option<Entry<'a>>, Flaw>,
}

/// Why a line is bad.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("it is in no known format")]
    Unrecognised,
    #[error("it is longer than {} KiB", MAX_LINE_BYTES / 1024)]
    TooLong,
    #[error("it is cut short")]
    Cut,
    #[error("it is not valid JSON")]
    NotJson,
    #[error("its {0} cannot be read")]
    Unreadable(&'static str),
    #[error("it has no {0} field, so add that to the log's format")]
    Missing(&'static str),
    #[error("it has no User-Agent. {}", .0.user_agent_advice())]
    NoUserAgent(Format),
}

/// Turns the bytes of one log, in pieces of any size, into lines.
#[derive(Debug, Default)]
pub struct Reader {
    splitter: Splitter,
    parser: Parser,
}

impl Reader {
    pub fn set_layout(&mut self, layout: &Layout) {
        self.parser.layout = layout.clone();
    }

    /// Calls `each` for every line that `bytes` completes.
    pub fn feed(&mut self, bytes: &[u8], mut each: impl FnMut(Line)) {
        self.splitter.feed(bytes, &mut |raw| read(&raw, &mut self.parser, &mut each));
    }

    /// Reads a last line that has no line ending. What is fed next is another piece of the same log.
    pub fn finish(&mut self, mut each: impl FnMut(Line)) {
        self.splitter.finish(&mut |raw| read(&raw, &mut self.parser, &mut each));
    }

    /// How many of the bytes fed so far belong to a line that has not ended.
    pub fn unfinished(&self) -> u64 {
        self.splitter.unfinished()
    }

    /// A reader for the middle of a log that starts with `head`, which tells the encoding and
    /// CloudFront's columns.
    pub fn after(head: &[u8]) -> Self {
        let mut reader = Self::default();
        reader.feed(head, |_| {});
        reader.splitter.forget_line();
        reader
    }
}

fn read(raw: &lines::Raw, parser: &mut Parser, each: &mut impl FnMut(Line)) {
    // Checking first is several times faster than the lossy conversion of a valid line.
    let text =
        str::from_utf8(raw.bytes).map_or_else(|_| String::from_utf8_lossy(raw.bytes), Cow::from);
    // Files that were joined have byte order marks in the middle, and DOS ends a file with ^Z.
    let text = text.trim_matches(['\u{feff}', '\u{1a}', '\0', ' ']);
    let text = match text.trim_start_matches(|it: char| it.is_whitespace() || "[],".contains(it)) {
        "" => return,
        object if object.starts_with('{') => object,
        _ => text,
    };
    match raw.too_long {
        true => each(Line { number: raw.number, text, entry: Err(Flaw::TooLong) }),
        false => parser.read(text, |entry| each(Line { number: raw.number, text, entry })),
    }
}
