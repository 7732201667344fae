//! The page builder fed by lol_html, which the tests and the fuzzer compare our tokenizer with.

use std::cell::RefCell;
use std::rc::Rc;

use lol_html::html_content::Element;
use lol_html::{HtmlRewriter, Settings, doc_text, element, end_tag};
use url::Url;

use super::builder::Builder;
use super::elements::{MAX_ATTRIBUTES, StartTag, is_html};
use super::html::{self, MAX_OPEN_ELEMENTS};
use crate::Gap;

type Shared = Rc<RefCell<Builder>>;

/// Panics unless both give the same facts.
pub fn assert_same_facts(html: &str) {
    let Ok(url) = Url::parse("https://shop.example/a/b?c") else { return };
    // lol_html drops this character from the start of an attribute, and the standard does not.
    let html = html.replace('\u{feff}', "");
    assert_eq!(html::read(&url, &html), html::read_with(feed, &url, &html), "{html:?}");
}

fn feed(builder: &mut Builder, html: &str) -> Result<(), Gap> {
    let (shared, mut node) = (Shared::new(std::mem::take(builder).into()), String::new());
    let settings = Settings::new()
        .with_strict(false)
        .append_element_content_handler(element!("*", |element| open(&shared, element)))
        .append_document_content_handler(doc_text!(|chunk| {
            node.push_str(chunk.as_str());
            if chunk.last_in_text_node() {
                let has_entities = chunk.text_type().allows_html_entities();
                shared.borrow_mut().text(&std::mem::take(&mut node), has_entities);
            }
            Ok(())
        }));
    let mut tokenizer = HtmlRewriter::new(settings, |_: &[u8]| {});
    let read = tokenizer.write(html.as_bytes()).and_then(|()| tokenizer.end());
    *builder = shared.take();
    read.map_err(|error| Gap::Unreadable(error.to_string()))
}

fn open(builder: &Shared, element: &mut Element) -> lol_html::HandlerResult {
    let attributes = element.attributes().iter().take(MAX_ATTRIBUTES);
    let attributes: Vec<_> = attributes.map(|one| (one.name(), one.value())).collect();
    let mut tag = StartTag::default();
    tag.restart(element.tag_name().into());
    tag.is_html = is_html(element);
    attributes.iter().for_each(|(name, value)| tag.add(name.into(), value));
    // Each waiting end-tag handler holds one reference.
    let nests = element.can_have_content() && Rc::strong_count(builder) <= MAX_OPEN_ELEMENTS;
    let serial = builder.borrow_mut().open(&tag, nests);
    if !nests {
        return Ok(());
    }
    let builder = Rc::clone(builder);
    element.on_end_tag(end_tag!(move |_| {
        builder.borrow_mut().close(serial);
        Ok(())
    }))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;

    const PIECES: &str = "<p>|</p>|<div id=app>|</DIV>|<a href='/x?a=1&amp;b'>|</a>|<title>|\
        </title>|<svg>|</svg>|<script type=application/ld+json>|<script>|</script>|{\"a\":1}|\
        <noscript>|</noscript>|<template>|</template>|<!--|-->|--!>|<![CDATA[|]]>|<textarea>|\
        </textarea>|<meta name=robots content=none>|<base href=/b/>|<img alt='é'>|<li hidden>|\
        &amp;|&eacute|&#x4e2d;|&|<|>|\"|'|=|/|-|]| |\r\n|\0|word|日本語|é|🦀|$10|</|<!|<?|<a |<img |\
        <SCRIPT|</script|ALT|href|<math>|</math>|<mi>|</mi>|<foreignObject>|</foreignobject>|<g/>|\
        <font size=1>|<annotation-xml encoding=TEXT/html>|</annotation-xml>|<style>|</style |\
        <plaintext>|<!doctype html>|<br>|</br>|<x-y>|</x-y>|<h1>|<xmp>|</xmp>";

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 20_000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_markup_gives_the_same_facts(
            pieces in prop::collection::vec(select(PIECES.split('|').collect::<Vec<_>>()), 0..30),
        ) {
            assert_same_facts(&pieces.concat());
        }
    }

    #[test]
    fn an_end_tag_ends_what_is_inside_an_element_that_has_ended_already() {
        assert_same_facts("<p><h1></p>text");
    }

    #[test]
    fn deep_markup_does_too_until_it_is_refused() {
        for depth in [60, 70, 5000] {
            let (open, close) = ("<div><b>a".repeat(depth), "</i>b</div>".repeat(depth));
            assert_same_facts(&format!("<nav>{open}</nav>c<aside>{open}{close}d</aside>e"));
        }
        let url = Url::parse("https://shop.example/").unwrap();
        assert!(html::read(&url, &("<b>".repeat(200_000) + &"</i>".repeat(200_000))).is_ok());
        for tag in ["<b>", "<svg/>"] {
            assert!(matches!(html::read(&url, &tag.repeat(400_000)), Err(Gap::Unreadable(_))));
        }
    }

    #[test]
    #[ignore = "needs the corpus"]
    fn real_pages_give_the_same_facts() {
        let corpus = std::path::PathBuf::from(std::env::var_os("CRAWLSIGHT_CORPUS").unwrap());
        let files = ["pages", "challenges"].map(|name| corpus.join(name).read_dir().unwrap());
        let pages = files.into_iter().flatten().flat_map(|file| std::fs::read(file?.path()));
        let read = pages.map(|page| assert_same_facts(&crate::text::decode(&page, None)));
        assert!(read.count() > 60);
    }
}
