//! Cuts a stream of bytes into records of bounded length, in UTF-8 or, after its mark, in UTF-16.

use encoding_rs::{Encoding, UTF_8, UTF_16LE};

use super::MAX_LINE_BYTES;
use super::records::{End, Scanner};

/// The length of UTF-16's byte order mark.
const HEAD_BYTES: usize = 2;

pub(super) struct Raw<'a> {
    pub number: u64,
    pub bytes: &'a [u8],
    pub too_long: bool,
}

#[derive(Debug, Default)]
pub(super) struct Splitter {
    encoding: Option<&'static Encoding>,
    /// Bytes that cannot be read yet: the start of the stream, or half a UTF-16 unit.
    held: Vec<u8>,
    /// The start of a line that has not ended, and that line's full length.
    partial: Vec<u8>,
    partial_length: u64,
    after_carriage_return: bool,
    scanner: Scanner,
    lines: u64,
}

impl Splitter {
    pub fn feed(&mut self, bytes: &[u8], each: &mut impl FnMut(Raw)) {
        if self.encoding == Some(UTF_8) {
            return self.split_bytes(bytes, each);
        }
        self.held.extend_from_slice(bytes);
        if self.encoding.is_some() || self.held.len() >= HEAD_BYTES {
            self.release(each);
        }
    }

    pub fn finish(&mut self, each: &mut impl FnMut(Raw)) {
        self.release(each);
        if self.partial_length > 0 {
            self.end_line(&[], b'\n', each);
        }
        *self = Self::default();
    }

    pub fn unfinished(&self) -> u64 {
        self.partial_length + self.held.len() as u64
    }

    pub fn forget_line(&mut self) {
        *self = Self { encoding: self.encoding, ..Self::default() };
    }

    fn release(&mut self, each: &mut impl FnMut(Raw)) {
        let held = std::mem::take(&mut self.held);
        let marked = || Encoding::for_bom(&held).map_or(UTF_8, |(encoding, _)| encoding);
        let encoding = *self.encoding.get_or_insert_with(marked);
        if encoding == UTF_8 {
            return self.split_bytes(&held, each);
        }
        let (units, half) = held.as_chunks::<2>();
        self.held.extend_from_slice(half);
        let ending = |unit: &[u8; 2]| match (*unit, encoding == UTF_16LE) {
            ([byte @ (b'\n' | b'\r'), 0], true) | ([0, byte @ (b'\n' | b'\r')], false) => {
                Some(byte)
            }
            _ => None,
        };
        for piece in units.split_inclusive(|unit| ending(unit).is_some()) {
            match piece.split_last().and_then(|(last, line)| Some((line, ending(last)?))) {
                Some((line, ending)) => self.end_line(line.as_flattened(), ending, each),
                None => self.keep(piece.as_flattened()),
            }
        }
    }

    fn split_bytes(&mut self, mut bytes: &[u8], each: &mut impl FnMut(Raw)) {
        loop {
            if self.partial_length == 0 {
                // A log that was truncated under a writer that does not append starts with a hole.
                bytes = &bytes[bytes.iter().take_while(|&&byte| byte == 0).count()..];
            }
            match self.scanner.end_in(bytes, &mut self.lines) {
                None => return self.keep(bytes),
                Some(End::Line(at)) => {
                    self.end_line(&bytes[..at], bytes[at], each);
                    bytes = &bytes[at + 1..];
                }
                Some(End::Object(at)) => {
                    self.after_carriage_return = false;
                    self.end_record(&bytes[..at], each);
                    bytes = &bytes[at..];
                }
            }
        }
    }

    fn keep(&mut self, bytes: &[u8]) {
        let room = MAX_LINE_BYTES - self.partial.len();
        self.partial.extend_from_slice(&bytes[..bytes.len().min(room)]);
        self.partial_length += bytes.len() as u64;
    }

    fn end_line(&mut self, rest: &[u8], ending: u8, each: &mut impl FnMut(Raw)) {
        let length = self.partial_length + rest.len() as u64;
        let follows_return = std::mem::replace(&mut self.after_carriage_return, ending == b'\r');
        if length == 0 && follows_return && ending == b'\n' {
            return;
        }
        self.end_record(rest, each);
        self.lines += 1;
    }

    fn end_record(&mut self, rest: &[u8], each: &mut impl FnMut(Raw)) {
        let too_long = self.partial_length + rest.len() as u64 > MAX_LINE_BYTES as u64;
        let bytes = if self.partial_length == 0 && !too_long {
            rest
        } else {
            self.keep(rest);
            &self.partial
        };
        let wide = self.encoding.filter(|&encoding| encoding != UTF_8);
        let decoded = wide.map(|encoding| encoding.decode_without_bom_handling(bytes).0);
        let bytes = decoded.as_deref().map_or(bytes, str::as_bytes);
        each(Raw { number: self.lines + 1, bytes, too_long });
        self.partial.clear();
        self.partial_length = 0;
    }
}
