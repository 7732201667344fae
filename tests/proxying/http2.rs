//! HTTP/2 from clients and to origins.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytes::Bytes;
use h2::RecvStream;
use h2::client::{ResponseFuture, SendRequest};
use h2::server::SendResponse;
use http::{HeaderMap, Request, Response};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};
use tokio::net::TcpListener;
use tokio::sync::mpsc;

use super::pki::Authority;
use super::raw::{GET, OK, Script, ask, read_head, read_rest, read_until, say, soon};
use super::tls::serving;
use crate::harness::{GPTBOT, Origin, Proxy, Setup, article, eventually, page};

type Asked = (Request<RecvStream>, SendResponse<Bytes>);

pub async fn speak(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
) -> SendRequest<Bytes> {
    let (client, connection) = h2::client::handshake(stream).await.unwrap();
    tokio::spawn(connection);
    client
}

pub fn get(client: &mut SendRequest<Bytes>, path: &str, fields: &[(&str, &str)]) -> ResponseFuture {
    let request = Request::get(format!("https://shop.example{path}"));
    let request =
        fields.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    client.send_request(request.body(()).unwrap(), true).unwrap().0
}

pub fn post(client: &mut SendRequest<Bytes>) -> (ResponseFuture, h2::SendStream<Bytes>) {
    client.send_request(Request::post("https://shop.example/").body(()).unwrap(), false).unwrap()
}

pub async fn whole(body: &mut RecvStream) -> Result<Vec<u8>, h2::Error> {
    let mut read = Vec::new();
    while let Some(chunk) = soon(body.data()).await.transpose()? {
        body.flow_control().release_capacity(chunk.len())?;
        read.extend(chunk);
    }
    Ok(read)
}

/// An origin of HTTP/2 alone. It serves the audit a page, and leaves other requests to the test.
struct Http2Origin {
    proxy: Proxy,
    requests: mpsc::UnboundedReceiver<Asked>,
    connections: Arc<AtomicUsize>,
}

impl Http2Origin {
    async fn start(is_tls: bool) -> Self {
        Self::start_with(is_tls, "").await
    }

    async fn start_with(is_tls: bool, tables: &str) -> Self {
        let (authority, socket) =
            (Authority::new(), TcpListener::bind("127.0.0.1:0").await.unwrap());
        let acceptor = authority.issue("127.0.0.1", 2090).acceptor(&["h2"]);
        let url =
            format!("http{}://{}", if is_tls { "s" } else { "" }, socket.local_addr().unwrap());
        let ((found, requests), connections) =
            (mpsc::unbounded_channel(), Arc::<AtomicUsize>::default());
        let count = connections.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = socket.accept().await {
                let (acceptor, found, count) = (acceptor.clone(), found.clone(), count.clone());
                tokio::spawn(async move {
                    match is_tls {
                        true => {
                            Self::serve(acceptor.accept(stream).await.ok()?, found, &count).await
                        }
                        false => Self::serve(stream, found, &count).await,
                    }
                });
            }
        });
        let trust = if is_tls { "origin_ca = \"ca.pem\"" } else { "" };
        let setup = Setup {
            site: format!("origin_protocol = \"http2\"\nhosts = [\"shop.example\"]\n{trust}"),
            files: vec![("ca.pem".into(), authority.pem())],
            rest: tables.into(),
            ..Setup::without_watch()
        };
        Self { proxy: Proxy::start(&url, setup).await, requests, connections }
    }

    async fn serve(
        stream: impl AsyncRead + AsyncWrite + Unpin,
        found: mpsc::UnboundedSender<Asked>,
        visitors: &AtomicUsize,
    ) -> Option<()> {
        let (mut connection, mut is_new) = (h2::server::handshake(stream).await.ok()?, true);
        loop {
            let (request, mut respond) = connection.accept().await?.ok()?;
            if !request.headers().contains_key("x-crawlsight") {
                visitors.fetch_add(std::mem::take(&mut is_new).into(), Ordering::Relaxed);
                found.send((request, respond)).ok()?;
                continue;
            }
            let is_home = request.uri() == "http://shop.example/";
            let head = Response::builder().status(if is_home { 200 } else { 404 });
            let head = head.header("content-type", "text/html").body(()).unwrap();
            respond
                .send_response(head, false)
                .ok()?
                .send_data(page("", &article("$1")).into(), true)
                .ok()?;
        }
    }

    async fn next(&mut self) -> Asked {
        soon(self.requests.recv()).await.unwrap()
    }
}

#[tokio::test]
async fn an_http_1_origin_gets_a_host_one_cookie_line_and_a_framed_body() {
    let authority = Authority::new();
    let (mut script, proxy) =
        Script::behind(serving(&[&authority.issue("shop.example", 2090)])).await;
    let mut client = speak(authority.connect(&proxy, "shop.example", "h2").await.unwrap()).await;
    let reply =
        get(&mut client, "/a?b", &[("cookie", "a=1"), ("cookie", "b=2"), ("te", "trailers")]);
    let (mut origin, head) = script.next().await;
    let head = head.to_lowercase();
    for line in [
        "get /a?b http/1.1\r\n",
        "host: shop.example\r\n",
        "cookie: a=1; b=2\r\n",
        "proto: https\r\n",
    ] {
        assert!(head.contains(line), "{head}");
    }
    assert!(!head.contains("\nte:") && !head.contains("chunked"), "{head}");
    let chunked = "HTTP/1.1 200 OK\r\nConnection: x-a\r\nX-A: 1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n";
    say(&mut origin, format!("HTTP/1.1 103 Early Hints\r\n\r\n{chunked}0\r\n\r\n")).await;
    let mut reply = soon(reply).await.unwrap();
    assert_eq!(reply.headers().keys().collect::<Vec<_>>(), ["date"]);
    assert_eq!(whole(reply.body_mut()).await.unwrap(), b"hi");

    let (reply, mut body) = post(&mut client);
    body.send_data("tea".into(), true).unwrap();
    assert!(read_until(&mut origin, "3\r\ntea\r\n0\r\n\r\n").await.contains("chunked"));
    say(&mut origin, chunked).await;
    drop(origin);
    let cut = async { whole(reply.await?.body_mut()).await };
    assert!(soon(cut).await.is_err());
}

#[tokio::test]
async fn agents_are_audited_on_http_2_and_large_bodies_pass() {
    let large = "0123456789".repeat(500_000);
    let sent = large.clone();
    let origin = Origin::with(move |seen| {
        (seen.path == "/large").then(|| crate::harness::html(sent.clone()))
    })
    .await;
    let proxy = Proxy::start(&origin.url(), Setup::site("hosts = [\"shop.example\"]")).await;
    let mut client = speak(ask(&proxy, "").await).await;
    let agent = [("user-agent", GPTBOT.user_agent), ("x-forwarded-for", GPTBOT.address)];
    whole(get(&mut client, "/pricing", &agent).await.unwrap().body_mut()).await.unwrap();
    proxy.reaches("live_checks_total", &["check=content-parity", "result=pass"], 1.0).await;
    assert_eq!(proxy.metric("agent_requests_total", &["identity=verified"]).await, 1.0);

    let mut reply = get(&mut client, "/large", &[]).await.unwrap();
    assert!(whole(reply.body_mut()).await.unwrap() == large.as_bytes());
    let (reply, mut body) = post(&mut client);
    body.send_data(large.clone().into(), true).unwrap();
    soon(reply).await.unwrap();
    assert_eq!(origin.count(|seen| seen.body_bytes == large.len()), 1);
}

#[tokio::test]
async fn the_limits_hold_for_streams() {
    let tables = "[limits]\nconnections = 2\nrequest_head = \"8KiB\"\n[timeouts]\nclient = \"1s\"\nkeep_alive = \"2s\"";
    let (mut script, proxy) = Script::proxied(tables).await;
    let (mut client, connection) = h2::client::handshake(ask(&proxy, "").await).await.unwrap();
    let connection = tokio::spawn(connection);
    let large = get(&mut client, "/", &[("cookie", &"a".repeat(9000))]);
    assert_eq!(soon(large).await.unwrap().status(), 431);

    let (stalled, _body) = post(&mut client);
    assert_eq!(read_rest(&mut script.next().await.0).await, "");
    assert_eq!(soon(stalled).await.unwrap().status(), 408);

    let waiting = [get(&mut client, "/", &[]), get(&mut client, "/", &[])];
    let origins = [script.next().await.0, script.next().await.0];
    assert_eq!(soon(get(&mut client, "/", &[])).await.unwrap().status(), 503);
    drop(waiting);
    for mut origin in origins {
        assert_eq!(read_rest(&mut origin).await, "", "a reset stream frees the origin");
    }
    soon(connection).await.unwrap().unwrap();
    assert_eq!(proxy.metric("proxy_errors_total", &[]).await, 0.0);
}

#[tokio::test]
async fn a_stop_lets_a_stream_finish_however_slowly_it_is_read() {
    let (mut script, mut proxy) = Script::proxied("").await;
    let mut client = speak(ask(&proxy, "").await).await;
    let reply = get(&mut client, "/", &[]);
    let (mut origin, _) = script.next().await;
    proxy.signal("TERM");
    eventually("it is stopping", async || proxy.log().contains("stopping")).await;
    let body = "a".repeat(100_000);
    say(&mut origin, format!("HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\n{body}")).await;
    let mut reply = soon(reply).await.unwrap();
    // Longer than a stop waits for connections that are idle.
    tokio::time::sleep(std::time::Duration::from_millis(1200)).await;
    assert!(whole(reply.body_mut()).await.unwrap() == body.as_bytes());
    assert_eq!(proxy.exit_status().await, Some(0));
}

#[tokio::test]
async fn clients_of_every_version_share_one_connection_to_an_http_2_origin() {
    for is_tls in [false, true] {
        let mut origin = Http2Origin::start(is_tls).await;
        let mut old = ask(
            &origin.proxy,
            "GET /old HTTP/1.0\r\nHost: shop.example\r\nConnection: keep-alive\r\n\r\n",
        )
        .await;
        let (request, mut to_old) = origin.next().await;
        assert_eq!(
            request.uri().to_string(),
            format!("http{}://shop.example/old", if is_tls { "s" } else { "" })
        );
        let put = "PUT / HTTP/1.1\r\nHost: shop.example\r\nExpect: 100-continue\r\nContent-Length: 3\r\n\r\n";
        let mut usual = ask(&origin.proxy, put).await;
        assert!(read_head(&mut usual).await.starts_with("http/1.1 100"));
        say(&mut usual, "tea").await;
        let (mut request, mut to_usual) = origin.next().await;
        assert_eq!(whole(request.body_mut()).await.unwrap(), b"tea");
        let new = get(&mut speak(ask(&origin.proxy, "").await).await, "/", &[("te", "trailers")]);
        let (request, mut to_new) = origin.next().await;
        assert_eq!(request.headers()["te"], "trailers");

        let trailers = HeaderMap::from_iter([("grpc-status".parse().unwrap(), 0.into())]);
        for respond in [&mut to_old, &mut to_usual, &mut to_new] {
            let mut body = respond.send_response(Response::new(()), false).unwrap();
            body.send_data("hello".into(), false).unwrap();
            body.send_trailers(trailers.clone()).unwrap();
        }
        assert!(read_rest(&mut old).await.ends_with("\r\n\r\nhello"));
        assert!(read_until(&mut usual, "5\r\nhello\r\n0\r\n\r\n").await.contains("keep-alive"));
        let mut new = soon(new).await.unwrap().into_body();
        assert_eq!(whole(&mut new).await.unwrap(), b"hello");
        assert_eq!(new.trailers().await.unwrap(), Some(trailers));
        assert_eq!(origin.connections.load(Ordering::Relaxed), 1);
    }
}

#[tokio::test]
async fn a_stream_that_the_origin_refuses_unread_is_sent_again_but_not_for_ever() {
    let mut origin = Http2Origin::start(false).await;
    let post = "POST / HTTP/1.1\r\nHost: shop.example\r\nContent-Length: 3\r\n\r\ntea";
    let (unread, failed) = (h2::Reason::REFUSED_STREAM, h2::Reason::INTERNAL_ERROR);
    for (resets, status) in [(&[unread][..], "200"), (&[unread; 3], "502"), (&[failed], "502")] {
        let mut client = ask(&origin.proxy, post).await;
        for reason in resets {
            let (mut request, mut respond) = origin.next().await;
            whole(request.body_mut()).await.unwrap();
            respond.send_reset(*reason);
        }
        if status == "200" {
            let (mut request, mut respond) = origin.next().await;
            assert_eq!(whole(request.body_mut()).await.unwrap(), b"tea");
            respond.send_response(Response::new(()), true).unwrap();
        }
        assert_eq!(&read_head(&mut client).await[9..12], status);
    }
    assert!(origin.requests.is_empty());
    assert_eq!(origin.connections.load(Ordering::Relaxed), 2, "the third try has its own");
    let _large = ask(&origin.proxy, post.replace('3', "70000")).await;
    origin.next().await;
    assert_eq!(origin.connections.load(Ordering::Relaxed), 3, "this could not be sent again");
    origin.proxy.reaches("live_checks_total", &["check=indexable", "result=pass"], 1.0).await;
}

#[tokio::test]
async fn the_plain_listener_speaks_both_versions_side_by_side() {
    let (mut script, proxy) = Script::proxied("").await;
    let reply = get(&mut speak(ask(&proxy, "").await).await, "/", &[]);
    let (mut origin, head) = script.next().await;
    assert!(head.to_lowercase().contains("x-forwarded-proto: http\r\n"), "{head}");
    say(&mut origin, OK).await;
    assert_eq!(whole(soon(reply).await.unwrap().body_mut()).await.unwrap(), b"done");
    let mut client = ask(&proxy, GET).await;
    read_head(&mut origin).await;
    say(&mut origin, OK).await;
    read_until(&mut client, "done").await;
}

#[tokio::test]
async fn a_shared_connection_that_falls_silent_gets_no_more_requests() {
    let mut origin = Http2Origin::start_with(false, "[timeouts]\norigin = \"1s\"").await;
    let mut client = ask(&origin.proxy, GET).await;
    let _unanswered = origin.next().await;
    assert!(read_head(&mut client).await.starts_with("http/1.1 504"));
    let _client = ask(&origin.proxy, GET).await;
    origin.next().await;
    assert_eq!(origin.connections.load(Ordering::Relaxed), 2);
}

#[tokio::test]
async fn stalled_uploads_hold_up_no_other_and_a_repeated_length_passes() {
    let (mut script, proxy) = Script::proxied("").await;
    let mut client = speak(ask(&proxy, "").await).await;
    let (large, mut stalled) = (Bytes::from(vec![0; 16 << 20]), Vec::new());
    for _ in 0..6 {
        let (reply, mut body) = post(&mut client);
        body.send_data(large.clone(), true).unwrap();
        stalled.push((reply, body, script.next().await.0));
    }
    // Enough to outlast what the sockets of the others can hold.
    let (reply, mut body) = post(&mut client);
    body.send_data(large, false).unwrap();
    body.send_data("tea".into(), true).unwrap();
    let (mut origin, mut read) = (script.next().await.0, Vec::new());
    while !read.ends_with(b"tea\r\n0\r\n\r\n") {
        assert!(soon(origin.read_buf(&mut read)).await.unwrap() > 0);
    }
    say(&mut origin, OK.replace("OK", "OK\r\nContent-Length: 4")).await;
    let mut reply = soon(reply).await.unwrap();
    assert_eq!(reply.headers().get_all("content-length").iter().count(), 1);
    assert_eq!(whole(reply.body_mut()).await.unwrap(), b"done");
}

#[tokio::test]
async fn a_quiet_grpc_stream_outlasts_both_timeouts() {
    let mut origin =
        Http2Origin::start_with(false, "[timeouts]\norigin = \"1s\"\nclient = \"1s\"").await;
    let (mut client, mut open) = (speak(ask(&origin.proxy, "").await).await, Vec::new());
    for kind in ["grpc", "grpc+proto", "GRPC-Web-Text", "connect+json"] {
        // Before and after the reply's head, with the request ended and not.
        for (has_head, has_asked) in [(false, false), (false, true), (true, false), (true, true)] {
            let request = Request::post("http://shop.example/Lamps/Watch");
            let request = request.header("content-type", format!("application/{kind}"));
            let (reply, body) = client.send_request(request.body(()).unwrap(), has_asked).unwrap();
            let (request, mut respond) = origin.next().await;
            let begun = has_head.then(|| respond.send_response(Response::new(()), false).unwrap());
            open.push((reply, respond, begun, (request, body)));
        }
    }
    // This one begins last, and is the clock.
    assert_eq!(soon(get(&mut client, "/", &[])).await.unwrap().status(), 504);
    for (reply, mut respond, begun, _held) in open {
        let mut messages =
            begun.unwrap_or_else(|| respond.send_response(Response::new(()), false).unwrap());
        messages.send_data("late".into(), true).unwrap();
        assert_eq!(whole(soon(reply).await.unwrap().body_mut()).await.unwrap(), b"late");
    }
}

#[tokio::test]
async fn a_reply_that_can_have_no_body_reaches_an_http_2_client_with_none() {
    let mut origin = Http2Origin::start(false).await;
    let mut client = speak(ask(&origin.proxy, "").await).await;
    for (status, has_length) in [(204, false), (304, true)] {
        let reply = get(&mut client, "/", &[]);
        let head = Response::builder().status(status).header("content-length", 5);
        let (_request, mut respond) = origin.next().await;
        let mut body = respond.send_response(head.body(()).unwrap(), false).unwrap();
        body.send_data("stray".into(), true).unwrap();
        let mut reply = soon(reply).await.unwrap();
        assert_eq!(reply.headers().contains_key("content-length"), has_length);
        assert_eq!(whole(reply.body_mut()).await.unwrap(), b"");
    }
}

#[tokio::test]
async fn streams_cannot_use_up_the_files_of_the_process() {
    let (mut script, proxy) =
        Script::behind(Setup { launch: "ulimit -n 200".into(), ..Setup::without_watch() }).await;
    let (mut client, mut open) = (speak(ask(&proxy, "").await).await, Vec::new());
    for _ in 0..50 {
        open.push((get(&mut client, "/", &[]), script.next().await));
    }
    assert_eq!(soon(get(&mut client, "/", &[])).await.unwrap().status(), 503);
}

#[tokio::test]
async fn a_requests_repeated_length_reaches_the_origin_once() {
    let (mut script, proxy) = Script::proxied("").await;
    let request = Request::post("http://shop.example/").header("content-length", 3);
    let request = request.header("content-length", 3).body(()).unwrap();
    let _sent = speak(ask(&proxy, "").await).await.send_request(request, false).unwrap();
    let mut heads = vec![script.next().await.1];
    for lengths in ["3\r\nContent-Length: 3", "3, 3"] {
        let request = format!("POST / HTTP/1.1\r\nHost: a\r\nContent-Length: {lengths}\r\n\r\ntea");
        let _client = ask(&proxy, request).await;
        let (mut origin, head) = script.next().await;
        assert_eq!(read_until(&mut origin, "tea").await, "tea");
        heads.push(head);
    }
    for head in heads.iter().map(|head| head.to_lowercase()) {
        let lengths: Vec<_> = head.lines().filter(|line| line.contains("length")).collect();
        assert_eq!(lengths, ["content-length: 3"]);
    }
}
