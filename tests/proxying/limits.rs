//! The limits on clients in docs/reference/bounds.md.

use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::raw::{GET, OK, Script, ask, read_head, read_rest, read_until, say, soon};
use crate::harness::{
    GPTBOT, MISTRAL, Origin, PERSON, Proxy, Seen, Setup, eventually, html, reply,
};

#[tokio::test]
async fn a_head_past_the_limit_is_refused_before_it_ends() {
    let (mut script, proxy) = Script::proxied("").await;
    let cases = [
        (format!("GET /{}", "a".repeat(70_000)), 414),
        (format!("GET / HTTP/1.1\r\nCookie: {}", "a".repeat(900_000)), 431),
        (format!("GET / HTTP/1.1\r\n{}", "A: b\r\n".repeat(300)), 431),
    ];
    for (start, status) in cases {
        let reply = read_rest(&mut ask(&proxy, start).await).await;
        assert!(reply.starts_with(&format!("HTTP/1.1 {status} ")), "{reply}");
    }
    assert_eq!(proxy.metric("proxy_refused_total", &["reason=head_size"]).await, 3.0);

    let cookie = format!("Cookie: {}\r\n", "a".repeat(60_000));
    let fields = "A: b\r\n".repeat(254);
    let _client = ask(&proxy, format!("GET / HTTP/1.1\r\nHost: a\r\n{cookie}{fields}\r\n")).await;
    assert!(script.next().await.1.contains(&cookie));
}

#[tokio::test]
async fn a_client_cannot_hold_a_connection_by_being_slow() {
    let (mut script, proxy) =
        Script::proxied("[timeouts]\nclient = \"500ms\"\nkeep_alive = \"500ms\"").await;
    assert_eq!(read_rest(&mut ask(&proxy, "").await).await, "");

    let mut dribbling = ask(&proxy, "GET / HTTP/1.1\r\nA: ").await;
    let (mut reading, mut writing) = dribbling.split();
    let dribble = async {
        while writing.write_all(b"a").await.is_ok() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    assert!(tokio::join!(read_head(&mut reading), soon(dribble)).0.starts_with("http/1.1 408"));

    let mut uploading =
        ask(&proxy, "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nhalf").await;
    assert_eq!(read_rest(&mut script.next().await.0).await, "half");
    assert!(read_rest(&mut uploading).await.starts_with("HTTP/1.1 408"));

    let _not_reading = ask(&proxy, GET).await;
    let (mut origin, _) = script.next().await;
    say(&mut origin, "HTTP/1.1 200 OK\r\n\r\n").await;
    let (block, mut taken) = (vec![0; 1 << 20], 0);
    while soon(origin.write_all(&block)).await.is_ok() {
        taken += 1;
        assert!(taken < 100, "the proxy keeps what its client does not read");
    }
    proxy.reaches("proxy_refused_total", &["reason=slow_client"], 3.0).await;

    let mut idle = ask(&proxy, GET).await;
    say(&mut script.next().await.0, OK).await;
    assert!(read_rest(&mut idle).await.contains("keep-alive"));
    assert_eq!(proxy.metric("proxy_errors_total", &[]).await, 0.0);
}

#[tokio::test]
async fn a_connection_past_the_limit_of_busy_ones_gets_503_and_the_others_go_on() {
    let (mut script, proxy) = Script::proxied("[limits]\nconnections = 2").await;
    let (mut busy, (mut origin, _)) = (ask(&proxy, GET).await, script.next().await);
    let asking = ask(&proxy, "GET / HTTP/1.1\r\n").await;
    proxy.reaches("proxy_in_flight", &[], 2.0).await;
    assert!(read_rest(&mut ask(&proxy, GET).await).await.starts_with("HTTP/1.1 503"));
    assert_eq!(proxy.metric("proxy_refused_total", &["reason=busy"]).await, 1.0);
    proxy.reaches("proxy_connections", &[], 2.0).await;

    drop(asking);
    eventually("one is open", async || proxy.metric("proxy_connections", &[]).await == 1.0).await;
    let mut next = ask(&proxy, GET).await;
    say(&mut script.next().await.0, OK).await;
    say(&mut origin, OK).await;
    read_until(&mut next, "done").await;
    read_until(&mut busy, "done").await;
}

#[tokio::test]
async fn too_few_files_mean_503_and_not_a_hang() {
    let (mut script, proxy) =
        Script::behind(Setup { launch: "ulimit -n 200".into(), ..Setup::without_watch() }).await;
    let mut open = Vec::new();
    for _ in 0..50 {
        open.push((ask(&proxy, GET).await, script.next().await));
    }
    assert!(read_rest(&mut ask(&proxy, GET).await).await.starts_with("HTTP/1.1 503"));
    assert!(proxy.log().contains("room for 50 connections"), "{}", proxy.log());
}

#[tokio::test]
async fn bodies_past_the_audits_memory_pass_whole_and_are_counted() {
    const SIZE: usize = 3 << 20;
    let (mut script, proxy) = Script::proxied("").await;
    let request = "GET / HTTP/1.1\r\nHost: a\r\nUser-Agent: ChatGPT-User\r\n\r\n";
    let head = format!(
        "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: {}\r\n\r\n",
        SIZE + 4
    );
    let (body, mut open) = (vec![b' '; SIZE], Vec::new());
    for _ in 0..20 {
        let mut client = ask(&proxy, request).await;
        let (mut origin, _) = script.next().await;
        say(&mut origin, &head).await;
        read_head(&mut client).await;
        let mut read = vec![0; SIZE];
        tokio::join!(say(&mut origin, &body), client.read_exact(&mut read)).1.unwrap();
        open.push((client, origin));
    }
    let held = proxy.metric("audit_held_bytes", &[]).await as usize;
    assert!((4 * SIZE..=24 << 20).contains(&held), "{held}");
    for (mut client, mut origin) in open {
        say(&mut origin, "done").await;
        assert_eq!(read_until(&mut client, "done").await, "done");
    }
    proxy.audited(20).await;
    assert!(proxy.metric("audit_dropped_total", &["reason=memory"]).await >= 10.0);
}

#[tokio::test]
async fn a_page_nested_past_the_limit_passes_and_opens_nothing() {
    let deep = format!("<html><body>{}Hello", "<div>".repeat(200_000));
    let page = deep.clone();
    let origin = Origin::with(move |seen| (seen.path == "/p/1").then(|| html(page.clone()))).await;
    let proxy = Proxy::before(&origin).await;
    for who in [GPTBOT, PERSON] {
        assert!(proxy.get(who, "/p/1").send().await.unwrap().text().await.unwrap() == deep);
    }
    proxy.audited(1).await;
    proxy.assert_quiet().await;
    assert_eq!(proxy.metric("audit_dropped_total", &["reason=panic"]).await, 0.0);
}

#[tokio::test]
async fn findings_past_the_limit_are_counted_and_not_kept() {
    let is_refused = |seen: &Seen| seen.is_from("Mistral") && seen.path.starts_with("/p/");
    let origin = Origin::with(move |seen| is_refused(seen).then(|| reply(403, &[], "No"))).await;
    let setup = Setup { site: "public_paths = [\"/p/*\"]".into(), ..Setup::without_watch() };
    let proxy = Proxy::start(&origin.url(), setup).await;
    for paths in [0..110, 110..130] {
        for nth in paths.clone() {
            assert_eq!(proxy.visit(MISTRAL, &format!("/p/{nth}")).await, 403);
        }
        proxy.audited(paths.end).await;
    }
    assert_eq!(proxy.findings().await.len(), 100);
    assert!(proxy.metric("audit_skipped_total", &["reason=already_open"]).await >= 20.0);
}
