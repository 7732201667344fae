//! crawlsight's own fetches must not hurt the site.

mod actions;
mod grades;
mod marks;

use std::time::Instant;

use futures::{StreamExt, stream};
use http::Method;

use crate::bodies::encoded;
use crate::harness::{
    GPTBOT, MISTRAL, Origin, Proxy, Seen, Setup, Visitor, article, html, page, reply, sitemap,
};
use crate::incidents::refuse_ai;

const FLOOD: u32 = 10_000;

/// The audit and the grades as they are when nothing is set.
fn defaults() -> Setup {
    Setup { audit: String::new(), grade: String::new(), ..Setup::default() }
}

async fn flood(proxy: &Proxy, who: Visitor) {
    let visits =
        stream::iter(0..FLOOD).map(async |nth| proxy.visit(who, &format!("/p/{nth}")).await);
    visits.buffer_unordered(16).count().await;
    proxy.reaches("agent_requests_total", &[], FLOOD.into()).await;
}

fn big_sitemap(seen: &Seen) -> Option<axum::response::Response> {
    (seen.path == "/sitemap.xml").then(|| sitemap((0..FLOOD).map(|nth| format!("/p/{nth}"))))
}

#[tokio::test]
async fn a_flood_stays_within_the_budget_and_does_not_starve_the_watch() {
    let origin = Origin::with(big_sitemap).await;
    let started = Instant::now();
    let setup =
        Setup { audit: "fetches_per_second = 10\nwatch_every = \"1s\"".into(), ..Setup::default() };
    let proxy = Proxy::start(&origin.url(), setup).await;
    flood(&proxy, MISTRAL).await;
    origin.deploy(|seen| {
        (seen.path == "/robots.txt")
            .then(|| reply(200, &[], "User-agent: *\nDisallow: /\n"))
            .or_else(|| big_sitemap(seen))
    });
    proxy.finding("robots-policy", "GPTBot", "confirmed").await;
    assert!(proxy.metric("audit_queue_length", &["queue=stranger"]).await > 1000.0);
    // A slow machine only widens what the budget allows.
    let fetches = origin.count(Seen::is_own) as f64;
    assert!(
        fetches <= 10.0 * started.elapsed().as_secs_f64() + 2.0,
        "{fetches} in {:?}",
        started.elapsed()
    );
    assert!(proxy.metric("fetches_total", &["class=stranger"]).await > 0.0);
    assert_eq!(origin.count(|seen| !seen.is_own()), FLOOD as usize);
}

#[tokio::test]
async fn only_a_plain_get_of_a_public_url_is_fetched_again() {
    let origin = Origin::with(|seen| match &*seen.path {
        "/reset/k3y" | "/pricing?token=k3y" => {
            Some(html(page("", "<p>Your password is reset.</p>")))
        }
        "/magic?token=k3y" => Some(reply(200, &[("cache-control", "public")], "Signed in.")),
        "/magic/k3y" => {
            Some(reply(200, &[("cache-control", "public"), ("set-cookie", "id=1")], "Signed in."))
        }
        "/refused/k3y" => Some(reply(403, &[], "Forbidden")),
        _ => None,
    });
    let origin = origin.await;
    let proxy = Proxy::start(&origin.url(), Setup::without_watch()).await;
    let before = origin.count(Seen::is_own);
    for path in
        ["/reset/k3y", "/pricing?token=k3y", "/magic?token=k3y", "/magic/k3y", "/refused/k3y"]
    {
        proxy.visit(GPTBOT, path).await;
    }
    proxy.get(GPTBOT, "/p/1").header("cookie", "id=1").send().await.unwrap();
    proxy.get(GPTBOT, "/p/2").header("authorization", "Bearer k3y").send().await.unwrap();
    proxy.request(Method::POST, GPTBOT, "/p/3").send().await.unwrap();
    for (reason, count) in
        [("reason=not_public", 5.0), ("reason=credentials", 2.0), ("reason=method", 1.0)]
    {
        proxy.reaches("audit_skipped_total", &[reason], count).await;
    }
    assert_eq!(origin.count(Seen::is_own), before);
}

#[tokio::test]
async fn every_way_of_being_public_leads_to_a_comparison() {
    let index = "\u{feff}<sitemapindex><sitemap><loc>https://shop.example/maps/1.xml.gz</loc></sitemap></sitemapindex>";
    let map =
        "<urlset><url><loc>https://shop.example:8443/mapped?id=1&amp;v=2</loc></url></urlset>";
    let origin = Origin::with(move |seen| {
        Some(match &*seen.path {
            "/robots.txt" => reply(200, &[], "SITEMAP: https://shop.example/maps/index.xml\r\n"),
            "/maps/index.xml" => reply(200, &[], index),
            "/maps/1.xml.gz" => {
                reply(200, &[("content-type", "application/gzip")], encoded("gzip", map.as_bytes()))
            }
            "/llms.txt" => reply(200, &[], "# Shop\n\n- [Guide](https://shop.example/listed)\n"),
            "/cacheable" => {
                let headers =
                    [("cache-control", "max-age=60, Public"), ("content-type", "text/html")];
                reply(200, &headers, page("", &article("$49.00")))
            }
            _ => html(page("", &(article("$49.00") + "<a href=/linked>More</a>"))),
        })
    });
    let origin = origin.await;
    let proxy = Proxy::start(
        &origin.url(),
        Setup { site: "public_paths = [\"/docs/*\"]".into(), ..Setup::without_watch() },
    )
    .await;
    for path in ["/mapped?id=1&v=2", "/listed", "/linked", "/cacheable", "/docs/a"] {
        let request =
            proxy.get(GPTBOT, path).header("host", "shop.example").header("accept-language", "de");
        request
            .header("if-none-match", "\"1\"")
            .header("range", "bytes=0-")
            .send()
            .await
            .unwrap()
            .bytes()
            .await
            .unwrap();
    }
    proxy.reaches("live_checks_total", &["check=content-parity", "result=pass"], 5.0).await;
    let baseline =
        origin.seen().into_iter().find(|seen| seen.is_own() && seen.path == "/docs/a").unwrap();
    let sent =
        ["host", "accept-language", "if-none-match", "range"].map(|name| baseline.header(name));
    assert_eq!(sent, ["shop.example", "de", "", ""]);
}

#[tokio::test]
async fn the_same_bytes_as_a_recent_baseline_cost_no_fetch() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::start(&origin.url(), Setup::without_watch()).await;
    for nth in 1..=5 {
        proxy.visit(GPTBOT, "/p/1").await;
        proxy
            .reaches("live_checks_total", &["check=content-parity", "result=pass"], nth.into())
            .await;
    }
    assert_eq!(origin.count(|seen| seen.is_own() && seen.path == "/p/1"), 1);
}

#[tokio::test]
async fn replays_as_an_agent_stop_at_its_first_429() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::start(&origin.url(), Setup::without_watch()).await;
    let is_replay =
        |seen: &Seen| seen.is_own() && seen.is_from("GPTBot") && seen.path.starts_with("/p/");
    let before = origin.count(is_replay);
    origin.deploy(move |seen| match is_replay(seen) {
        true => Some(reply(429, &[], "Slow down")),
        false => seen.is_ai().then(|| html(page("", &article("$39.00")))),
    });
    for nth in 0..5 {
        proxy.visit(GPTBOT, &format!("/p/{nth}")).await;
        proxy.audited(nth + 1).await;
    }
    assert_eq!(origin.count(is_replay) - before, 1);
    assert!(proxy.findings().await.is_empty());
}

#[tokio::test]
async fn address_replay_can_be_turned_off() {
    let origin = Origin::with(refuse_ai).await;
    let mut setup = Setup::default();
    setup.audit += "\nreplay_address = false";
    let proxy = Proxy::start(&origin.url(), setup).await;
    proxy.visit(GPTBOT, "/pricing").await;
    proxy.finding("agent-access", "GPTBot", "confirmed").await;
    assert_eq!(origin.count(|seen| seen.is_own() && seen.address().starts_with("203.0.")), 0);
}

#[tokio::test]
async fn the_audit_backs_off_while_browsers_get_errors() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::before(&origin).await;
    origin.deploy(|_| Some(reply(503, &[], "Unavailable")));
    proxy.reaches("fetch_backoff_seconds", &[], 0.03).await;
    proxy.reaches("watch_blind", &[], 1.0).await;
    origin.roll_back();
    crate::harness::eventually("it has recovered", async || {
        proxy.metric("fetch_backoff_seconds", &[]).await == 0.0
    })
    .await;
    proxy.all_closed().await;
}
