use crawlsight_facts::{Capture, Reply};
use http::{HeaderMap, HeaderName};

pub fn reply_at(url: &str, status: u16, headers: &[(&str, &str)], body: Capture) -> Reply {
    let headers: HeaderMap = headers
        .iter()
        .map(|(name, value)| {
            (name.parse::<HeaderName>().expect("a name"), value.parse().expect("a value"))
        })
        .collect();
    Reply::new(url.parse().expect("a URL"), status, headers, body)
}

pub fn reply(status: u16, headers: &[(&str, &str)], body: impl AsRef<[u8]>) -> Reply {
    reply_at("https://shop.example/a/file", status, headers, Capture::whole(body.as_ref().to_vec()))
}

pub fn ok(body: impl AsRef<[u8]>) -> Reply {
    reply(200, &[], body)
}

/// A 200 of which only `start` arrived.
pub fn cut(start: impl AsRef<[u8]>) -> Reply {
    let body = Capture::partial(start.as_ref().to_vec(), crawlsight_facts::Gap::Cut);
    reply_at("https://shop.example/a/file", 200, &[], body)
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    drain(flate2::read::GzEncoder::new(bytes.as_ref(), flate2::Compression::fast()))
}

pub fn drain(mut reader: impl std::io::Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).expect("memory can be read");
    bytes
}

/// Those of [`spellings`], and UTF-16 with no byte order mark.
pub fn served_spellings(text: &str) -> Vec<Vec<u8>> {
    [spellings(text), vec![text.encode_utf16().flat_map(u16::to_le_bytes).collect()]].concat()
}

/// One text in the ways that editors save it.
pub fn spellings(text: &str) -> Vec<Vec<u8>> {
    let utf16 =
        |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
    let marked = format!("\u{feff}{text}");
    vec![
        text.into(),
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        marked.into(),
    ]
}
