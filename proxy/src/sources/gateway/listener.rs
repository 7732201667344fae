//! Takes connections from sockets that are already bound, up to the limit.

use std::net::TcpListener;
use std::pin::pin;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use arc_swap::ArcSwap;
use crawlsight_config::Settings;
use pingora::tls::TlsAcceptor;
use tokio::net::TcpStream;
use tokio::sync::{Mutex, Semaphore, watch};

use super::faults::Refusal;
use super::forwarded::Caller;
use super::wire::{BufferedConn, Pace};
use super::{Gateway, http1, http2, maintenance, proxy_header, socket, tls};
use crate::util::connections::{Connections, Slot, file_limit};

const PROTOCOLS: [&str; 3] = ["h2", "http/1.1", "http/1.0"];
const BACKLOG: i32 = 4096;
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);
/// Clients past the limit that are being told so. Any more are only closed.
const MAX_REFUSING: usize = 64;
/// For those clients, the admin listener, the store, logs and the audit's fetches.
const SPARE_FILES: usize = 256;
/// A TLS handshake that takes longer counts as an idle connection.
const STALLED_HANDSHAKE: Duration = Duration::from_secs(3);

/// The connections that the process has files for. Each may need a second, for the origin.
static ROOM: LazyLock<usize> = LazyLock::new(|| {
    let files = file_limit();
    (files - SPARE_FILES.min(files / 2)) / 2
});

/// A bound socket that does not block.
pub struct Socket {
    pub listener: TcpListener,
    pub is_tls: bool,
}

/// What a connection's task knows.
pub struct Connection {
    pub current: Arc<ArcSwap<Gateway>>,
    pub caller: Caller,
    pub slot: Slot,
    /// Those of all connections that go on after their reply.
    pub uploads: Connections,
    /// It changes once.
    stop: watch::Receiver<bool>,
}

struct Acceptor {
    current: Arc<ArcSwap<Gateway>>,
    connections: Connections,
    uploads: Connections,
    stop: watch::Receiver<bool>,
    /// The listeners share the limit, and take turns at it.
    turn: Mutex<()>,
    refusing: Arc<Semaphore>,
}

/// Takes connections until `stop` turns true. Those already taken stay until they have been told
/// to close, since a request may be on its way.
pub async fn serve(
    sockets: Vec<Socket>,
    current: Arc<ArcSwap<Gateway>>,
    connections: Connections,
    stop: watch::Receiver<bool>,
) {
    tokio::spawn(maintenance::run(current.clone(), connections.clone()));
    if *ROOM < current.load().settings.limits.connections {
        tracing::info!(
            "the limit of {} open files leaves room for {} connections. `ulimit -n` or LimitNOFILE raises it",
            file_limit(),
            *ROOM
        );
    }
    let acceptor = Acceptor {
        turn: Mutex::new(()),
        current,
        connections,
        uploads: Connections::default(),
        stop,
        refusing: Arc::new(Semaphore::new(MAX_REFUSING)),
    };
    futures::future::join_all(sockets.into_iter().map(|socket| acceptor.accept(socket))).await;
}

impl Acceptor {
    async fn accept(&self, socket: Socket) {
        // The standard library asks for 128, which a burst overflows.
        rustix::net::listen(&socket.listener, BACKLOG).ok();
        let acceptor =
            socket.is_tls.then(|| tls::acceptor(self.current.clone(), &PROTOCOLS)).transpose();
        let (listener, acceptor) =
            match (tokio::net::TcpListener::from_std(socket.listener), acceptor) {
                (Ok(listener), Ok(acceptor)) => (listener, acceptor),
                (Err(error), _) | (_, Err(error)) => {
                    return tracing::error!("a listener cannot be used: {error}");
                }
            };
        let (mut is_failing, mut stop) = (false, self.stop.clone());
        let mut stopped = pin!(async { drop(stop.wait_for(|is_stopping| *is_stopping).await) });
        loop {
            // Only here, so that a stop drops no connection that is waiting for room.
            let accepted = tokio::select! {
                biased;
                () = &mut stopped => return,
                accepted = listener.accept() => accepted,
            };
            match accepted {
                Ok((stream, from)) => {
                    is_failing = false;
                    let caller = Caller::new(from.ip(), socket.is_tls);
                    self.admit(stream, caller, acceptor.as_ref()).await;
                }
                Err(error) if error.kind() == std::io::ErrorKind::ConnectionAborted => {}
                Err(error) => {
                    if !std::mem::replace(&mut is_failing, true) {
                        tracing::warn!("cannot take connections for now: {error}");
                    }
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                }
            }
        }
    }

    async fn admit(&self, stream: TcpStream, caller: Caller, acceptor: Option<&TlsAcceptor>) {
        let settings = self.current.load().settings.clone();
        if settings.proxy_protocol && !caller.is_trusted(&settings) {
            return self.current.load().metrics.count(Refusal::ProxyHeader);
        }
        let (_turn, limit) = (self.turn.lock().await, limit(&settings));
        let Some(slot) = self.connections.admit(limit).await else {
            let gateway = self.current.load();
            gateway.metrics.count(Refusal::Busy);
            if let (None, Ok(place)) = (acceptor, self.refusing.clone().try_acquire_owned()) {
                let timeout = gateway.settings.timeouts.client;
                tokio::spawn(async move {
                    http1::refuse(BufferedConn::new(stream, Pace::Held), Refusal::Busy, timeout)
                        .await;
                    drop(place);
                });
            }
            return;
        };
        stream.set_nodelay(true).ok();
        let (current, stop) = (self.current.clone(), self.stop.clone());
        let connection = Connection { current, caller, slot, uploads: self.uploads.clone(), stop };
        match acceptor {
            _ if settings.proxy_protocol => {
                tokio::spawn(serve_named(connection, stream, acceptor.cloned()))
            }
            Some(acceptor) => tokio::spawn(serve_tls(connection, stream, acceptor.clone())),
            None => {
                tokio::spawn(http1::serve(connection, BufferedConn::new(stream, Pace::Gathered)))
            }
        };
    }
}

impl Connection {
    pub fn is_stopping(&self) -> bool {
        self.stop.has_changed().unwrap_or(true)
    }

    pub async fn stopping(&self) {
        self.stop.clone().changed().await.ok();
    }

    /// Closes in good order. The wait for the client to close too keeps no visitor out.
    pub async fn close(&self, wire: &BufferedConn) {
        let timeout = self.current.load().settings.timeouts.client;
        self.slot.while_idle(wire.close(timeout), || wire.is_drained()).await;
    }
}

/// Serves the client that the PROXY header names.
async fn serve_named(
    mut connection: Connection,
    mut stream: TcpStream,
    acceptor: Option<TlsAcceptor>,
) {
    let timeout = connection.current.load().settings.timeouts.client;
    let header = tokio::time::timeout(timeout, proxy_header::read(&mut stream));
    let refusal = match connection.slot.while_idle(header, || true).await {
        Some(Ok(Ok(client))) => {
            if let Some(client) = client {
                connection.caller = Caller::new(client, acceptor.is_some());
            }
            return match acceptor {
                Some(acceptor) => Box::pin(serve_tls(connection, stream, acceptor)).await,
                None => {
                    Box::pin(http1::serve(connection, BufferedConn::new(stream, Pace::Gathered)))
                        .await
                }
            };
        }
        Some(Ok(Err(error))) if error.kind() == std::io::ErrorKind::InvalidData => {
            Refusal::ProxyHeader
        }
        Some(Err(_)) => Refusal::SlowClient,
        // It made room for another, or was a balancer's check, which only connects.
        None | Some(Ok(Err(_))) => return,
    };
    connection.current.load().metrics.count(refusal);
}

async fn serve_tls(connection: Connection, stream: TcpStream, acceptor: TlsAcceptor) {
    let timeout = connection.current.load().settings.timeouts.client;
    let slot = &connection.slot;
    let handshake = async {
        slot.while_idle(stream.peek(&mut [0]), || socket::is_drained(&stream)).await?.ok()?;
        slot.set_busy();
        let stalled = async {
            tokio::time::sleep(STALLED_HANDSHAKE).await;
            slot.while_idle(std::future::pending(), || true).await
        };
        tokio::select! {
            biased;
            accepted = acceptor.accept(stream) => Some(accepted),
            evicted = stalled => evicted,
        }
    };
    let Some(handshake) = Box::pin(tokio::time::timeout(timeout, handshake)).await.transpose()
    else {
        return;
    };
    slot.set_busy();
    let refusal = match handshake {
        Ok(Ok(stream)) => {
            let is_http2 = stream.get_ref().1.alpn_protocol() == Some(b"h2");
            let wire = BufferedConn::new(stream, Pace::Gathered);
            return match is_http2 {
                true => Box::pin(http2::serve(connection, wire)).await,
                false => Box::pin(http1::serve(connection, wire)).await,
            };
        }
        // A balancer's check, which only connects.
        Ok(Err(error)) if error.kind() == std::io::ErrorKind::UnexpectedEof => return,
        Ok(Err(_)) => Refusal::Handshake,
        Err(_) => Refusal::SlowClient,
    };
    connection.current.load().metrics.count(refusal);
}

/// Of connections, and of requests, at once.
pub fn limit(settings: &Settings) -> usize {
    settings.limits.connections.min(*ROOM)
}
