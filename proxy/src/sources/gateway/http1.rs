//! An HTTP/1 connection: one request after another.

use std::time::Duration;

use bytes::BytesMut;
use futures::FutureExt;
use http::header::CONNECTION;
use pingora::protocols::http::ServerSession;
use tokio::io::AsyncWriteExt;

use super::client::own_head;
use super::exchange::{Ending, Exchange};
use super::faults::Refusal;
use super::head::{Head, Scanner, skip_line_breaks};
use super::http2;
use super::listener::Connection;
use super::room::{Place, Room};
use super::timer::DeadlineTimer;
use super::wire::{BufferedConn, Pace};

pub async fn serve(connection: Connection, wire: BufferedConn) {
    let timer = &mut DeadlineTimer::default();
    let mut is_first = true;
    let refusal = loop {
        if !await_request(&connection, &wire, is_first, timer).await {
            return close_idle(&wire);
        }
        let must_make_room = connection.slot.set_busy();
        let gateway = connection.current.load_full();
        let settings = &gateway.settings;
        let reading = read_head(&wire, settings.limits.request_head);
        let timeout = settings.timeouts.client;
        // From its first byte, so that a stop waits for the rest.
        let exchange = Exchange::new(gateway, &connection.caller);
        let head = match timer.within(timeout, reading).await {
            Some(Ok(Some(Head::Http1(head)))) => head,
            Some(Ok(Some(Head::Http2))) if is_first => {
                drop(exchange);
                return Box::pin(http2::serve(connection, wire)).await;
            }
            Some(Ok(Some(Head::Http2))) => break Refusal::BadRequest,
            Some(Ok(None)) => return,
            None => break Refusal::SlowClient,
            Some(Err(refusal)) => break refusal,
        };
        let mut session = ServerSession::new_http1(wire.for_session());
        session.set_read_timeout(None);
        session.set_pipelining_enabled(true);
        session.set_pipelined_prefix(head);
        if !matches!(session.read_request().await, Ok(true)) {
            break Refusal::BadRequest;
        }
        if must_make_room || connection.is_stopping() {
            session.set_keepalive(None);
        }
        let place = Place::Connection(&connection.slot, &wire);
        let room = Room { uploads: &connection.uploads, place };
        match exchange.run(&mut session, room, timer).await {
            Ending::Whole if session.get_keepalive().is_some() => {}
            Ending::Whole => return Box::pin(connection.close(&wire)).await,
            // With no TLS farewell, which would vouch for the reply.
            Ending::Cut => return,
            Ending::Broken => return wire.reset_on_drop(),
        }
        let Ok(Some(kept)) = session.finish().await else { return };
        if let (_, Some(mut next)) = kept.into_parts() {
            wire.unread(|unread| {
                next.extend_from_slice(unread);
                *unread = next;
            });
        }
        is_first = false;
    };
    connection.current.load().metrics.count(refusal);
    let timeout = connection.current.load().settings.timeouts.client;
    let refusing = refuse(wire.clone(), refusal, timeout);
    Box::pin(connection.slot.while_idle(refusing, || wire.is_drained())).await;
}

/// Answers a client whose request, if it has sent one, is not understood.
pub async fn refuse(mut wire: BufferedConn, refusal: Refusal, timeout: Duration) {
    let (status, text) = refusal.answer();
    let text = format!("{status}: {text}\n");
    let Ok(mut head) = own_head(status, &text) else { return };
    head.insert_header(CONNECTION, "close").ok();
    let mut reply = BytesMut::from(format!("HTTP/1.1 {}\r\n", head.status).as_str());
    head.header_to_h1_wire(&mut reply);
    reply.extend_from_slice(format!("\r\n{text}").as_bytes());
    wire.set_pace(Pace::Held);
    wire.write_all(&reply).await.ok();
    wire.close(timeout).await;
}

/// False if no request is coming.
async fn await_request(
    connection: &Connection,
    wire: &BufferedConn,
    is_first: bool,
    timer: &mut DeadlineTimer,
) -> bool {
    if wire.unread(skip_line_breaks) {
        return true;
    }
    let idle = {
        let timeouts = &connection.current.load().settings.timeouts;
        if is_first { timeouts.client } else { timeouts.keep_alive }
    };
    let arrival = async {
        while matches!(wire.read_ahead().await, Ok(1..)) {
            if wire.unread(skip_line_breaks) {
                return true;
            }
        }
        false
    };
    let arrival = connection.slot.while_idle(arrival, || wire.is_drained());
    timer.within(idle, arrival).await == Some(Some(true))
}

/// None if the client leaves first.
async fn read_head(wire: &BufferedConn, limit: usize) -> Result<Option<Head>, Refusal> {
    let mut scanner = Scanner::default();
    loop {
        if let Some(head) = wire.unread(|unread| scanner.take(unread, limit))? {
            return Ok(Some(head));
        }
        if !matches!(wire.read_ahead().await, Ok(1..)) {
            return Ok(None);
        }
    }
}

/// Says TLS's farewell, if that takes no waiting.
fn close_idle(wire: &BufferedConn) {
    wire.clone().shutdown().now_or_never();
}
