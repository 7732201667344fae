//! Who is believed: addresses, reverse DNS and signatures, against a mock operator.

#[path = "../proxy/src/identity/tests/mocks.rs"]
mod mocks;

use mocks::{Publisher, Resolver, SigningKey, feed_of, valid};
use reqwest::RequestBuilder;

use crate::harness::{
    GPTBOT, IMPOSTOR, Origin, PERSON, Proxy, Setup, Visitor, eventually, poll, reply, run,
};

const REQUESTS: &str = "agent_requests_total";
const CLAUDEBOT: Visitor = Visitor { user_agent: "ClaudeBot/1.0", address: "192.0.2.9" };
const FEED: &[&str] = &["feed=ClaudeBot"];

/// `edit` starts from a proxy that fetches only for traffic.
async fn start(edit: impl FnOnce(&mut Setup)) -> (Origin, Proxy) {
    let (origin, mut setup) = (Origin::healthy().await, Setup::without_watch());
    edit(&mut setup);
    let proxy = Proxy::start(&origin.url(), setup).await;
    (origin, proxy)
}

/// Sends a request, which is served whoever sent it, and gives the identity that it counts under.
async fn counted_as(proxy: &Proxy, request: RequestBuilder) -> &'static str {
    let counts = async || {
        let mut counts = Vec::new();
        for identity in ["verified", "failed", "unverifiable"] {
            let label = format!("identity={identity}");
            counts.push((identity, proxy.metric(REQUESTS, &[&label]).await));
        }
        counts
    };
    let before = counts().await;
    request.send().await.unwrap().error_for_status().unwrap().bytes().await.unwrap();
    let risen = poll(async || counts().await.into_iter().find(|count| !before.contains(count)));
    risen.await.unwrap_or_else(|| panic!("it was not counted:\n{}", proxy.log())).0
}

async fn identity(proxy: &Proxy, who: Visitor, address: &'static str) -> &'static str {
    counted_as(proxy, proxy.get(Visitor { address, ..who }, "/")).await
}

/// `one_address` and `none_verified`.
async fn warnings(proxy: &Proxy) -> [f64; 2] {
    let warning = async |kind| proxy.metric("identity_warning", &[kind]).await;
    [warning("kind=one_address").await, warning("kind=none_verified").await]
}

#[tokio::test]
async fn a_file_of_ranges_decides_and_may_change_under_the_proxy() {
    let (_origin, proxy) = start(|_| {}).await;
    assert_eq!(identity(&proxy, GPTBOT, GPTBOT.address).await, "verified");
    assert_eq!(identity(&proxy, GPTBOT, IMPOSTOR.address).await, "failed");
    assert_eq!(identity(&proxy, CLAUDEBOT, GPTBOT.address).await, "unverifiable");

    std::fs::write(proxy.file("gptbot.json"), "<html>").unwrap();
    eventually("it warns", async || proxy.log().contains("it is an HTML page")).await;
    assert_eq!(identity(&proxy, GPTBOT, GPTBOT.address).await, "verified");

    std::fs::write(proxy.file("gptbot.json"), "\u{feff}198.51.100.0/24\r\n").unwrap();
    eventually("it is read", async || proxy.log().contains("gptbot.json again")).await;
    assert_eq!(identity(&proxy, GPTBOT, IMPOSTOR.address).await, "verified");
    assert_eq!(identity(&proxy, GPTBOT, GPTBOT.address).await, "failed");
}

#[tokio::test]
async fn a_file_that_is_no_feed_is_a_settings_mistake() {
    let folder = tempfile::tempdir().unwrap();
    let settings = folder.path().join("settings.toml");
    std::fs::write(&settings, Setup::default().text("http://127.0.0.1:3000")).unwrap();
    std::fs::write(folder.path().join("gptbot.json"), r#"{"error": "not found"}"#).unwrap();
    let ran = run(&["serve", "--config", settings.to_str().unwrap()]).await;
    assert_eq!(ran.status, 2);
    assert!(ran.stderr.contains("gptbot.json is not a list of addresses"), "{}", ran.stderr);
}

#[tokio::test]
async fn a_feed_is_refreshed_and_its_last_good_copy_survives_a_kill() {
    let operator = Publisher::start(&feed_of("192.0.2.0/24")).await;
    let (_origin, mut proxy) = start(|setup| {
        setup.rest = format!("ClaudeBot = '{}'\n[identity]\nrefresh_every = '100ms'", operator.url);
    })
    .await;
    let comes_to_verify = async |proxy: &Proxy, address| {
        eventually("it verifies", async || identity(proxy, CLAUDEBOT, address).await == "verified")
            .await;
    };
    comes_to_verify(&proxy, "192.0.2.9").await;
    assert_eq!(identity(&proxy, CLAUDEBOT, "198.51.100.9").await, "failed");
    assert!(operator.requests().iter().all(|(_, name)| name.starts_with("crawlsight/")));

    operator.publish(200, &feed_of("198.51.100.0/24"));
    comes_to_verify(&proxy, "198.51.100.9").await;

    operator.publish(200, "<html>Just a moment...</html>");
    for _ in ["before", "after"] {
        proxy.reaches("identity_feed_failures_total", FEED, 3.0).await;
        assert_eq!(identity(&proxy, CLAUDEBOT, "198.51.100.9").await, "verified");
        assert_eq!(identity(&proxy, CLAUDEBOT, "192.0.2.9").await, "failed");
        assert_eq!(proxy.metric("identity_feed_stale", FEED).await, 0.0);
        assert_eq!(proxy.log().matches("cannot refresh the identity feed").count(), 1);
        proxy.restart().await;
    }
}

#[tokio::test]
async fn a_stale_feed_says_neither_yes_nor_no() {
    let operator = Publisher::start(&feed_of("192.0.2.0/24")).await;
    let periods = "[identity]\nrefresh_every = '100ms'\nmax_age = '500ms'";
    let (_origin, proxy) =
        start(|setup| setup.rest = format!("ClaudeBot = '{}'\n{periods}", operator.url)).await;
    eventually("it is fetched", async || !operator.requests().is_empty()).await;
    operator.publish(503, "");
    proxy.reaches("identity_feed_failures_total", FEED, 1.0).await;
    proxy.reaches("identity_feed_stale", FEED, 1.0).await;
    assert!(proxy.metric("identity_feed_age_seconds", FEED).await >= 0.5);
    assert_eq!(identity(&proxy, CLAUDEBOT, "192.0.2.9").await, "unverifiable");
    assert_eq!(identity(&proxy, CLAUDEBOT, "198.51.100.9").await, "unverifiable");
}

#[tokio::test]
async fn reverse_dns_must_lead_back() {
    let dns = Resolver::start();
    dns.name("192.0.2.1", "crawl-1.googlebot.com", "192.0.2.1");
    dns.name("192.0.2.2", "crawl-2.googlebot.com", "198.51.100.2");
    dns.name("192.0.2.3", "crawl-3.notgooglebot.com", "192.0.2.3");
    dns.ignore("192.0.2.4");
    dns.fail("192.0.2.5");
    let (_origin, proxy) =
        start(|setup| setup.rest = format!("[identity]\ndns = '{}'", dns.address)).await;
    let googlebot = Visitor { user_agent: "Mozilla/5.0 (compatible; Googlebot/2.1)", ..PERSON };
    proxy.visit(PERSON, "/").await;
    assert_eq!(identity(&proxy, GPTBOT, "192.0.2.1").await, "failed");
    assert_eq!(dns.asked(), [""; 0], "only an agent with names is looked up");

    assert_eq!(identity(&proxy, googlebot, "192.0.2.1").await, "verified");
    assert_eq!(identity(&proxy, googlebot, "192.0.2.2").await, "failed");
    assert_eq!(identity(&proxy, googlebot, "192.0.2.3").await, "failed");
    assert_eq!(identity(&proxy, googlebot, "192.0.2.4").await, "unverifiable");
    assert_eq!(identity(&proxy, googlebot, "192.0.2.5").await, "unverifiable");
}

#[tokio::test]
async fn a_signature_counts_for_the_host_that_the_client_sent() {
    let (key, strangers_key) = (SigningKey::new(1), SigningKey::new(2));
    let signer = Publisher::start(&key.directory()).await;
    let stranger = Publisher::start(&strangers_key.directory()).await;
    let (_origin, proxy) = start(|setup| {
        setup.site = "origin_host = 'internal.example'".into();
        setup.rest = format!("[[identity.signer]]\nurl = '{}'\nagent = 'GPTBot'", signer.url);
    })
    .await;
    let send = async |headers: Vec<(&str, String)>| {
        let request = proxy.get(PERSON, "/p/1?a=b").header("host", "shop.example");
        let request = request.header("x-forwarded-proto", "https");
        let request = headers.into_iter().fold(request, |to, (name, value)| to.header(name, value));
        counted_as(&proxy, request).await
    };
    let now = valid(0, 600);
    assert_eq!(send(key.headers(&signer.url, "shop.example", &now)).await, "verified");
    assert_eq!(proxy.metric(REQUESTS, &["agent=GPTBot", "identity=verified"]).await, 1.0);

    let quoted = format!("\"{}\"", signer.url);
    let covered =
        [("\"@target-uri\"", "https://shop.example/p/1?a=b"), ("\"signature-agent\"", &quoted)];
    let mut whole_url = Vec::from(key.sign(&covered, &now));
    whole_url.push(("signature-agent", quoted));
    assert_eq!(send(whole_url).await, "verified");

    assert_eq!(send(key.headers(&signer.url, "internal.example", &now)).await, "failed");
    assert_eq!(send(key.headers(&signer.url, "shop.example", &valid(-90, -30))).await, "failed");
    let unlisted = strangers_key.headers(&stranger.url, "shop.example", &now);
    assert_eq!(send(unlisted).await, "unverifiable");
    assert_eq!(proxy.metric(REQUESTS, &["agent=signed-agent"]).await, 1.0);
    assert_eq!(stranger.requests(), []);
}

#[tokio::test]
async fn the_client_is_the_rightmost_address_that_is_not_trusted() {
    let (_origin, proxy) =
        start(|setup| setup.top = setup.top.replace("\"]", "\", \"10.0.0.0/8\"]")).await;
    let cases = [
        ("198.51.100.66, 203.0.113.7, 10.0.0.2", "verified"),
        ("::ffff:203.0.113.7", "verified"),
        ("203.0.113.7, 198.51.100.66", "failed"),
        ("203.0.113.7, 198.51.100.66, 10.0.0.2", "failed"),
        ("203.0.113.7, unknown", "unverifiable"),
    ];
    for (chain, expected) in cases {
        assert_eq!(identity(&proxy, GPTBOT, chain).await, expected, "{chain}");
    }
    let two_lines = proxy.get(GPTBOT, "/").header("x-forwarded-for", IMPOSTOR.address);
    assert_eq!(counted_as(&proxy, two_lines).await, "failed");
}

#[tokio::test]
async fn forwarded_addresses_count_only_from_trusted_proxies() {
    for (trusted, expected) in [("127.0.0.1/32", "verified"), ("10.0.0.0/8", "failed")] {
        let (_origin, proxy) = start(|setup| {
            setup.top = setup.top.replace("127.0.0.1/32", trusted);
            setup.top.push_str("\nclient_address_header = 'CF-Connecting-IP'");
        })
        .await;
        let named = |who, address| proxy.get(who, "/").header("cf-connecting-ip", address);
        assert_eq!(counted_as(&proxy, named(IMPOSTOR, GPTBOT.address)).await, expected);
        assert_eq!(counted_as(&proxy, named(GPTBOT, IMPOSTOR.address)).await, "failed");
        assert_eq!(identity(&proxy, GPTBOT, GPTBOT.address).await, expected);
    }
}

#[tokio::test]
async fn claude_code_is_unverifiable_where_claude_user_fails() {
    let (_origin, proxy) = start(|setup| setup.rest = "Claude-User = 'gptbot.json'".into()).await;
    let hosted = Visitor { user_agent: "Mozilla/5.0 (compatible; Claude-User/1.0)", ..PERSON };
    let user_agent = "Claude-User (claude-code/2.1.86; +https://support.anthropic.com/)";
    assert_eq!(identity(&proxy, hosted, PERSON.address).await, "failed");
    assert_eq!(
        identity(&proxy, Visitor { user_agent, ..PERSON }, PERSON.address).await,
        "unverifiable"
    );
    assert_eq!(proxy.metric(REQUESTS, &["agent=Claude-User"]).await, 2.0);
}

#[tokio::test]
async fn a_forgotten_trusted_proxy_raises_both_warnings() {
    let perplexity = Visitor { user_agent: "PerplexityBot/1.0", address: "192.0.2.77" };
    for (trusted, raised) in [("10.0.0.0/8", 1), ("127.0.0.1/32", 0)] {
        let (_origin, proxy) =
            start(|setup| setup.top = setup.top.replace("127.0.0.1/32", trusted)).await;
        for who in [GPTBOT, CLAUDEBOT, perplexity].repeat(40) {
            proxy.visit(who, "/").await;
        }
        proxy.reaches(REQUESTS, &[], 120.0).await;
        assert_eq!(warnings(&proxy).await, [raised as f64; 2]);
        let log = proxy.log();
        assert_eq!(log.matches("all seem to come from 127.0.0.1").count(), raised, "{log}");
        assert_eq!(log.matches("none of 100 requests").count(), raised, "{log}");
    }
}

#[tokio::test]
async fn ten_thousand_refused_impostors_open_nothing_and_spend_no_fetch() {
    let (origin, proxy) = start(|setup| setup.audit.push_str("\nqueue = 10000")).await;
    origin.deploy(|seen| (seen.address() == IMPOSTOR.address).then(|| reply(403, &[], "No")));
    let replays = || origin.count(|seen| seen.is_own() && seen.path.starts_with("/p/2"));
    let before = replays();
    // Pages of the sitemap, which a crawler that was believed would have replayed.
    let visits = async |path: String| {
        for _ in 0..1000 {
            assert_eq!(proxy.visit(IMPOSTOR, &path).await, 403);
        }
    };
    futures::future::join_all((20..30).map(|nth| visits(format!("/p/{nth}")))).await;
    proxy.audited(10_000).await;
    assert_eq!(proxy.metric(REQUESTS, &["identity=failed", "outcome=blocked"]).await, 10_000.0);
    assert_eq!(replays(), before);
    assert!(proxy.findings().await.is_empty(), "{}", proxy.log());

    proxy.visit(GPTBOT, "/p/20").await;
    eventually("the real one's page is compared", async || replays() > before).await;
}
