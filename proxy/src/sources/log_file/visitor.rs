//! Who made a logged request.

use std::net::IpAddr;

use crawlsight_config::{Claim, Settings};
use crawlsight_facts::formats::access_log::{Ending, Entry};
use http::{HeaderMap, HeaderName, HeaderValue};
use url::Url;

use crate::model::identity::{Credentials, SignedRequest};
use crate::model::referral::is_a_persons;
use crate::sources::marks::MarkReader;
use crate::util::address::{client_behind, is_among, is_masked};

const SIGNATURE_INPUT: &str = "signature-input";
const MAX_HEADERS: usize = 128;

pub enum Visitor {
    Agent(Claim),
    Other,
    Crawlsight,
}

impl Visitor {
    pub fn of(entry: &Entry, settings: &Settings, marks: &MarkReader) -> Self {
        let user_agent = entry.user_agent.as_bytes();
        if marks.is_own_line(entry) {
            return Self::Crawlsight;
        }
        let by_headers = || settings.registry.classify(&headers(entry)?);
        settings
            .registry
            .by_user_agent(user_agent)
            .or_else(by_headers)
            .map_or(Self::Other, Self::Agent)
    }
}

pub fn is_browsing(entry: &Entry) -> bool {
    matches!(&*entry.method, "GET" | "")
        && entry.ending != Ending::Abandoned
        && is_a_persons(&entry.user_agent)
}

pub fn credentials(entry: &Entry, settings: &Settings) -> Credentials {
    let address = client_address(entry, settings).filter(|address| !is_masked(*address));
    Credentials { address, at: entry.time, signed: signed(entry) }
}

/// `None` when the line names only a trusted proxy, whose address says nothing of the client.
pub fn client_address(entry: &Entry, settings: &Settings) -> Option<IpAddr> {
    let (peer, trusted) = (entry.client?, &settings.trusted_proxies);
    if !is_among(trusted, peer) {
        return Some(peer);
    }
    match settings.client_address_header.as_ref().and_then(|name| entry.header(name.as_str())) {
        Some(value) => client_behind(peer, value.rsplit(',').take(1), trusted),
        None => client_behind(peer, entry.forwarded_for.as_ref()?.rsplit(','), trusted),
    }
}

fn signed(entry: &Entry) -> Option<Box<SignedRequest>> {
    entry.header(SIGNATURE_INPUT)?;
    let target = entry.target.as_ref()?.to_string();
    let url = Url::parse(&format!("https://{}{target}", entry.host.as_ref()?));
    let (method, headers) = (entry.method.parse().ok()?, headers(entry)?);
    Some(Box::new(SignedRequest { method, url: url.ok()?, target, headers, is_from_log: true }))
}

fn headers(entry: &Entry) -> Option<HeaderMap> {
    let valid = entry.headers.iter().take(MAX_HEADERS).filter_map(|(name, value)| {
        Some((name.parse::<HeaderName>().ok()?, value.parse::<HeaderValue>().ok()?))
    });
    (!entry.headers.is_empty()).then(|| valid.collect())
}
