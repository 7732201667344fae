//! The client's side of one request, in either protocol.

use std::time::{Duration, Instant};

use bytes::Bytes;
use http::header::{CACHE_CONTROL, CONTENT_LENGTH, CONTENT_TYPE};
use http::{HeaderMap, Method, Version};
use pingora::http::{RequestHeader, ResponseHeader};
use pingora::protocols::http::ServerSession;
use pingora::{Error, ErrorType, OrErr, Result};
use tokio::time::timeout;

use super::headers;
use super::room::{Place, Room};
use super::timer::DeadlineTimer;
use super::wire::{BufferedConn, LINGER};

/// A client that closes its side this soon may only be saying that its request is complete.
/// One that closes later has given up.
const HALF_CLOSE_WITHIN: Duration = Duration::from_secs(1);

pub struct Client<'a> {
    pub session: &'a mut ServerSession,
    /// None for HTTP/2, whose connection is driven apart from its requests.
    pub wire: Option<&'a BufferedConn>,
    pub room: Room<'a>,
    pub has_half_closed: bool,
    pub has_stalled: bool,
    /// Whether a final reply has begun.
    pub is_answered: bool,
    /// The final reply's status, and when it began.
    pub answer: Option<(u16, Instant)>,
    /// Of its body.
    pub bytes_sent: u64,
    /// Whether the reply's body has no end but the connection's.
    pub ends_by_close: bool,
    timeout: Duration,
    has_unsent: bool,
    finished_asking: Option<Instant>,
}

/// What the relay waits for from a client, once all that was written to it has left.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Awaited {
    Body,
    Nothing,
    Departure,
}

impl<'a> Client<'a> {
    pub fn new(session: &'a mut ServerSession, room: Room<'a>, timeout: Duration) -> Self {
        let wire = match room.place {
            Place::Connection(_, wire) => Some(wire),
            Place::Stream(_) => None,
        };
        Self {
            session,
            wire,
            room,
            has_half_closed: false,
            has_stalled: false,
            is_answered: false,
            answer: None,
            bytes_sent: 0,
            ends_by_close: false,
            timeout,
            has_unsent: false,
            finished_asking: None,
        }
    }

    pub fn request(&self) -> &RequestHeader {
        self.session.req_header()
    }

    pub fn has_unsent(&self) -> bool {
        self.has_unsent
    }

    /// A piece of the body and whether it is the last, or None for other progress. May be cancelled.
    pub async fn next(&mut self, awaited: Awaited) -> Result<Option<(Bytes, bool)>> {
        match (self.wire, awaited) {
            (Some(wire), _) if self.has_unsent => {
                wire.send().await.or_err(ErrorType::WriteError, "sending the reply")?;
                self.has_unsent = false;
                Ok(None)
            }
            (_, Awaited::Body) => {
                let chunk = self.session.read_request_body().await?;
                let is_last =
                    chunk.is_none() || (self.wire.is_some() && self.session.is_body_done());
                Ok(Some((chunk.unwrap_or_default(), is_last)))
            }
            (None, _) => self.session.read_body_or_idle(true).await.map(|_| None),
            (Some(wire), Awaited::Departure) if !self.has_half_closed => {
                let since = *self.finished_asking.get_or_insert_with(Instant::now);
                wire.input_ended().await.or_err(ErrorType::ReadError, "watching the client")?;
                if since.elapsed() > HALF_CLOSE_WITHIN {
                    return Err(Error::new(ErrorType::ConnectionClosed));
                }
                self.has_half_closed = true;
                Ok(None)
            }
            (Some(_), _) => std::future::pending().await,
        }
    }

    /// Only HTTP/1.1 clients get these: older ones do not know them, and Pingora's HTTP/2 drops them.
    pub async fn interim(
        &mut self,
        head: Box<ResponseHeader>,
        timer: &mut DeadlineTimer,
    ) -> Result<()> {
        if self.request().version != Version::HTTP_11 {
            return Ok(());
        }
        // Pingora would take it for a reply that cuts the upload short, and close afterwards.
        self.session.set_close_on_response_before_downstream_finish(false);
        self.has_unsent = true;
        let written = in_time(timer, self.timeout, self.session.write_response_header(head)).await;
        self.session.set_close_on_response_before_downstream_finish(true);
        written
    }

    pub async fn head(
        &mut self,
        mut head: Box<ResponseHeader>,
        is_last: bool,
        timer: &mut DeadlineTimer,
    ) -> Result<()> {
        self.is_answered = true;
        self.answer = Some((head.status.as_u16(), Instant::now()));
        if let ServerSession::H2(session) = self.session {
            return session.write_response_header(head, is_last).map_err(Error::into_down);
        }
        if head.status != 101 && !headers::frame(&mut head, self.request())? {
            self.ends_by_close = true;
            self.session.set_keepalive(None);
        }
        self.has_unsent = true;
        in_time(timer, self.timeout, self.session.write_response_header(head)).await
    }

    pub async fn body(
        &mut self,
        chunk: Bytes,
        is_last: bool,
        timer: &mut DeadlineTimer,
    ) -> Result<()> {
        self.has_unsent = self.wire.is_some();
        self.bytes_sent += chunk.len() as u64;
        in_time(timer, self.timeout, self.session.write_response_body(chunk, is_last)).await
    }

    /// As [`Client::body`], for a piece that is not the last. Only HTTP/2 has to copy it.
    pub async fn body_in_place(&mut self, chunk: &[u8], timer: &mut DeadlineTimer) -> Result<()> {
        let ServerSession::H1(session) = self.session else {
            return self.body(Bytes::copy_from_slice(chunk), false, timer).await;
        };
        // An empty chunk would end the body.
        if chunk.is_empty() {
            return Ok(());
        }
        self.has_unsent = true;
        self.bytes_sent += chunk.len() as u64;
        in_time(timer, self.timeout, async { session.write_body(chunk).await.map(drop) }).await
    }

    /// Ends the reply, and sends what is left of it.
    pub async fn finish(
        &mut self,
        trailers: Option<Box<HeaderMap>>,
        timer: &mut DeadlineTimer,
    ) -> Result<()> {
        let finishing = async {
            if let Some(trailers) = trailers {
                self.session.write_response_trailers(*trailers).await?;
            }
            self.session.finish_body().await
        };
        in_time(timer, self.timeout, finishing).await?;
        self.send(timer).await
    }

    pub async fn send(&mut self, timer: &mut DeadlineTimer) -> Result<()> {
        let Some(wire) = self.wire else { return Ok(()) };
        self.has_unsent = false;
        let sending =
            async { wire.send().await.or_err(ErrorType::WriteError, "sending the reply") };
        in_time(timer, self.timeout, sending).await
    }

    pub fn may_be_uploading(&mut self) -> bool {
        !self.has_stalled && !self.session.is_body_done()
    }

    /// After an early reply. Many clients lose that if their upload is reset, and some read
    /// nothing until they have sent all.
    pub async fn discard_upload(&mut self) {
        if self.wire.is_some() {
            // The connection reads the rest as it closes.
            return self.session.set_keepalive(None);
        }
        let reading = async {
            while let Ok(Ok(Some(_))) = timeout(LINGER, self.session.read_request_body()).await {}
        };
        self.room.place.while_idle(timeout(self.timeout, reading)).await;
    }

    /// A reply of the proxy's own.
    pub async fn reply(
        &mut self,
        status: u16,
        text: String,
        timer: &mut DeadlineTimer,
    ) -> Result<()> {
        let is_head_request = self.request().method == Method::HEAD;
        self.head(own_head(status, &text)?, is_head_request, timer).await?;
        if !is_head_request {
            self.body(text.into(), true, timer).await?;
        }
        self.finish(None, timer).await
    }
}

pub fn own_head(status: u16, text: &str) -> Result<Box<ResponseHeader>> {
    let mut head = ResponseHeader::build(status, Some(5))?;
    head.insert_header(CONTENT_TYPE, "text/plain; charset=utf-8")?;
    head.insert_header(CACHE_CONTROL, "no-store")?;
    head.insert_header(CONTENT_LENGTH, text.len())?;
    Ok(Box::new(head))
}

async fn in_time(
    timer: &mut DeadlineTimer,
    timeout: Duration,
    writing: impl Future<Output = Result<()>>,
) -> Result<()> {
    let written = timer.within(timeout, writing).await;
    written.unwrap_or_else(|| Err(Error::new(ErrorType::WriteTimedout))).map_err(Error::into_down)
}
