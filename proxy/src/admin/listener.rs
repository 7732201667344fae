//! The admin listener's connections. They are bounded, since they take files from the same process
//! as visitors' connections do.

use std::pin::pin;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1::Builder;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

use crate::util::connections::{Connections, Slot, file_limit};

const MAX_CONNECTIONS: usize = 128;
/// For a request's head, from the last reply. Longer than the usual times between scrapes.
const PATIENCE: Duration = Duration::from_secs(150);
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// Takes connections until `stop` turns true.
pub async fn serve(socket: TcpListener, router: Router, stop: watch::Receiver<bool>) {
    let (connections, limit) = (Connections::default(), MAX_CONNECTIONS.min(file_limit() / 10));
    loop {
        let accepted = tokio::select! {
            biased;
            () = stopped(stop.clone()) => return,
            accepted = socket.accept() => accepted,
        };
        let Ok((stream, _)) = accepted else {
            tokio::time::sleep(ACCEPT_PAUSE).await;
            continue;
        };
        if let Some(slot) = connections.admit(limit).await {
            tokio::spawn(answer(stream, slot, router.clone(), stop.clone()));
        }
    }
}

async fn answer(stream: TcpStream, slot: Slot, router: Router, stop: watch::Receiver<bool>) {
    let (router, slot) = (TowerToHyperService::new(router), &slot);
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
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
    tokio::select! {
        biased;
        _ = &mut connection => {}
        () = slot.evicted(|| true) => {}
        () = stopped(stop) => {
            connection.as_mut().graceful_shutdown();
            connection.await.ok();
        }
    }
}

async fn stopped(mut stop: watch::Receiver<bool>) {
    stop.wait_for(|is_stopping| *is_stopping).await.ok();
}
