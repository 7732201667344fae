//! Origins that answer by the Host, behind settings that may not name one.

use axum::response::Response;

use crate::harness::{
    GPTBOT, IMPOSTOR, Origin, PERSON, Proxy, Seen, Setup, Visitor, eventually, reply,
};

const REAL: &str = "shop.example";
const CLOSED: &str = "User-agent: *\nDisallow: /\n";

fn robots(seen: &Seen, text: &'static str) -> Option<Response> {
    (seen.path == "/robots.txt").then(|| reply(200, &[], text))
}

fn closed_elsewhere(seen: &Seen) -> Option<Response> {
    robots(seen, CLOSED).filter(|_| seen.header("host") != REAL)
}

async fn visit(proxy: &Proxy, who: Visitor, host: &str, path: &str) {
    proxy.get(who, path).header("host", host).send().await.unwrap().bytes().await.unwrap();
}

async fn is_watched_as(origin: &Origin, host: &str) {
    let is_it = |seen: &Seen| seen.is_own() && seen.path == "/" && seen.header("host") == host;
    let before = origin.count(is_it);
    eventually("the watch uses the Host", async || origin.count(is_it) > before + 8).await;
}

fn assert_none_confirmed(proxy: &Proxy) {
    assert!(!proxy.log().contains("confidence=confirmed"), "{}", proxy.log());
}

#[tokio::test]
async fn a_guessed_host_confirms_nothing_and_gives_way_to_the_one_that_crawlers_use() {
    let guards: [fn(&Seen) -> Option<Response>; 3] = [
        closed_elsewhere,
        |seen| {
            let headers = [("content-type", "text/html"), ("x-robots-tag", "noindex")];
            (seen.header("host") != REAL && seen.path == "/").then(|| reply(200, &headers, "<p>Hi"))
        },
        |seen| {
            let text = "User-agent: Twitterbot\nAllow: /\nUser-agent: *\nDisallow: /\n";
            robots(seen, text).filter(|_| seen.header("host") != REAL)
        },
    ];
    for guard in guards {
        let origin = Origin::with(guard).await;
        let mut proxy = Proxy::before(&origin).await;
        proxy.rounds(2).await;
        assert!(proxy.log().contains("confidence=suspected"), "{}", proxy.log());
        assert!(proxy.findings().await.iter().all(|it| it.reason.contains("set `hosts`")));

        visit(&proxy, GPTBOT, REAL, "/pricing").await;
        is_watched_as(&origin, REAL).await;
        proxy.all_closed().await;
        assert_none_confirmed(&proxy);

        proxy.restart().await;
        origin.deploy(|seen| robots(seen, CLOSED));
        proxy.finding("robots-policy", "OAI-SearchBot", "confirmed").await;
        is_watched_as(&origin, REAL).await;
    }
}

#[tokio::test]
async fn strangers_cannot_steer_the_host() {
    let origin = Origin::with(closed_elsewhere).await;
    let proxy = Proxy::before(&origin).await;
    for nth in 0..60 {
        visit(&proxy, [IMPOSTOR, PERSON][nth % 2], "evil.example", "/").await;
    }
    proxy.rounds(2).await;
    assert_eq!(origin.count(|it| it.is_own() && it.header("host") == "evil.example"), 0);

    // A stranger can point a name at the site, and a real crawler then asks for its robots.txt.
    for _ in 0..30 {
        visit(&proxy, GPTBOT, "evil.example", "/robots.txt").await;
    }
    proxy.rounds(2).await;
    visit(&proxy, GPTBOT, REAL, "/").await;
    is_watched_as(&origin, REAL).await;
    proxy.all_closed().await;
    assert_none_confirmed(&proxy);
}

#[tokio::test]
async fn the_host_that_the_sitemap_names_is_tried_where_the_guess_is_closed() {
    let origin = Origin::with(|seen| match &*seen.path {
        "/sitemap.xml" => {
            Some(reply(200, &[], format!("https://{REAL}/\nhttps://{REAL}/pricing\n")))
        }
        _ => closed_elsewhere(seen),
    });
    let origin = origin.await;
    let proxy = Proxy::before(&origin).await;
    is_watched_as(&origin, REAL).await;
    proxy.all_closed().await;
    assert_none_confirmed(&proxy);
}

#[tokio::test]
async fn a_default_virtual_hosts_robots_txt_is_not_kept_as_the_policy() {
    let origin = Origin::with(|seen| match seen.header("host") {
        REAL => robots(seen, "User-agent: ClaudeBot\nDisallow: /\n"),
        _ => robots(seen, "User-agent: *\nAllow: /\n"),
    });
    let origin = origin.await;
    let mut proxy = Proxy::before(&origin).await;
    visit(&proxy, GPTBOT, REAL, "/").await;
    is_watched_as(&origin, REAL).await;
    proxy.restart().await;
    proxy.assert_quiet().await;
    assert_eq!(proxy.metric("agent_policy", &["agent=ClaudeBot"]).await, 0.0);
    assert_eq!(proxy.metric("agent_policy", &["agent=GPTBot"]).await, 1.0);
}

#[tokio::test]
async fn each_host_is_judged_by_its_own_robots_txt() {
    for hosts in ["", "hosts = ['shop.example', 'de.shop.example']"] {
        let origin = Origin::with(|seen| match seen.header("host") {
            "de.shop.example" => robots(seen, "User-agent: *\nDisallow: /b\n"),
            _ => robots(seen, "User-agent: *\nDisallow: /a\n"),
        });
        let origin = origin.await;
        let mut proxy = Proxy::start(&origin.url(), Setup::site(hosts)).await;
        visit(&proxy, GPTBOT, REAL, "/b").await;
        visit(&proxy, GPTBOT, REAL, "/").await;
        is_watched_as(&origin, REAL).await;
        visit(&proxy, GPTBOT, "de.shop.example", "/a").await;
        visit(&proxy, GPTBOT, "de.shop.example", "/b/1").await;
        assert_eq!(proxy.finding("robots-obeyed", "GPTBot", "confirmed").await.path, "/b/1");
        proxy.rounds(2).await;
        assert_eq!(proxy.findings().await.len(), 1);
        assert!(!proxy.log().contains("finding closed"), "{}", proxy.log());
        proxy.restart().await;
        proxy.rounds(2).await;
        assert_eq!(proxy.findings().await.len(), 1);
    }
}

#[tokio::test]
async fn an_alias_that_is_noindexed_confirms_nothing_and_is_left() {
    let origin = Origin::with(|seen| {
        let headers = [("content-type", "text/html"), ("x-robots-tag", "noindex")];
        let is_alias = seen.header("host") == "origin.shop.example" && seen.path == "/";
        is_alias.then(|| reply(200, &headers, "<p>Hi"))
    });
    let origin = origin.await;
    let proxy = Proxy::before(&origin).await;
    visit(&proxy, GPTBOT, "origin.shop.example", "/").await;
    eventually("the alias is tried", async || proxy.log().contains("carries noindex")).await;
    visit(&proxy, GPTBOT, REAL, "/").await;
    is_watched_as(&origin, REAL).await;
    proxy.all_closed().await;
    assert_none_confirmed(&proxy);
}

#[tokio::test]
async fn an_outage_does_not_move_the_watch() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::before(&origin).await;
    visit(&proxy, GPTBOT, REAL, "/").await;
    is_watched_as(&origin, REAL).await;
    visit(&proxy, GPTBOT, "blog.shop.example", "/").await;
    origin.deploy(|seen| (seen.header("host") == REAL).then(|| reply(500, &[], "Down")));
    proxy.rounds(4).await;
    assert_eq!(proxy.log().matches("now ask for").count(), 1, "{}", proxy.log());
}
