//! Behind a TCP balancer that names the client in a PROXY header.

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;

use super::pki::{Authority, tls_address};
use super::tls::serving;
use crate::harness::{GPTBOT, Origin, Proxy, Setup};

const V1: &[u8] = b"PROXY TCP4 203.0.113.7 10.0.0.1 54886 443\r\n";
const V2_START: &[u8] = b"\r\n\r\n\0\r\nQUIT\n";

fn v2(command: u8, family: u8, rest: &[u8]) -> Vec<u8> {
    [V2_START, &[command, family], &(rest.len() as u16).to_be_bytes(), rest].concat()
}

async fn behind_a_balancer(origin: &Origin, mut setup: Setup) -> Proxy {
    setup.top += "\nproxy_protocol = true";
    Proxy::start(&origin.url(), setup).await
}

async fn connect(proxy: &Proxy) -> TcpStream {
    TcpStream::connect(proxy.url.trim_start_matches("http://")).await.unwrap()
}

/// Sends `header` and a request at once, and gives whether that was served.
async fn is_served(mut stream: impl AsyncRead + AsyncWrite + Unpin, header: &[u8]) -> bool {
    let request = format!(
        "GET /mine HTTP/1.1\r\nHost: a\r\nUser-Agent: {}\r\nX-Forwarded-For: 192.0.2.9\r\nConnection: close\r\n\r\n",
        GPTBOT.user_agent
    );
    let mut reply = Vec::new();
    // A connection that is closed at once may fail either.
    stream.write_all(&[header, request.as_bytes()].concat()).await.ok();
    stream.read_to_end(&mut reply).await.ok();
    reply.starts_with(b"HTTP/1.1 404")
}

fn last_client(origin: &Origin) -> String {
    origin
        .seen()
        .iter()
        .rfind(|seen| seen.path == "/mine")
        .unwrap()
        .header("x-forwarded-for")
        .to_owned()
}

#[tokio::test]
async fn both_versions_name_the_client_and_a_bad_header_closes_its_connection_alone() {
    let origin = Origin::healthy().await;
    let proxy = behind_a_balancer(&origin, Setup::without_watch()).await;
    let (mut slow, ipv4) = (connect(&proxy).await, [203, 0, 113, 7, 10, 0, 0, 1, 0, 1, 0, 2]);
    slow.write_all(&V1[..9]).await.unwrap();
    let long = format!("PROXY TCP4 {}\r\n", "1".repeat(200));
    let bad: [&[u8]; 6] = [
        b"",
        b"PROXY TCP4 203.0.113.7\r\n",
        b"PROXY TCP4 2001:db8::1 ::1 1 2\r\n",
        long.as_bytes(),
        &v2(0x21, 0x11, &ipv4[..8]),
        &v2(0x31, 0x11, &ipv4),
    ];
    for header in bad {
        assert!(!is_served(connect(&proxy).await, header).await, "{header:?}");
    }
    proxy.reaches("proxy_refused_total", &["reason=proxy_header"], 6.0).await;

    let extended = [&ipv4[..], &[4, 0, 3, 0, 0, 0]].concat();
    for (header, client) in [
        (V1.to_vec(), "203.0.113.7"),
        (v2(0x21, 0x11, &extended), "203.0.113.7"),
        (b"PROXY TCP6 2001:db8::1 ::1 1 2\r\n".to_vec(), "2001:db8::1"),
        (b"PROXY UNKNOWN\r\n".to_vec(), "192.0.2.9, 127.0.0.1"),
        (v2(0x20, 0x11, &ipv4), "192.0.2.9, 127.0.0.1"),
        (v2(0x20, 0x11, &[]), "192.0.2.9, 127.0.0.1"),
    ] {
        assert!(is_served(connect(&proxy).await, &header).await, "{header:?}");
        assert_eq!(last_client(&origin), client);
    }
    assert!(is_served(slow, &V1[9..]).await);
    proxy.reaches("agent_requests_total", &["identity=verified"], 3.0).await;
}

#[tokio::test]
async fn a_stranger_is_closed() {
    let (origin, mut setup) = (Origin::healthy().await, Setup::without_watch());
    setup.top = setup.top.replace("127.0.0.1/32", "192.0.2.1");
    let proxy = behind_a_balancer(&origin, setup).await;
    assert!(!is_served(connect(&proxy).await, V1).await);
    assert_eq!(proxy.metric("proxy_refused_total", &["reason=proxy_header"]).await, 1.0);
}

#[tokio::test]
async fn the_header_comes_before_tls() {
    let (origin, authority) = (Origin::healthy().await, Authority::new());
    let proxy =
        behind_a_balancer(&origin, serving(&[&authority.issue("shop.example", 2090)])).await;
    let mut socket = TcpStream::connect(tls_address(&proxy)).await.unwrap();
    socket.write_all(V1).await.unwrap();
    let stream = authority.secure(socket, "shop.example", "http/1.1").await.unwrap();
    assert!(is_served(stream, b"").await);
    assert_eq!(last_client(&origin), "203.0.113.7");
}
