//! Forwarded headers: believed from trusted proxies, and replaced for everyone else.

use std::net::{IpAddr, SocketAddr};

use crawlsight_config::Settings;
use http::{HeaderMap, HeaderName, HeaderValue};
use ipnet::IpNet;
use pingora::http::RequestHeader;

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
const MAX_HOPS: usize = 32;

/// Whoever holds the other end of the socket.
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

    fn scheme(&self) -> &'static str {
        if self.is_tls { "https" } else { "http" }
    }
}

impl<'a> Peer<'a> {
    pub fn of(caller: &'a Caller, settings: &'a Settings) -> Self {
        Self { caller, is_trusted: is_among(&settings.trusted_proxies, caller.address), settings }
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
            return parse(value.to_str().ok()?.rsplit(',').next()?);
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

/// The first address that is not a trusted proxy's, going from `peer` back through `hops`.
pub fn client_behind<'a>(
    peer: IpAddr,
    hops: impl Iterator<Item = &'a str>,
    trusted: &[IpNet],
) -> Option<IpAddr> {
    let mut client = peer;
    for hop in hops.filter(|hop| !hop.trim().is_empty()).take(MAX_HOPS) {
        if !is_among(trusted, client) {
            break;
        }
        client = parse(hop)?;
    }
    Some(client)
}

/// CGI, WSGI and Rack read an underscore as a hyphen.
fn is_spelling_of(name: &HeaderName, other: &str) -> bool {
    let plain = |byte| if byte == b'_' { b'-' } else { byte };
    name.as_str().len() == other.len()
        && name.as_str().bytes().map(plain).eq(other.bytes().map(plain))
}

fn is_among(networks: &[IpNet], address: IpAddr) -> bool {
    networks.iter().any(|network| network.contains(&address))
}

/// Some balancers add the port, or brackets.
fn parse(hop: &str) -> Option<IpAddr> {
    let hop = hop.trim();
    let bare = hop.trim_matches(['[', ']']).parse::<IpAddr>();
    bare.or_else(|_| hop.parse::<SocketAddr>().map(|socket| socket.ip()))
        .ok()
        .map(|address| address.to_canonical())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn client(peer: &str, header: &str) -> Option<String> {
        let trusted = ["10.0.0.0/8".parse().unwrap()];
        client_behind(peer.parse().unwrap(), header.rsplit(','), &trusted)
            .map(|address| address.to_string())
    }

    #[test]
    fn the_client_is_the_rightmost_untrusted_address() {
        assert_eq!(client("10.0.0.1", "192.0.2.1, 203.0.113.7, 10.0.0.2").unwrap(), "203.0.113.7");
        assert_eq!(client("198.51.100.9", "203.0.113.7").unwrap(), "198.51.100.9");
        assert_eq!(client("10.0.0.1", "").unwrap(), "10.0.0.1");
    }

    #[test]
    fn ports_brackets_and_mapped_addresses_are_read() {
        assert_eq!(client("10.0.0.1", "203.0.113.7:4711").unwrap(), "203.0.113.7");
        assert_eq!(client("10.0.0.1", "[2001:db8::1]:4711").unwrap(), "2001:db8::1");
        assert_eq!(client("10.0.0.1", "::ffff:203.0.113.7").unwrap(), "203.0.113.7");
    }

    #[test]
    fn an_unreadable_hop_hides_all_that_is_behind_it() {
        assert_eq!(client("10.0.0.1", "203.0.113.7, unknown"), None);
    }
}
