//! The three searches, through SearXNG and Brave.

use crawlsight_catalog::Mark::{Fail, NotApplicable, Partial, Pass, Unmeasured};
use serde_json::{Value, json};

use super::listings::{acme, acme_with};
use super::{Client, json_reply, query};
use crate::site::{Case, Request, Response, Site};

const HOME: &str = "https://www.shop.example/";
const OTHER: &str = "https://rival.example/";
const LOOK_ALIKES: [&str; 4] = [
    "https://myshop.example/docs",
    "https://shop.example.com/api",
    "https://reviews.example/shop.example/sdk",
    "https://shop.example@rival.example/",
];

/// The site is on the second page of each.
const SEARXNG: Client = Client {
    source: "searxng",
    base: "/searx/",
    settings: "",
    check: "brand-search",
    site: acme,
    key_in: Client::BEARER,
    knowing: |request| match &*query(request, "pageno") {
        "1" => searxng(request, &[OTHER], ""),
        _ => searxng(request, &[OTHER, HOME], ""),
    },
    empty: (|request| searxng(request, &[], ""), Fail),
};

const BRAVE: Client = Client {
    source: "brave",
    base: "/res/v1",
    key_in: ("x-subscription-token", ""),
    knowing: |request| {
        let is_first = query(request, "offset") == "0";
        let hit = json!({"url": if is_first { OTHER } else { HOME }, "title": "Lamps"});
        let (asked, web) = (json!({"more_results_available": is_first}), json!({"results": [hit]}));
        let status = if request.path.starts_with("/res/v1/web/search?q=") { 200 } else { 404 };
        json_reply(status, &json!({"type": "search", "query": asked, "web": web}))
    },
    empty: (|_| json_reply(200, &json!({"type": "search", "query": {}})), Fail),
    ..SEARXNG
};

fn searxng(request: &Request, urls: &[&str], content: &str) -> Response {
    if !request.path.starts_with("/searx/search?") || query(request, "format") != "json" {
        return Response::html("<h1>SearXNG</h1>");
    }
    let results: Value =
        urls.iter().map(|url| json!({"url": url, "title": "Lamps", "content": content})).collect();
    json_reply(200, &json!({"results": results, "unresponsive_engines": []}))
}

fn finding(urls: &'static [&str], content: &'static str) -> Site {
    SEARXNG.served_by(move |request| searxng(request, urls, content))
}

pub fn cases() -> Vec<Case> {
    let only_sdk = SEARXNG.served_by(|request| match query(request, "q").ends_with("SDK") {
        true => searxng(request, &["https://shop.example/sdk/python"], ""),
        false => searxng(request, &[], ""),
    });
    let fourth = &["https://a.example/", "https://b.example/", OTHER, HOME];
    let plain = || SEARXNG.added_to(Site::new(), SEARXNG.knowing);
    vec![
        Case("brand-search", Pass, finding(&[HOME], "")),
        Case("brand-search", Partial, finding(fourth, "")),
        Case("brand-search", Fail, finding(&LOOK_ALIKES, "Acme Lamps makes lamps.")),
        Case("developer-search", Pass, finding(&[OTHER, "https://docs.shop.example/"], "")),
        Case("developer-search", Partial, only_sdk),
        Case("developer-search", Fail, finding(&[HOME, "https://shop.example/rapid-lamps"], "")),
        Case("developer-search", Fail, finding(&LOOK_ALIKES, "")),
        Case("developer-search", NotApplicable, plain()),
        Case("share-of-voice", Pass, finding(&[HOME], "")),
        Case("share-of-voice", Pass, finding(&[OTHER], "We liked Acme&nbsp;Lamps best.")),
        Case("share-of-voice", Fail, finding(&LOOK_ALIKES, "Acme Lampshades: the acme of lamps.")),
        Case("share-of-voice", Unmeasured, plain()),
    ]
}

#[test]
fn searxng_conforms() {
    SEARXNG.conforms();
}

#[test]
fn brave_conforms() {
    BRAVE.conforms();
}

#[test]
fn an_engines_own_ways_of_refusing_are_no_failure_of_the_site() {
    let blocked = json!({"results": [], "unresponsive_engines": [["google", "CAPTCHA"]]});
    let detail = "The provided subscription token is invalid.";
    let bad_key = json!({"error": {"code": "SUBSCRIPTION_TOKEN_INVALID", "detail": detail}});
    for (site, cause) in [
        (acme().asking(("searxng", "", ""), |_| Response::new(403, &[], "")), "`search.formats`"),
        (SEARXNG.served_by(move |_| json_reply(200, &blocked)), "engines failed"),
        (BRAVE.served_by(move |_| json_reply(422, &bad_key)), "about the key"),
    ] {
        let check = site.check("brand-search");
        assert!(check.result == Unmeasured && check.reason.contains(cause), "{check:?}");
        assert_eq!(site.sent().len(), 1);
    }
}

#[test]
fn brave_is_asked_only_when_searxng_does_not_answer() {
    let broken: fn(&Request) -> Response = |_| Response::html("<h1>Gone</h1>");
    for (first, is_asked) in [(SEARXNG.knowing, false), (broken, true)] {
        let mut site = BRAVE.added_to(SEARXNG.served_by(first), BRAVE.knowing);
        assert_eq!(site.check("brand-search").result, Pass);
        assert_eq!(!site.consulting().mocks[1].seen().is_empty(), is_asked);
    }
}

#[test]
fn a_query_has_no_operator_and_that_for_a_category_no_name() {
    let settings = "[[site]]\norigin = 'https://shop.example'\n\
        brand = { name = '!!g Acme', category = 'desk lamps', location = 'site:Leeds' }";
    let site = SEARXNG.added_to(acme_with("").set(settings), SEARXNG.empty.0);
    site.report();
    let asked: Vec<_> = site.sent().iter().map(|request| query(request, "q")).collect();
    assert_eq!(
        [&*asked[0], &asked[2], &asked[4]],
        ["g Acme", "g Acme SDK", "best desk lamps in site Leeds"]
    );
}
