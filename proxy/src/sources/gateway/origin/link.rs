//! The origin's side of one request, in either protocol. Writing never waits, so a reply is heard
//! even from an origin that has stopped reading.

use std::sync::Arc;

use bytes::Bytes;
use futures::FutureExt;
use futures::future::{BoxFuture, OptionFuture};
use h2::SendStream;
use http::HeaderMap;
use pingora::http::{RequestHeader, ResponseHeader};
use pingora::protocols::http::v1::client::HttpSession as Http1Session;
use pingora::protocols::http::v2::client::Http2Session;
use pingora::protocols::http::v2::write_body;
use pingora::{Error, ErrorType, OkOrErr, Result};

use super::Server;
use crate::sources::gateway::wire::BufferedConn;

pub enum Event {
    /// All that was written has left, or never will.
    Sent,
    /// These two come with whether the reply ends there.
    Head(Box<ResponseHeader>, bool),
    Body(Bytes, bool),
    End(Option<Box<HeaderMap>>),
}

pub struct Link {
    pub is_reused: bool,
    server: Arc<Server>,
    protocol: Protocol,
    upload: Upload,
    has_written_all: bool,
    is_retired: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Upload {
    Ready,
    Sending,
    /// The origin takes no more. Its reply, or the lack of one, will say why.
    Stopped,
}

#[expect(clippy::large_enum_variant, reason = "a box would cost the common case an allocation")]
enum Protocol {
    Http1(Http1Session, BufferedConn),
    Http2(Box<Http2>),
}

struct Http2 {
    session: Http2Session,
    /// Gives the stream back once the last piece of the body has left.
    sending: Option<BoxFuture<'static, Result<SendStream<Bytes>>>>,
    stream: Option<SendStream<Bytes>>,
}

impl Link {
    pub(super) fn http1(server: Arc<Server>, wire: BufferedConn, is_reused: bool) -> Self {
        Self::new(server, Protocol::Http1(Http1Session::new(wire.for_session()), wire), is_reused)
    }

    pub(super) fn http2(server: Arc<Server>, session: Http2Session, is_reused: bool) -> Self {
        let http2 = Http2 { session, sending: None, stream: None };
        Self::new(server, Protocol::Http2(Box::new(http2)), is_reused)
    }

    fn new(server: Arc<Server>, protocol: Protocol, is_reused: bool) -> Self {
        Self {
            is_reused,
            server,
            protocol,
            upload: Upload::Ready,
            has_written_all: false,
            is_retired: false,
        }
    }

    pub fn is_http2(&self) -> bool {
        matches!(self.protocol, Protocol::Http2(_))
    }

    pub fn is_tls(&self) -> bool {
        self.server.is_tls()
    }

    /// Whether [`Link::write_body`] may be called. After it, this waits for [`Event::Sent`].
    pub fn takes_body(&self) -> bool {
        self.upload == Upload::Ready
    }

    pub fn is_sending(&self) -> bool {
        self.upload == Upload::Sending
    }

    /// The origin gets no more of the body.
    pub fn stop_upload(&mut self) {
        self.upload = Upload::Stopped;
    }

    pub async fn write_head(&mut self, request: Box<RequestHeader>, has_body: bool) -> Result<()> {
        self.has_written_all = !has_body;
        match &mut self.protocol {
            Protocol::Http1(session, wire) => {
                session.write_request_header(request).await?;
                if !matches!(wire.send().now_or_never(), Some(Ok(()))) {
                    self.upload = Upload::Sending;
                }
            }
            Protocol::Http2(http2) => {
                // On a shared connection that has just ended, nothing was sent.
                http2.session.write_request_header(request, !has_body).map_err(|mut error| {
                    error.set_retry(self.is_reused);
                    error
                })?;
                http2.stream = http2.session.take_request_body_writer();
            }
        }
        Ok(())
    }

    pub async fn write_body(&mut self, chunk: Bytes, is_last: bool) -> Result<()> {
        (self.upload, self.has_written_all) = (Upload::Sending, is_last);
        match &mut self.protocol {
            Protocol::Http1(session, _) => {
                // An empty chunk would end the body.
                if !chunk.is_empty() {
                    session.write_body(&chunk).await?;
                }
                if is_last {
                    session.finish_body().await?;
                }
            }
            Protocol::Http2(http2) => {
                let mut stream =
                    http2.stream.take().or_err(ErrorType::InternalError, "no stream")?;
                http2.sending = Some(Box::pin(async move {
                    write_body(&mut stream, chunk, is_last, None).await.map(|()| stream)
                }));
            }
        }
        Ok(())
    }

    /// May be cancelled.
    pub async fn next(&mut self) -> Result<Event> {
        let is_sending = self.upload == Upload::Sending;
        let has_left = match &mut self.protocol {
            Protocol::Http1(session, wire) => tokio::select! {
                biased;
                sent = wire.send(), if is_sending => sent.is_ok(),
                event = next_of_http1(session) => return event,
            },
            Protocol::Http2(http2) => {
                let Http2 { session, sending, stream } = &mut **http2;
                let sent = tokio::select! {
                    biased;
                    Some(sent) = OptionFuture::from(sending.as_mut()), if is_sending => sent,
                    event = next_of_http2(session) => return event,
                };
                (*sending, *stream) = (None, sent.ok());
                stream.is_some()
            }
        };
        self.upload = if has_left { Upload::Ready } else { Upload::Stopped };
        Ok(Event::Sent)
    }

    /// Whether [`Link::next_in_place`] may be called. Most replies end with their first piece.
    pub fn is_amid_a_body(&self) -> bool {
        !self.is_sending()
            && matches!(&self.protocol, Protocol::Http1(it, _) if it.body_bytes_received() > 0)
    }

    /// The next piece of the body, in the buffer that it was read into. May be cancelled.
    pub async fn next_in_place(&mut self) -> Result<Option<&[u8]>> {
        match &mut self.protocol {
            Protocol::Http1(session, _) => session.read_body_ref().await,
            Protocol::Http2(_) => Err(Error::new(ErrorType::InternalError)),
        }
    }

    /// Waits for what was written to leave, once the reply has ended. False if it never will.
    /// May be cancelled.
    pub async fn flush(&mut self) -> bool {
        if self.upload == Upload::Sending {
            let has_left = match &mut self.protocol {
                Protocol::Http1(_, wire) => wire.send().await.is_ok(),
                Protocol::Http2(http2) => {
                    let sent = OptionFuture::from(http2.sending.as_mut()).await;
                    (http2.sending, http2.stream) = (None, sent.and_then(Result::ok));
                    http2.stream.is_some()
                }
            };
            self.upload = if has_left { Upload::Ready } else { Upload::Stopped };
        }
        self.takes_body()
    }

    /// After a 101: the connection, and what the origin has already sent on it.
    pub fn take_over(&mut self) -> Option<(BufferedConn, Bytes)> {
        let Protocol::Http1(session, wire) = &mut self.protocol else { return None };
        let early = session.read_body_bytes().now_or_never().and_then(|read| read.ok().flatten());
        Some((wire.clone(), early.unwrap_or_default()))
    }

    /// Gives the connection no more requests. Those under way go on.
    pub fn retire(&mut self) {
        self.is_retired = true;
        if let Protocol::Http2(http2) = &self.protocol {
            http2.session.conn.mark_shutdown();
        }
    }

    /// Keeps the connection for another request, if this one left it clean.
    pub fn release(self, has_ended: bool) {
        match self.protocol {
            Protocol::Http1(mut session, wire) => {
                let is_clean = has_ended && self.has_written_all && self.upload == Upload::Ready;
                if !is_clean || self.is_retired {
                    return;
                }
                session.respect_keepalive();
                if session.will_keepalive() && session.reuse().now_or_never().flatten().is_some() {
                    self.server.keep(wire);
                }
            }
            Protocol::Http2(http2) => self.server.keep_http2(http2.session),
        }
    }
}

async fn next_of_http1(session: &mut Http1Session) -> Result<Event> {
    if session.get_status().is_none_or(|status| status.is_informational()) {
        let head = session.read_resp_header_parts().await?;
        let is_last = !head.status.is_informational() && session.is_body_done();
        return Ok(Event::Head(head, is_last));
    }
    Ok(match session.read_body_bytes().await? {
        Some(chunk) => Event::Body(chunk, session.is_body_done()),
        None => Event::End(None),
    })
}

async fn next_of_http2(session: &mut Http2Session) -> Result<Event> {
    if session.response_header().is_none() {
        session.read_response_header().await?;
        let head =
            session.response_header().cloned().or_err(ErrorType::InternalError, "no head")?;
        return Ok(Event::Head(Box::new(head), session.check_response_end_or_error()?));
    }
    Ok(match session.read_response_body().await? {
        Some(chunk) => Event::Body(chunk, false),
        None => Event::End(session.read_trailers().await?.map(Box::new)),
    })
}
