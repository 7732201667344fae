//! The first byte picks the Content-Type, and the rest is the body.

#![no_main]

use crawlsight_facts::page::directives;
use crawlsight_facts::{Answer, Capture, Reply};
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue};
use url::Url;

const TYPES: [&str; 4] = ["text/html", "text/markdown", "text/plain", ""];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((kind, body)) = bytes.split_first() else { return };
    let kind = HeaderValue::from_static(TYPES[usize::from(*kind) % TYPES.len()]);
    let (url, headers) = (Url::parse("https://shop.example/a/b").unwrap(), [(CONTENT_TYPE, kind)]);
    let reply = Reply::new(url, 200, HeaderMap::from_iter(headers), Capture::whole(body.to_vec()));
    if let Ok(page) = reply.page() {
        assert!(page.words() <= page.characters());
        assert!(page.links.iter().all(|link| link.url.fragment().is_none()));
        page.is_empty_shell();
        page.declares_paywall();
    }
    directives::of(&reply);
    // This copy gets its page and its tree from one pass, and the other from a pass each.
    let at_once = reply.unparsed();
    assert_eq!(format!("{:?}", at_once.accessibility()), format!("{:?}", reply.accessibility()));
    assert_eq!(at_once.page(), reply.page());
    Answer::new(Ok(reply)).outcome();
});
