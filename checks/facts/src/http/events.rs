//! Server-sent events, read as their bytes arrive.

use crate::Reply;

pub const MEDIA_TYPE: &str = "text/event-stream";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Event {
    /// Empty for the default, `message`.
    pub name: String,
    pub data: String,
}

/// Holds no more than it was fed, so whoever feeds it sets the bound.
#[derive(Debug, Default)]
pub struct Reader {
    line: Vec<u8>,
    name: String,
    data: Option<String>,
    follows_return: bool,
}

impl Reader {
    /// The events that these bytes complete.
    pub fn feed(&mut self, bytes: &[u8]) -> Vec<Event> {
        let mut events = Vec::new();
        for &byte in bytes {
            let follows_return = std::mem::replace(&mut self.follows_return, byte == b'\r');
            match byte {
                b'\n' if follows_return => {}
                b'\n' | b'\r' => events.extend(self.end_line()),
                _ => self.line.push(byte),
            }
        }
        events
    }

    fn end_line(&mut self) -> Option<Event> {
        let line = std::mem::take(&mut self.line);
        if line.is_empty() {
            let name = std::mem::take(&mut self.name);
            return self.data.take().map(|data| Event { name, data });
        }
        let line = String::from_utf8_lossy(&line);
        let line = line.trim_start_matches('\u{feff}');
        let (field, value) = line.split_once(':').unwrap_or((line, ""));
        let value = value.strip_prefix(' ').unwrap_or(value);
        match (field, &mut self.data) {
            ("event", _) => self.name = value.to_owned(),
            ("data", Some(data)) => data.extend(["\n", value]),
            ("data", None) => self.data = Some(value.to_owned()),
            _ => {}
        }
        None
    }
}

/// The events in as much of a stream as was captured. One that lacks its blank line counts only if
/// the stream ended there.
pub fn of(reply: &Reply) -> Vec<Event> {
    let (mut reader, capture) = (Reader::default(), reply.captured());
    let mut events = reader.feed(&capture.bytes);
    if capture.gap.is_none() {
        events.extend(reader.feed(b"\r\r"));
    }
    events
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_are_the_same_wherever_the_stream_is_split() {
        let stream =
            "\u{feff}event: a\r\ndata: é\r\ndata:2\r\n\r\n: ping\n\nid: 1\rdata\r\rdata: cut";
        let event = |name: &str, data: &str| Event { name: name.into(), data: data.into() };
        for size in 1..=stream.len() {
            let mut reader = Reader::default();
            let events: Vec<_> =
                stream.as_bytes().chunks(size).flat_map(|chunk| reader.feed(chunk)).collect();
            assert_eq!(events, [event("a", "é\n2"), event("", "")], "in chunks of {size}");
        }
    }
}
