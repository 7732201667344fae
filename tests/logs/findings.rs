//! What a log opens, and what it must not.

use super::{EDGE, ORIGIN, caddy, feed, following, logpush, logpush_at, now};
use crate::harness::{GPTBOT, IMPOSTOR, Origin, PERSON, Proxy, Visitor, html, reply};
use crate::incidents::CHALLENGE;

/// Feeds a healthy site's edge log, and gives the path of the finding that it opens.
async fn opened_by(log: &str) -> String {
    let origin = Origin::healthy().await;
    let proxy = following(&origin, "none").await;
    feed(&proxy, EDGE, log).await;
    proxy.finding("agent-access", "GPTBot", "confirmed").await.path
}

async fn assert_opens_nothing(origin: &Origin, log: &str) -> Proxy {
    let proxy = following(origin, "none").await;
    feed(&proxy, EDGE, log).await;
    proxy.assert_quiet().await;
    proxy
}

fn across(folder: &str, who: Visitor, status: u16) -> String {
    (0..12).map(|nth| logpush(who, &format!("{folder}/{nth}"), status, 0)).collect()
}

#[tokio::test]
async fn a_verified_crawler_refused_at_the_edge_is_confirmed_until_it_is_served() {
    let origin = Origin::healthy().await;
    let mut proxy = following(&origin, "127.0.0.1:0").await;
    let challenge = logpush(GPTBOT, "/pricing", 403, 0)
        .replace('{', r#"{"SecurityAction":"managedChallenge","#);
    feed(&proxy, EDGE, &challenge.repeat(3)).await;
    let finding = proxy.finding("agent-access", "GPTBot", "confirmed").await;
    assert!(finding.reason.contains("a challenge from cloudflare"), "{}", finding.reason);
    assert_eq!(
        [&finding.evidence[0]["agent_status"], &finding.evidence[0]["browser_status"]],
        [403, 200]
    );

    // The origin serves a replay, and an old line says nothing of today.
    feed(&proxy, EDGE, &logpush_at(now() - 600, GPTBOT, "/pricing", 200, 200)).await;
    proxy.restart().await;
    proxy.rounds(3).await;
    assert_eq!(proxy.findings().await.len(), 1);
    feed(&proxy, EDGE, &logpush(GPTBOT, "/pricing", 200, 200)).await;
    proxy.all_closed().await;
}

#[tokio::test]
async fn people_in_the_log_are_the_control_for_a_page_that_cannot_be_fetched() {
    let log =
        logpush(GPTBOT, "/guide?k=1", 403, 0).repeat(3) + &logpush(PERSON, "/guide?k=1", 200, 200);
    assert_eq!(opened_by(&log).await, "/guide?k=…");
}

#[tokio::test]
async fn a_crawler_refused_everywhere_is_confirmed() {
    let log = across("/unlisted", GPTBOT, 403) + &logpush(PERSON, "/", 200, 200);
    assert!(opened_by(&log).await.starts_with("/unlisted/"));
}

#[tokio::test]
async fn errors_between_served_people_are_confirmed() {
    let turn = |nth: u64| {
        let time = now() - 100 + 10 * nth;
        logpush_at(time, GPTBOT, "/pricing", 502, 0)
            + &logpush_at(time + 5, PERSON, "/pricing", 200, 200)
    };
    assert_eq!(opened_by(&(0..5).map(turn).collect::<String>()).await, "/pricing");
}

#[tokio::test]
async fn the_edge_verifies_what_the_origin_logged_under_the_cdns_address() {
    let origin = Origin::healthy().await;
    let proxy = following(&origin, "none").await;
    feed(
        &proxy,
        ORIGIN,
        &caddy(Visitor { address: "192.0.2.9", ..GPTBOT }, "/pricing", 403).repeat(3),
    )
    .await;
    feed(&proxy, EDGE, &logpush(GPTBOT, "/pricing", 403, 403).repeat(3)).await;
    proxy.finding("agent-access", "GPTBot", "confirmed").await;
    assert_eq!(proxy.metric("agent_requests_total", &[]).await, 3.0);
}

#[tokio::test]
async fn a_logged_200_does_not_clear_a_challenge_that_comes_as_200() {
    let origin =
        Origin::with(|seen| (seen.is_from("GPTBot") && seen.is_page()).then(|| html(CHALLENGE)))
            .await;
    let proxy = following(&origin, "none").await;
    proxy.finding("agent-access", "GPTBot", "suspected").await;
    feed(&proxy, ORIGIN, &caddy(GPTBOT, "/", 200)).await;
    proxy.rounds(2).await;
    assert!(!proxy.log().contains("finding closed"), "{}", proxy.log());
}

#[tokio::test]
async fn impostors_open_nothing_and_spend_no_fetch() {
    let origin = Origin::healthy().await;
    let log = across("/p", IMPOSTOR, 403).repeat(20) + &across("/p", PERSON, 200);
    let proxy = assert_opens_nothing(&origin, &log).await;
    assert_eq!(proxy.metric("agent_requests_total", &["identity=failed"]).await, 240.0);
    let fetches = async |labels| proxy.metric("fetches_total", labels).await;
    assert_eq!(fetches(&["class=verified"]).await + fetches(&["class=stranger"]).await, 0.0);
    assert_eq!(origin.count(|seen| seen.address() == IMPOSTOR.address), 0);
}

#[tokio::test]
async fn pages_closed_to_everyone_open_nothing() {
    let origin = Origin::with(|seen| (seen.path == "/p/7").then(|| reply(403, &[], "No"))).await;
    let log = [
        // To all but the owner, who is signed in.
        logpush(PERSON, "/admin", 200, 200),
        logpush(GPTBOT, "/admin", 403, 0).repeat(5),
        // At the edge, while the origin serves it.
        logpush(GPTBOT, "/pricing", 403, 0).repeat(5),
        logpush(PERSON, "/pricing", 403, 0),
        // At the origin, though the sitemap lists it.
        logpush(GPTBOT, "/p/7", 403, 403).repeat(5),
    ];
    assert_opens_nothing(&origin, &log.concat()).await;
}

#[tokio::test]
async fn a_members_page_opens_nothing() {
    let turn = |nth: u64| {
        let time = now() - 100 + 10 * nth;
        let lines = [(PERSON, "/reports", 200), (GPTBOT, "/reports", 403), (GPTBOT, "/", 200)];
        let timed = (time..)
            .zip(lines)
            .map(|(time, (who, path, status))| logpush_at(time, who, path, status, status));
        timed.collect::<String>()
    };
    assert_opens_nothing(&Origin::healthy().await, &(0..6).map(turn).collect::<String>()).await;
}

#[tokio::test]
async fn an_edge_that_challenges_everyone_opens_nothing() {
    let log = across("/p", GPTBOT, 403) + &across("/elsewhere", PERSON, 403);
    assert_opens_nothing(&Origin::healthy().await, &log).await;
}

#[tokio::test]
async fn passing_faults_and_clients_that_left_open_nothing() {
    let outage = (0..20).map(|nth| logpush_at(now() - 50 + nth, GPTBOT, "/pricing", 502, 0));
    let log = [
        logpush_at(now() - 60, PERSON, "/pricing", 200, 200),
        outage.collect(),
        logpush(PERSON, "/pricing", 200, 200),
        logpush(GPTBOT, "/p/1", 502, 502),
        logpush(GPTBOT, "/p/2", 429, 0),
        logpush(GPTBOT, "/p/3", 499, 0).repeat(10),
    ];
    assert_opens_nothing(&Origin::healthy().await, &log.concat()).await;
}

#[tokio::test]
async fn refusals_that_arrive_after_the_fix_open_nothing() {
    let origin = Origin::healthy().await;
    let proxy = following(&origin, "127.0.0.1:0").await;
    proxy.visit(GPTBOT, "/pricing").await;
    proxy.audited(1).await;
    feed(&proxy, EDGE, &logpush_at(now() - 300, GPTBOT, "/pricing", 403, 0).repeat(5)).await;
    proxy.assert_quiet().await;
}

#[tokio::test]
async fn a_backfill_of_old_lines_is_counted_and_opens_nothing() {
    let log = logpush_at(now() - 40 * 86_400, GPTBOT, "/pricing", 403, 0).repeat(10);
    let proxy = assert_opens_nothing(&Origin::healthy().await, &log).await;
    assert_eq!(proxy.metric("agent_requests_total", &["outcome=blocked"]).await, 10.0);
}

#[tokio::test]
async fn one_refused_scanner_does_not_hide_a_block() {
    let batch = logpush(PERSON, "/pricing", 200, 200).repeat(5)
        + &logpush(PERSON, "/pricing", 403, 0)
        + &logpush(GPTBOT, "/pricing", 403, 0);
    assert_eq!(opened_by(&batch.repeat(6)).await, "/pricing");
}

#[tokio::test]
async fn a_finding_is_withdrawn_when_people_turn_out_to_be_refused_too() {
    let origin = Origin::healthy().await;
    let proxy = following(&origin, "none").await;
    feed(&proxy, EDGE, &logpush(GPTBOT, "/pricing", 403, 0).repeat(3)).await;
    proxy.finding("agent-access", "GPTBot", "confirmed").await;
    feed(&proxy, EDGE, &logpush(PERSON, "/pricing", 403, 0).repeat(8)).await;
    proxy.all_closed().await;
}
