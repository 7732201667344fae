//! Faults that only agents' real requests show, and what looks like them and is none.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use xxhash_rust::xxh3::xxh3_64;

use crate::bodies::encoded;
use crate::harness::{
    Finding, GPTBOT, Origin, Proxy, Seen, Setup, Visitor, article, eventually, html, page, poll,
    reply, sitemap,
};

/// Longer than a burst may be, on the clock of these tests.
const A_WHILE: u32 = 180;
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

fn assert_none_opened(proxy: &Proxy) {
    assert!(!proxy.log().contains("finding opened"), "{}", proxy.log());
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

#[tokio::test]
async fn a_price_for_the_exact_user_agent_is_found_when_each_page_is_crawled_once() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::start(&origin.url(), Setup::without_watch()).await;
    origin.deploy(|seen| {
        (seen.header("user-agent") == GPTBOT.user_agent).then(|| html(page("", &article("$39.00"))))
    });
    for nth in 1..=4 {
        proxy.visit(GPTBOT, &format!("/p/{nth}")).await;
        proxy.audited(nth).await;
    }
    let finding = proxy.finding("content-parity", "GPTBot", "confirmed").await;
    assert!(finding.reason.contains("$39.00"), "{finding:?}");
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

/// Each visit is judged before the next.
async fn revisit(proxy: &Proxy, times: u32) {
    let before = proxy.metric("agent_requests_total", &[]).await as u32;
    for nth in 1..=times {
        proxy.visit(GPTBOT, "/p/1").await;
        proxy.audited(before + nth).await;
    }
}

#[tokio::test]
async fn a_price_for_the_exact_user_agent_is_found_and_closed_by_real_replies() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::start(&origin.url(), slow_watch()).await;
    origin.deploy(|seen| {
        (seen.header("user-agent") == GPTBOT.user_agent).then(|| html(page("", &article("$39.00"))))
    });
    revisit(&proxy, 4).await;
    let finding = proxy.finding("content-parity", "GPTBot", "confirmed").await;
    assert!(finding.reason.contains("$39.00") && finding.reason.contains("$49.00"), "{finding:?}");
    assert_eq!(finding.evidence[0]["cause"], "unknown");
    revisit(&proxy, 2).await;
    proxy.rounds(2).await;
    assert!(!proxy.log().contains("finding closed"), "{}", proxy.log());
    origin.roll_back();
    revisit(&proxy, 1).await;
    proxy.all_closed().await;
}

#[tokio::test]
async fn own_copies_that_differ_by_cache_entry_arm_country_or_time_open_nothing() {
    static CHANGES: AtomicUsize = AtomicUsize::new(0);
    let prices: [fn(&Seen) -> String; 4] = [
        |seen| {
            if seen.header("accept-encoding").contains("zstd") { "$45.00" } else { "$49.00" }.into()
        },
        |seen| {
            let arm = |name: &str| xxh3_64(name.as_bytes()) % 5;
            let is_in_arm = arm(seen.header("user-agent")) == arm(GPTBOT.user_agent);
            if is_in_arm { "$45.00" } else { "$49.00" }.into()
        },
        |seen| if seen.address().starts_with("203.0.") { "45,00 €" } else { "$49.00" }.into(),
        |seen| {
            format!("${}.00", 10 + CHANGES.fetch_add(is_crawler(seen).into(), Ordering::Relaxed))
        },
    ];
    for price in prices {
        let origin = Origin::healthy().await;
        let proxy = Proxy::start(&origin.url(), Setup::without_watch()).await;
        origin.deploy(move |seen| seen.is_page().then(|| html(page("", &article(&price(seen))))));
        revisit(&proxy, 6).await;
        assert_none_opened(&proxy);
    }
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
