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
