//! Peers and the badge.

use serde_json::json;

use crate::harness::{Origin, Proxy, Setup, eventually, html, reply};

fn listing(peers: &[(&Origin, &str)]) -> String {
    let peers = peers
        .iter()
        .map(|(origin, lines)| format!("[[peer]]\nurl = \"{}\"\n{lines}\n", origin.url()));
    format!("[peers]\nfetches_per_second = 100\n{}", peers.collect::<String>())
}

#[tokio::test]
async fn peers_are_graded_as_guests_and_equal_scores_share_a_rank() {
    let (own, twin) = (Origin::healthy().await, Origin::healthy().await);
    let bare = Origin::with(|seen| match &*seen.path {
        "/robots.txt" => Some(reply(200, &[], "User-agent: crawlsight\nDisallow: /.well-known/\n")),
        "/" => Some(html("<title>Bare</title><p>Little to see.")),
        _ => Some(reply(404, &[], "None")),
    })
    .await;
    let closed = Origin::with(|seen| {
        (seen.path == "/robots.txt").then(|| reply(200, &[], "User-agent: *\nDisallow: /\n"))
    })
    .await;
    let peers = listing(&[
        (&bare, "name = \"bare\"\ncategory = \"retail\""),
        (&twin, "name = \"twin\"\ncategory = \"retail\""),
        (&closed, "name = \"closed\""),
    ]);
    let setup = Setup { site: "category = \"retail\"".into(), rest: peers, ..Setup::graded() };
    let mut proxy = Proxy::start(&own.url(), setup.online()).await;
    proxy.settled().await;
    eventually("the last peer is tried", async || {
        proxy.json("peers").await["categories"][1]["sites"][0]["cause"].is_string()
    })
    .await;

    let ranking = proxy.json("peers").await;
    let retail = ranking["categories"][0]["sites"].as_array().unwrap().iter();
    let ranks: Vec<_> = retail.map(|site| json!([site["name"], site["rank"]])).collect();
    assert_eq!(json!(ranks), json!([["shop", 1], ["twin", 1], ["bare", 3]]), "{ranking:#}");
    for seen in [twin.seen(), bare.seen(), closed.seen()].concat() {
        assert!(seen.is_from("crawlsight/") && !seen.is_ai() && seen.method == "GET", "{seen:?}");
    }
    assert_eq!(bare.count(|seen| seen.path.starts_with("/.well-known/")), 0);
    assert_eq!(closed.count(|seen| seen.path != "/robots.txt"), 0);

    let fetched = twin.seen().len();
    proxy.restart().await;
    assert_eq!(proxy.json("peers").await, ranking);
    assert_eq!(twin.seen().len(), fetched);
}

#[tokio::test]
async fn offline_no_peer_is_contacted() {
    let (own, peer) = (Origin::healthy().await, Origin::healthy().await);
    let proxy =
        Proxy::start(&own.url(), Setup { rest: listing(&[(&peer, "")]), ..Setup::graded() }).await;
    proxy.settled().await;
    assert_eq!(proxy.json("peers").await["off"], "crawlsight is offline");
    assert!(peer.seen().is_empty());
}

#[tokio::test]
async fn the_badge_is_claimed_once_the_public_url_shows_the_token() {
    const TOKEN: &str = "0123456789abcdef0123";
    let (origin, public) = (Origin::healthy().await, Origin::healthy().await);
    let site = format!("public_url = \"{}\"\nedge.token = \"{TOKEN}\"", public.url());
    let proxy = Proxy::start(
        &origin.url(),
        Setup { site, audit: Setup::default().audit, ..Setup::graded() },
    )
    .await;
    let score = format!("{}/100", proxy.settled().await["score"]);
    let badge = async || proxy.admin_text("/api/v1/sites/shop/badge.svg").await;
    assert!(badge().await.contains(&score) && !badge().await.contains("claimed"));
    public.deploy(|seen| {
        (seen.path == "/.well-known/crawlsight.txt").then(|| reply(200, &[], TOKEN))
    });
    eventually("it is claimed", async || badge().await.contains("claimed")).await;
    proxy.rounds(2).await;
    assert_eq!(public.count(|seen| seen.is_ai()), 0, "a claim turns no probes on");
}
