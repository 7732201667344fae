//! Takes connections from sockets that are already bound, up to the limit.

use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use arc_swap::ArcSwap;
use pingora::tls::TlsAcceptor;
use rustix::process::{Resource, getrlimit};
use tokio::net::TcpStream;
use tokio::sync::{Semaphore, watch};

use super::faults::Refusal;
use super::forwarded::Caller;
use super::wire::{Pace, Wire};
use super::{Deployment, http1, http2, tls, upkeep};

const BACKLOG: i32 = 4096;
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);
/// Clients past the limit that are being told so. Any more are only closed.
const MAX_REFUSING: usize = 64;
/// For those clients, the store, logs and the audit's fetches.
const SPARE_FILES: usize = 256;

/// A bound socket that does not block.
pub struct Socket {
    pub listener: TcpListener,
    pub is_tls: bool,
}

/// The open connections of clients.
#[derive(Clone, Default)]
pub struct Connections(Arc<AtomicUsize>);

/// What a connection's task knows.
pub struct Connection {
    pub current: Arc<ArcSwap<Deployment>>,
    pub caller: Caller,
    among: Connections,
    /// It changes once.
    stop: watch::Receiver<bool>,
}

struct Door {
    current: Arc<ArcSwap<Deployment>>,
    connections: Connections,
    stop: watch::Receiver<bool>,
    /// The connections that the process has files for.
    room: usize,
    refusing: Arc<Semaphore>,
}

/// Takes connections until `stop` turns true. Those already taken stay until they have been told
/// to close, since a request may be on its way.
pub async fn serve(
    sockets: Vec<Socket>,
    current: Arc<ArcSwap<Deployment>>,
    connections: Connections,
    mut stop: watch::Receiver<bool>,
) {
    tokio::spawn(upkeep::run(current.clone(), connections.clone()));
    let door = Door {
        room: room_for(current.load().monitor.settings.limits.connections),
        current,
        connections,
        stop: stop.clone(),
        refusing: Arc::new(Semaphore::new(MAX_REFUSING)),
    };
    tokio::select! {
        _ = futures::future::join_all(sockets.into_iter().map(|socket| door.accept(socket))) => {}
        _ = stop.wait_for(|is_stopping| *is_stopping) => {}
    }
}

impl Door {
    async fn accept(&self, socket: Socket) {
        // The standard library asks for 128, which a burst overflows.
        rustix::net::listen(&socket.listener, BACKLOG).ok();
        let acceptor = socket.is_tls.then(|| tls::acceptor(self.current.clone())).transpose();
        let (listener, acceptor) =
            match (tokio::net::TcpListener::from_std(socket.listener), acceptor) {
                (Ok(listener), Ok(acceptor)) => (listener, acceptor),
                (Err(error), _) | (_, Err(error)) => {
                    return tracing::error!("a listener cannot be used: {error}");
                }
            };
        let mut is_failing = false;
        loop {
            match listener.accept().await {
                Ok((stream, from)) => {
                    is_failing = false;
                    self.admit(stream, Caller::new(from.ip(), socket.is_tls), acceptor.as_ref());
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

    fn admit(&self, stream: TcpStream, caller: Caller, acceptor: Option<&TlsAcceptor>) {
        let monitor = &self.current.load().monitor;
        if self.connections.count() >= monitor.settings.limits.connections.min(self.room) {
            Refusal::Busy.count(&monitor.metrics);
            if let (None, Ok(place)) = (acceptor, self.refusing.clone().try_acquire_owned()) {
                tokio::spawn(async move {
                    http1::refuse(Wire::new(stream, Pace::Held), Refusal::Busy).await;
                    drop(place);
                });
            }
            return;
        }
        stream.set_nodelay(true).ok();
        self.connections.0.fetch_add(1, Ordering::Relaxed);
        let (current, among, stop) =
            (self.current.clone(), self.connections.clone(), self.stop.clone());
        let connection = Connection { current, caller, among, stop };
        match acceptor {
            Some(acceptor) => tokio::spawn(serve_tls(connection, stream, acceptor.clone())),
            None => tokio::spawn(http1::serve(connection, Wire::new(stream, Pace::Gathered))),
        };
    }
}

impl Connections {
    pub fn count(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }

    pub fn are_open(&self) -> bool {
        self.count() > 0
    }
}

impl Connection {
    pub fn is_stopping(&self) -> bool {
        self.stop.has_changed().unwrap_or(true)
    }

    pub async fn stopping(&self) {
        self.stop.clone().changed().await.ok();
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.among.0.fetch_sub(1, Ordering::Relaxed);
    }
}

async fn serve_tls(connection: Connection, stream: TcpStream, acceptor: TlsAcceptor) {
    let patience = connection.current.load().monitor.settings.timeouts.client;
    let handshake = Box::pin(tokio::time::timeout(patience, acceptor.accept(stream))).await;
    let refusal = match handshake {
        Ok(Ok(stream)) => {
            let is_http2 = stream.get_ref().1.alpn_protocol() == Some(b"h2");
            let wire = Wire::new(stream, Pace::Gathered);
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
    refusal.count(&connection.current.load().monitor.metrics);
}

/// A client's connection may need a second file, for the origin.
fn room_for(wanted: usize) -> usize {
    let files = getrlimit(Resource::Nofile).current.and_then(|files| usize::try_from(files).ok());
    let files = files.unwrap_or(usize::MAX);
    let room = (files - SPARE_FILES.min(files / 2)) / 2;
    if room < wanted {
        tracing::info!(
            "the limit of {files} open files leaves room for {room} connections. `ulimit -n` or LimitNOFILE raises it"
        );
    }
    room
}
