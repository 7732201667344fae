//! Pages that vary, and what a shared cache may do with them.

use std::sync::atomic::{AtomicUsize, Ordering};

use crawlsight_catalog::Mark::{Fail, Partial, Pass, Unmeasured};
use crawlsight_catalog::Vantage;

use crate::site::{Case, Request, Response, Site, page};

type Headers = &'static [(&'static str, &'static str)];

const ID: &str = "cache-vary";
const SHARED: (&str, &str) = ("cache-control", "public, max-age=600");
const BY_ACCEPT: (&str, &str) = ("vary", "Accept");
const BY_AGENT: (&str, &str) = ("vary", "User-Agent");
const TODAY: (&str, &str) = ("date", "Tue, 01 Sep 2026 10:00:00 GMT");
const TEXT: &str = "The arm turns in three places and stays where you leave it, at any height.";

fn reply(kind: &str, headers: Headers, body: &str) -> Response {
    Response::new(200, &[&[("content-type", kind)], headers].concat(), body)
}

fn html(headers: Headers) -> Response {
    reply("text/html", headers, &page("", &format!("<h1>Lamp</h1><p>{TEXT}</p>")))
}

fn markdown(headers: Headers) -> Response {
    reply("text/markdown", headers, &format!("# Lamp\n\n{TEXT}\n"))
}

fn shell(headers: Headers) -> Response {
    reply("text/html", headers, &page("", r#"<div id="root"></div><script src="/a.js"></script>"#))
}

fn wants_markdown(request: &Request) -> bool {
    request.accept.contains("markdown")
}

fn varying(when: fn(&Request) -> bool, other: Response, usual: Response) -> Site {
    Site::new().on(move |request| {
        (request.path == "/").then(|| if when(request) { other.clone() } else { usual.clone() })
    })
}

fn negotiating(headers: Headers) -> Site {
    varying(wants_markdown, markdown(headers), html(headers))
}

fn redirecting(status: u16, when: fn(&Request) -> bool) -> Site {
    let redirect = Response::new(status, &[("location", "/index.md")], "");
    varying(when, redirect, html(&[])).file(
        "/index.md",
        "text/markdown",
        format!("# Lamp\n\n{TEXT}"),
    )
}

pub fn cases() -> Vec<Case> {
    let exposed: [Headers; 13] = [
        &[SHARED],
        &[],
        &[("last-modified", "Tue, 01 Sep 2026 10:00:00 GMT")],
        &[SHARED, ("vary", "Accept-Encoding, Accept-Language")],
        &[SHARED, BY_AGENT],
        &[("cache-control", "max-age=0, S-MAXAGE=\"60\"")],
        &[("cache-control", "max-age=0, stale-while-revalidate=60")],
        &[("cache-control", "no-cache=\"set-cookie, private\", max-age=60")],
        &[("cache-control", "no-store"), ("cdn-cache-control", "max-age=60")],
        &[("cache-control", "private"), ("surrogate-control", "max-age=60+30")],
        &[TODAY, ("expires", "Tue, 01 Sep 2026 10:00:01 GMT")],
        &[SHARED, ("expires", "0")],
        &[SHARED, ("set-cookie", "a=b")],
    ];
    let safe: [Headers; 14] = [
        &[SHARED, BY_ACCEPT],
        &[SHARED, ("vary", "origin"), ("vary", "cookie,ACCEPT")],
        &[SHARED, ("vary", "*")],
        &[("cache-control", "Private, max-age=600")],
        &[("cache-control", "no-store")],
        &[SHARED, ("cache-control", "no-cache")],
        &[("cache-control", "public, max-age=0, must-revalidate")],
        &[("cache-control", "max-age=600, s-maxage=0")],
        &[("cache-control", "max-age=-1")],
        &[SHARED, ("cdn-cache-control", "no-store")],
        &[TODAY, ("expires", "Tue, 01 Sep 2026 10:00:00 GMT")],
        &[("expires", "Thu, 19 Nov 1981 08:52:00 GMT")],
        &[("expires", "-1")],
        &[("pragma", "no-cache")],
    ];
    let agent = Request::is_agent;
    let takes_any: fn(&Request) -> bool = |request| request.accept == "*/*";
    let cloaked =
        |headers| reply("text/html", headers, &page("", "<p>Otters hold hands asleep.</p>"));
    let refusal = |headers: Headers| Response::new(403, headers, "Forbidden");
    let served = AtomicUsize::new(0);
    let noisy = Site::new().on(move |request| {
        let nth = served.fetch_add(1, Ordering::Relaxed);
        let body = page("", &format!("<h1>Lamp</h1><p>{TEXT}</p><p>Visitor {nth}</p>"));
        (request.path == "/").then(|| reply("text/html", &[SHARED], &body))
    });
    let one_of_many = Site::new().sitemap(["/", "/a", "/b"]).html("/a", "<p>A</p>").on(|request| {
        let copy = if wants_markdown(request) { markdown } else { html };
        (request.path == "/b").then(|| copy(&[SHARED]))
    });
    let others = [
        (Pass, Site::new()),
        (Pass, noisy),
        (Pass, varying(wants_markdown, Response::new(406, &[], ""), html(&[SHARED]))),
        (Unmeasured, varying(wants_markdown, Response::new(503, &[], ""), html(&[SHARED]))),
        (Fail, one_of_many),
        (Partial, varying(wants_markdown, markdown(&[SHARED, BY_ACCEPT]), html(&[SHARED]))),
        (Pass, varying(wants_markdown, markdown(&[("cache-control", "private")]), html(&[]))),
        (Fail, redirecting(301, wants_markdown)),
        (Pass, redirecting(302, wants_markdown)),
        (Fail, redirecting(308, agent)),
        (Fail, varying(agent, markdown(&[SHARED, BY_ACCEPT]), html(&[SHARED, BY_ACCEPT]))),
        (Pass, varying(agent, markdown(&[SHARED, BY_AGENT]), html(&[SHARED, BY_AGENT]))),
        (Pass, varying(takes_any, markdown(&[SHARED, BY_ACCEPT]), html(&[SHARED, BY_ACCEPT]))),
        (Fail, varying(takes_any, markdown(&[SHARED, BY_AGENT]), html(&[SHARED, BY_AGENT]))),
        (Fail, varying(agent, html(&[SHARED]), shell(&[SHARED]))),
        (Pass, varying(agent, html(&[SHARED, BY_AGENT]), shell(&[SHARED, BY_AGENT]))),
        (Fail, varying(agent, shell(&[SHARED]), html(&[SHARED]))),
        (Fail, varying(agent, cloaked(&[SHARED]), html(&[SHARED]))),
        (Pass, varying(agent, cloaked(&[SHARED, BY_AGENT]), html(&[SHARED, BY_AGENT]))),
        (Fail, varying(agent, refusal(&[SHARED]), html(&[]))),
        (Pass, varying(agent, refusal(&[]), html(&[SHARED]))),
    ];
    (exposed.map(|headers| (Fail, negotiating(headers))).into_iter())
        .chain(safe.map(|headers| (Pass, negotiating(headers))))
        .chain(others)
        .map(|(mark, site)| Case(ID, mark, site))
        .collect()
}

#[test]
fn the_reason_names_cache_poisoning_and_the_header_to_add() {
    let mut site = negotiating(&[SHARED]);
    let by_accept = site.check(ID);
    let by_agent = varying(Request::is_agent, markdown(&[SHARED]), html(&[SHARED])).check(ID);
    for (check, header) in [(&by_accept, "`Vary: Accept`"), (&by_agent, "`Vary: User-Agent`")] {
        for words in ["cache poisoning", "Cache-Control: public, max-age=600", header] {
            assert!(check.reason.contains(words), "{words}: {}", check.reason);
        }
    }
    site.vantage = Vantage::Public;
    assert!(!by_accept.suspected && site.check(ID).suspected);
}
