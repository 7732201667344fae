//! No bytes panic a parser or the comparison.

use crawlsight_facts::page::directives;
use crawlsight_facts::parity::{Comparison, Noise, Side};
use crawlsight_facts::{Persona, Reply};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::support::reply;

const TYPES: [&str; 4] = ["text/html", "text/html; charset=utf-8", "text/markdown", "text/plain"];
const PIECES: &str = "<p>|</p>|<b>|</b>|<div id=app>|</div>|<main>|<a href='/x/1?a=b'>|</a>|<title>|\
    </title>|<svg>|<script type=application/ld+json>|<script>|</script>|{\"price\": \"é\"}|\
    <noscript>|</noscript>|<template>|<!--|-->|<meta name=robots content='|'>|noindex|max-snippet|\
    unavailable_after|&amp;|&#x1f;|&|<|\"| | |\n|\n\n|---\n|# |```json\n|[|](|)|(|![|*|word|Two words|\
    日本語|İ|ß|🦀|。|.|. |,|:|-|/|$|€|円|kr|USD|1|299|12:00:01|Mozilla/5.0|GPTBot|192.0.2.7|\u{e0041}";

fn body() -> impl Strategy<Value = Vec<u8>> {
    let piece =
        select(PIECES.split('|').collect::<Vec<_>>()).prop_map(|piece| piece.as_bytes().to_vec());
    let part = prop_oneof![30 => piece, 1 => prop::collection::vec(any::<u8>(), 1..4)];
    prop_oneof![
        9 => prop::collection::vec(part, 0..60).prop_map(|parts| parts.concat()),
        1 => prop::collection::vec(any::<u8>(), 0..200),
    ]
}

fn any_reply() -> impl Strategy<Value = Reply> {
    let status = prop_oneof![9 => Just(200_u16), 1 => Just(302)];
    (status, select(&TYPES[..]), "[ -~]{0,30}", body()).prop_map(|(status, kind, line, body)| {
        let headers = [
            ("x-robots-tag", &*line),
            ("link", &line),
            ("location", &line),
            ("content-type", kind),
        ];
        reply(status, &headers, body)
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_replies_give_safe_text_or_a_gap(agent in any_reply(), browser in any_reply(), third in any_reply()) {
        let mut shown: Vec<String> = directives::of(&agent).into_iter().map(|one| one.text).collect();
        let persona = Persona { user_agent: "日本".into(), address: Some([192, 0, 2, 7].into()), ..Persona::default() };
        if let Ok(mut comparison) = Comparison::for_persona(&agent, &browser, &Noise::default(), &persona) {
            shown.extend(comparison.differences().iter().map(ToString::to_string));
            let placed = comparison.shows_agent_side(&third);
            let added = comparison.add(Side::Browser, &third);
            prop_assert!(placed.is_ok() || added.is_err());
        }
        prop_assert!(!shown.concat().contains(char::is_control));
    }

    #[test]
    fn a_copy_that_both_sides_get_is_clear(kind in select(&TYPES[..]), one in body(), other in body()) {
        let [one, other] = [one, other].map(|body| reply(200, &[("content-type", kind)], body));
        if let Ok(mut comparison) = Comparison::new(&one, &other, &Noise::default()) {
            comparison.add(Side::Browser, &one).unwrap();
            comparison.add(Side::Agent, &other).unwrap();
            prop_assert_eq!(comparison.differences(), []);
        }
    }
}
