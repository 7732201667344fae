//! Finds the end of an HTTP/1 request's head, within the limits, before Pingora parses it.

use bytes::{Buf, BytesMut};
use memchr::{memchr, memchr_iter};
use percent_encoding::percent_encode_byte;

use super::faults::Refusal;

/// Pingora's own limit, past which it would only say 400.
const MAX_FIELDS: usize = 256;
const HTTP2_PREFACE: &[u8] = b"PRI * HTTP/2.0";

#[derive(Debug, PartialEq, Eq)]
pub enum Head {
    Http1(BytesMut),
    /// The client knows that HTTP/2 is spoken here. Its preface stays in the input.
    Http2,
}

/// Looks at each byte once, however the head is cut up on its way.
#[derive(Default)]
pub struct Scanner {
    scanned: usize,
    line_start: usize,
    lines: usize,
}

impl Scanner {
    /// Takes the head out of `input` once all of it is there.
    pub fn take(&mut self, input: &mut BytesMut, limit: usize) -> Result<Option<Head>, Refusal> {
        if self.scanned == 0 {
            skip_line_breaks(input);
            if input.first().is_some_and(|byte| !byte.is_ascii_graphic()) {
                return Err(Refusal::BadRequest);
            }
        }
        let (from, to) = (self.scanned, input.len().min(limit));
        for end in memchr_iter(b'\n', &input[from..to]).map(|at| from + at) {
            let line = &input[self.line_start..end];
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            if line.is_empty() {
                let head = match end + 1 == input.len() {
                    true => std::mem::take(input),
                    false => input.split_to(end + 1),
                };
                return Ok(Some(Head::Http1(with_target_escaped(head))));
            }
            if self.lines == 0 && !line.ends_with(b" HTTP/1.1") && !line.ends_with(b" HTTP/1.0") {
                return (line == HTTP2_PREFACE)
                    .then_some(Some(Head::Http2))
                    .ok_or(Refusal::BadRequest);
            }
            if self.lines > MAX_FIELDS {
                return Err(Refusal::HeadTooLarge);
            }
            (self.line_start, self.lines) = (end + 1, self.lines + 1);
        }
        self.scanned = to;
        match (to == limit, self.lines) {
            (false, _) => Ok(None),
            (true, 0) => Err(Refusal::TargetTooLong),
            (true, _) => Err(Refusal::HeadTooLarge),
        }
    }
}

/// Some clients end a body with a line break too many. True if anything else is there.
pub fn skip_line_breaks(input: &mut BytesMut) -> bool {
    input.advance(input.iter().take_while(|byte| b"\r\n".contains(byte)).count());
    !input.is_empty()
}

/// Other servers take bytes in a target that Pingora refuses. Escaped, they mean the same.
fn with_target_escaped(head: BytesMut) -> BytesMut {
    let (line, rest) = head.split_at(memchr(b'\n', &head).unwrap_or(0));
    let is_odd = |byte: &u8| matches!(byte, b'<' | b'>' | b'`' | b'"' | 0x80..);
    if !line.iter().fold(false, |found, byte| found | is_odd(byte)) {
        return head;
    }
    let is_text = std::str::from_utf8(line).is_ok();
    let (mut escaped, mut in_query) = (BytesMut::new(), false);
    for &byte in line {
        in_query |= byte == b'?';
        let is_refused = match byte {
            b'<' | b'>' => true,
            b'`' => !in_query,
            b'"' => in_query,
            _ => !byte.is_ascii() && !is_text,
        };
        match is_refused {
            true => escaped.extend_from_slice(percent_encode_byte(byte).as_bytes()),
            false => escaped.extend_from_slice(&[byte]),
        }
    }
    escaped.extend_from_slice(rest);
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The answer, which must not depend on the size of the pieces.
    fn scan(bytes: &[u8], limit: usize) -> Result<Option<Head>, Refusal> {
        let in_pieces = |size| {
            let (mut scanner, mut input) = (Scanner::default(), BytesMut::new());
            let mut answers = bytes.chunks(size).map(|piece: &[u8]| {
                input.extend_from_slice(piece);
                scanner.take(&mut input, limit)
            });
            answers.find(|answer| *answer != Ok(None)).unwrap_or(Ok(None))
        };
        let whole = in_pieces(bytes.len());
        (1..20).for_each(|size| assert_eq!(in_pieces(size), whole));
        whole
    }

    fn head(text: &str) -> Result<Option<Head>, Refusal> {
        Ok(Some(Head::Http1(text.into())))
    }

    #[test]
    fn a_head_ends_at_its_first_empty_line() {
        let plain = "GET / HTTP/1.1\r\nHost: a\r\n\r\n";
        assert_eq!(scan(format!("\r\n\n{plain}body\r\n\r\n").as_bytes(), 99), head(plain));
        assert_eq!(scan(b"GET / HTTP/1.0\nA: b\n\nx", 99), head("GET / HTTP/1.0\nA: b\n\n"));
        assert_eq!(scan(b"GET / HTTP/1.1\r\nHost: a\r\n", 99), Ok(None));
        assert_eq!(scan(b"PRI * HTTP/2.0\r\n\r\nSM", 99), Ok(Some(Head::Http2)));
    }

    #[test]
    fn the_limits_are_exact() {
        let plain = "GET / HTTP/1.1\r\nHost: a\r\n\r\n";
        assert_eq!(scan(plain.as_bytes(), plain.len()), head(plain));
        assert_eq!(scan(plain.as_bytes(), plain.len() - 1), Err(Refusal::HeadTooLarge));
        assert_eq!(scan(plain.as_bytes(), 10), Err(Refusal::TargetTooLong));
        let fields = |count| format!("GET / HTTP/1.1\r\n{}\r\n", "A: b\r\n".repeat(count));
        assert_eq!(scan(fields(256).as_bytes(), 9999), head(&fields(256)));
        assert_eq!(scan(fields(257).as_bytes(), 9999), Err(Refusal::HeadTooLarge));
    }

    #[test]
    fn other_protocols_are_refused_without_waiting_for_more() {
        for start in [&b"\x16\x03\x01"[..], b"SSH-2.0-OpenSSH\r\n", b"GET /\r\n", b" GET"] {
            assert_eq!(scan(start, 99), Err(Refusal::BadRequest));
        }
    }
}
