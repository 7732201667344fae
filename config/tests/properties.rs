//! Seeded properties: no input panics the loader or the classifier, and patterns match as defined.

use std::path::Path;

use crawlsight_config::{Overrides, PathPattern, Registry, Settings, prefers_markdown};
use http::{HeaderMap, HeaderValue};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

const SETTINGS_PIECES: &[&str] = &[
    "\"",
    "'",
    "[",
    "]",
    "{",
    "}",
    ",",
    "=",
    "\n",
    "\r",
    "#",
    ".",
    ":",
    "/",
    "*",
    "%",
    "\\",
    "é",
    "\0",
    "\u{feff}",
    "-",
    "0",
    "99999999999999999999",
    "nan",
    "M",
    "y",
    "[::1]",
    "http://",
    "9999-12-31",
    "1970-01-01T00:00:00+23:59",
    "@",
    " ",
];
const HEADER_PIECES: &[&str] = &[
    "GPTBot",
    "Googlebot",
    "like ",
    "claude-code",
    "text/markdown",
    "text/html",
    ";q=",
    "nan",
    "0.5",
    "\"",
    "\\",
    ",",
    ";",
    "=",
    "(",
    ")",
    "/",
    ".",
    "é",
    ";tag=\"web-bot-auth\"",
    "\"signature-agent\";key=",
    "https://chatgpt.com",
    " ",
];

fn pieces(from: &'static [&'static str], most: usize) -> impl Strategy<Value = String> {
    vec(select(from), 0..most).prop_map(|pieces| pieces.concat())
}

/// The example with its optional settings switched on.
fn full_example() -> Vec<String> {
    let is_setting = |line: &&str| line.starts_with('[') || line.contains(" = ");
    let lines =
        include_str!("../example.toml").lines().map(|line| line.strip_prefix("# ").unwrap_or(line));
    lines
        .filter(is_setting)
        .map(|line| line.split('#').next().unwrap_or(line).trim().to_owned())
        .collect()
}

/// The definition of a match, in exponential time.
fn matches_by_definition(pattern: &[u8], url: &[u8]) -> bool {
    match pattern {
        [] => true,
        [b'$'] => url.is_empty(),
        [b'*', rest @ ..] => {
            (0..=url.len()).any(|skipped| matches_by_definition(rest, &url[skipped..]))
        }
        [first, rest @ ..] => url.first() == Some(first) && matches_by_definition(rest, &url[1..]),
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_bytes_panic_the_loader(bytes in vec(any::<u8>(), 0..200)) {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), bytes).unwrap();
        if let Err(error) = Settings::load(Some(file.path()), &Overrides::default()) {
            prop_assert!(error.line.is_some());
        }
    }

    #[test]
    fn a_damaged_file_loads_or_is_refused_in_one_line(
        which in any::<Index>(),
        at in any::<Index>(),
        how in 0..3,
        damage in pieces(SETTINGS_PIECES, 5),
    ) {
        let mut lines = full_example();
        let line = which.get_mut(&mut lines);
        match (how, line.split_once(" = ")) {
            (0, Some((key, _))) => *line = format!("{key} = '{damage}'"),
            (1, Some((key, _))) => *line = format!("{key} = {damage}"),
            _ => line.insert_str(at.index(line.len() + 1), &damage),
        }
        let text = lines.join("\n");
        if let Err(error) = Settings::parse(&text, Path::new("site.toml"), &Overrides::default()) {
            prop_assert!(error.line.is_some_and(|line| (1..=text.lines().count()).contains(&line)), "{error}");
            prop_assert!(!error.suggestion.is_empty() && !error.to_string().contains(char::is_control), "{error}");
        }
    }

    #[test]
    fn no_flag_or_host_panics(text in pieces(SETTINGS_PIECES, 6)) {
        let flags = Overrides { origin: Some(format!("http://{text}")), ..Overrides::default() };
        match Settings::parse("[[site]]\nhosts = ['*.a', '[::1]']", Path::new(""), &flags) {
            Ok(settings) => prop_assert_eq!(settings.site_for_host(&text).is_some(), settings.sites[0].answers_to(&text)),
            Err(error) => prop_assert_eq!(error.key, "--origin"),
        }
    }

    #[test]
    fn no_bytes_panic_the_classifier(values in vec(pieces(HEADER_PIECES, 12), 4), bytes in vec(any::<u8>(), 0..3000)) {
        let registry = Registry::built_in();
        let mut headers = HeaderMap::new();
        for (name, value) in ["accept", "signature-input", "signature-agent", "user-agent"].into_iter().zip(&values) {
            headers.append(name, HeaderValue::from_bytes(value.as_bytes()).unwrap());
            prop_assert!(registry.classify(&headers).is_some() || !prefers_markdown(values[0].as_bytes()));
        }
        prefers_markdown(&bytes);
        prop_assert!(registry.by_user_agent(&[b"GPTBot ", bytes.as_slice()].concat()).is_some());
    }

    #[test]
    fn patterns_match_as_defined(pattern in pieces(&["a", "b", "*", "/", "$"], 7), url in pieces(&["a", "b", "/", "$"], 9)) {
        let (pattern, url) = (format!("/{pattern}"), format!("/{url}"));
        let expected = matches_by_definition(pattern.as_bytes(), url.as_bytes());
        prop_assert_eq!(pattern.parse::<PathPattern>().unwrap().matches(&url), expected);
    }
}
