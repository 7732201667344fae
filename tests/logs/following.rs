//! Followed logs count each request once.

use super::{EDGE, ORIGIN, append, caddy, combined, feed, following, logpush, now};
use crate::harness::{GPTBOT, Origin, PERSON, Proxy, eventually, reply};

async fn lines(proxy: &Proxy) -> [f64; 4] {
    let count =
        async |result| proxy.metric("log_lines_total", &[&format!("result={result}")]).await;
    [count("agent").await, count("other").await, count("bad").await, count("duplicate").await]
}

async fn requests(proxy: &Proxy, outcome: &str) -> f64 {
    let outcome = format!("outcome={outcome}");
    proxy.metric("agent_requests_total", &["agent=GPTBot", "identity=verified", &outcome]).await
}

#[tokio::test]
async fn lines_feed_the_metrics_with_no_proxy_listener() {
    let origin = Origin::healthy().await;
    let proxy = following(&origin, "none").await;
    let (began, own_browser) =
        (now(), crawlsight_gather::fetch::personas::browser(0, None).user_agent);
    let uncounted = [
        logpush(GPTBOT, "/", 200, 200).replace("shop.example", "other.example"),
        logpush(PERSON, "/robots.txt", 200, 200).replace(PERSON.user_agent, &own_browser),
    ];
    append(&proxy, EDGE, &uncounted.concat());
    let counted = [
        logpush(GPTBOT, "/", 200, 200),
        logpush(GPTBOT, "/p/1", 499, 0),
        logpush(PERSON, "/", 200, 0),
    ];
    feed(&proxy, EDGE, &format!("junk\n{}", counted.concat())).await;

    assert_eq!(lines(&proxy).await, [2.0, 1.0, 1.0, 0.0]);
    assert_eq!(proxy.metric("agent_requests_total", &[]).await, 2.0);
    assert_eq!(requests(&proxy, "abandoned").await, 1.0);
    assert_eq!(requests(&proxy, "served").await, 1.0);
    assert_eq!(proxy.metric("requests_total", &["site=shop"]).await, 3.0);
    assert!(proxy.metric("log_last_line_timestamp_seconds", &["site=shop"]).await >= began as f64);
}

#[tokio::test]
async fn a_backlog_and_both_kinds_of_rotation_lose_nothing() {
    let origin = Origin::healthy().await;
    let proxy = following(&origin, "none").await;
    let some = |count, folder: &str| -> String {
        (0..count).map(|nth| combined(GPTBOT, &format!("/{folder}/{nth}"), 200)).collect()
    };
    feed(&proxy, ORIGIN, &some(3000, "a")).await;
    append(&proxy, ORIGIN, &some(5, "b"));
    std::fs::rename(proxy.file(ORIGIN), proxy.file("origin.log.2")).unwrap();
    append(&proxy, ORIGIN, &some(7, "c"));
    proxy.reaches("log_lines_total", &[], 3012.0).await;
    append(&proxy, ORIGIN, &some(11, "d"));
    std::fs::copy(proxy.file(ORIGIN), proxy.file("origin.log.1")).unwrap();
    std::fs::write(proxy.file(ORIGIN), some(100, "e") + &combined(PERSON, "/", 200)).unwrap();
    proxy.reaches("log_lines_total", &["result=other"], 1.0).await;

    assert_eq!(requests(&proxy, "served").await, 3123.0);
    assert_eq!(proxy.metric("audit_dropped_total", &[]).await, 0.0);
}

#[tokio::test]
async fn a_restart_and_a_reload_resume_where_reading_stopped() {
    let origin = Origin::healthy().await;
    let mut proxy = following(&origin, "none").await;
    let line = |target| combined(GPTBOT, target, 200);
    feed(&proxy, ORIGIN, &line("/before").repeat(3)).await;
    proxy.signal("TERM");
    assert_eq!(proxy.exit_status().await, Some(0));
    append(&proxy, ORIGIN, &line("/while-stopped"));
    std::fs::rename(proxy.file(ORIGIN), proxy.file("origin.log.1")).unwrap();
    append(&proxy, ORIGIN, &(line("/after") + &combined(PERSON, "/", 200)));
    proxy.restart().await;
    proxy.reaches("log_lines_total", &["result=other"], 1.0).await;
    assert_eq!(lines(&proxy).await, [2.0, 1.0, 0.0, 0.0]);

    proxy.signal("HUP");
    eventually("it has reloaded", async || proxy.log().contains("settings reloaded")).await;
    append(&proxy, ORIGIN, "junk\n");
    proxy.reaches("log_lines_total", &["result=bad"], 1.0).await;
    assert_eq!(lines(&proxy).await, [2.0, 1.0, 1.0, 0.0], "no line is read twice");
}

#[tokio::test]
async fn a_request_in_the_proxy_and_both_logs_counts_once() {
    let origin = Origin::with(|seen| (seen.path == "/admin").then(|| reply(403, &[], "No"))).await;
    let proxy = following(&origin, "127.0.0.1:0").await;
    let visits =
        [(GPTBOT, "/p/1", 200), (GPTBOT, "/p/1", 200), (GPTBOT, "/admin", 403), (PERSON, "/", 200)];
    for (who, target, status) in visits {
        assert_eq!(proxy.visit(who, target).await, status);
    }
    proxy.audited(3).await;
    feed(&proxy, ORIGIN, &visits.map(|(who, target, status)| caddy(who, target, status)).concat())
        .await;
    let only_at_the_edge = [logpush(GPTBOT, "/p/1", 403, 0), logpush(PERSON, "/", 200, 0)];
    let passed_on = visits.map(|(who, target, status)| logpush(who, target, status, status));
    feed(&proxy, EDGE, &(only_at_the_edge.concat() + &passed_on.concat())).await;

    assert_eq!(lines(&proxy).await, [1.0, 3.0, 0.0, 6.0]);
    assert_eq!([requests(&proxy, "served").await, requests(&proxy, "blocked").await], [2.0, 2.0]);
    assert_eq!(proxy.metric("requests_total", &[]).await, 6.0);
}
