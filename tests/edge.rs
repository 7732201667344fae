//! A mock CDN in front of the proxy.

use std::sync::{Arc, OnceLock};

use axum::response::Response;

use crate::harness::{
    GPTBOT, Origin, Proxy, Seen, Setup, article, client, eventually, html, page, reply,
};
use crate::incidents::{CHALLENGE, refuse_ai};

const TOKEN: &str = "a-token-of-our-own";

struct Stack {
    edge: Origin,
    proxy: Proxy,
    origin: Origin,
}

/// The edge passes on to the proxy whatever its own rules leave.
async fn stack(probes: bool) -> Stack {
    let (origin, behind) = (Origin::healthy().await, Arc::new(OnceLock::new()));
    let edge = Origin::in_front_of(behind.clone()).await;
    let site = format!(
        "public_url = \"{}\"\nedge = {{ probe = {probes}, token = \"{TOKEN}\" }}",
        edge.url()
    );
    let proxy = Proxy::start(&origin.url(), Setup::site(&site)).await;
    behind.set(proxy.url.clone()).unwrap();
    proxy.reaches("live_checks_total", &["check=edge-parity", "result=pass"], 1.0).await;
    Stack { edge, proxy, origin }
}

fn is_probe(seen: &Seen) -> bool {
    seen.is_own() && seen.is_ai()
}

#[tokio::test]
async fn a_cdns_own_disallow_groups_are_found_with_the_line() {
    let Stack { edge, proxy, origin: _origin } = stack(false).await;
    let managed = |text: &'static str| {
        move |seen: &Seen| (seen.path == "/robots.txt").then(|| reply(200, &[], text))
    };
    edge.deploy(managed("# Managed by the CDN\nUser-agent: *\nContent-Signal: search=yes\nDisallow: /cdn-cgi/\nDisallow: /private\n"));
    proxy.assert_quiet().await;
    edge.deploy(managed("# Managed by the CDN\nUser-agent: GPTBot\nDisallow: /\n\nUser-agent: *\nDisallow: /private\n"));
    let finding = proxy.finding("edge-parity", "GPTBot", "confirmed").await;
    assert_eq!(
        (&finding.evidence[0]["line"], &finding.evidence[0]["rule"]),
        (&3.into(), &"Disallow: /".into())
    );
    assert_eq!(proxy.findings().await.len(), 1);
    edge.roll_back();
    proxy.all_closed().await;
    assert_eq!(edge.count(is_probe), 0, "probes are opt-in");
}

#[tokio::test]
async fn a_cdn_that_refuses_an_agents_name_is_suspected() {
    let Stack { edge, proxy, origin: _origin } = stack(true).await;
    proxy.reaches("edge_verified", &[], 1.0).await;
    edge.deploy(refuse_ai);
    let finding = proxy.finding("edge-parity", "GPTBot", "suspected").await;
    assert_eq!(
        (&finding.evidence[0]["agent_status"], &finding.evidence[0]["browser_status"]),
        (&403.into(), &200.into())
    );
    edge.roll_back();
    proxy.all_closed().await;

    let seen = edge.seen();
    let probes: Vec<_> = seen.iter().enumerate().filter(|(_, seen)| is_probe(seen)).collect();
    let keys: std::collections::HashSet<_> =
        probes.iter().map(|(_, seen)| seen.path.split_once("?csight=").unwrap().1).collect();
    assert_eq!(keys.len(), probes.len(), "each probe has a cache key of its own");
    assert!(
        !seen[probes[0].0 - 1].is_ai() && seen[probes[0].0 - 1].is_page(),
        "a browser goes first"
    );
    assert_eq!(
        proxy.metric("agent_requests_total", &[]).await,
        0.0,
        "probes that come back through the proxy are not traffic"
    );
}

#[tokio::test]
async fn a_verified_crawler_coming_through_overrules_a_refused_probe() {
    let Stack { edge, proxy, origin: _origin } = stack(true).await;
    edge.deploy(|seen| refuse_ai(seen).filter(|_| seen.address() != GPTBOT.address));
    proxy.finding("edge-parity", "GPTBot", "suspected").await;
    let request = client()
        .get(edge.url())
        .header("user-agent", GPTBOT.user_agent)
        .header("x-forwarded-for", GPTBOT.address);
    assert_eq!(request.send().await.unwrap().status(), 200);
    eventually("it is overruled", async || proxy.log().contains("came through the edge")).await;
    proxy.rounds(7).await;
    assert_eq!(proxy.metric("findings_open", &["agent=GPTBot"]).await, 0.0);
}

#[tokio::test]
async fn an_edge_that_challenges_the_browser_too_is_unmeasured() {
    let Stack { edge, proxy, origin: _origin } = stack(true).await;
    proxy.reaches("edge_verified", &[], 1.0).await;
    let before =
        proxy.metric("live_checks_total", &["check=edge-parity", "result=unmeasured"]).await;
    edge.deploy(|_| Some(reply(403, &[("content-type", "text/html")], CHALLENGE)));
    proxy
        .reaches("live_checks_total", &["check=edge-parity", "result=unmeasured"], before + 8.0)
        .await;
    proxy.assert_quiet().await;
}

#[tokio::test]
async fn a_refusal_at_the_origin_is_not_blamed_on_the_edge() {
    let Stack { edge: _edge, proxy, origin } = stack(true).await;
    proxy.reaches("edge_verified", &[], 1.0).await;
    origin.deploy(refuse_ai);
    proxy.finding("agent-access", "GPTBot", "suspected").await;
    proxy.rounds(4).await;
    assert!(!proxy.log().contains("check=edge-parity"), "{}", proxy.log());
}

#[tokio::test]
async fn probes_wait_for_proof_of_control() {
    let (origin, elsewhere) = (Origin::healthy().await, Origin::healthy().await);
    let site = format!(
        "public_url = \"{}\"\nedge = {{ probe = true, token = \"{TOKEN}\" }}",
        elsewhere.url()
    );
    let proxy = Proxy::start(&origin.url(), Setup::site(&site)).await;
    proxy.rounds(3).await;
    assert_eq!(elsewhere.count(is_probe), 0);
    assert_eq!(proxy.log().matches("wait for proof").count(), 1);

    let tagged = |seen: &Seen| -> Option<Response> {
        seen.is_page().then(|| {
            html(page(
                &format!("<meta name=crawlsight-verification content={TOKEN}>"),
                &article("$49.00"),
            ))
        })
    };
    elsewhere.deploy(tagged);
    eventually("probes start", async || elsewhere.count(is_probe) > 0).await;
}

#[tokio::test]
async fn a_public_robots_file_that_fails_is_found() {
    let Stack { edge, proxy, origin: _origin } = stack(false).await;
    edge.deploy(|seen| (seen.path == "/robots.txt").then(|| reply(503, &[], "Unavailable")));
    assert_eq!(proxy.finding("edge-parity", "all", "confirmed").await.path, "/robots.txt");
    edge.roll_back();
    proxy.all_closed().await;
}

#[tokio::test]
async fn a_crawler_that_gets_only_robots_txt_overrules_nothing() {
    let Stack { edge, proxy, origin: _origin } = stack(true).await;
    edge.deploy(|seen| refuse_ai(seen).filter(|_| seen.path != "/robots.txt"));
    proxy.finding("edge-parity", "GPTBot", "suspected").await;
    proxy.visit(GPTBOT, "/robots.txt").await;
    proxy.audited(1).await;
    assert!(!proxy.log().contains("finding closed"), "{}", proxy.log());
}
