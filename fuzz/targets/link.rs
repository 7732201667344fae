//! Each line is a `Link` header.

#![no_main]

use crawlsight_facts::{Capture, Reply};
use http::header::LINK;
use http::{HeaderMap, HeaderValue};
use url::Url;

fn reply(lines: &[HeaderValue]) -> Reply {
    let headers: HeaderMap = lines.iter().map(|line| (LINK, line.clone())).collect();
    Reply::new(Url::parse("https://shop.example/a/b").unwrap(), 200, headers, Capture::whole(""))
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let lines = bytes.split(|byte| *byte == b'\n').flat_map(HeaderValue::from_bytes);
    let lines: Vec<_> = lines.take(8).collect();
    let whole = reply(&lines);
    let links = whole.header_links();
    // One header's mistake must not reach into the next.
    let apart: Vec<_> = lines.chunks(1).flat_map(|line| reply(line).header_links()).collect();
    assert_eq!(links, apart);
    assert!(whole.canonical_header().is_none() || links.iter().any(|link| link.is("canonical")));
});
