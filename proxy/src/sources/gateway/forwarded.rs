//! Forwarded headers: believed from trusted proxies, and replaced for everyone else.

use std::net::IpAddr;

use crawlsight_config::Settings;
use http::{HeaderMap, HeaderName, HeaderValue};
use pingora::http::RequestHeader;

use crate::util::address::{client_behind, is_among, parse_hop};

const FOR: &str = "X-Forwarded-For";
const PROTO: &str = "X-Forwarded-Proto";
/// The same two, ready to look up.
const FOR_NAME: HeaderName = HeaderName::from_static("x-forwarded-for");
const PROTO_NAME: HeaderName = HeaderName::from_static("x-forwarded-proto");
/// What an origin behind a proxy is likely to believe.
const CLAIMS: [&str; 10] = [
    "forwarded",
    "x-forwarded-for",
    "x-forwarded-host",
    "x-forwarded-port",
    "x-forwarded-prefix",
    "x-forwarded-proto",
    "x-forwarded-protocol",
    "x-forwarded-scheme",
    "x-forwarded-ssl",
    "x-real-ip",
];

/// Whoever holds the other end of the socket, or whom a PROXY header names.
#[derive(Clone)]
pub struct Caller {
    address: IpAddr,
    /// The address, written once for all its requests.
    written: HeaderValue,
    is_tls: bool,
}

/// A caller under the settings in force.
pub struct Peer<'a> {
    caller: &'a Caller,
    is_trusted: bool,
    settings: &'a Settings,
}

impl Caller {
    pub fn new(address: IpAddr, is_tls: bool) -> Self {
        let address = address.to_canonical();
        let written = address.to_string().try_into().unwrap_or(HeaderValue::from_static("unknown"));
        Self { address, written, is_tls }
    }

    pub fn is_trusted(&self, settings: &Settings) -> bool {
        is_among(&settings.trusted_proxies, self.address)
    }

    fn scheme(&self) -> &'static str {
        if self.is_tls { "https" } else { "http" }
    }
}

impl<'a> Peer<'a> {
    pub fn of(caller: &'a Caller, settings: &'a Settings) -> Self {
        Self { caller, is_trusted: caller.is_trusted(settings), settings }
    }

    /// Tells the origin who is asking.
    pub fn forward(&self, request: &mut RequestHeader) -> pingora::Result<()> {
        let mut chain = Vec::new();
        if self.is_trusted {
            for earlier in
                request.headers.get_all(FOR_NAME).iter().filter(|value| !value.is_empty())
            {
                chain.reserve(earlier.len() + 2 + self.caller.written.len());
                chain.extend(earlier.as_bytes());
                chain.extend(b", ");
            }
        } else {
            let own_header = self.settings.client_address_header.as_ref();
            let is_claim = |name: &&HeaderName| {
                let own_header = own_header.map(HeaderName::as_str);
                CLAIMS.into_iter().chain(own_header).any(|claim| is_spelling_of(name, claim))
            };
            for claim in request.headers.keys().filter(is_claim).cloned().collect::<Vec<_>>() {
                request.remove_header(&claim);
            }
        }
        if chain.is_empty() {
            request.insert_header(FOR, self.caller.written.clone())?;
        } else {
            chain.extend(self.caller.written.as_bytes());
            request.insert_header(FOR, chain)?;
        }
        if !self.is_trusted || !request.headers.contains_key(PROTO_NAME) {
            request.insert_header(PROTO, HeaderValue::from_static(self.caller.scheme()))?;
        }
        Ok(())
    }

    /// None when a trusted proxy names the client in a way that cannot be read.
    pub fn client_address(&self, headers: &HeaderMap) -> Option<IpAddr> {
        if !self.is_trusted {
            return Some(self.caller.address);
        }
        let own_header = self.settings.client_address_header.as_ref();
        if let Some(value) = own_header.and_then(|name| headers.get_all(name).iter().next_back()) {
            return parse_hop(value.to_str().ok()?.rsplit(',').next()?);
        }
        let lines = headers.get_all(FOR_NAME).iter().rev();
        let hops = lines.flat_map(|line| line.as_bytes().rsplit(|byte| *byte == b','));
        let hops = hops.map(|hop| std::str::from_utf8(hop).unwrap_or("unreadable"));
        client_behind(self.caller.address, hops, &self.settings.trusted_proxies)
    }

    pub fn scheme(&self, headers: &HeaderMap) -> &'static str {
        let first =
            headers.get(PROTO_NAME).and_then(|value| value.to_str().ok()?.split(',').next());
        match first.filter(|_| self.is_trusted) {
            Some(scheme) if scheme.trim().eq_ignore_ascii_case("https") => "https",
            Some(_) => "http",
            None => self.caller.scheme(),
        }
    }
}

/// CGI, WSGI and Rack read an underscore as a hyphen.
fn is_spelling_of(name: &HeaderName, other: &str) -> bool {
    let plain = |byte| if byte == b'_' { b'-' } else { byte };
    name.as_str().len() == other.len()
        && name.as_str().bytes().map(plain).eq(other.bytes().map(plain))
}
