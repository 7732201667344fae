//! The page and its tree, read in one pass over the HTML and in a pass each.

use crawlsight_facts::{Gap, Reply};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::support::{html, typed};

const PIECES: &str = "<p>|</p>|<div id=app>|</DIV>|<a href='/x?a=1&amp;b'>|</a>|<title>|\
    </title>|<svg>|</svg>|<script type=application/ld+json>|<script>|</script>|{\"a\":1}|\
    <noscript>|</noscript>|<template>|</template>|<!--|-->|--!>|<![CDATA[|]]>|<textarea>|\
    </textarea>|<meta name=robots content=none>|<base href=/b/>|<img alt='é'>|<li hidden>|\
    &amp;|&eacute|&#x4e2d;|&|<|>|\"|'|=|/|-|]| |\r\n|\0|word|日本語|é|🦀|$10|</|<!|<?|<a |<img |\
    <SCRIPT|</script|ALT|href|<math>|</math>|<mi>|</mi>|<foreignObject>|</foreignobject>|<g/>|\
    <font size=1>|<annotation-xml encoding=TEXT/html>|</annotation-xml>|<style>|</style |\
    <plaintext>|<!doctype html>|<br>|</br>|<x-y>|</x-y>|<h1>|<xmp>|</xmp>";

fn assert_same_facts(apart: &Reply) {
    let at_once = apart.unparsed();
    at_once.accessibility().ok();
    assert_eq!(at_once.page(), apart.page());
    let from_tree = |reply: &Reply| {
        let commerce = reply.commerce().map(|it| (&it.prices, &it.forms, &it.consent));
        format!("{commerce:?} {:?}", reply.accessibility())
    };
    assert_eq!(from_tree(&at_once), from_tree(apart));
}

fn blocks(markup: &str) -> Vec<(String, bool)> {
    let page = html(markup).page().expect("a page").clone();
    page.blocks.into_iter().map(|block| (block.text, block.zone.chrome)).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 5000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_markup_gives_the_same_facts(
        pieces in prop::collection::vec(select(PIECES.split('|').collect::<Vec<_>>()), 0..30),
    ) {
        assert_same_facts(&html(pieces.concat()));
    }
}

#[test]
fn an_end_tag_ends_what_is_inside_an_element_that_has_ended_already() {
    assert_eq!(blocks("<p><nav>a</p>b"), [("a".into(), true), ("b".into(), false)]);
}

#[test]
fn deep_markup_is_read_until_it_is_refused() {
    for depth in [60, 600, 5000] {
        let (open, close) = ("<div><b>a".repeat(depth), "</i>b</div>".repeat(depth));
        let markup = format!("<nav>{open}</nav>c<aside>{open}{close}d</aside>e");
        assert_same_facts(&html(&markup));
        let outside = blocks(&markup).into_iter().filter(|(_, chrome)| !chrome);
        assert_eq!(outside.map(|(text, _)| text).collect::<Vec<_>>(), ["c", "e"]);
    }
    let deepest = "<b>".repeat(1 << 17);
    assert!(html(deepest.clone() + &"</i>".repeat(200_000)).commerce().is_ok());
    assert!(matches!(html(deepest + "<b>").page(), Err(Gap::Unreadable(_))));
}

#[test]
fn a_tag_is_read_until_its_attributes_fill_the_memory() {
    let with = |count| html(format!("<a href=/x {}>", "a ".repeat(count)));
    assert_eq!(with(100_000).page().map(|page| page.links.len()), Ok(1));
    assert!(matches!(with(1_100_000).page(), Err(Gap::Unreadable(_))));
}

#[test]
fn markup_that_never_ends_or_is_ambiguous_is_read() {
    let endless = format!("<a href='{}", "x".repeat(3 << 20));
    for rest in [&*endless, "<!--", "<select><xmp><script></script></select>"] {
        assert_eq!(blocks(&format!("<p>a</p>{rest}"))[0].0, "a");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn real_pages_give_the_same_facts() {
    let corpus = std::path::PathBuf::from(std::env::var_os("CRAWLSIGHT_CORPUS").unwrap());
    let files = ["pages", "challenges"].map(|name| corpus.join(name).read_dir().unwrap());
    let pages = files.into_iter().flatten().flat_map(|file| std::fs::read(file?.path()));
    assert!(pages.map(|page| assert_same_facts(&typed("text/html", page))).count() > 60);
}
