use crawlsight_facts::Reply;
use crawlsight_facts::outcome::{self, Outcome, is_login_url};

use crate::support::{cut, gzip, ok, reply};

const CHALLENGE_SCRIPT: &str = "<script>window._cf_chl_opt={}</script>";

fn summary(reply: &Reply) -> String {
    let reading = outcome::read(reply);
    format!("{} {}", reading.outcome, reading.vendor.unwrap_or("-"))
}

/// The expected summary and the body of each page in `walls.txt`.
fn pages() -> impl Iterator<Item = (&'static str, &'static str)> {
    include_str!("walls.txt").lines().skip(1).map(|line| {
        let (at, _) = line.match_indices(' ').nth(1).expect("three fields");
        (&line[..at], &line[at + 1..])
    })
}

fn assert_pages_read_as_labelled(serve: impl Fn(&str) -> Reply) {
    let wrong: Vec<_> = pages()
        .map(|(expected, body)| (expected, body, serve(body)))
        .filter(|(expected, _, reply)| summary(reply) != *expected)
        .map(|(expected, body, reply)| format!("{expected}: {body}: {:?}", outcome::read(&reply)))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn walls_are_recognised_at_200_and_their_lookalikes_are_not() {
    assert_pages_read_as_labelled(|body| ok(body));
}

#[test]
fn letter_case_coding_and_media_type_change_nothing() {
    assert_pages_read_as_labelled(|body| {
        let body = if body.starts_with('<') {
            body.to_uppercase().replace("&AMP;", "&amp;")
        } else {
            body.into()
        };
        reply(200, &[("content-encoding", "gzip"), ("content-type", "text/html")], gzip(body))
    });
}

#[test]
fn a_vendors_wall_is_the_same_at_any_status() {
    for (expected, body) in pages().filter(|(expected, _)| !expected.ends_with('-')) {
        for status in [202, 403, 404, 503] {
            assert_eq!(summary(&reply(status, &[], body)), expected, "{status} {body}");
        }
    }
}

#[test]
fn labels_are_the_contracts_and_match_serde() {
    let labels = "served redirected not_found blocked challenged rate_limited payment_required error abandoned";
    assert_eq!(Outcome::ALL.map(Outcome::label).join(" "), labels);
    for outcome in Outcome::ALL {
        assert_eq!(Outcome::from_label(outcome.label()), Some(outcome));
        assert_eq!(serde_json::to_value(outcome).unwrap(), outcome.label());
    }
    assert_eq!(
        Outcome::ALL.map(Outcome::is_refusal),
        [false, false, false, true, true, true, true, true, false]
    );
}

#[test]
fn a_status_alone_has_an_outcome() {
    for (outcome, statuses) in [
        (Outcome::Served, &[101, 200, 206, 304][..]),
        (Outcome::Redirected, &[301, 308]),
        (Outcome::NotFound, &[404, 410]),
        (Outcome::Blocked, &[401, 403, 406, 451, 999]),
        (Outcome::RateLimited, &[429]),
        (Outcome::PaymentRequired, &[402]),
        (Outcome::Error, &[0, 400, 500, 522]),
    ] {
        for &status in statuses {
            assert_eq!(outcome::read(&reply(status, &[], "")).outcome, outcome, "{status}");
        }
    }
    assert_eq!(summary(&reply(402, &[], "Access denied")), "payment_required -");
    assert_eq!(summary(&reply(429, &[], CHALLENGE_SCRIPT)), "challenged cloudflare");
}

#[test]
fn deciding_headers_decide_and_mere_presence_does_not() {
    for (status, name, value, expected) in [
        (403, "cf-mitigated", "Challenge", "challenged cloudflare"),
        (202, "x-amzn-waf-action", "challenge", "challenged aws-waf"),
        (405, "x-amzn-waf-action", "captcha", "challenged aws-waf"),
        (403, "x-vercel-mitigated", "deny", "blocked vercel"),
        (402, "crawler-price", "USD 0.01", "payment_required cloudflare"),
        (429, "x-kpsdk-ct", "token", "challenged kasada"),
        (200, "x-kpsdk-ct", "token", "served -"),
        (200, "cf-ray", "8a1b", "served -"),
        (200, "x-datadome", "protected", "served -"),
    ] {
        assert_eq!(summary(&reply(status, &[(name, value)], "")), expected, "{name}");
    }
}

#[test]
fn a_redirect_is_read_by_where_it_leads() {
    for (location, expected, login) in [
        ("https://tollbit.shop.example/a/file", "payment_required tollbit", false),
        ("/cdn-cgi/challenge-platform/h/b", "challenged cloudflare", false),
        ("/captcha?token=secret", "challenged -", false),
        ("/challenge?next=/a&token=secret", "challenged -", false),
        ("/blog/captcha", "redirected -", false),
        ("/challenge/", "redirected -", false),
        ("/search?q=/showcaptcha", "redirected -", false),
        ("/account/login?token=secret", "redirected -", true),
    ] {
        let reply = reply(307, &[("location", location)], "");
        let reading = outcome::read(&reply);
        assert_eq!((summary(&reply).as_str(), reading.login), (expected, login), "{location}");
        assert!(!reading.sign.unwrap_or_default().contains("secret"));
    }
}

#[test]
fn sign_in_pages_are_told_by_their_urls() {
    let is_login = |url: &str| {
        is_login_url(&url::Url::parse("https://shop.example").unwrap().join(url).unwrap())
    };
    for url in [
        "/login",
        "/Users/Sign_In/",
        "/wp-login.php?x",
        "/oauth2/authorize?a",
        "/auth?next=/",
        "//login.shop.example/",
        "//t.cloudflareaccess.com/x",
        "/docs/login?next=/docs",
    ] {
        assert!(is_login(url), "{url}");
    }
    for url in [
        "/",
        "/blog/login",
        "/login-tips",
        "/authors",
        "/?from=/login",
        "/logout",
        "/api/auth",
        "//login.gov/",
    ] {
        assert!(!is_login(url), "{url}");
    }
}

#[test]
fn markers_are_found_deep_in_a_branded_page() {
    let style = format!("<style>{}</style>", "a{color:red}".repeat(60_000));
    let menu = "<li><a href=/a>Coffee beans</a>".repeat(400);
    let block = "<h1>Sorry, you have been blocked</h1><p>Ray ID: 8a1b";
    for (rest, expected) in [
        (format!("<div>{menu}</div>{CHALLENGE_SCRIPT}"), "challenged cloudflare"),
        (format!("<nav>{menu}</nav>{block}"), "blocked cloudflare"),
        (format!("<div>{menu}</div><div id=cf-error-details>{block}"), "blocked cloudflare"),
        (format!("<div>{menu}</div>{block}"), "served -"),
    ] {
        assert_eq!(summary(&ok(format!("<title>Acme</title>{style}{rest}"))), expected);
    }
}

#[test]
fn a_partial_capture_is_judged_by_what_it_shows_and_not_by_what_it_lacks() {
    for (start, expected) in [
        ("<html><script>window._cf_chl_opt={cvId:", "challenged cloudflare"),
        ("<title>Access Denied</title><body><h1>Acc", "blocked -"),
        ("<title>403 Forbidden | Glossary</title><style>a{", "served -"),
        ("<html><script src=/_Incapsula_Resource?SWJIYLWA=1></script><sty", "served -"),
        ("<html><div class=g-recaptcha></div><p>Our", "served -"),
    ] {
        assert_eq!(summary(&cut(start)), expected, "{start}");
    }
}

#[test]
fn scripts_and_markdown_that_hold_a_walls_words_are_served() {
    let script = reply(200, &[("content-type", "text/javascript")], "window._cf_chl_opt = 1");
    let markdown = ok("# Bot walls\n\n> Verify you are human\n\n```\nAccess denied\n```\n");
    assert_eq!([summary(&script), summary(&markdown)], ["served -", "served -"]);
}
