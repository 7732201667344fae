//! The proxy as a visitor and an origin meet it.

use std::sync::Arc;

use http::Method;
use pingora::tls::{CryptoProvider, PrivateKeyDer, ServerConfig, TlsAcceptor};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::harness::{GPTBOT, Origin, PERSON, Proxy, Setup, eventually, html, reply};

async fn read_until(stream: &mut TcpStream, end: &str) -> String {
    let mut read = Vec::new();
    while !read.ends_with(end.as_bytes()) {
        let byte = tokio::time::timeout(std::time::Duration::from_secs(60), stream.read_u8()).await;
        read.push(byte.unwrap().unwrap());
    }
    String::from_utf8(read).unwrap()
}

/// A proxy before a bare socket, and the connection on which `request` came through it.
async fn wired(setup: Setup, request: &str) -> (Proxy, TcpStream, TcpStream) {
    let socket = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = socket.local_addr().unwrap();
    let accepting = tokio::spawn(async move {
        loop {
            let (mut stream, _) = socket.accept().await.unwrap();
            if !read_until(&mut stream, "\r\n\r\n").await.to_lowercase().contains("x-crawlsight") {
                return stream;
            }
            stream
                .write_all(
                    b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\nConnection: close\r\n\r\n",
                )
                .await
                .unwrap();
        }
    });
    let proxy = Proxy::start(&format!("http://{address}"), setup).await;
    let mut client = TcpStream::connect(proxy.url.trim_start_matches("http://")).await.unwrap();
    client.write_all(request.as_bytes()).await.unwrap();
    (proxy, client, accepting.await.unwrap())
}

#[tokio::test]
async fn a_persons_request_passes_unchanged_and_costs_no_fetch() {
    let headers = [("set-cookie", "a=1"), ("set-cookie", "b=2"), ("x-custom", "kept")];
    let origin = Origin::with(move |seen| {
        seen.path.starts_with("/odd").then(|| reply(418, &headers, "teapot"))
    })
    .await;
    let proxy = Proxy::start(&origin.url(), Setup::without_watch()).await;
    let before = origin.seen().len();
    let request = proxy
        .request(Method::PUT, PERSON, "/odd%2Fpath?a=%20&b")
        .header("host", "shop.example")
        .header("cookie", "c=3");
    let response = request.body("tea").send().await.unwrap();
    assert_eq!(response.status(), 418);
    assert_eq!(response.headers().get_all("set-cookie").iter().collect::<Vec<_>>(), ["a=1", "b=2"]);
    assert_eq!(response.text().await.unwrap(), "teapot");
    let [seen] = &origin.seen()[before..] else { panic!("not one request") };
    assert_eq!(
        (&seen.method, &*seen.path, seen.body_bytes),
        (&Method::PUT, "/odd%2Fpath?a=%20&b", 3)
    );
    assert_eq!((seen.header("host"), seen.header("cookie")), ("shop.example", "c=3"));
    assert_eq!(proxy.metric("requests_total", &[]).await, 1.0);
    assert_eq!(proxy.metric("agent_requests_total", &[]).await, 0.0);
}

#[tokio::test]
async fn forwarded_headers_are_believed_from_trusted_proxies_only() {
    let untrusting = Setup { top: "listen = \"127.0.0.1:0\"".into(), ..Setup::without_watch() };
    let cases = [
        (Setup::without_watch(), "203.0.113.7, 127.0.0.1", "https", "identity=verified"),
        (untrusting, "127.0.0.1", "http", "identity=failed"),
    ];
    for (setup, chain, scheme, identity) in cases {
        let origin = Origin::healthy().await;
        let proxy = Proxy::start(&origin.url(), setup).await;
        proxy.get(GPTBOT, "/pricing").header("x-forwarded-proto", "https").send().await.unwrap();
        let seen = origin.seen().into_iter().find(|seen| !seen.is_own()).unwrap();
        assert_eq!(
            (seen.header("x-forwarded-for"), seen.header("x-forwarded-proto")),
            (chain, scheme)
        );
        proxy.reaches("agent_requests_total", &[identity], 1.0).await;
    }
}

#[tokio::test]
async fn each_host_goes_to_its_own_site() {
    let (shop, blog) = (
        Origin::healthy().await,
        Origin::with(|seen| (seen.path == "/").then(|| html("<h1>Blog</h1>"))).await,
    );
    let second = format!(
        "[[site]]\nname = \"blog\"\norigin = \"http://localhost:{}\"\nhosts = [\"blog.example\"]",
        blog.address.port()
    );
    let proxy = Proxy::start(
        &shop.url(),
        Setup { rest: second, ..Setup::site("hosts = [\"shop.example\"]") },
    )
    .await;
    let get = |host| proxy.get(GPTBOT, "/").header("host", host).send();
    assert_eq!(get("BLOG.example:8443").await.unwrap().text().await.unwrap(), "<h1>Blog</h1>");
    assert!(get("shop.example").await.unwrap().text().await.unwrap().contains("Desk lamp"));
    assert_eq!(get("other.example").await.unwrap().status(), 421);
    proxy.reaches("agent_requests_total", &["site=blog"], 1.0).await;
    assert!(!proxy.admin_text("/metrics").await.contains("other.example"));
    assert!(shop.seen().iter().all(|seen| seen.header("host") == "shop.example"));
}

#[tokio::test]
async fn an_https_origin_is_verified_by_name() {
    let origin = Origin::healthy().await;
    let issued = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    pingora::tls::install_default_crypto_provider();
    let key = PrivateKeyDer::try_from(issued.signing_key.serialize_der()).unwrap();
    let config =
        ServerConfig::builder_with_provider(CryptoProvider::get_default().unwrap().clone());
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let acceptor = TlsAcceptor::from(Arc::new(
        config.with_single_cert(vec![issued.cert.der().clone()], key).unwrap(),
    ));
    let socket = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (url, plain) =
        (format!("https://localhost:{}", socket.local_addr().unwrap().port()), origin.address);
    tokio::spawn(async move {
        while let Ok((stream, _)) = socket.accept().await {
            let Ok(mut outer) = acceptor.accept(stream).await else { continue };
            tokio::spawn(async move {
                tokio::io::copy_bidirectional(&mut outer, &mut TcpStream::connect(plain).await?)
                    .await
            });
        }
    });

    let files = vec![("ca.pem".into(), issued.cert.pem())];
    let proxy = Proxy::start(&url, Setup { files, ..Setup::site("origin_ca = \"ca.pem\"") }).await;
    assert_eq!(proxy.visit(GPTBOT, "/pricing").await, 200);
    proxy.reaches("live_checks_total", &["check=content-parity", "result=pass"], 1.0).await;
    assert_eq!(Proxy::start(&url, Setup::default()).await.visit(PERSON, "/").await, 502);
}

#[tokio::test]
async fn a_large_upload_arrives_whole() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::before(&origin).await;
    let size = 64 * 1024 * 1024;
    proxy.request(Method::POST, GPTBOT, "/").body(vec![7; size]).send().await.unwrap();
    assert_eq!(origin.count(|seen| seen.body_bytes == size), 1);
}

#[tokio::test]
async fn a_websocket_carries_bytes_both_ways() {
    let request = "GET /live HTTP/1.1\r\nHost: shop.example\r\nUser-Agent: ChatGPT-User\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n";
    let (proxy, mut client, mut origin) = wired(Setup::without_watch(), request).await;
    origin.write_all(b"HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n").await.unwrap();
    assert!(read_until(&mut client, "\r\n\r\n").await.starts_with("HTTP/1.1 101"));
    client.write_all(b"ping").await.unwrap();
    assert_eq!(read_until(&mut origin, "ping").await, "ping");
    origin.write_all(b"pong").await.unwrap();
    assert_eq!(read_until(&mut client, "pong").await, "pong");
    drop((client, origin));
    proxy.reaches("agent_requests_total", &["outcome=served"], 1.0).await;
}

#[tokio::test]
async fn each_event_arrives_before_the_next_is_sent() {
    let request = "GET /events HTTP/1.1\r\nHost: shop.example\r\nUser-Agent: ChatGPT-User\r\nAccept: text/event-stream\r\n\r\n";
    let (_proxy, mut client, mut origin) = wired(Setup::without_watch(), request).await;
    origin.write_all(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n").await.unwrap();
    read_until(&mut client, "\r\n\r\n").await;
    for event in ["data: one\n\n", "data: two\n\n"] {
        origin.write_all(event.as_bytes()).await.unwrap();
        assert!(read_until(&mut client, event).await.ends_with(event));
    }
}

#[tokio::test]
async fn a_cut_body_reaches_the_client_cut_and_is_unmeasured() {
    let request = "GET / HTTP/1.1\r\nHost: shop.example\r\nUser-Agent: ChatGPT-User\r\n\r\n";
    let (proxy, mut client, mut origin) = wired(Setup::without_watch(), request).await;
    origin
        .write_all(
            b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 999\r\n\r\n<p>Half a",
        )
        .await
        .unwrap();
    read_until(&mut client, "<p>Half a").await;
    drop(origin);
    assert_eq!(client.read_to_end(&mut Vec::new()).await.unwrap_or(0), 0);
    proxy.reaches("live_checks_total", &["check=content-parity", "result=unmeasured"], 1.0).await;
}

#[tokio::test]
async fn an_http_1_0_client_gets_no_chunks() {
    let (_proxy, mut client, mut origin) =
        wired(Setup::without_watch(), "GET / HTTP/1.0\r\n\r\n").await;
    origin
        .write_all(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n")
        .await
        .unwrap();
    let mut whole = String::new();
    client.read_to_string(&mut whole).await.unwrap();
    assert!(whole.ends_with("\r\n\r\nhello"), "{whole}");
}

#[tokio::test]
async fn a_silent_origin_is_504_and_a_dead_one_502() {
    let setup = Setup { rest: "[timeouts]\norigin = \"200ms\"".into(), ..Setup::without_watch() };
    let (proxy, mut client, _origin) =
        wired(setup, "GET / HTTP/1.1\r\nHost: shop.example\r\n\r\n").await;
    assert!(read_until(&mut client, "\r\n").await.starts_with("HTTP/1.1 504"));
    assert_eq!(proxy.visit(GPTBOT, "/?token=s3cret").await, 502);
    proxy.reaches("agent_requests_total", &["outcome=error"], 1.0).await;
    assert_eq!(proxy.metric("proxy_errors_total", &["kind=timeout"]).await, 1.0);
    assert!(proxy.findings().await.is_empty() && !proxy.log().contains("s3cret"));
}

#[tokio::test]
async fn a_stop_lets_the_request_under_way_finish() {
    let (mut proxy, mut client, mut origin) =
        wired(Setup::without_watch(), "GET / HTTP/1.1\r\nHost: shop.example\r\n\r\n").await;
    proxy.signal("TERM");
    eventually("it is stopping", async || proxy.log().contains("stopping")).await;
    origin.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\ndone").await.unwrap();
    assert!(read_until(&mut client, "done").await.starts_with("HTTP/1.1 200"));
    assert_eq!(proxy.exit_status().await, Some(0));
}
