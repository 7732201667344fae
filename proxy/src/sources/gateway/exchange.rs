//! One request, from its head to its last byte: whose it is, where it goes, and how often.

use std::sync::Arc;
use std::time::Instant;

use pingora::protocols::http::ServerSession;
use pingora::{ErrorSource, ErrorType, Result, RetryType};

use super::Gateway;
use super::client::Client;
use super::faults::{Fault, Refusal};
use super::forwarded::{Caller, Peer};
use super::headers::{self, host_of};
use super::listener;
use super::origin::Need;
use super::referrals;
use super::relay::Relay;
use super::room::Room;
use super::tap::Tap;
use super::timer::DeadlineTimer;
use crate::model::PROOF_PATH;
use crate::model::observation::{Cost, Skipped};
use crate::model::referral::Assistant;

/// Of one request, counting those that an HTTP/2 origin says it never looked at.
const MAX_SENDS: usize = 3;
/// What Pingora keeps of a body, to send it again.
const REPEATABLE_BODY: u64 = 64 * 1024;

/// Counts as in flight until it is dropped, by a panic too.
pub struct Exchange<'a> {
    gateway: Arc<Gateway>,
    caller: &'a Caller,
    /// Only an agent's request has one.
    tap: Option<Box<Tap>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// The client has a whole reply.
    Whole,
    /// The reply stops short, and its framing shows that.
    Cut,
    /// The client is gone or stalled, or would take a close for the end of the reply.
    Broken,
}

impl<'a> Exchange<'a> {
    pub fn new(gateway: Arc<Gateway>, caller: &'a Caller) -> Self {
        gateway.outputs.in_flight.begin();
        Self { gateway, caller, tap: None }
    }

    pub async fn run(
        mut self,
        session: &mut ServerSession,
        room: Room<'_>,
        timer: &mut DeadlineTimer,
    ) -> Ending {
        let client = &mut Client::new(session, room, self.gateway.settings.timeouts.client);
        let ending = self.answer(client, timer).await;
        // What is left keeps no visitor out.
        drop(self);
        if ending == Ending::Whole && client.may_be_uploading() {
            Box::pin(client.discard_upload()).await;
        }
        ending
    }

    async fn answer(&mut self, client: &mut Client<'_>, timer: &mut DeadlineTimer) -> Ending {
        let site = match self.route(client) {
            Ok(site) => site,
            Err(refusal) => {
                return Box::pin(self.fail(client, Fault::Refused(refusal), timer)).await;
            }
        };
        if let Some(token) = &self.gateway.settings.sites[site].edge.token
            && client.request().uri.path() == PROOF_PATH
        {
            let replied = Box::pin(client.reply(200, format!("{token}\n"), timer)).await;
            return replied.map_or(Ending::Broken, |()| Ending::Whole);
        }
        let (began, referral) = (Instant::now(), self.classify(client, site));
        let fault = self.forward(client, site, timer).await.err().map(|error| {
            let fault = Fault::of(&error);
            self.gateway.note_fault(site, &fault, &error);
            fault
        });
        let cost = |client: &Client| {
            let answered = client.answer.map_or_else(Instant::now, |(_, at)| at);
            Cost {
                bytes: client.bytes_sent,
                waited: Some(answered.saturating_duration_since(began)),
            }
        };
        if let Some(tap) = self.tap.take() {
            tap.submit(client.request(), self.caller, (fault, cost(client)), site, &self.gateway);
        }
        let ending = match fault {
            Some(fault) => Box::pin(self.fail(client, fault, timer)).await,
            None => Ending::Whole,
        };
        if let Some((status, _)) = client.answer {
            self.gateway.metrics.sites[site].count(status, cost(client));
            if let Some(assistant) = referral {
                referrals::count(
                    assistant,
                    client.request(),
                    status,
                    &self.gateway.outputs.sites[site],
                );
            }
        }
        ending
    }

    fn route(&self, client: &mut Client) -> Result<usize, Refusal> {
        let Gateway { settings, outputs, .. } = &*self.gateway;
        // HTTP/2 carries many requests on one connection.
        let in_flight = outputs.in_flight.count();
        if !client.room.uploads.make_room(in_flight, listener::limit(settings)) {
            return Err(Refusal::Busy);
        }
        headers::admit(client.session.req_header_mut())?;
        // A site's public URL may lead back here.
        let site = settings.site_for_host(host_of(client.request()));
        site.filter(|index| settings.sites[*index].has_origin()).ok_or(Refusal::UnknownHost)
    }

    /// Gives the assistant that has sent a person.
    fn classify(&mut self, client: &Client, index: usize) -> Option<&'static Assistant> {
        let (Gateway { settings, outputs, .. }, request) = (&*self.gateway, client.request());
        let site = &outputs.sites[index];
        let is_own = outputs.marks.is_own_request(request);
        if !is_own {
            site.requests.add_one();
        }
        match settings.registry.classify(&request.headers) {
            Some(_) if is_own => site.skips.count(Skipped::OwnFetch),
            Some(claim) => {
                let mut tap = Box::new(Tap::new(claim, &self.gateway));
                if let Some(dedup) = &site.dedup {
                    tap.announce(&request.uri, dedup);
                }
                self.tap = Some(tap);
            }
            None => return referrals::sender_of(request, site),
        }
        None
    }

    async fn forward(
        &mut self,
        client: &mut Client<'_>,
        site: usize,
        timer: &mut DeadlineTimer,
    ) -> Result<()> {
        let (settings, origin) = (&self.gateway.settings, &self.gateway.origins[site]);
        let timeouts = &settings.timeouts;
        let mut need = Need {
            http1: headers::is_websocket(client.request()),
            fresh: false,
            recent: !client.request().method.is_idempotent(),
            first_stream: headers::length_of(client.request()) > REPEATABLE_BODY,
        };
        let mut sends = 0;
        loop {
            let from = client.request();
            let mut request = headers::to_upstream(from, origin.host_for(host_of(from)))?;
            Peer::of(self.caller, settings).forward(&mut request)?;
            let mut link = origin.link(need).await?;
            let tap = self.tap.as_deref_mut();
            let relayed =
                Relay { client, link: &mut link, tap, timeouts, timer }.run(request).await;
            let was_reused = link.is_reused;
            // A firewall may have forgotten the connection, and nothing else would show it.
            if let Err(error) = &relayed
                && !client.is_answered
                && matches!(Fault::of(error), Fault::Timeout | Fault::ClientLeft)
            {
                link.retire();
            }
            link.release(relayed.is_ok());
            let Err(error) = relayed else { return Ok(()) };
            sends += 1;
            if sends == MAX_SENDS
                || error.esource() != &ErrorSource::Upstream
                || !can_repeat(client)
            {
                return Err(error);
            }
            match (&error.retry, error.etype()) {
                (RetryType::Decided(true), ErrorType::H2Error) => {
                    need.first_stream |= sends + 1 == MAX_SENDS
                }
                (_, ErrorType::H2Downgrade) => need.http1 = true,
                // The origin may have closed it just as we wrote. A new one settles whether it did.
                (_, ErrorType::ReadError | ErrorType::ConnectionClosed)
                    if was_reused && client.request().method.is_idempotent() =>
                {
                    need.fresh = true;
                }
                _ => return Err(error),
            }
        }
    }

    async fn fail(
        &self,
        client: &mut Client<'_>,
        fault: Fault,
        timer: &mut DeadlineTimer,
    ) -> Ending {
        if let Fault::Refused(refusal) = fault {
            self.gateway.metrics.count(refusal);
            client.has_stalled = refusal == Refusal::SlowClient;
        }
        client.session.set_keepalive(None);
        match fault.answer() {
            Some((status, text)) if !client.is_answered => {
                let replied = client.reply(status, format!("{status}: {text}\n"), timer).await;
                replied.map_or(Ending::Broken, |()| Ending::Whole)
            }
            _ if fault.kind().is_none() => Ending::Broken,
            _ => match client.send(timer).await {
                Ok(()) if !client.ends_by_close => Ending::Cut,
                _ => Ending::Broken,
            },
        }
    }
}

impl Drop for Exchange<'_> {
    fn drop(&mut self) {
        self.gateway.outputs.in_flight.end();
    }
}

/// Whether the client has seen nothing yet, and all that it has sent is still at hand.
fn can_repeat(client: &Client) -> bool {
    let session = &client.session;
    !client.is_answered && (session.body_bytes_read() == 0 || session.get_retry_buffer().is_some())
}
