//! The proxy as a visitor and an origin meet it.

mod failures;
mod http2;
mod httpbin;
mod idle;
mod limits;
pub mod pki;
mod protocol;
mod proxy_protocol;
mod raw;
mod servers;
mod tls;
mod uploads;

use http::Method;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::harness::{GPTBOT, Origin, PERSON, Proxy, Setup, eventually, html, reply};
use raw::{read_until, wired};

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
async fn a_silent_origin_is_504_and_a_dead_one_502() {
    let setup = Setup { rest: "[timeouts]\norigin = \"200ms\"".into(), ..Setup::without_watch() };
    let (proxy, mut client, _origin) =
        wired(setup, "GET / HTTP/1.1\r\nHost: shop.example\r\n\r\n").await;
    assert!(read_until(&mut client, "\r\n").await.starts_with("HTTP/1.1 504"));
    let dead = tokio::net::TcpSocket::new_v4().unwrap();
    dead.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    assert_eq!(proxy.metric("proxy_errors_total", &["kind=timeout"]).await, 1.0);
    let proxy =
        Proxy::start(&format!("http://{}", dead.local_addr().unwrap()), Setup::default()).await;
    assert_eq!(proxy.visit(GPTBOT, "/?token=s3cret").await, 502);
    proxy.reaches("agent_requests_total", &["outcome=error"], 1.0).await;
    assert_eq!(proxy.metric("proxy_errors_total", &["kind=connect"]).await, 1.0);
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
