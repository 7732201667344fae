use crawlsight_facts::formats::robots::RobotsFile;
use crawlsight_facts::{Capture, Gap};

use crate::support::{cut, gzip, ok, reply, reply_at};

const RULES: &str = "User-agent: *\nDisallow: /private\n";
const CHALLENGE: &str = "<html><script>window._cf_chl_opt={}</script></html>";

fn summary(file: RobotsFile) -> String {
    match file {
        RobotsFile::Rules(_) => "rules".into(),
        RobotsFile::Absent { status } => format!("absent {status}"),
        RobotsFile::ServerError { status } => format!("error {status}"),
        RobotsFile::NotRobots { what, .. } => what,
        RobotsFile::Unknown(gap) => gap.label().into(),
    }
}

#[test]
fn status_and_body_decide_together() {
    for (status, body, expected) in [
        (200, RULES, "rules"),
        (200, "", "rules"),
        (204, "", "rules"),
        (200, "# No bots allowed\n", "rules"),
        (200, "# AI crawlers are not allowed\nUser-agent: GPTBot\nDisallow: /", "rules"),
        (200, "Content-Signal: search=yes\nCrawl-delay: 2\nHost: shop.example", "rules"),
        (200, "# Sucuri WebSite Firewall\nUser-agent: *\nDisallow: /_Incapsula_Resource", "rules"),
        (200, "<br />\n<b>Warning</b>: oops<br />\nUser-agent: *\nDisallow: /", "rules"),
        (200, "<!DOCTYPE html><pre>\nUser-agent: *\nDisallow: /\n</pre>", "an HTML page"),
        (200, "\n<!-- app --><div id=root></div>", "an HTML page"),
        (200, "{\"error\": \"no route\"}", "a JSON document"),
        (200, "Not found", "text that holds no rules"),
        (200, "Error: not found", "text that holds no rules"),
        (200, "Access to this site has been denied.", "a block page"),
        (202, CHALLENGE, "a challenge page from cloudflare"),
        (403, CHALLENGE, "a challenge page from cloudflare"),
        (503, CHALLENGE, "a challenge page from cloudflare"),
        (403, "error code: 1020", "a block page from cloudflare"),
        (403, "<html><title>403 Forbidden</title></html>", "absent 403"),
        (404, "<html><title>Not here</title></html>", "absent 404"),
        (410, RULES, "absent 410"),
        (429, "Too many requests", "error 429"),
        (503, RULES, "error 503"),
        (304, "", "no_body"),
    ] {
        let body = Capture::whole(body);
        let reply = reply_at(
            "https://shop.example/robots.txt",
            status,
            &[("content-type", "text/html")],
            body,
        );
        assert_eq!(summary(RobotsFile::read(&reply)), expected, "{}", reply.captured_text());
    }
}

#[test]
fn a_redirect_is_unknown_unless_it_leads_to_a_wall() {
    let to = |location| summary(RobotsFile::read(&reply(302, &[("location", location)], "")));
    assert_eq!(to("/login?next=/robots.txt"), "a redirect to a sign-in page");
    assert_eq!(to("/.well-known/sgcaptcha/?r=/"), "a challenge page from siteground");
    assert_eq!(to("https://www.shop.example/robots.txt"), "not_fetched");
    for status in [200, 401] {
        let followed =
            reply_at("https://shop.example/login", status, &[], Capture::whole("<html><form>"));
        assert_eq!(summary(RobotsFile::read(&followed)), "a sign-in page");
    }
}

#[test]
fn binary_junk_is_no_robots_file() {
    assert_eq!(summary(RobotsFile::read(&ok(gzip(RULES)))), "binary data");
    assert_eq!(summary(RobotsFile::from_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")), "binary data");
    assert_eq!(summary(RobotsFile::from_bytes(RULES.as_bytes())), "rules");
}

#[test]
fn a_partial_file_counts_only_past_the_size_that_crawlers_read() {
    assert_eq!(summary(RobotsFile::read(&cut(RULES))), "body_cut");
    assert_eq!(summary(RobotsFile::read(&cut("<!doctype html><title>Sh"))), "an HTML page");
    let start = Capture::partial(RULES.repeat(20_000) + "Disallow: /", Gap::Oversized(660_011));
    let RobotsFile::Rules(robots) =
        RobotsFile::read(&reply_at("https://shop.example/robots.txt", 200, &[], start))
    else {
        panic!("no rules")
    };
    assert!(robots.verdict("GPTBot", "/").allowed);
    assert!(!robots.verdict("GPTBot", "/private").allowed);
}

#[test]
fn utf_16_with_no_mark_is_not_taken_for_a_file_without_rules() {
    let bytes: Vec<u8> =
        "User-agent: *\nDisallow: /".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let file = RobotsFile::from_bytes(&bytes);
    assert!(matches!(file, RobotsFile::NotRobots { what, .. } if what.contains("byte order mark")));
}
