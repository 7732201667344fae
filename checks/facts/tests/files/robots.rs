use crawlsight_facts::formats::robots::{Robots, Rule, Verdict};

use crate::support::spellings;

fn parse(text: &str) -> Robots {
    Robots::parse(text.as_bytes())
}

fn forbids(pattern: &str, path: &str) -> bool {
    !parse(&format!("User-agent: *\nDisallow: {pattern}")).verdict("GPTBot", path).allowed
}

#[test]
fn a_verdict_gives_its_rule_and_line_however_the_file_was_saved() {
    let text = "# Shop\n\n USER-AGENT :\u{a0}gptbot\t\n\nDisallow: /café\u{a0} # menu\n";
    let rule = Some(Rule { line: 5, text: "Disallow: /café".into() });
    for bytes in spellings(text) {
        let verdict = Robots::parse(&bytes).verdict("GPTBot", "/caf%c3%a9/1");
        assert_eq!(verdict, Verdict { allowed: false, rule: rule.clone(), named: true });
    }
    let latin1 = Robots::parse(b"User-agent:\xa0*\nDisallow:\xa0/caf\xe9");
    assert!(!latin1.verdict("GPTBot", "/caf%E9").allowed);
}

#[test]
fn no_file_allows_everything() {
    let open = Verdict { allowed: true, rule: None, named: false };
    assert_eq!(Robots::default().verdict("GPTBot", "/"), open);
    assert_eq!(parse("Disallow: /").verdict("GPTBot", "/"), open);
}

#[test]
fn named_groups_merge_and_cancel_the_wildcard_group() {
    let robots = parse(
        "User-agent: *\nDisallow: /\nUser-agent: GPTBot\nCrawl-delay: 5\nUser-agent: CCBot\n\
         Disallow: /a\nUser-agent: gptbot/1.2\nDisallow: /b\nUser-agent: Last",
    );
    let allowed = |token| ["/", "/a", "/b"].map(|path| robots.verdict(token, path).allowed);
    assert_eq!(allowed("GPTBot"), [true, false, false]);
    assert_eq!(allowed("CCBot"), [true, false, true]);
    assert_eq!(allowed("Last"), [true; 3]);
    assert_eq!(allowed("GPT"), [false; 3]);
    assert!(robots.verdict("GPT", "/robots.txt").allowed);
}

#[test]
fn tokens_may_hold_digits_dots_and_spaces() {
    let robots = parse(
        "User-agent: AI2Bot\nUser-agent: archive.org_bot\nUser-agent: Kangaroo Bot\nUser-agent: *",
    );
    for token in ["ai2bot", "archive.org_bot", "Kangaroo Bot", "AI2Bot/1.0"] {
        assert!(robots.names(token), "{token}");
    }
    for token in ["AI", "AI2Bot-Dolma", "archive", "*", ""] {
        assert!(!robots.names(token), "{token}");
    }
}

#[test]
fn the_longest_pattern_wins_and_allow_wins_a_tie() {
    let robots = parse("User-agent: *\nDisallow: /a\nAllow: /a\nDisallow: /a/b\nDisallow:");
    let line = |path| robots.verdict("GPTBot", path).rule.map(|rule| rule.line);
    assert_eq!([line("/a"), line("/a/b/c"), line("/z")], [Some(3), Some(4), None]);
}

#[test]
fn patterns_match_as_the_rfc_says() {
    for (pattern, path, matches) in [
        ("/", "", true),
        ("/$", "/?q", false),
        ("/$", "/#top", true),
        ("/a", "/A", false),
        ("*.pdf$", "/a.pdf.pdf", true),
        ("/*.pdf$", "/a.pdf?x", false),
        ("/ab*b$", "/ab", false),
        ("/*?sort=", "/list?sort=1", true),
        ("/a$b", "/a$b", true),
        ("/a%2A", "/a*", true),
        ("/a%2A", "/ab", false),
        ("/%7Eme", "/~me", true),
        ("/a%2Fb", "/a/b", false),
        ("/a b", "/a%20b", true),
        ("/100%", "/100%25", true),
        ("private", "/private", false),
    ] {
        assert_eq!(forbids(pattern, path), matches, "{pattern} against {path}");
    }
}

#[test]
fn many_wildcards_do_not_backtrack() {
    let (pattern, path) =
        (format!("/{}b$", "*a".repeat(5000)), format!("/{}", "a".repeat(100_000)));
    assert!(!forbids(&pattern, &path));
    assert!(forbids(&pattern, &format!("{path}b")));
}

#[test]
fn a_large_file_is_read_to_its_cap_and_no_rule_is_read_in_part() {
    let filler = |lines| "Disallow: /some/where/deep\n".repeat(lines);
    let robots = parse(&format!(
        "User-agent: *\n{}Disallow: /late\n{}Disallow: /past",
        filler(20_000),
        filler(20_000)
    ));
    assert!(!robots.verdict("GPTBot", "/late").allowed);
    assert!(robots.verdict("GPTBot", "/past").allowed);
    assert!(robots.source().ends_with("deep\n"));
}

#[test]
fn a_rule_is_safe_to_show() {
    let verdict = parse("User-agent: *\nDisallow: /\u{1b}[2J").verdict("GPTBot", "/%1B[2J");
    assert_eq!(verdict.rule.unwrap().text, "Disallow: /\u{fffd}[2J");
}

#[test]
fn sitemaps_are_listed_once_from_anywhere() {
    let robots =
        parse("SITEMAP: https://a.example/1\nUser-agent: *\nSitemap:/2\nSitemap:\nSitemap: /2");
    assert_eq!(robots.sitemaps(), ["https://a.example/1", "/2"]);
}

#[test]
fn content_signals_follow_groups_and_paths() {
    let robots = parse(
        "User-agent: *\ncontent-signal: Search = Yes,ai-train=no, use=reference\n\
         Content-Signal: /open/ ai-train=yes\nContent-Signal: ai-input=maybe\nAllow: /\n\
         User-agent: CCBot\nDisallow: /",
    );
    let shown = |token, path| {
        robots.content_signal(token, path).map(|signal| (signal.to_string(), signal.line))
    };
    assert_eq!(shown("GPTBot", "/"), Some(("search=yes, ai-train=no".into(), 2)));
    assert_eq!(shown("GPTBot", "/open/a"), Some(("search=yes, ai-train=yes".into(), 3)));
    assert_eq!(shown("CCBot", "/"), None);
    let above = parse("Content-Signal: ai-input=no\nUser-agent: *\nAllow: /");
    assert_eq!(above.content_signal("GPTBot", "/").unwrap().ai_input, Some(false));
}

#[test]
fn only_a_file_that_shuts_everyone_out_disallows_all() {
    for (text, expected) in [
        ("User-agent: *\nDisallow: /", true),
        ("User-agent: *\nDisallow: /*\nAllow: /ads.txt\nUser-agent: CCBot\nDisallow: /", true),
        ("User-agent: *\nDisallow: /\nUser-agent: GPTBot\nAllow: /", false),
        ("User-agent: *\nDisallow: /\nUser-agent: GPTBot\nDisallow:", false),
        ("User-agent: *\nDisallow: /\nUser-agent: *\nAllow: /$", false),
        ("User-agent: GPTBot\nDisallow: /", false),
        ("", false),
    ] {
        assert_eq!(parse(text).disallows_all(), expected, "{text}");
    }
}

#[test]
fn the_digest_changes_with_the_rules_alone() {
    let digest = |text| parse(text).rules_digest();
    let first = digest("User-agent: A\nUser-agent: B\nDisallow: /x\nAllow: /y");
    let same = "# new\nuser-agent: b\nallow: /y\ndisallow:/x\nUser-agent: A\nDisallow: /x\nAllow: /y\nSitemap: /s";
    assert_eq!(digest(same), first);
    for changed in [
        "User-agent: A\nDisallow: /x\nAllow: /y",
        "User-agent: A\nUser-agent: B\nAllow: /x\nDisallow: /y",
        "User-agent: A\nDisallow: /x\nUser-agent: B\nAllow: /y",
        "User-agent: A\nUser-agent: B\nDisallow: /x\nAllow: /y\nUser-agent: C\nDisallow:",
    ] {
        assert_ne!(digest(changed), first, "{changed}");
    }
    assert_eq!(digest("User-agent: *\nDisallow:"), Robots::default().rules_digest());
}
