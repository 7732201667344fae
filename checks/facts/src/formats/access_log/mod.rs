//! Access logs of web servers and CDNs, read as a stream. Each line tells its own format.

mod caddy;
mod cloudflare;
mod cloudfront;
mod combined;
mod entry;
mod json;
mod lines;
mod time;

use std::borrow::Cow;

use self::cloudfront::Columns;
pub use self::entry::{Ending, Entry, Format};
use self::lines::Splitter;

/// A longer line is bad, and no more of it than this is kept.
pub const MAX_LINE_BYTES: usize = 128 * 1024;

/// One line that is not blank.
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
    #[error("it starts a JSON array, so write one object a line, as `jq -c '.[]'` does")]
    JsonArray,
    #[error("its {0} cannot be read")]
    Unreadable(&'static str),
    #[error("it has no {0} field, so add that to the log's format")]
    Missing(&'static str),
}

/// Turns the bytes of one log, in pieces of any size, into lines.
#[derive(Debug, Default)]
pub struct Reader {
    splitter: Splitter,
    columns: Columns,
}

impl Reader {
    /// Calls `each` for every line that `bytes` completes.
    pub fn feed(&mut self, bytes: &[u8], mut each: impl FnMut(Line)) {
        self.splitter.feed(bytes, &mut |raw| read(&raw, &mut self.columns, &mut each));
    }

    /// Reads a last line that has no line ending.
    pub fn finish(&mut self, mut each: impl FnMut(Line)) {
        self.splitter.finish(&mut |raw| read(&raw, &mut self.columns, &mut each));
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

fn read(raw: &lines::Raw, columns: &mut Columns, each: &mut impl FnMut(Line)) {
    // Checking first is several times faster than the lossy conversion of a valid line.
    let text =
        str::from_utf8(raw.bytes).map_or_else(|_| String::from_utf8_lossy(raw.bytes), Cow::from);
    // Files that were joined have byte order marks in the middle, and DOS ends a file with ^Z.
    let text = text.trim_matches(['\u{feff}', '\u{1a}', '\0', ' ']);
    if text.trim_start().is_empty() {
        return;
    }
    let entry = match text.strip_prefix('[').map(str::trim_start) {
        Some(items) if items.is_empty() || items.starts_with('{') => Err(Flaw::JsonArray),
        _ if raw.too_long => Err(Flaw::TooLong),
        _ => parse(text, columns),
    };
    each(Line { number: raw.number, text, entry });
}

fn parse<'a>(line: &'a str, columns: &mut Columns) -> Result<Option<Entry<'a>>, Flaw> {
    if line.trim_start().starts_with('{') {
        return json::parse(line);
    }
    if let Some(names) = line.strip_prefix("#Fields:") {
        *columns = Columns::named(names);
        return Ok(None);
    }
    if line.starts_with("#Version:") {
        return Ok(None);
    }
    match combined::parse(line) {
        Err(Flaw::Unrecognised) => columns.parse(line).map(Some),
        read => read.map(Some),
    }
}
