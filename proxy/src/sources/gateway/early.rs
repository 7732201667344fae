//! Times a reply that begins while an HTTP/2 client is still sending a body of declared length.
//!
//! At an error's head, curl ends its upload short. That is a protocol error, which resets the
//! stream and destroys whatever of the reply has not left. So an error leaves in one piece, or
//! after the upload. At the end of a success, curl stops reading, and its upload then stalls for
//! lack of window. So a short success leaves after the upload.

use std::collections::VecDeque;
use std::time::Duration;

use pingora::http::ResponseHeader;
use pingora::{Error, Result};
use tokio::time::{Instant, timeout_at};

use super::client::{Awaited, Client};
use super::headers;
use super::origin::{Event, Link};

/// Half of what a stream can send without waiting for its client.
const MAX_BYTES: usize = 32 * 1024;
const MAX_EVENTS: usize = 256;
/// Either side may be waiting for the other to get what is held.
const SILENCE: Duration = Duration::from_secs(1);

/// What the origin has said, and the client has not been told yet.
pub struct EarlyReply {
    events: VecDeque<Result<Event>>,
    bytes: usize,
    is_success: bool,
    has_ended: bool,
}

impl EarlyReply {
    pub fn needs_holding(client: &Client) -> bool {
        client.session.is_http2() && headers::length_of(client.request()) > 0
    }

    pub fn new(head: Box<ResponseHeader>, is_last: bool) -> Self {
        let is_success = head.status.is_success();
        let events = VecDeque::from([Ok(Event::Head(head, is_last))]);
        Self { events, bytes: 0, is_success, has_ended: is_last }
    }

    /// Goes on with the upload until the reply may leave, or `timeout` ends. True if there is more.
    pub async fn hold(
        &mut self,
        client: &mut Client<'_>,
        link: &mut Link,
        timeout: Duration,
    ) -> Result<bool> {
        let deadline = Instant::now() + timeout;
        loop {
            let is_full = self.bytes > MAX_BYTES || self.events.len() >= MAX_EVENTS;
            let may_leave =
                if self.is_success { is_full && !self.has_ended } else { self.has_ended };
            if may_leave {
                return Ok(true);
            }
            let (reads_reply, is_sending) = (!self.has_ended && !is_full, link.is_sending());
            let from_origin = async {
                if reads_reply {
                    return link.next().await;
                }
                link.flush().await;
                Ok(Event::Sent)
            };
            let either = async {
                tokio::select! {
                    biased;
                    event = from_origin, if reads_reply || is_sending => {
                        self.keep(event);
                        Ok(None)
                    }
                    piece = client.next(Awaited::Body), if !is_sending => piece,
                }
            };
            let until = deadline.min(Instant::now() + SILENCE);
            let piece = match timeout_at(until, either).await {
                Ok(piece) => piece,
                // The origin has refused the upload, and does not read it.
                Err(_) if is_sending && is_full && !self.is_success => {
                    link.stop_upload();
                    continue;
                }
                Err(_) => return Ok(true),
            };
            let Some((chunk, is_last)) = piece.map_err(Error::into_down)? else { continue };
            if link.takes_body() && link.write_body(chunk, is_last).await.is_err() {
                link.stop_upload();
            }
            if is_last || Instant::now() >= deadline {
                return Ok(!is_last);
            }
        }
    }

    pub fn next_event(&mut self) -> Option<Result<Event>> {
        self.events.pop_front()
    }

    fn keep(&mut self, event: Result<Event>) {
        match &event {
            Ok(Event::Sent) => return,
            Ok(Event::Body(chunk, is_last)) => {
                self.bytes += chunk.len();
                self.has_ended = *is_last;
            }
            Ok(Event::Head(..) | Event::End(_)) | Err(_) => self.has_ended = true,
        }
        self.events.push_back(event);
    }
}
