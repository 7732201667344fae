//! The request path: Pingora's hooks. Bytes pass unchanged, and nothing here waits for the audit.

mod deployment;
mod drain;
mod faults;
pub mod forwarded;
mod listener;
mod origin;
mod tap;

use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use async_trait::async_trait;
use bytes::Bytes;
use crawlsight_gather::MARKER;
use http::header::{ACCEPT, CACHE_CONTROL, CONTENT_LENGTH, CONTENT_TYPE, HOST, TRANSFER_ENCODING};
use http::{Method, Version};
use pingora::http::{RequestHeader, ResponseHeader};
use pingora::proxy::{FailToProxy, ProxyHttp, Session};
use pingora::upstreams::peer::HttpPeer;
use pingora::{Error, ErrorType, Result};

pub use deployment::Deployment;
pub use drain::Connections;
use faults::Fault;
use forwarded::Peer;
pub use listener::{Socket, serve};
use tap::Tap;

use crate::monitor::{PROOF_PATH, Skipped};

/// Pingora's default lets one failing request reach the origin sixteen times.
const MAX_ATTEMPTS: usize = 3;

pub struct Gateway {
    current: Arc<ArcSwap<Deployment>>,
}

/// One request's state.
pub struct Exchange {
    deployment: Arc<Deployment>,
    site: Option<usize>,
    failed_connections: usize,
    /// Only an agent's request has one.
    tap: Option<Box<Tap>>,
}

impl Gateway {
    pub fn new(current: Arc<ArcSwap<Deployment>>) -> Self {
        Self { current }
    }
}

impl Exchange {
    fn site(&self) -> Result<usize> {
        self.site.ok_or_else(|| Error::new(ErrorType::HTTPStatus(421)))
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        self.deployment.monitor.metrics.in_flight.dec();
    }
}

#[async_trait]
impl ProxyHttp for Gateway {
    type CTX = Exchange;

    fn new_ctx(&self) -> Exchange {
        let deployment = self.current.load_full();
        deployment.monitor.metrics.in_flight.inc();
        Exchange { deployment, site: None, failed_connections: 0, tap: None }
    }

    /// Leaves out Pingora's compression module.
    fn init_downstream_modules(&self, _: &mut pingora::modules::http::HttpModules) {}

    async fn request_filter(&self, session: &mut Session, exchange: &mut Exchange) -> Result<bool> {
        let monitor = &exchange.deployment.monitor;
        set_client_limits(session, &monitor.settings.timeouts);
        let request = session.req_header();
        exchange.site = monitor.settings.site_for_host(host_of(request));
        let site = &monitor.sites()[exchange.site()?];

        if let Some(token) = &site.settings().edge.token
            && request.uri.path() == PROOF_PATH
        {
            reply(session, 200, format!("{token}\n")).await?;
            return Ok(true);
        }
        let is_own = request.headers.contains_key(MARKER);
        if !is_own {
            site.requests.inc();
        }
        match monitor.settings.registry.classify(&request.headers) {
            Some(_) if is_own => site.skip(Skipped::OwnFetch),
            Some(claim) => {
                let mut tap = Box::new(Tap::new(claim, monitor));
                if let Some(sightings) = exchange.deployment.logs.sightings(exchange.site()?) {
                    tap.announce(&request.uri, sightings);
                }
                exchange.tap = Some(tap);
            }
            None => {}
        }
        Ok(false)
    }

    async fn upstream_peer(
        &self,
        session: &mut Session,
        exchange: &mut Exchange,
    ) -> Result<Box<HttpPeer>> {
        let timeouts = &exchange.deployment.monitor.settings.timeouts;
        let wants_events =
            memchr::memmem::find(session.get_header_bytes(ACCEPT), b"text/event-stream").is_some();
        let silence = if wants_events || session.is_upgrade_req() {
            timeouts.stream
        } else {
            timeouts.origin
        };
        exchange.deployment.origins[exchange.site()?].peer(timeouts, silence).await
    }

    fn fail_to_connect(
        &self,
        _: &mut Session,
        peer: &HttpPeer,
        exchange: &mut Exchange,
        mut error: Box<Error>,
    ) -> Box<Error> {
        exchange.failed_connections += 1;
        if let Some(site) = exchange.site {
            let addresses = exchange.deployment.origins[site].pass_over(peer);
            error.set_retry(exchange.failed_connections < addresses);
        }
        error
    }

    async fn upstream_request_filter(
        &self,
        session: &mut Session,
        request: &mut RequestHeader,
        exchange: &mut Exchange,
    ) -> Result<()> {
        let host = host_of(session.req_header());
        Peer::of(session, &exchange.deployment.monitor.settings).forward(request)?;
        match exchange.deployment.origins[exchange.site()?].host_for(host) {
            Some(other) => request.insert_header(HOST, other),
            None => Ok(()),
        }
    }

    async fn response_filter(
        &self,
        session: &mut Session,
        response: &mut ResponseHeader,
        exchange: &mut Exchange,
    ) -> Result<()> {
        if response.status.is_informational() && response.status != 101 {
            return Ok(());
        }
        if let Some(tap) = &mut exchange.tap {
            tap.saw_head(response, session.req_header().method == Method::HEAD);
        }
        // It describes the origin's connection, not ours.
        response.remove_header("keep-alive");
        if session.req_header().version == Version::HTTP_10
            && response.remove_header(&TRANSFER_ENCODING).is_some()
        {
            session.set_keepalive(None);
        }
        Ok(())
    }

    fn response_body_filter(
        &self,
        _: &mut Session,
        chunk: &mut Option<Bytes>,
        is_last: bool,
        exchange: &mut Exchange,
    ) -> Result<Option<Duration>> {
        if let Some(tap) = &mut exchange.tap {
            tap.saw_body(chunk.as_ref(), is_last);
        }
        Ok(None)
    }

    async fn fail_to_proxy(
        &self,
        session: &mut Session,
        error: &Error,
        exchange: &mut Exchange,
    ) -> FailToProxy {
        let fault = Fault::of(error);
        if let Some(site) = exchange.site {
            exchange.deployment.note_fault(site, &fault, error);
        }
        let answer = fault.answer().filter(|_| {
            session
                .response_written()
                .is_none_or(|sent| sent.status.is_informational() && sent.status != 101)
        });
        if let Some((status, text)) = answer {
            session.set_keepalive(None);
            reply(session, status, format!("{status}: {text}\n")).await.ok();
        }
        FailToProxy {
            error_code: answer.map_or(0, |(status, _)| status),
            can_reuse_downstream: false,
        }
    }

    fn suppress_error_log(&self, _: &Session, _: &Exchange, _: &Error) -> bool {
        true
    }

    async fn logging(&self, session: &mut Session, error: Option<&Error>, exchange: &mut Exchange) {
        if let (Some(tap), Some(site)) = (exchange.tap.take(), exchange.site) {
            tap.submit(session, error.map(Fault::of), site, &exchange.deployment);
        }
    }
}

fn set_client_limits(session: &mut Session, timeouts: &crawlsight_config::Timeouts) {
    let silence = if session.is_upgrade_req() { timeouts.stream } else { timeouts.client };
    session.set_read_timeout(Some(silence));
    session.set_write_timeout(Some(timeouts.client));
    session.set_pipelining_enabled(true);
    if session.get_keepalive().is_some() {
        // Zero would mean for ever.
        session.set_keepalive(Some(timeouts.keep_alive.as_secs().max(1)));
    }
    if session.req_header().version == Version::HTTP_10 {
        session.set_ignore_info_resp(true);
    }
}

fn host_of(request: &RequestHeader) -> &str {
    let in_target = request.uri.authority().map(http::uri::Authority::as_str);
    in_target.or_else(|| request.headers.get(HOST)?.to_str().ok()).unwrap_or_default()
}

async fn reply(session: &mut Session, status: u16, text: String) -> Result<()> {
    let mut head = ResponseHeader::build(status, Some(3))?;
    head.insert_header(CONTENT_TYPE, "text/plain; charset=utf-8")?;
    head.insert_header(CACHE_CONTROL, "no-store")?;
    head.insert_header(CONTENT_LENGTH, text.len())?;
    let body = (session.req_header().method != Method::HEAD).then(|| text.into());
    session.write_response_header(Box::new(head), false).await?;
    session.write_response_body(body, true).await
}
