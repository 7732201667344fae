//! Carries one request to one connection of the origin, and the reply back, both at once.

use std::time::Duration;

use crawlsight_config::Timeouts;
use http::header::{CONTENT_LENGTH, EXPECT};
use http::{HeaderMap, Method, Version};
use pingora::http::{RequestHeader, ResponseHeader};
use pingora::protocols::http::v1::common::is_expect_continue_req;
use pingora::{Error, ErrorType, Result};

use super::client::{Awaited, Client};
use super::early::EarlyReply;
use super::origin::{Event, Link};
use super::tap::Tap;
use super::timer::DeadlineTimer;
use super::{headers, tunnel};

pub struct Relay<'a, 'b> {
    pub client: &'a mut Client<'b>,
    pub link: &'a mut Link,
    pub tap: Option<&'a mut Tap>,
    pub timeouts: &'a Timeouts,
    pub timer: &'a mut DeadlineTimer,
}

impl Relay<'_, '_> {
    pub async fn run(mut self, request: Box<RequestHeader>) -> Result<()> {
        let mut is_uploading = self.ask(request).await?;
        let sends_stream = headers::is_stream(&self.client.request().headers);
        let mut is_stream =
            sends_stream || headers::accepts_event_stream(&self.client.request().headers);
        let has_length = self.client.request().headers.contains_key(CONTENT_LENGTH);
        let (mut is_success, mut early) = (false, None::<EarlyReply>);
        let mut owes_continue = !self.link.is_http2()
            && self.client.request().version == Version::HTTP_11
            && is_expect_continue_req(self.client.request());
        let trailers = loop {
            let awaited = match (is_uploading, self.link.takes_body()) {
                (true, true) => Awaited::Body,
                (true, false) => Awaited::Nothing,
                (false, _) => Awaited::Departure,
            };
            // Any client can name a stream's type, so that alone does not excuse a silent upload.
            let may_pause = !has_length
                && (self.client.is_answered || (sends_stream && self.client.session.is_http2()));
            let is_due = awaited == Awaited::Body && !may_pause;
            let (timeout, late) = self.timeout(is_due && !owes_continue, is_stream && !is_due);
            let (link, client) = (&mut *self.link, &mut *self.client);
            // The audit keeps an agent's reply, and an HTTP/2 connection what it has yet to send.
            let needs_no_copy = self.tap.is_none() && client.wire.is_some();
            let from_origin = async move {
                if needs_no_copy && link.is_amid_a_body() {
                    let piece = link.next_in_place().await?;
                    return Ok(piece.map_or(Step::Origin(Event::End(None)), Step::InPlace));
                }
                link.next().await.map(Step::Origin)
            };
            // The origin comes first, so that all it has ready leaves for the client together.
            let either = async {
                if let Some(event) = early.as_mut().and_then(EarlyReply::next_event) {
                    return event.map(Step::Origin).map_err(Error::into_up);
                }
                tokio::select! {
                    biased;
                    step = from_origin => step.map_err(Error::into_up),
                    piece = client.next(awaited) => piece.map(Step::Client).map_err(Error::into_down),
                }
            };
            match self.timer.within(timeout, either).await.ok_or_else(late)?? {
                Step::Client(None) | Step::Origin(Event::Sent) => {}
                Step::Client(Some((chunk, is_last))) => {
                    (is_uploading, owes_continue) = (!is_last, false);
                    self.link.write_body(chunk, is_last).await.map_err(Error::into_up)?;
                }
                Step::Origin(Event::Head(head, _)) if head.status == 101 => {
                    return Box::pin(self.switch_protocols(head)).await;
                }
                Step::Origin(Event::Head(mut head, _)) if head.status.is_informational() => {
                    owes_continue &= head.status != 100;
                    headers::to_downstream(&mut head, false);
                    self.client.interim(head, self.timer).await?;
                }
                Step::Origin(Event::Head(head, is_last)) => {
                    is_stream |= headers::is_stream(&head.headers);
                    is_success = head.status.is_success();
                    let is_last = is_last || headers::is_bodiless(&head, self.client.request());
                    if is_uploading
                        && early.is_none()
                        && !is_stream
                        && EarlyReply::needs_holding(self.client)
                    {
                        let reply = early.insert(EarlyReply::new(head, is_last));
                        let holding = reply.hold(self.client, self.link, self.timeouts.client);
                        is_uploading = Box::pin(holding).await?;
                        continue;
                    }
                    self.pass_head(head, is_last).await?;
                    if is_last {
                        break None;
                    }
                }
                Step::Origin(Event::Body(chunk, is_last)) => {
                    if let Some(tap) = &mut self.tap {
                        tap.saw_body(&chunk);
                    }
                    self.client.body(chunk, is_last, self.timer).await?;
                    if is_last {
                        break None;
                    }
                }
                Step::InPlace(chunk) => self.client.body_in_place(chunk, self.timer).await?,
                Step::Origin(Event::End(trailers)) => break trailers,
            }
        };
        self.finish(trailers).await?;
        if is_success && !owes_continue && (is_uploading || !self.link.takes_body()) {
            Box::pin(self.complete_upload(is_uploading)).await;
        }
        Ok(())
    }

    /// An origin may accept an upload before it has read it, and then wants the rest. The client
    /// has its reply, so a failure only ends this, and so does a visitor who needs the room.
    async fn complete_upload(&mut self, mut has_more: bool) -> Option<()> {
        let (upload, place) = (self.client.room.uploads.enter(), self.client.room.place);
        while self.timer.within(self.timeouts.origin, self.link.flush()).await? && has_more {
            let piece = self.timer.within(self.timeouts.client, self.client.next(Awaited::Body));
            let piece = upload.while_idle(place.while_idle(piece), || true).await??;
            upload.set_busy();
            if let Some((chunk, is_last)) = piece?.ok()? {
                has_more = !is_last;
                self.link.write_body(chunk, is_last).await.ok()?;
            }
        }
        Some(())
    }

    /// Sends the head, and what an earlier attempt read of the body. True if there is more.
    async fn ask(&mut self, mut request: Box<RequestHeader>) -> Result<bool> {
        let has_body = !self.client.session.is_body_empty();
        let from = self.client.request();
        if self.link.is_http2() {
            headers::for_http2(&mut request, from, self.link.is_tls()).map_err(Error::into_down)?;
            // Such an origin's own 100 never reaches us.
            if is_expect_continue_req(from) {
                request.remove_header(&EXPECT);
                self.client
                    .interim(Box::new(ResponseHeader::build(100, None)?), self.timer)
                    .await?;
            }
        } else {
            headers::for_http1(&mut request, from, has_body)?;
        }
        let may_be_repeated = request.method.is_idempotent() || self.link.is_http2();
        self.link.write_head(request, has_body).await.map_err(Error::into_up)?;
        if !has_body {
            return Ok(false);
        }
        let session = &mut *self.client.session;
        if may_be_repeated {
            session.enable_retry_buffering();
        }
        let Some(read) = session.get_retry_buffer() else { return Ok(true) };
        let is_last = session.is_body_done();
        self.link.write_body(read, is_last).await.map_err(Error::into_up)?;
        Ok(!is_last)
    }

    /// How long nothing may happen, and the error that blames whoever is being waited for.
    fn timeout(&self, owes_body: bool, is_stream: bool) -> (Duration, fn() -> Box<Error>) {
        let (client, timeouts) = (&self.client, self.timeouts);
        if client.has_unsent() || (owes_body && !client.is_answered) {
            return (timeouts.client, || Error::new_down(ErrorType::ReadTimedout));
        }
        // A client that has closed its side is most likely gone, and a stream may be quiet.
        if is_stream && client.has_half_closed {
            return (timeouts.origin, || Error::new_down(ErrorType::ConnectionClosed));
        }
        let silence = if is_stream { timeouts.stream } else { timeouts.origin };
        (silence, || Error::new_up(ErrorType::ReadTimedout))
    }

    async fn pass_head(&mut self, mut head: Box<ResponseHeader>, is_last: bool) -> Result<()> {
        if let Some(tap) = &mut self.tap {
            tap.saw_head(&head, self.client.request().method == Method::HEAD);
        }
        if !self.link.is_http2() && headers::announces_stray_body(&head) {
            self.link.retire();
        }
        headers::to_downstream(&mut head, self.link.is_http2() && self.client.session.is_http2());
        self.client.head(head, is_last, self.timer).await
    }

    async fn finish(&mut self, trailers: Option<Box<HeaderMap>>) -> Result<()> {
        if let Some(tap) = &mut self.tap {
            tap.saw_end();
        }
        self.client.finish(trailers, self.timer).await
    }

    async fn switch_protocols(mut self, head: Box<ResponseHeader>) -> Result<()> {
        let is_asked_for = headers::is_websocket(self.client.request());
        let (true, Some(client), Some((origin, early))) =
            (is_asked_for, self.client.wire, self.link.take_over())
        else {
            return Err(Error::new_up(ErrorType::InvalidHTTPHeader));
        };
        self.pass_head(head, false).await?;
        self.client.body(early, false, self.timer).await?;
        self.client.send(self.timer).await?;
        tunnel::join(client, &origin, self.timeouts.stream).await;
        Ok(())
    }
}

enum Step<'a> {
    Origin(Event),
    /// A piece of the reply's body that nothing keeps.
    InPlace(&'a [u8]),
    Client(Option<(bytes::Bytes, bool)>),
}
