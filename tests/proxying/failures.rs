//! Origins and clients that fail, fall silent or leave.

use tokio::io::AsyncReadExt;

use super::raw::{GET, OK, Script, ask, read_head, read_rest, read_until, say, soon, wired};
use crate::harness::{Proxy, Setup, eventually};

/// Leaves so many idle connections in the proxy's pool, and gives their far ends.
async fn pool(script: &mut Script, proxy: &Proxy, count: usize) -> Vec<tokio::net::TcpStream> {
    let (mut clients, mut origins) = (Vec::new(), Vec::new());
    for _ in 0..count {
        clients.push(ask(proxy, GET).await);
        origins.push(script.next().await.0);
    }
    for (client, origin) in clients.iter_mut().zip(&mut origins) {
        say(origin, OK).await;
        read_until(client, "done").await;
    }
    origins
}

#[tokio::test]
async fn a_request_that_kills_its_connection_is_sent_twice_at_most() {
    let (mut script, proxy) = Script::proxied("").await;
    let mut kept = pool(&mut script, &proxy, 20).await;
    let mut client = ask(&proxy, "PUT / HTTP/1.1\r\nHost: a\r\nContent-Length: 3\r\n\r\ntea").await;
    read_until(&mut kept.pop().unwrap(), "tea").await;
    assert_eq!(read_until(&mut script.next().await.0, "tea").await, "tea");
    assert!(read_rest(&mut client).await.starts_with("HTTP/1.1 502"));

    let post = "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 3\r\n\r\ntea";
    let mut client = ask(&proxy, post).await;
    // Whichever connection gets it dies: a kept one, or a new one if those are too old by now.
    let sent_on_kept = async {
        while let Some(mut origin) = kept.pop() {
            if origin.read_u8().await.is_ok() {
                return;
            }
        }
        std::future::pending().await
    };
    tokio::select! {
        () = sent_on_kept => {}
        _ = script.next() => {}
    }
    assert!(read_rest(&mut client).await.starts_with("HTTP/1.1 502"));
    assert!(script.has_no_more());
    assert!(kept.iter().all(|origin| !matches!(origin.try_read(&mut [0]), Ok(1))));
}

#[tokio::test]
async fn a_post_is_not_sent_on_a_connection_that_the_origin_may_be_closing() {
    let (mut script, proxy) = Script::proxied("[timeouts]\nclient = \"1s\"").await;
    let mut kept = pool(&mut script, &proxy, 1).await;
    // The clock.
    read_rest(&mut ask(&proxy, "").await).await;
    let mut client = ask(&proxy, "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 0\r\n\r\n").await;
    say(&mut script.next().await.0, OK).await;
    read_until(&mut client, "done").await;
    assert_eq!(read_rest(&mut kept[0]).await, "");
}

#[tokio::test]
async fn a_get_on_a_connection_that_dies_is_answered_from_a_new_one() {
    let (mut script, proxy) = Script::proxied("").await;
    let mut kept = pool(&mut script, &proxy, 1).await;
    let mut client = ask(&proxy, GET).await;
    read_head(&mut kept.pop().unwrap()).await;
    let (mut origin, _) = script.next().await;
    say(&mut origin, OK).await;
    assert!(read_until(&mut client, "done").await.starts_with("HTTP/1.1 200"));
    assert_eq!(proxy.metric("proxy_errors_total", &[]).await, 0.0);
}

#[tokio::test]
async fn a_kept_connection_that_was_closed_or_spoke_unasked_is_not_used() {
    let (mut script, proxy) = Script::proxied("").await;
    let mut kept = pool(&mut script, &proxy, 2).await;
    say(&mut kept[0], "HTTP/1.1 408 Idle\r\nContent-Length: 0\r\n\r\n").await;
    kept.truncate(1);
    let mut client = ask(&proxy, "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 0\r\n\r\n").await;
    say(&mut script.next().await.0, OK).await;
    assert!(read_until(&mut client, "done").await.starts_with("HTTP/1.1 200"));
}

#[tokio::test]
async fn a_reply_that_is_not_http_is_502_and_its_bytes_stay_out_of_the_log() {
    let (mut script, proxy) = Script::proxied("").await;
    let replies = [
        "s3cret\r\n\r\n".to_owned(),
        "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nxx".into(),
        "HTTP/1.1 101 Unasked\r\nUpgrade: websocket\r\n\r\n".into(),
        format!("HTTP/1.1 200 OK\r\n{}\r\n", "A: s3cret\r\n".repeat(300)),
    ];
    for reply in replies {
        let mut client = ask(&proxy, GET).await;
        let (mut origin, _) = script.next().await;
        say(&mut origin, &reply).await;
        assert!(read_rest(&mut client).await.starts_with("HTTP/1.1 502"), "{reply}");
    }
    assert!(!proxy.log().contains("s3cret"));
}

#[tokio::test]
async fn a_cut_body_never_looks_whole() {
    let (mut script, proxy) = Script::proxied("").await;
    let half = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n";
    let mut client = ask(&proxy, GET).await;
    say(&mut script.next().await.0, half).await;
    assert!(read_rest(&mut client).await.ends_with("half\r\n"));

    let mut client = ask(&proxy, "GET / HTTP/1.0\r\n\r\n").await;
    say(&mut script.next().await.0, half).await;
    assert!(soon(client.read_to_end(&mut Vec::new())).await.is_err());

    drop(
        ask(
            &proxy,
            "POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n",
        )
        .await,
    );
    assert!(!read_rest(&mut script.next().await.0).await.contains("0\r\n"));
}

#[tokio::test]
async fn streams_and_slow_uploads_outlast_the_origins_timeout() {
    let (mut script, proxy) = Script::proxied("[timeouts]\norigin = \"1s\"").await;
    let mut open = Vec::new();
    let cases = [
        (
            "GET / HTTP/1.1\r\nHost: a\r\n\r\n",
            "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n",
        ),
        (GET, "HTTP/1.1 200 OK\r\nContent-Type: application/x-ndjson\r\n\r\n"),
        ("GET / HTTP/1.1\r\nHost: a\r\nContent-Type: application/grpc-web+proto\r\n\r\n", ""),
        ("GET / HTTP/1.1\r\nHost: a\r\nAccept: a/b, text/event-stream\r\n\r\n", ""),
        ("GET / HTTP/1.1\r\nHost: a\r\nUpgrade: websocket\r\n\r\n", "HTTP/1.1 101 Go\r\n\r\n"),
        ("POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nhalf", ""),
    ];
    for (request, reply) in cases {
        let client = ask(&proxy, request).await;
        let (mut origin, _) = script.next().await;
        say(&mut origin, reply).await;
        open.push((client, origin));
    }
    // This one begins last, and is the clock.
    assert!(read_rest(&mut ask(&proxy, GET).await).await.starts_with("HTTP/1.1 504"));
    for (mut client, mut origin) in open {
        say(&mut origin, OK).await;
        read_until(&mut client, "done").await;
    }
}

#[tokio::test]
async fn a_websocket_outlasts_the_clients_timeout_but_not_its_own() {
    let request = "GET / HTTP/1.1\r\nHost: a\r\nUpgrade: websocket\r\n\r\n";
    let timeouts = "[timeouts]\nclient = \"300ms\"\nkeep_alive = \"300ms\"\nstream = \"3s\"";
    let (proxy, mut client, mut origin) =
        wired(Setup { rest: timeouts.into(), ..Setup::without_watch() }, request).await;
    say(&mut origin, "HTTP/1.1 101 Go\r\n\r\n").await;
    read_head(&mut client).await;
    assert_eq!(read_rest(&mut ask(&proxy, "").await).await, "");
    say(&mut client, "ping").await;
    assert_eq!(read_rest(&mut origin).await, "ping");
    assert_eq!(read_rest(&mut client).await, "");
}

#[tokio::test]
async fn a_client_that_gives_up_frees_the_origin_and_is_no_error() {
    let (mut script, proxy) = Script::proxied("[timeouts]\nclient = \"1500ms\"").await;
    let client = ask(&proxy, "GET / HTTP/1.1\r\nHost: a\r\nUser-Agent: ChatGPT-User\r\n\r\n").await;
    let (mut origin, _) = script.next().await;
    // The clock: by its end a close can no longer be a half-close.
    read_rest(&mut ask(&proxy, "").await).await;
    drop(client);
    assert_eq!(read_rest(&mut origin).await, "");
    proxy.reaches("audit_skipped_total", &["reason=client_left"], 1.0).await;
    eventually("it is idle", async || proxy.metric("proxy_in_flight", &[]).await == 0.0).await;
    assert_eq!(proxy.metric("proxy_errors_total", &[]).await, 0.0);
}

#[tokio::test]
async fn a_silence_is_blamed_on_whoever_is_waited_for() {
    let (mut script, proxy) = Script::proxied("[timeouts]\norigin = \"1s\"\nclient = \"2s\"").await;
    drop(ask(&proxy, "GET / HTTP/1.1\r\nHost: a\r\nAccept: text/event-stream\r\n\r\n").await);
    assert_eq!(read_rest(&mut script.next().await.0).await, "");
    eventually("it is idle", async || proxy.metric("proxy_in_flight", &[]).await == 0.0).await;
    assert_eq!(proxy.metric("proxy_errors_total", &[]).await, 0.0);

    let put = "PUT / HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\nContent-Length: 3\r\n\r\n";
    for (said, status) in [("", "HTTP/1.1 504"), ("HTTP/1.1 100 Continue\r\n\r\n", "HTTP/1.1 408")]
    {
        let mut client = ask(&proxy, put).await;
        let (mut origin, _) = script.next().await;
        say(&mut origin, said).await;
        assert!(read_rest(&mut client).await.contains(status), "{status}");
    }
}

#[tokio::test]
async fn a_stop_waits_for_a_head_that_has_begun() {
    let (mut script, mut proxy) = Script::proxied("").await;
    let mut client = ask(&proxy, "GET / HTTP/1.1\r\nHost: a\r\n").await;
    proxy.reaches("proxy_in_flight", &[], 1.0).await;
    proxy.signal("TERM");
    eventually("it is stopping", async || proxy.log().contains("stopping")).await;
    say(&mut client, "\r\n").await;
    say(&mut script.next().await.0, OK).await;
    assert!(read_rest(&mut client).await.ends_with("done"));
    assert_eq!(proxy.exit_status().await, Some(0));
}
