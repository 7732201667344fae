//! An HTTP/2 connection: a task for each request.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;

use bytes::Bytes;
use futures::FutureExt;
use pingora::protocols::http::ServerSession;
use pingora::protocols::http::v2::server::{H2Accept, H2Options, HttpSession, handshake};
use pingora::protocols::{Digest, Stream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until, timeout};

use super::exchange::{Ending, Exchange};
use super::faults::Refusal;
use super::listener::Connection;
use super::room::{Place, Room};
use super::timer::DeadlineTimer;
use super::wire::{BufferedConn, Pace};
use crate::util::connections::Slot;

const MAX_STREAMS: u32 = 100;
/// A stream that its client resets frees its place at once, and its task a little later.
const MAX_TASKS: usize = 4 * MAX_STREAMS as usize;
const MAX_MALFORMED: usize = 32;
const UPLOAD_WINDOW: u32 = 256 * 1024;
const SEND_BUFFER: usize = 64 * 1024;

type Streams = h2::server::Connection<Stream, Bytes>;

pub async fn serve(connection: Connection, wire: BufferedConn) {
    let (timeouts, options) = {
        let settings = &connection.current.load().settings;
        (settings.timeouts.clone(), options(settings.limits.request_head))
    };
    wire.set_pace(Pace::Flushed);
    let greeting = timeout(timeouts.client, handshake(wire.for_session(), Some(options)));
    let (slot, is_drained) = (&connection.slot, || wire.is_drained());
    let Some(Ok(Ok(mut streams))) = slot.while_idle(greeting, is_drained).await else { return };
    let (digest, mut tasks) = (Arc::new(Digest::default()), JoinSet::new());
    let (mut malformed, mut is_closing, mut last_use) = (0, false, Instant::now());
    let (idlers, mut idle_streams) = watch::channel(0);
    let mut stopping = pin!(connection.stopping());
    while malformed < MAX_MALFORMED && tasks.len() < MAX_TASKS {
        let idle = if is_closing { timeouts.client } else { timeouts.keep_alive };
        // A reply's last bytes may still be on their way when its task has ended, and a stop must wait.
        let _in_flight = (is_closing && tasks.is_empty() && streams.has_streams())
            .then(|| Exchange::new(connection.current.load_full(), &connection.caller));
        let unused = tasks.is_empty().then_some(slot);
        let is_idle = tasks.len() <= *idle_streams.borrow();
        if is_idle && !tasks.is_empty() {
            slot.set_idle();
        }
        tokio::select! {
            biased;
            Some(_) = tasks.join_next() => last_use = Instant::now(),
            () = &mut stopping, if !is_closing => {
                streams.graceful_shutdown();
                (is_closing, last_use) = (true, Instant::now());
            }
            accepted = accept(&mut streams, &digest, unused) => match accepted {
                Ok(Some(H2Accept::Session(session))) => {
                    tasks.spawn(answer(&connection, session, idlers.clone()));
                    if slot.set_busy() {
                        streams.graceful_shutdown();
                        is_closing = true;
                    }
                }
                Ok(Some(H2Accept::Rejected)) => {
                    connection.current.load().metrics.count(Refusal::BadRequest);
                    malformed += 1;
                }
                Ok(None) | Err(_) => break,
            },
            // An upload has moved, so the idle time begins anew.
            Ok(()) = idle_streams.changed(), if !tasks.is_empty() => {
                slot.set_busy();
            }
            () = slot.evicted(is_drained), if is_idle => {
                // It names the last stream, so a client may send one that crosses it again.
                streams.abrupt_shutdown(h2::Reason::NO_ERROR);
                poll_fn(|context| streams.poll_closed(context)).now_or_never();
                // Each has yet to tell the audit of its request.
                return tasks.detach_all();
            }
            () = sleep_until(last_use + idle), if tasks.is_empty() => {
                if is_closing {
                    break;
                }
                streams.graceful_shutdown();
                (is_closing, last_use) = (true, Instant::now());
            }
        }
    }
    drop(streams);
    connection.close(&wire).await;
    // Each now finds its stream gone, and tells the audit so.
    while tasks.join_next().await.is_some() {}
}

/// The next request. Meanwhile, `idle` is told once the last reply has left, which may be long
/// after its task has ended.
async fn accept(
    streams: &mut Streams,
    digest: &Arc<Digest>,
    idle: Option<&Slot>,
) -> pingora::Result<Option<H2Accept>> {
    poll_fn(|context| {
        let accepted = pin!(HttpSession::from_h2_conn(streams, digest.clone())).poll(context);
        if let Some(slot) = idle.filter(|_| accepted.is_pending() && !streams.has_streams()) {
            slot.set_idle();
        }
        accepted
    })
    .await
}

fn answer(
    connection: &Connection,
    session: HttpSession,
    idlers: watch::Sender<usize>,
) -> impl Future<Output = ()> + use<> {
    let (gateway, caller) = (connection.current.load_full(), connection.caller.clone());
    let (mut session, uploads) = (ServerSession::new_http2(session), connection.uploads.clone());
    async move {
        let exchange = Exchange::new(gateway, &caller);
        let room = Room { uploads: &uploads, place: Place::Stream(&idlers) };
        if exchange.run(&mut session, room, &mut DeadlineTimer::default()).await != Ending::Whole {
            session.shutdown().await;
        }
    }
}

fn options(request_head: usize) -> H2Options {
    let mut options = H2Options::new();
    options
        .max_concurrent_streams(MAX_STREAMS)
        .max_header_list_size(u32::try_from(request_head).unwrap_or(u32::MAX))
        .initial_window_size(UPLOAD_WINDOW)
        // Room for every stream, so that stalled uploads cannot hold up the others.
        .initial_connection_window_size(MAX_STREAMS * UPLOAD_WINDOW)
        .max_send_buffer_size(SEND_BUFFER);
    options
}
