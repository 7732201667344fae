//! At the limit of connections, idle ones make room and busy ones do not.

use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::net::TcpStream;

use super::http2::{get, post, speak, whole};
use super::pki::{Authority, tls_address};
use super::raw::{GET, OK, Script, ask, read_head, read_until, say, soon};
use super::tls::serving;
use crate::harness::{Origin, PERSON, Proxy, Setup, eventually, poll};

/// No timeout closes a connection while a test runs.
const PATIENT: &str = "[timeouts]\nclient = \"1h\"\nkeep_alive = \"1h\"\n";
const LAST_OK: &str = "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 4\r\n\r\ndone";

async fn closes(mut stream: impl AsyncRead + Unpin) {
    soon(stream.read_to_end(&mut Vec::new())).await.ok();
}

/// A visitor who has been served, and keeps the connection.
async fn served(script: &mut Script, proxy: &Proxy) -> TcpStream {
    let mut client = ask(proxy, GET).await;
    say(&mut script.next().await.0, LAST_OK).await;
    read_until(&mut client, "done").await;
    client
}

#[tokio::test]
async fn visitors_who_keep_their_connections_lock_nobody_out() {
    let origin = Origin::healthy().await;
    let setup = Setup { launch: "ulimit -n 400".into(), ..Setup::without_watch() };
    let proxy = Proxy::start(&origin.url(), setup).await;
    assert!(proxy.log().contains("room for 100 connections"), "{}", proxy.log());
    let mut kept = Vec::new();
    for _ in 0..300 {
        let mut client = ask(&proxy, GET).await;
        assert!(read_head(&mut client).await.starts_with("http/1.1 200"));
        kept.push(client);
    }
    assert_eq!(proxy.metric("proxy_refused_total", &[]).await, 0.0);
    eventually("the limit holds", async || proxy.metric("proxy_connections", &[]).await == 100.0)
        .await;
}

#[tokio::test]
async fn the_longest_idle_connection_is_closed_and_no_other() {
    let (mut script, proxy) = Script::proxied(&format!("{PATIENT}[limits]\nconnections = 3")).await;
    let (mut busy, (mut origin, _)) = (ask(&proxy, GET).await, script.next().await);
    let (mut older, newer) = (served(&mut script, &proxy).await, served(&mut script, &proxy).await);
    say(&mut older, GET).await;
    say(&mut script.next().await.0, LAST_OK).await;
    read_until(&mut older, "done").await;

    let _visitor = served(&mut script, &proxy).await;
    closes(newer).await;
    say(&mut older, GET).await;
    say(&mut script.next().await.0, LAST_OK).await;
    assert!(read_until(&mut older, "done").await.contains("keep-alive"));
    say(&mut origin, OK).await;
    read_until(&mut busy, "done").await;
}

#[tokio::test]
async fn every_kind_of_idle_connection_makes_room() {
    let authority = Authority::new();
    let mut setup = serving(&[&authority.issue("shop.example", 2090)]);
    setup.rest += &format!("{PATIENT}[limits]\nconnections = 1");
    let (mut script, proxy) = Script::behind(setup).await;
    let mut visitor = served(&mut script, &proxy).await;
    let plain = proxy.url.trim_start_matches("http://").parse().unwrap();
    let openings: [(_, &[u8]); 5] = [
        (plain, b""),
        (plain, b"\r\n"),
        (plain, b"PRI * HTTP/2.0\r\n"),
        (tls_address(&proxy), b""),
        (tls_address(&proxy), b"\x16\x03\x01"),
    ];
    for (address, opening) in openings {
        let mut idle = TcpStream::connect(address).await.unwrap();
        say(&mut idle, opening).await;
        closes(visitor).await;
        visitor = served_at_last(&mut script, &proxy).await;
        closes(idle).await;
    }
    for protocol in ["http/1.1", "h2"] {
        let greeted = authority.connect(&proxy, "shop.example", protocol).await.unwrap();
        closes(visitor).await;
        visitor = served_at_last(&mut script, &proxy).await;
        closes(greeted).await;
    }

    let stream = authority.connect(&proxy, "shop.example", "h2").await.unwrap();
    let (mut client, connection) = h2::client::handshake(stream).await.unwrap();
    let (connection, reply) = (tokio::spawn(connection), get(&mut client, "/", &[]));
    say(&mut script.next().await.0, LAST_OK).await;
    whole(soon(reply).await.unwrap().body_mut()).await.unwrap();
    let _visitor = served(&mut script, &proxy).await;
    soon(connection).await.unwrap().expect("it ends with a GOAWAY that is no error");
}

#[tokio::test]
async fn a_client_that_falls_silent_after_an_early_reply_makes_room() {
    let (mut script, proxy) = Script::proxied(&format!("{PATIENT}[limits]\nconnections = 1")).await;
    for status in ["413 No", "200 OK"] {
        let early = format!("HTTP/1.1 {status}\r\nContent-Length: 4\r\n\r\ndone");
        let mut silent =
            ask(&proxy, "PUT / HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\na").await;
        let (mut origin, _) = script.next().await;
        say(&mut origin, &early).await;
        read_until(&mut silent, "done").await;
        let _visitor = served_within_a_linger(&mut script, &proxy).await;
        closes(silent).await;

        let mut client = speak(ask(&proxy, "").await).await;
        let ((reply, _upload), (mut origin, _)) = (post(&mut client), script.next().await);
        say(&mut origin, &early).await;
        whole(soon(reply).await.unwrap().body_mut()).await.unwrap();
        let _visitor = served_within_a_linger(&mut script, &proxy).await;
        closes(origin).await;
    }
}

#[tokio::test]
async fn silent_uploads_on_one_http_2_connection_make_room_for_a_request() {
    let (mut script, proxy) = Script::proxied(&format!("{PATIENT}[limits]\nconnections = 3")).await;
    let (mut client, mut held) = (speak(ask(&proxy, "").await).await, Vec::new());
    for _ in 0..3 {
        let ((reply, upload), (mut origin, _)) = (post(&mut client), script.next().await);
        say(&mut origin, OK).await;
        whole(soon(reply).await.unwrap().body_mut()).await.unwrap();
        held.push((origin, upload));
    }
    let _visitor = served(&mut script, &proxy).await;
    closes(&mut held[0].0).await;
    let (origin, upload) = &mut held[2];
    upload.send_data("tea".into(), true).unwrap();
    read_until(origin, "tea").await;
}

/// After 5 seconds of silence a discard ends by itself.
async fn served_within_a_linger(script: &mut Script, proxy: &Proxy) -> TcpStream {
    let serving = served_at_last(script, proxy);
    tokio::time::timeout(Duration::from_secs(4), serving).await.expect("the visitor is kept out")
}

/// A handshake takes a while to count as idle.
async fn served_at_last(script: &mut Script, proxy: &Proxy) -> TcpStream {
    let served = poll(async || {
        let mut client = ask(proxy, GET).await;
        tokio::select! {
            (mut origin, _) = script.next() => say(&mut origin, LAST_OK).await,
            _ = client.read_u8() => return None,
        }
        read_until(&mut client, "done").await;
        Some(client)
    });
    served.await.expect("no visitor is served")
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_reply_that_waits_in_the_kernel_for_a_slow_reader_keeps_its_connection() {
    let (mut script, proxy) = Script::proxied(&format!("{PATIENT}[limits]\nconnections = 2")).await;
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.set_recv_buffer_size(1024).unwrap();
    let address = proxy.url.trim_start_matches("http://").parse().unwrap();
    let mut slow = socket.connect(address).await.unwrap();
    say(&mut slow, GET).await;
    let large = LAST_OK.replace("4\r\n\r\n", &format!("20004\r\n\r\n{}", "a".repeat(20_000)));
    say(&mut script.next().await.0, large).await;
    eventually("it is written", async || proxy.metric("proxy_in_flight", &[]).await == 0.0).await;

    let idle = served(&mut script, &proxy).await;
    let _visitor = served(&mut script, &proxy).await;
    closes(idle).await;
    say(&mut slow, GET).await;
    say(&mut script.next().await.0, LAST_OK).await;
    assert!(read_until(&mut slow, "done").await.len() > 20_000);
    read_until(&mut slow, "done").await;
}

#[tokio::test]
async fn a_request_that_crosses_the_call_to_close_is_answered() {
    let (mut script, proxy) = Script::proxied(&format!("{PATIENT}[limits]\nconnections = 1")).await;
    let (mut first, _second) = (ask(&proxy, "").await, ask(&proxy, "").await);
    say(&mut first, GET).await;
    say(&mut script.next().await.0, LAST_OK).await;
    assert!(read_until(&mut first, "done").await.starts_with("HTTP/1.1 200"));
}

#[tokio::test]
async fn idle_connections_to_the_admin_listener_take_no_files_from_visitors() {
    let origin = Origin::healthy().await;
    let setup = Setup { launch: "ulimit -n 200".into(), ..Setup::without_watch() };
    let proxy = Proxy::start(&origin.url(), setup).await;
    let mut idle = Vec::new();
    for _ in 0..200 {
        idle.push(TcpStream::connect(proxy.admin.trim_start_matches("http://")).await.unwrap());
    }
    assert_eq!(proxy.visit(PERSON, "/").await, 200);
    assert_eq!(proxy.admin_text("/healthz").await, "ok\n");
    closes(idle.remove(0)).await;
}
