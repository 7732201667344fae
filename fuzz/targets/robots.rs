//! The first line is a path, and the rest a robots.txt.

#![no_main]

use crawlsight_facts::formats::robots::{Robots, RobotsFile};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (path, file) = bytes.split_at(bytes.iter().position(|byte| *byte == b'\n').unwrap_or(0));
    let (path, file) = (String::from_utf8_lossy(path), file.get(1..).unwrap_or_default());
    RobotsFile::from_bytes(file);
    let robots = Robots::parse(file);
    robots.disallows_all();
    robots.first_signal();

    // The store keeps the source, and must get the same rules back.
    let stored = Robots::parse(robots.source().as_bytes());
    assert_eq!(stored.rules_digest(), robots.rules_digest());
    for token in ["GPTBot", "a", "*"] {
        robots.content_signal(token, &path);
        let verdict = robots.verdict(token, &path);
        assert_eq!(verdict, stored.verdict(token, &path));
        assert_eq!(verdict, robots.verdict(&token.to_uppercase(), &path));
        assert!(verdict.allowed || verdict.rule.is_some());
        assert!(verdict.rule.is_none_or(|rule| !rule.text.contains(char::is_control)));
    }
});
