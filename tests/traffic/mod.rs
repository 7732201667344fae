//! Faults that only agents' real requests show, and what looks like them and is none.

mod own_copies;
mod shares;
mod unusable;

use crate::harness::{
    GPTBOT, Origin, Proxy, Seen, Setup, Visitor, article, html, page, reply, sitemap,
};

const CLAUDEBOT: Visitor = Visitor {
    user_agent: "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; ClaudeBot/1.0; +claudebot@anthropic.com)",
    address: "203.0.113.8",
};

fn with_claudebot(setup: Setup) -> Setup {
    Setup { rest: "ClaudeBot = \"gptbot.json\"".into(), ..setup }
}

/// A burst may last three seconds.
fn slow_watch() -> Setup {
    Setup { audit: "fetches_per_second = 500\nwatch_every = \"1s\"".into(), ..Setup::default() }
}

fn is_crawler(seen: &Seen) -> bool {
    seen.is_from("GPTBot") && !seen.is_own()
}

fn assert_none_opened(proxy: &Proxy) {
    assert!(!proxy.log().contains("finding opened"), "{}", proxy.log());
}

#[tokio::test]
async fn a_blocked_agent_is_proved_once_and_holds_up_no_other() {
    let origin = Origin::with(|seen| match &*seen.path {
        "/sitemap.xml" => Some(sitemap((0..90).map(|nth| format!("/p/{nth}")))),
        "/p/1" if seen.is_from("ClaudeBot") => Some(html(page("", &article("$39.00")))),
        path => (path.starts_with("/p/") && seen.is_from("GPTBot")).then(|| reply(403, &[], "No")),
    });
    let origin = origin.await;
    let audit = "fetches_per_second = 25\nwatch_every = \"1h\"".into();
    let proxy = Proxy::start(&origin.url(), with_claudebot(Setup { audit, ..slow_watch() })).await;
    let is_replay = |it: &Seen| it.is_own() && it.is_from("GPTBot") && it.path.starts_with("/p/");
    let of_the_watch = origin.count(is_replay);
    for nth in 10..90 {
        proxy.visit(GPTBOT, &format!("/p/{nth}")).await;
    }
    proxy.visit(CLAUDEBOT, "/p/1").await;
    proxy.finding("content-parity", "ClaudeBot", "confirmed").await;
    let refusals = ["agent=GPTBot", "confidence=confirmed"];
    assert!(proxy.metric("findings_open", &refusals).await < 80.0);
    proxy.reaches("findings_open", &refusals, 80.0).await;
    let replays = origin.count(is_replay) - of_the_watch;
    assert!(replays <= 10, "{replays}");
}

#[tokio::test]
async fn live_page_status_can_fail_and_page_redirects_is_not_measured() {
    let origin = Origin::with(|seen| (seen.path == "/p/1").then(|| reply(500, &[], "Oops"))).await;
    let proxy = Proxy::start(&origin.url(), Setup::without_watch()).await;
    for path in ["/invented", "/p/1", "/p/2"] {
        proxy.visit(GPTBOT, path).await;
    }
    proxy.reaches("live_checks_total", &["check=page-redirects", "result=unmeasured"], 1.0).await;
    proxy.reaches("live_checks_total", &["check=page-status", "result=fail"], 1.0).await;
    assert_eq!(
        proxy.metric("live_checks_total", &["check=page-redirects", "result=pass"]).await,
        0.0
    );
}
