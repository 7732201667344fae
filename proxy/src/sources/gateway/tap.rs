//! Keeps what an agent is sent, up to a cap, and hands it to the audit when the request ends.

use std::time::{Duration, SystemTime};

use bytes::Bytes;
use crawlsight_config::Claim;
use crawlsight_facts::http::head::detached;
use crawlsight_facts::outcome::Outcome;
use crawlsight_facts::{Answer, BodyKind, Gap, Persona};
use http::header::{
    ACCEPT, ACCEPT_ENCODING, ACCEPT_LANGUAGE, AUTHORIZATION, CONTENT_TYPE, COOKIE, USER_AGENT, VIA,
};
use http::{HeaderMap, HeaderName, HeaderValue};
use pingora::http::{RequestHeader, ResponseHeader};
use url::Url;
use xxhash_rust::xxh3::Xxh3Default;

use super::Gateway;
use super::faults::Fault;
use super::forwarded::{Caller, Peer};
use super::headers::host_of;
use crate::model::identity::{Credentials, SignedRequest};
use crate::model::observation::{
    Cost, Dropped, Observation, Observed, RequestHead, Response, Skipped, Via,
};
use crate::sources::dedup::{Deduplicator, RequestKey};
use crate::util::byte_budget::BytePermit;

/// Of a header that is replayed. No real agent comes near it.
const MAX_HEADER: usize = 1024;
/// Enough of a JSON or XML reply to tell whether it is a refusal.
const GLANCE: usize = 16 * 1024;
/// Up to here the queue's length bounds what heads hold. Beyond, they count against its bytes.
const USUAL_HEADS: usize = 8 * 1024;
/// A client that leaves this long after the last of a page has come was waiting for the rest.
const STALL: Duration = Duration::from_secs(1);
/// Past this, a pause may be the client's own, which has stopped reading.
const FITS_A_SOCKET: usize = 64 * 1024;

pub struct Tap {
    claim: Claim,
    at: SystemTime,
    /// Its place among the requests that a followed log may repeat.
    sighting: Option<RequestKey>,
    cap: usize,
    is_out_of_memory: bool,
    has_ended: bool,
    /// When the last part of a page came, while more is to come.
    awaits_body: Option<SystemTime>,
    /// Why the body is not a page, if its type says so.
    not_a_page: Option<Gap>,
    response: Option<Response>,
    /// Fed while each chunk is still in the processor's cache.
    hash: Xxh3Default,
    held: BytePermit,
}

impl Tap {
    pub fn new(claim: Claim, gateway: &Gateway) -> Self {
        Self {
            claim,
            at: SystemTime::now(),
            sighting: None,
            cap: gateway.settings.audit.max_body,
            is_out_of_memory: false,
            has_ended: false,
            awaits_body: None,
            not_a_page: None,
            response: None,
            hash: Xxh3Default::new(),
            held: gateway.outputs.observations.empty_permit(),
        }
    }

    pub fn announce(&mut self, uri: &http::Uri, dedup: &Deduplicator) {
        let target = uri.path_and_query().map_or("/", |target| target.as_str());
        let request_key = RequestKey::new(&self.claim.agent.token, target, self.at);
        dedup.proxy_began(*self.sighting.insert(request_key));
    }

    pub fn saw_head(&mut self, head: &ResponseHeader, is_head_request: bool) {
        let content_type = head.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let media_type = content_type.unwrap_or_default().split(';').next().unwrap_or_default();
        let media_type = media_type.trim().to_ascii_lowercase();
        let status = head.status.as_u16();
        let mut gap = (is_head_request || matches!(status, 101 | 206)).then_some(Gap::NoBody);
        let not_a_page = || Some(Gap::NotAPage(crawlsight_facts::text::excerpt(&media_type, 60)));
        match BodyKind::of(&media_type) {
            BodyKind::Html | BodyKind::Markdown | BodyKind::PlainText | BodyKind::Unlabelled => {}
            BodyKind::Data => (self.cap, self.not_a_page) = (GLANCE, not_a_page()),
            BodyKind::Unknown | BodyKind::Other => gap = gap.or_else(not_a_page),
        }
        self.awaits_body = (status == 200 && gap.is_none()).then(SystemTime::now);
        let headers = detached(&head.headers);
        self.response = Some(Response { status, headers, chunks: Vec::new(), digest: 0, gap });
    }

    pub fn saw_end(&mut self) {
        (self.has_ended, self.awaits_body) = (true, None);
    }

    pub fn saw_body(&mut self, chunk: &Bytes) {
        let Some(response) = &mut self.response else { return };
        if response.gap.is_some() || chunk.is_empty() {
            return;
        }
        let is_early = self.held.bytes() + chunk.len() < FITS_A_SOCKET;
        self.awaits_body = self.awaits_body.filter(|_| is_early).map(|_| SystemTime::now());
        let room = self.cap.saturating_sub(self.held.bytes());
        let kept = chunk.slice(..chunk.len().min(room));
        // A chunk costs its handle too, which matters when an origin sends a byte at a time.
        if !self.held.grow(kept.len(), size_of::<Bytes>()) {
            self.is_out_of_memory = true;
            response.gap = Some(Gap::Unreadable("the audit had no memory to spare".into()));
            return;
        }
        self.hash.update(&kept);
        response.chunks.push(kept);
        if chunk.len() > room {
            response.gap = self.not_a_page.take().or(Some(Gap::Oversized(self.cap)));
        }
    }

    pub fn submit(
        mut self,
        request: &RequestHeader,
        caller: &Caller,
        (fault, cost): (Option<Fault>, Cost),
        site: usize,
        gateway: &Gateway,
    ) {
        let Gateway { settings, outputs, .. } = gateway;
        let is_signed = request.headers.contains_key("signature-input");
        let kept = self.response.iter().map(|response| &response.headers);
        let kept = kept.chain(is_signed.then_some(&request.headers)).flatten();
        let heads = kept.fold(request.raw_path().len(), |sum, (name, value)| {
            sum + name.as_str().len() + value.len() + size_of::<(HeaderName, HeaderValue)>()
        });
        if heads > USUAL_HEADS && !self.held.grow(0, heads) {
            return outputs.observations.drops.count(Dropped::Memory);
        }
        if self.is_out_of_memory {
            outputs.observations.drops.count(Dropped::Memory);
        }
        let has_stalled = |head: SystemTime| head.elapsed().is_ok_and(|waited| waited >= STALL);
        let is_abandoned = matches!(fault, Some(Fault::ClientLeft))
            && (self.response.is_none() || self.awaits_body.is_some_and(has_stalled));
        let response = match (self.response, fault.and_then(Fault::gap)) {
            _ if is_abandoned => Err(Gap::Abandoned),
            (Some(mut response), _) => {
                if fault.is_some() && !self.has_ended {
                    response.gap.get_or_insert(Gap::Cut);
                }
                Ok(Response { digest: self.hash.digest(), ..response })
            }
            (None, Some(gap)) => Err(gap),
            (None, None) => return outputs.sites[site].skips.count(Skipped::ClientLeft),
        };
        if let Some((request_key, dedup)) = self.sighting.zip(outputs.sites[site].dedup.as_ref())
            && !is_abandoned
            && response
                .as_ref()
                .ok()
                .is_none_or(|sent| Outcome::of_status(sent.status).is_refusal())
        {
            dedup.proxy_saw_refusal(request_key);
        }
        let headers = &request.headers;
        let peer = Peer::of(caller, settings);
        let address = peer.client_address(headers);
        let route = &outputs.sites[site].route;
        let path = request.uri.path_and_query().map_or("/", |path| path.as_str());
        let url_under = |host: &str| {
            let root = Url::parse(&format!("{}://{host}", peer.scheme(headers)));
            crawlsight_facts::http::scope::under(&root.unwrap_or_else(|_| route.root()), path)
        };
        let host = host_of(request);
        let signed = is_signed.then(|| {
            Box::new(SignedRequest {
                method: request.method.clone(),
                url: url_under(host),
                target: path.to_owned(),
                headers: headers.clone(),
                is_from_log: false,
            })
        });
        let head = RequestHead {
            claim: self.claim,
            credentials: Credentials { address, at: self.at, signed },
            method: request.method.clone(),
            url: url_under(gateway.origins[site].host_for(host).unwrap_or(host)),
            persona: Persona {
                user_agent: text(headers, USER_AGENT).unwrap_or_default(),
                accept: text(headers, ACCEPT),
                language: text(headers, ACCEPT_LANGUAGE),
                address,
            },
            accept_encoding: accepted_codings(headers),
            is_relayed: headers.contains_key(VIA) || headers.contains_key("cdn-loop"),
            has_cookie: headers.contains_key(COOKIE),
            has_authorization: headers.contains_key(AUTHORIZATION),
        };
        let cost =
            if is_abandoned { Cost { waited: self.at.elapsed().ok(), ..cost } } else { cost };
        let response = match is_abandoned {
            true => Observed::Status(Box::new(Answer::abandoned(self.at.elapsed().ok()))),
            false => Observed::Captured(response, self.held),
        };
        outputs.observations.try_send(Observation { site, head, via: Via::Proxy, response, cost });
    }
}

/// The list may be spread over several lines. One that is too long to keep rules nothing out.
fn accepted_codings(headers: &HeaderMap) -> Option<String> {
    let lines = headers.get_all(ACCEPT_ENCODING).iter().map(|line| line.to_str().ok());
    let lines: Vec<&str> = lines.collect::<Option<_>>()?;
    Some(lines.join(", ")).filter(|list| !lines.is_empty() && list.len() <= MAX_HEADER)
}

fn text(headers: &HeaderMap, name: HeaderName) -> Option<String> {
    let bytes = headers.get(name)?.as_bytes();
    Some(String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_HEADER)]).into_owned())
}
