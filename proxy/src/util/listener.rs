//! The connections of the admin listener and of the one for pushed logs. They are bounded, since
//! they take files from the same process as visitors' connections do.

use std::pin::pin;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1::Builder;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use pingora::tls::TlsAcceptor;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::time::timeout;

use super::connections::{Connections, Slot};

/// For a request's head, from the last reply. Longer than the usual times between scrapes.
const PATIENCE: Duration = Duration::from_secs(150);
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);
/// A close with part of a request unread would destroy the reply that refuses it.
const LINGER: Duration = Duration::from_secs(2);
const TLS_HANDSHAKE: u8 = 0x16;

#[derive(Clone)]
pub struct Listener {
    pub router: Router,
    pub max_connections: usize,
    /// For the clients that begin with TLS.
    pub tls: Option<TlsAcceptor>,
    pub stop: watch::Receiver<bool>,
}

impl Listener {
    /// Takes connections until `stop` turns true.
    pub async fn serve(self, socket: TcpListener) {
        let connections = Connections::default();
        loop {
            let accepted = tokio::select! {
                biased;
                () = self.stopped() => return,
                accepted = socket.accept() => accepted,
            };
            let Ok((stream, _)) = accepted else {
                tokio::time::sleep(ACCEPT_PAUSE).await;
                continue;
            };
            if let Some(slot) = connections.admit(self.max_connections).await {
                tokio::spawn(self.clone().greet(stream, slot));
            }
        }
    }

    async fn greet(self, stream: TcpStream, slot: Slot) -> Option<()> {
        let Some(tls) = &self.tls else { return self.answer(stream, &slot).await };
        let mut first = [0];
        slot.while_idle(timeout(PATIENCE, stream.peek(&mut first)), || true).await?.ok()?.ok()?;
        if first != [TLS_HANDSHAKE] {
            return self.answer(stream, &slot).await;
        }
        let stream = slot.while_idle(timeout(PATIENCE, tls.accept(stream)), || true).await?;
        self.answer(stream.ok()?.ok()?, &slot).await
    }

    async fn answer(
        &self,
        mut stream: impl AsyncRead + AsyncWrite + Unpin,
        slot: &Slot,
    ) -> Option<()> {
        let router = TowerToHyperService::new(self.router.clone());
        let service = service_fn(|request| {
            slot.set_busy();
            let replying = router.call(request);
            async move {
                let reply = replying.await;
                slot.set_idle();
                reply
            }
        });
        let mut builder = Builder::new();
        builder.timer(TokioTimer::new()).header_read_timeout(PATIENCE);
        {
            let mut connection = pin!(builder.serve_connection(TokioIo::new(&mut stream), service));
            tokio::select! {
                biased;
                ended = &mut connection => ended.ok()?,
                () = slot.evicted(|| true) => return None,
                () = self.stopped() => {
                    connection.as_mut().graceful_shutdown();
                    connection.await.ok()?;
                }
            }
        }
        let mut nowhere = tokio::io::sink();
        let discard = timeout(LINGER, tokio::io::copy(&mut stream, &mut nowhere));
        slot.while_idle(discard, || true).await.map(drop)
    }

    async fn stopped(&self) {
        self.stop.clone().wait_for(|is_stopping| *is_stopping).await.ok();
    }
}
