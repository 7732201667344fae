//! An agent that loses a share of its requests, as the proxy or a log shows it.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;

use super::{CLAUDEBOT, assert_none_opened, is_crawler, slow_watch, with_claudebot};
use crate::harness::{
    Finding, GPTBOT, Origin, Proxy, Seen, Setup, Visitor, article, eventually, html, page, poll,
    reply,
};

/// Longer than a burst may be, on the clock of these tests.
const A_WHILE: u32 = 180;

/// Answers the requests that `is_hit` with each of `statuses` in turn, where 200 is the page.
fn in_turn(
    is_hit: fn(&Seen) -> bool,
    statuses: &'static [u16],
) -> impl Fn(&Seen) -> Option<Response> + Send + Sync + 'static {
    let requests = AtomicUsize::new(0);
    move |seen| {
        let nth = is_hit(seen).then(|| requests.fetch_add(1, Ordering::Relaxed))?;
        let status = statuses[nth % statuses.len()];
        (status != 200).then(|| reply(status, &[], "Not now"))
    }
}

/// Crawls at the pace of `poll`, until `is_done` after so many requests.
async fn crawl(proxy: &Proxy, folder: &str, is_done: impl AsyncFn(u32) -> bool) {
    let mut sent = 0;
    let done = poll(async || {
        proxy.visit(GPTBOT, &format!("{folder}/{}", sent % 29)).await;
        sent += 1;
        is_done(sent).await.then_some(())
    });
    assert!(done.await.is_some(), "{:#?}\n{}", proxy.findings().await, proxy.log());
}

async fn share(proxy: &Proxy) -> Option<Finding> {
    proxy.findings().await.into_iter().find(|it| it.reason.contains(" lost "))
}

#[tokio::test]
async fn nine_losses_in_ten_are_one_finding_until_the_agent_recovers() {
    let found = async |statuses: &'static [u16], words: &str| {
        let origin = Origin::healthy().await;
        let proxy = Proxy::start(&origin.url(), slow_watch()).await;
        origin.deploy(in_turn(is_crawler, statuses));
        crawl(&proxy, "/p", async |_| share(&proxy).await.is_some()).await;
        crawl(&proxy, "/p", async |sent| sent == 30).await;
        let finding = share(&proxy).await.unwrap();
        assert_eq!((&*finding.check, &*finding.confidence), ("agent-access", "confirmed"));
        assert!(finding.reason.contains(words), "{finding:?}");
        assert!(finding.reason.contains("%) under /p/"), "{finding:?}");
        assert_eq!(proxy.findings().await.len(), 1, "{}", proxy.log());
        assert!(!proxy.log().contains("get through again"), "{}", proxy.log());
        origin.roll_back();
        crawl(&proxy, "/p", async |_| proxy.findings().await.is_empty()).await;
    };
    tokio::join!(
        found(&[429, 429, 429, 429, 429, 429, 429, 429, 429, 200], "met a rate limit"),
        found(&[500, 502, 429, 503, 500, 504, 429, 502, 500, 200], "got an error"),
    );
}

#[tokio::test]
async fn losses_that_are_few_or_everyones_or_meant_open_nothing() {
    let quiet = async |folder, is_hit: fn(&Seen) -> bool, statuses: &'static [u16]| {
        let origin = Origin::healthy().await;
        let proxy = Proxy::start(&origin.url(), slow_watch()).await;
        origin.deploy(in_turn(is_hit, statuses));
        crawl(&proxy, folder, async |sent| sent == A_WHILE).await;
        proxy.reaches("agent_requests_total", &[], A_WHILE.into()).await;
        assert!(!proxy.log().contains("check=agent-access"), "{}", proxy.log());
    };
    tokio::join!(
        quiet("/p", is_crawler, &[429, 200, 200, 200]),
        quiet("/p", is_crawler, &[402]),
        quiet("/invented", is_crawler, &[404]),
        quiet("/p", Seen::is_page, &[502]),
        quiet("/p", Seen::is_page, &[429]),
    );
}

#[tokio::test]
async fn a_short_burst_that_meets_a_rate_limit_opens_nothing() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::start(&origin.url(), Setup::without_watch()).await;
    proxy.visit(GPTBOT, "/p/0").await;
    origin.deploy(in_turn(is_crawler, &[429]));
    for nth in 0..60 {
        proxy.visit(GPTBOT, &format!("/p/{}", nth % 3)).await;
    }
    proxy.audited(61).await;
    assert_none_opened(&proxy);
}

/// Keeps GPTBot's own requests for `/p/` waiting while `is_slow`, and passes on the rest.
async fn stalling(origin: &Origin, is_slow: Arc<AtomicBool>, sends_head: bool) -> String {
    let (url, client) = (origin.url(), crate::harness::client());
    let answer = move |request: Request| {
        let path = request.uri().path();
        let is_real = !request.headers().contains_key("x-crawlsight");
        let stalls = is_real && path.starts_with("/p/") && is_slow.load(Ordering::Relaxed);
        let passed = client.get(format!("{url}{path}"));
        async move {
            match (stalls, sends_head) {
                (true, true) => {
                    html(Body::from_stream(futures::stream::pending::<std::io::Result<Vec<u8>>>()))
                }
                (true, false) => std::future::pending().await,
                (false, _) => http::Response::from(passed.send().await.unwrap()).map(Body::new),
            }
        }
    };
    let socket = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = socket.local_addr().unwrap();
    tokio::spawn(axum::serve(socket, axum::Router::new().fallback(answer)).into_future());
    format!("http://{address}")
}

async fn give_up(proxy: &Proxy, nth: u32) {
    let request = proxy.get(GPTBOT, &format!("/p/{nth}")).timeout(Duration::from_millis(1800));
    assert!(async { request.send().await?.bytes().await }.await.is_err());
}

#[tokio::test]
async fn an_agent_that_keeps_giving_up_is_counted_and_found_with_both_times() {
    let found = async |sends_head| {
        let (origin, is_slow) = (Origin::healthy().await, Arc::new(AtomicBool::new(true)));
        let url = stalling(&origin, is_slow.clone(), sends_head).await;
        let proxy = Proxy::start(&url, slow_watch()).await;
        give_up(&proxy, 0).await;
        proxy.reaches("agent_requests_total", &["outcome=abandoned"], 1.0).await;
        assert_none_opened(&proxy);
        let mut left = 1;
        eventually("the share is found", async || {
            futures::future::join_all((0..4).map(|nth| give_up(&proxy, nth))).await;
            left += 4;
            share(&proxy).await.is_some()
        })
        .await;
        proxy.reaches("agent_requests_total", &["outcome=abandoned"], left.into()).await;
        let agents = proxy.admin_text("/api/v1/agents").await;
        assert!(agents.contains("\"abandoned\""), "{agents}");
        let finding = share(&proxy).await.unwrap();
        for words in ["were abandoned", "had no answer after ", "a browser is served in "] {
            assert!(finding.reason.contains(words), "{finding:?}");
        }
        is_slow.store(false, Ordering::Relaxed);
        crawl(&proxy, "/p", async |_| proxy.findings().await.is_empty()).await;
    };
    tokio::join!(found(false), found(true));
}

#[tokio::test]
async fn a_page_that_stalls_after_its_first_bytes_was_abandoned() {
    let origin = Origin::with(|seen| {
        let start = futures::stream::iter([std::io::Result::Ok("<!doctype html><title>Lamp")]);
        let stalled = futures::StreamExt::chain(start, futures::stream::pending());
        is_crawler(seen).then(|| html(Body::from_stream(stalled)))
    });
    let origin = origin.await;
    let proxy = Proxy::start(&origin.url(), slow_watch()).await;
    give_up(&proxy, 0).await;
    proxy.reaches("agent_requests_total", &["outcome=abandoned"], 1.0).await;
}

#[tokio::test]
async fn a_rate_limit_on_a_search_form_or_a_trap_opens_nothing() {
    let quiet = async |trap: &str| {
        let origin = Origin::healthy().await;
        let proxy = Proxy::start(&origin.url(), slow_watch()).await;
        origin.deploy(|seen| seen.path.starts_with("/find").then(|| reply(429, &[], "Wait")));
        let sent = AtomicUsize::new(0);
        crawl(&proxy, "/p", async |pages| {
            for _ in 0..4 {
                proxy
                    .visit(GPTBOT, &format!("{trap}{}", sent.fetch_add(1, Ordering::Relaxed)))
                    .await;
            }
            pages == A_WHILE
        })
        .await;
        assert_none_opened(&proxy);
    };
    tokio::join!(quiet("/find?q="), quiet("/find/"));
}

#[tokio::test]
async fn an_agent_that_stops_reading_a_long_body_was_served() {
    let origin = Origin::with(|seen| {
        let endless = futures::stream::unfold((), async |()| {
            tokio::time::sleep(Duration::from_millis(100)).await;
            Some((std::io::Result::Ok(page("", &article("$49.00"))), ()))
        });
        is_crawler(seen).then(|| html(Body::from_stream(endless)))
    });
    let origin = origin.await;
    let proxy = Proxy::start(&origin.url(), slow_watch()).await;
    futures::future::join_all((0..12).map(|nth| give_up(&proxy, nth))).await;
    proxy.reaches("agent_requests_total", &["outcome=served"], 12.0).await;
    assert_none_opened(&proxy);
}

/// A site behind a CDN, of which crawlsight has only the log.
async fn logged(origin: &Origin) -> Proxy {
    let site = "log = [{ path = \"edge.log\", written_by = \"edge\" }]".into();
    let setup = Setup { site, files: vec![("edge.log".into(), String::new())], ..slow_watch() };
    Proxy::start(&origin.url(), with_claudebot(setup)).await
}

/// Each line is seconds ago, a visitor, a path and a status.
async fn log(proxy: &Proxy, lines: impl IntoIterator<Item = (u64, Visitor, String, u16)>) {
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let mut count = proxy.metric("log_lines_total", &[]).await;
    let mut file = std::fs::File::options().append(true).open(proxy.file("edge.log")).unwrap();
    let mut text = String::new();
    for (ago, who, path, status) in lines {
        let line = serde_json::json!({
            "EdgeStartTimestamp": now - ago, "EdgeEndTimestamp": now - ago + 5,
            "ClientIP": who.address, "ClientRequestUserAgent": who.user_agent,
            "ClientRequestURI": path, "EdgeResponseStatus": status, "OriginResponseStatus": 0,
        });
        text += &format!("{line}\n");
        count += 1.0;
    }
    file.write_all(text.as_bytes()).unwrap();
    proxy.reaches("log_lines_total", &[], count).await;
}

#[tokio::test]
async fn a_log_shows_a_share_unless_people_lose_too() {
    let opened = async |agents: u16, peoples: u16| {
        let origin = Origin::healthy().await;
        let proxy = logged(&origin).await;
        let lines = (0..40).flat_map(|nth| {
            let status = |status| if nth % 10 == 4 { 200 } else { status };
            let person = crate::harness::PERSON;
            [(GPTBOT, nth % 30, status(agents)), (person, (nth + 7) % 30, status(peoples))]
                .map(|(who, page, status)| (60 - nth, who, format!("/p/{page}"), status))
        });
        log(&proxy, lines).await;
        let abandoned = proxy.metric("agent_requests_total", &["outcome=abandoned"]).await;
        assert_eq!(abandoned, if agents == 499 { 36.0 } else { 0.0 });
        share(&proxy).await.map(|finding| finding.reason)
    };
    assert!(opened(429, 200).await.unwrap().contains("met a rate limit"));
    assert!(opened(502, 200).await.unwrap().contains("got an error"));
    assert!(opened(499, 200).await.unwrap().contains("no answer after 5.0 s"));
    assert_eq!(opened(429, 429).await, None);
    assert_eq!(opened(502, 502).await, None);
}

#[tokio::test]
async fn a_refusal_in_one_folder_closes_only_when_the_agent_is_served_there() {
    let origin = Origin::healthy().await;
    let proxy = logged(&origin).await;
    log(&proxy, (0..10).map(|nth| (9, CLAUDEBOT, format!("/blog/{nth}"), 403))).await;
    proxy.finding("agent-access", "ClaudeBot", "confirmed").await;
    let elsewhere = ["/", "/pricing", "/p/1", "/blog/"];
    log(&proxy, elsewhere.map(|path| (5, CLAUDEBOT, path.into(), 200))).await;
    proxy.rounds(2).await;
    assert!(!proxy.log().contains("finding closed"), "{}", proxy.log());
    log(&proxy, [(0, CLAUDEBOT, "/blog/new".into(), 200)]).await;
    proxy.all_closed().await;
}
