//! A site with several servers.

use http::Method;

use crate::harness::{GPTBOT, Origin, PERSON, Proxy, Setup, eventually, reply};

async fn before(urls: &[String], setup: Setup) -> Proxy {
    let text = setup.text("").replace("origin = \"\"", &format!("origin = {urls:?}"));
    Proxy::start("", Setup { files: vec![("settings.toml".into(), text)], ..setup }).await
}

async fn has_up(proxy: &Proxy, count: f64) {
    let is_so = async || proxy.metric("origin_addresses", &["state=up"]).await == count;
    eventually("so many are up", is_so).await;
}

/// How many of twelve visits each server gets.
async fn shares(proxy: &Proxy, servers: [&Origin; 2]) -> [usize; 2] {
    let visits = || servers.map(|server| server.count(|seen| !seen.is_own()));
    let before = visits();
    for _ in 0..12 {
        assert_eq!(proxy.visit(PERSON, "/").await, 200);
    }
    [0, 1].map(|nth| visits()[nth] - before[nth])
}

#[tokio::test]
async fn a_server_that_is_not_listening_costs_no_request_and_does_not_blind_the_audit() {
    // Bound, so that nothing else takes the port.
    let dead = tokio::net::TcpSocket::new_v4().unwrap();
    dead.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let (one, two) = (Origin::healthy().await, Origin::healthy().await);
    let urls = [format!("http://{}", dead.local_addr().unwrap()), one.url(), two.url()];
    let proxy = before(&urls, Setup::site("health = { every = \"100ms\" }")).await;
    for _ in 0..3 {
        let posted = proxy.request(Method::POST, PERSON, "/").body("tea").send().await.unwrap();
        assert_eq!(posted.status(), 200);
    }
    has_up(&proxy, 2.0).await;
    assert_eq!(shares(&proxy, [&one, &two]).await, [6, 6]);
    proxy.visit(GPTBOT, "/pricing").await;
    proxy.reaches("live_checks_total", &["check=content-parity", "result=pass"], 1.0).await;
    assert_eq!(proxy.metric("proxy_errors_total", &[]).await, 0.0);

    let _alive = dead.listen(128).unwrap();
    has_up(&proxy, 3.0).await;
}

#[tokio::test]
async fn a_server_that_fails_its_check_is_left_alone_until_it_passes() {
    let (one, two) = (Origin::healthy().await, Origin::healthy().await);
    let setup = Setup::site(
        "hosts = [\"shop.example\", \"127.0.0.1\"]\nhealth = { path = \"/p/0\", every = \"100ms\" }",
    );
    let proxy = before(&[one.url(), two.url()], setup).await;
    eventually("both have passed", async || shares(&proxy, [&one, &two]).await == [6, 6]).await;
    let is_check = |seen: &crate::harness::Seen| seen.is_from("health check");
    eventually("a check comes", async || one.count(is_check) > 0).await;
    assert!(
        one.seen()
            .iter()
            .filter(|seen| is_check(seen))
            .all(|seen| seen.header("host") == "shop.example")
    );

    one.deploy(move |seen| is_check(seen).then(|| reply(503, &[], "Draining")));
    has_up(&proxy, 1.0).await;
    proxy.rounds(2).await;
    one.deploy(|_| Some(reply(503, &[], "Draining")));
    proxy.signal("HUP");
    eventually("it has reloaded", async || proxy.log().contains("settings reloaded")).await;
    assert_eq!(shares(&proxy, [&one, &two]).await, [0, 12]);
    proxy.assert_quiet().await;

    one.roll_back();
    has_up(&proxy, 2.0).await;
    assert_eq!(shares(&proxy, [&one, &two]).await, [6, 6]);
}

#[tokio::test]
async fn a_check_that_every_server_fails_does_not_take_the_site_down() {
    let (one, two) = (Origin::healthy().await, Origin::healthy().await);
    let proxy =
        before(&[one.url(), two.url()], Setup::site("health = { path = \"/misspelt\" }")).await;
    has_up(&proxy, 0.0).await;
    assert_eq!(shares(&proxy, [&one, &two]).await, [6, 6]);
    assert!(proxy.log().contains("/misspelt answers 404"), "{}", proxy.log());
}

#[tokio::test]
async fn a_server_gets_no_request_while_its_first_check_is_unanswered() {
    let (hung, good) =
        (tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap(), Origin::healthy().await);
    let setup = Setup {
        site: "health = { path = \"/p/0\" }".into(),
        rest: "[timeouts]\nconnect = \"10m\"".into(),
        ..Setup::without_watch()
    };
    let proxy =
        before(&[good.url(), format!("http://{}", hung.local_addr().unwrap())], setup).await;
    assert_eq!(shares(&proxy, [&good, &good]).await, [12, 12]);
}
