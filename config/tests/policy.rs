//! Path patterns, the precedence of policy rules, and waivers.

use std::path::Path;
use std::time::{Duration, SystemTime};

use crawlsight_config::{Overrides, PathPattern, Policy, Registry, Settings, Site};

fn site(text: &str) -> Site {
    let text = format!("[[site]]\norigin = 'http://origin.example'\n{text}");
    let settings = Settings::parse(&text, Path::new("site.toml"), &Overrides::default());
    settings.unwrap_or_else(|error| panic!("{error}")).sites.remove(0)
}

fn pattern(text: &str) -> PathPattern {
    text.parse().expect("the pattern is valid")
}

fn utc(text: &str) -> SystemTime {
    humantime::parse_rfc3339(text).expect("the time is valid")
}

#[test]
fn patterns_match_as_in_robots_txt() {
    for (written, url, expected) in [
        ("/a", "/about?x=1", true),
        ("/a", "/A", false),
        ("/a$", "/a", true),
        ("/a$", "/a?x", false),
        ("*.pdf$", "/a.pdf.pdf", true),
        ("/*ab*ba$", "/aba", false),
        ("/a$b", "/a$bc", true),
        ("/café", "/caf%c3%a9", true),
        ("/%7Eme", "/~me", true),
        ("/a%2Fb", "/a/b", false),
        ("/a%2A", "/a*", true),
        ("/a%2A", "/ab", false),
        ("/100%", "/100%25", true),
    ] {
        assert_eq!(pattern(written).matches(url), expected, "{written} on {url}");
    }
    // A matcher that backtracks would never finish this.
    assert!(
        !pattern(&format!("/{}b", "*a".repeat(500))).matches(&format!("/{}", "a".repeat(100_000)))
    );
}

#[test]
fn a_public_pattern_vouches_for_no_unforeseen_query_or_folder() {
    assert!(pattern("/blog/*").matches_public("/blog/wait..what"));
    assert!(pattern("/list?page=*").matches_public("/list?page=2"));
    for url in [
        "/blog/a?token=1",
        "/blog/a?",
        "/blog/../reset/1",
        "/blog/%2e%2E%2freset",
        "/blog/..;/reset",
        "/blog/..\\a",
    ] {
        assert!(
            pattern("/blog/*").matches(url) && !pattern("/blog/*").matches_public(url),
            "{url}"
        );
    }
}

#[test]
fn the_longest_rule_that_speaks_of_the_agent_wins() {
    let registry = Registry::built_in();
    let policy = site(
        "[site.policy]
         training = 'Deny'
         agents = { gptbot = 'allow' }
         paths = [
           { path = '/members/open', search = 'allow' },
           { path = '/members/*', all = 'ignore', training = 'deny', agents = { CCBot = 'allow', GPTBot = 'deny' } },
           { path = '/*/archive', all = 'allow' },
         ]",
    )
    .policy;
    for (token, path, expected) in [
        ("ClaudeBot", "/", Some(("deny", false))),
        ("GPTBot", "/", Some(("allow", true))),
        ("OAI-SearchBot", "/", None),
        ("GPTBot", "/members/a", Some(("deny", true))),
        ("CCBot", "/%6Dembers/a", Some(("allow", true))),
        ("ClaudeBot", "/members/open", Some(("deny", false))),
        ("OAI-SearchBot", "/members/a", Some(("ignore", false))),
        ("OAI-SearchBot", "/members/open", Some(("allow", false))),
        ("ChatGPT-User", "/members/open", Some(("ignore", false))),
        ("ChatGPT-User", "/members/archive", Some(("ignore", false))),
        ("GPTBot", "/news/archive", Some(("allow", false))),
    ] {
        let declared = policy.declared(registry.get(token).unwrap(), path);
        assert_eq!(
            declared.map(|found| (found.stance.label(), found.by_name)),
            expected,
            "{token} on {path}"
        );
    }
    assert_eq!(policy.named_agents().collect::<Vec<_>>(), ["CCBot", "GPTBot"]);
    assert_eq!(Policy::default().declared(&registry.agents()[0], "/"), None);
}

#[test]
fn a_waiver_covers_its_check_agent_and_path() {
    let waivers = site(
        "[[site.waiver]]\ncheck = 'Content-Parity'\nagent = 'gptbot'\npath = '/sale'\nreason = 'r'\nexpires = 2030-06-30
         [[site.waiver]]\ncheck = 'indexable'\nreason = 'r'\nexpires = 2030-06-30",
    )
    .waivers;
    let now = utc("2030-06-30T23:59:59Z");
    assert!(waivers[0].covers("content-parity", "GPTBot", "/sale/1", now));
    assert!(!waivers[0].covers(
        "content-parity",
        "GPTBot",
        "/sale/1",
        now + Duration::from_secs(1)
    ));
    assert!(!waivers[0].covers("agent-access", "GPTBot", "/sale/1", now));
    assert!(!waivers[0].covers("content-parity", "all", "/sale/1", now));
    assert!(!waivers[0].covers("content-parity", "GPTBot", "/", now));
    assert!(waivers[1].covers("indexable", "all", "/any", now));
}

#[test]
fn an_expiry_is_a_date_or_a_time_quoted_or_not() {
    for (written, expected) in [
        ("2028-02-28", "2028-02-29T00:00:00Z"),
        ("2030-06-30T12:00:00", "2030-06-30T12:00:00Z"),
        ("2030-06-30 12:00:00Z", "2030-06-30T12:00:00Z"),
        ("2030-06-30T12:00:00+02:00", "2030-06-30T10:00:00Z"),
        ("2030-06-30T23:00:00-01:30", "2030-07-01T00:30:00Z"),
    ] {
        for value in [written.to_owned(), format!("'{written}'")] {
            let waivers = site(&format!(
                "waiver = [{{ check = 'indexable', reason = 'r', expires = {value} }}]"
            ))
            .waivers;
            assert_eq!(waivers[0].expires, utc(expected), "{value}");
        }
    }
}
