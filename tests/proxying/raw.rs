//! Bare sockets on both sides of the proxy.

use std::net::SocketAddr;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;

use crate::harness::{Proxy, Setup};

pub const GET: &str = "GET / HTTP/1.1\r\nHost: shop.example\r\n\r\n";
pub const OK: &str = "HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\ndone";

/// An origin that answers crawlsight's own fetches with 404, and leaves the rest to the test.
pub struct Script {
    pub address: SocketAddr,
    connections: mpsc::UnboundedReceiver<(TcpStream, String)>,
}

impl Script {
    pub async fn new() -> Self {
        let socket = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, (found, connections)) =
            (socket.local_addr().unwrap(), mpsc::unbounded_channel());
        tokio::spawn(async move {
            while let Ok((mut stream, _)) = socket.accept().await {
                let found = found.clone();
                tokio::spawn(async move {
                    let head = try_read_until(&mut stream, "\r\n\r\n").await?;
                    if !head.to_lowercase().contains("x-crawlsight") {
                        return found.send((stream, head)).ok();
                    }
                    let absent =
                        "HTTP/1.1 404 No\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";
                    stream.write_all(absent.as_bytes()).await.ok()
                });
            }
        });
        Self { address, connections }
    }

    /// With a proxy in front, whose settings end with `tables`.
    pub async fn proxied(tables: &str) -> (Self, Proxy) {
        Self::behind(Setup { rest: tables.into(), ..Setup::without_watch() }).await
    }

    pub async fn behind(setup: Setup) -> (Self, Proxy) {
        let script = Self::new().await;
        let proxy = Proxy::start(&format!("http://{}", script.address), setup).await;
        (script, proxy)
    }

    /// The next new connection, and the head of its first request.
    pub async fn next(&mut self) -> (TcpStream, String) {
        soon(self.connections.recv()).await.unwrap()
    }

    pub fn has_no_more(&self) -> bool {
        self.connections.is_empty()
    }
}

/// A proxy before a bare socket, and the connection on which `request` came through it.
pub async fn wired(setup: Setup, request: &str) -> (Proxy, TcpStream, TcpStream) {
    let (mut script, proxy) = Script::behind(setup).await;
    let client = ask(&proxy, request).await;
    (proxy, client, script.next().await.0)
}

pub async fn ask(proxy: &Proxy, request: impl AsRef<[u8]>) -> TcpStream {
    let mut client = TcpStream::connect(proxy.url.trim_start_matches("http://")).await.unwrap();
    say(&mut client, request).await;
    client
}

pub async fn say(stream: &mut (impl AsyncWrite + Unpin), bytes: impl AsRef<[u8]>) {
    soon(stream.write_all(bytes.as_ref())).await.unwrap();
}

pub async fn read_until(stream: &mut (impl AsyncRead + Unpin), end: &str) -> String {
    soon(try_read_until(stream, end)).await.unwrap_or_else(|| panic!("it closed before {end:?}"))
}

/// In lower case.
pub async fn read_head(stream: &mut (impl AsyncRead + Unpin)) -> String {
    read_until(stream, "\r\n\r\n").await.to_lowercase()
}

/// All that comes before an orderly close.
pub async fn read_rest(stream: &mut (impl AsyncRead + Unpin)) -> String {
    let mut rest = String::new();
    soon(stream.read_to_string(&mut rest)).await.unwrap();
    rest
}

pub async fn soon<T>(work: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(45), work).await.expect("it never happened")
}

async fn try_read_until(stream: &mut (impl AsyncRead + Unpin), end: &str) -> Option<String> {
    let mut read = Vec::new();
    while !read.ends_with(end.as_bytes()) {
        read.push(stream.read_u8().await.ok()?);
    }
    Some(String::from_utf8_lossy(&read).into_owned())
}
