//! Replies that an agent cannot use: redirect loops, and codings that it did not accept.

use axum::response::Response;

use super::{assert_none_opened, slow_watch};
use crate::bodies::encoded;
use crate::harness::{GPTBOT, Origin, Proxy, Seen, Setup, article, page, reply};

#[tokio::test]
async fn two_clients_that_are_sent_to_each_others_url_are_no_loop() {
    let origin = Origin::with(|seen| match (&*seen.path, seen.header("accept-language")) {
        ("/p/1", "de") => Some(reply(302, &[("location", "/p/2")], "")),
        ("/p/2", "en") => Some(reply(302, &[("location", "/p/1")], "")),
        _ => None,
    });
    let origin = origin.await;
    let proxy = Proxy::start(&origin.url(), slow_watch()).await;
    for (path, language) in [("/p/1", "de"), ("/p/2", "en")].repeat(4) {
        proxy.get(GPTBOT, path).header("accept-language", language).send().await.unwrap();
    }
    proxy.assert_quiet().await;
}

#[tokio::test]
async fn a_loop_that_is_mended_closes_before_the_crawler_is_back() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::before(&origin).await;
    origin.deploy(cookie_wall);
    follow(&proxy, "/p/1", false).await;
    proxy.finding("agent-access", "GPTBot", "confirmed").await;
    proxy.rounds(6).await;
    assert!(!proxy.log().contains("finding closed"), "{}", proxy.log());
    origin.roll_back();
    proxy.all_closed().await;
}

/// Follows redirects as far as a crawler does. Gives the last status.
async fn follow(proxy: &Proxy, path: &str, keeps_cookies: bool) -> u16 {
    let (mut path, mut cookie) = (path.to_owned(), None);
    for _ in 0..8 {
        let request = proxy.get(GPTBOT, &path);
        let request = cookie.iter().fold(request, |request, it| request.header("cookie", it));
        let got = request.send().await.unwrap();
        let Some(next) = got.headers().get("location") else { return got.status().as_u16() };
        path = next.to_str().unwrap().to_owned();
        cookie = got.headers().get("set-cookie").filter(|_| keeps_cookies).cloned().or(cookie);
    }
    302
}

fn cookie_wall(seen: &Seen) -> Option<Response> {
    let to = |path: &str| reply(302, &[("location", path)], "");
    let setting = |path: &str| reply(302, &[("location", path), ("set-cookie", "seen=1")], "");
    match &*seen.path {
        "/p/3" => Some(setting("/p/3")),
        _ if seen.header("cookie").contains("seen=1") => None,
        "/p/1" => Some(setting("/p/1")),
        "/p/2" => Some(to(&format!("/welcome?n={}", rand::random::<u32>()))),
        path => path.starts_with("/welcome").then(|| setting("/p/2")),
    }
}

#[tokio::test]
async fn a_redirect_loop_that_a_cookie_ends_is_a_refusal_and_no_parity_pass() {
    let origin = Origin::with(cookie_wall).await;
    let proxy = Proxy::start(&origin.url(), Setup::without_watch()).await;
    // Nobody gets out of the last.
    for path in ["/p/1", "/p/3"] {
        assert_eq!(follow(&proxy, path, false).await, 302);
    }
    proxy.audited(16).await;
    assert_eq!(
        proxy.metric("live_checks_total", &["check=content-parity", "result=pass"]).await,
        0.0
    );
    follow(&proxy, "/p/2", false).await;
    proxy.reaches("findings_open", &["check=agent-access", "confidence=confirmed"], 2.0).await;
    follow(&proxy, "/p/2", false).await;
    proxy.audited(32).await;
    let findings = proxy.findings().await;
    assert_eq!(findings.len(), 2, "{findings:#?}");
    assert!(findings.iter().all(|it| it.path != "/p/3" && it.reason.contains("redirect loop")));
    assert!(!proxy.log().contains("finding closed"), "{}", proxy.log());
    origin.roll_back();
    proxy.visit(GPTBOT, "/p/1").await;
    proxy.all_closed().await;
}

#[tokio::test]
async fn redirects_that_end_open_nothing() {
    let origin = Origin::with(|seen| {
        let to = |url: &str| Some(reply(301, &[("location", url), ("set-cookie", "lb=1")], ""));
        match &*seen.path {
            "/p/4" => to("/p/4/"),
            "/p/5" => to(&format!("https://{}/p/5", seen.header("host"))),
            _ => cookie_wall(seen),
        }
    });
    let origin = origin.await;
    let proxy = Proxy::start(&origin.url(), slow_watch()).await;
    for _ in 0..4 {
        for path in ["/p/1", "/p/2", "/p/4"] {
            assert_eq!(follow(&proxy, path, true).await, 200);
        }
        assert_eq!(proxy.visit(GPTBOT, "/p/5").await, 301);
    }
    proxy.rounds(4).await;
    assert!(!proxy.log().contains("check=agent-access"), "{}", proxy.log());
}

#[tokio::test]
async fn a_coding_that_was_not_accepted_is_a_refusal_with_no_fetch() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::start(&origin.url(), Setup::without_watch()).await;
    let is_replay = |it: &Seen| it.is_own() && it.path.starts_with("/p/") && it.path != "/p/0";
    let before = origin.count(is_replay);
    let body = encoded("br", page("", &article("$49.00")).as_bytes());
    let headers = [("content-type", "text/html"), ("content-encoding", "br")];
    origin.deploy(move |seen| seen.is_page().then(|| reply(200, &headers, body.clone())));
    let ask = async |path, headers: &[(&str, &str)]| {
        let request = headers.iter().fold(proxy.get(GPTBOT, path), |it, (k, v)| it.header(*k, *v));
        request.send().await.unwrap().bytes().await.unwrap();
    };
    ask("/p/0", &[]).await;
    ask("/p/0", &[("accept-encoding", "gzip"), ("accept-encoding", "BR;q=0.5")]).await;
    ask("/p/0", &[("accept-encoding", "*")]).await;
    proxy.audited(3).await;
    assert_none_opened(&proxy);

    ask("/p/1", &[("accept-encoding", "gzip, deflate")]).await;
    ask("/p/2", &[("accept-encoding", "*, br;q=0")]).await;
    ask("/p/3", &[("accept-encoding", "gzip"), ("cdn-loop", "cloudflare")]).await;
    proxy.reaches("findings_open", &["confidence=confirmed"], 2.0).await;
    assert_eq!(proxy.finding("agent-access", "GPTBot", "suspected").await.path, "/p/3");
    let finding = proxy.finding("agent-access", "GPTBot", "confirmed").await;
    assert!(finding.reason.contains("content coding br"), "{finding:?}");
    assert_eq!(origin.count(is_replay), before);
    origin.roll_back();
    ask("/p/1", &[("accept-encoding", "gzip, deflate")]).await;
    proxy.all_closed().await;
}
