//! Feeds HTML through the tokenizer to the page builder.

use std::cell::RefCell;
use std::rc::Rc;

use lol_html::html_content::Element;
use lol_html::{HtmlRewriter, MemorySettings, Settings, doc_text, element, end_tag};
use url::Url;

use super::Page;
use super::builder::Builder;
use super::elements::Tag;
use crate::Gap;

const MAX_PARSER_BYTES: usize = 32 * 1024 * 1024;
/// Deeper elements are read as part of their parent. Browsers stop nesting at 512.
const MAX_OPEN_ELEMENTS: usize = 4096;

type Shared = Rc<RefCell<Builder>>;

/// `chunks` is UTF-8, cut anywhere.
pub fn read<'a>(url: &Url, chunks: impl IntoIterator<Item = &'a [u8]>) -> Result<Page, Gap> {
    let builder = Shared::default();
    feed(&builder, chunks)?;
    // The tokenizer takes <noscript> as text, as a browser does. A crawler takes it as markup.
    let fallbacks = builder.borrow_mut().take_noscripts();
    for markup in &fallbacks {
        builder.borrow_mut().start_noscript();
        feed(&builder, [markup.as_bytes()])?;
    }
    Ok(builder.take().finish(url))
}

fn feed<'a>(builder: &Shared, chunks: impl IntoIterator<Item = &'a [u8]>) -> Result<(), Gap> {
    let settings = Settings::new()
        .with_strict(false)
        .with_memory_settings(MemorySettings::new().with_max_allowed_memory_usage(MAX_PARSER_BYTES))
        .append_element_content_handler(element!("*", |element| open(builder, element)))
        .append_document_content_handler(doc_text!(|chunk| {
            builder.borrow_mut().text(chunk.as_str(), chunk.text_type(), chunk.last_in_text_node());
            Ok(())
        }));
    let mut tokenizer = HtmlRewriter::new(settings, |_: &[u8]| {});
    chunks
        .into_iter()
        .try_for_each(|chunk| tokenizer.write(chunk))
        .and_then(|()| tokenizer.end())
        .map_err(|error| Gap::Unreadable(format!("the HTML parser gave up: {error}")))?;
    builder.borrow_mut().end_document();
    Ok(())
}

fn open(builder: &Shared, element: &mut Element) -> lol_html::HandlerResult {
    // Each waiting end-tag handler holds one reference.
    let nests = element.can_have_content() && Rc::strong_count(builder) < MAX_OPEN_ELEMENTS;
    let serial = builder.borrow_mut().open(&Tag::of(element), nests);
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

    const PIECES: &str = "<p>|</p>|<div id=app>|</div>|<a href='/x?a=1&amp;b'>|</a>|<title>|\
        </title>|<svg>|</svg>|<script type=application/ld+json>|<script>|</script>|{\"a\":1}|\
        <noscript>|</noscript>|<template>|</template>|<!--|-->|<![CDATA[|]]>|<textarea>|\
        </textarea>|<meta name=robots content=none>|<base href=/b/>|<img alt='é'>|<li hidden>|\
        &amp;|&eacute|&#x4e2d;|&|<|>|\"| |\r\n|word|日本語|é|🦀|\u{feff}|$10";

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn chunk_boundaries_never_change_facts(
            pieces in prop::collection::vec(select(PIECES.split('|').collect::<Vec<_>>()), 0..40),
            sizes in prop::collection::vec(1..12_usize, 1..8),
        ) {
            let url = Url::parse("https://shop.example/").unwrap();
            let html = pieces.concat();
            let mut rest = html.as_bytes();
            let chunks = sizes.iter().cycle().map_while(|&size| {
                rest.split_off(..size.min(rest.len())).filter(|chunk| !chunk.is_empty())
            });
            prop_assert_eq!(read(&url, chunks), read(&url, [html.as_bytes()]));
        }
    }
}
