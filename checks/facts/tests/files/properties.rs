//! Seeded properties: no bytes panic a parser, and robots matching agrees with a plain model.

use crawlsight_facts::formats::ip_ranges::Ranges;
use crawlsight_facts::formats::llms_txt::LlmsTxt;
use crawlsight_facts::formats::robots::{Robots, RobotsFile};
use crawlsight_facts::formats::sitemap::Sitemap;
use crawlsight_facts::{outcome, text};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::support::{cut, reply};

/// Random bytes alone would seldom get past a parser's first test.
const PIECES: &str = "User-agent: *|User-agent: a|Disallow: /|Allow: |Content-Signal: |search=yes|\
    \n|\r|#|*|$|%|%e|é|\u{feff}|\u{a0}|\0| |<|>|</|=|\"|'|&|&amp;|&#x|;|<!--|-->|<![CDATA[|]]>|<?xml |\
    <urlset>|<url>|<loc>|</loc>|</url>|</urlset>|<feed><entry><link href=|<html>|<title>|<script>|\
    <h1>|</h1>|<pre>|<meta http-equiv=refresh content=|<meta charset=|Access denied|_cf_chl_opt|\
    # |## |> |[|](|)|![|```|---\n|https://a.example/|{\"error\":";

fn soup() -> impl Strategy<Value = Vec<u8>> {
    let pieces: Vec<Vec<u8>> = PIECES.split('|').map(Into::into).collect();
    let piece = prop_oneof![12 => select(pieces), 1 => prop::collection::vec(any::<u8>(), 1..4)];
    prop::collection::vec(piece, 0..40).prop_map(|pieces| pieces.concat())
}

fn model_matches(pattern: &[u8], path: &[u8]) -> bool {
    match pattern {
        [] => true,
        [b'$'] => path.is_empty(),
        [b'*', rest @ ..] => (0..=path.len()).any(|skip| model_matches(rest, &path[skip..])),
        [first, rest @ ..] => path.first() == Some(first) && model_matches(rest, &path[1..]),
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(9309),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_bytes_panic_a_parser(
        bytes in soup(),
        status in select(vec![200, 200, 302, 403, 404, 503]),
        coding in select(vec!["", "", "", "", "gzip", "deflate", "br", "zstd"]),
    ) {
        for reply in [reply(status, &[("content-encoding", coding)], &bytes), cut(&bytes)] {
            let reading = outcome::read(&reply);
            prop_assert!(reading.sign.is_some() || reading.outcome == outcome::Outcome::of_status(reply.status));
            let _ = (RobotsFile::read(&reply), Sitemap::read(&reply), LlmsTxt::read(&reply));
            let _ = Ranges::parse(&reply.captured().bytes);
        }
    }

    #[test]
    fn the_source_of_a_robots_file_parses_back_the_same(bytes in soup(), path in "/[a%é*$]{0,4}") {
        let robots = Robots::parse(&bytes);
        let again = Robots::parse(robots.source().as_bytes());
        prop_assert_eq!(again.source(), robots.source());
        prop_assert_eq!(again.verdict("a", &path), robots.verdict("a", &path));
        prop_assert_eq!(again.content_signal("a", &path), robots.content_signal("a", &path));
    }

    #[test]
    fn matching_agrees_with_backtracking(pattern in "[/*][ab*$]{0,6}", path in "/[ab$*]{0,7}") {
        let robots = Robots::parse(format!("User-agent: *\nDisallow: {pattern}").as_bytes());
        let matches = model_matches(pattern.as_bytes(), path.as_bytes());
        prop_assert_eq!(robots.verdict("a", &path).allowed, !matches);
    }

    #[test]
    fn an_excerpt_is_short_and_free_of_controls(bytes in soup(), max_chars in 0..40_usize) {
        let line = text::excerpt(&text::decode(&bytes, None), max_chars);
        prop_assert!(line.chars().count() <= max_chars && !line.contains(char::is_control));
    }
}
