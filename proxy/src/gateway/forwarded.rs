//! Forwarded headers: believed from trusted proxies, and replaced for everyone else.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use crawlsight_config::Settings;
use http::HeaderMap;
use ipnet::IpNet;
use pingora::http::RequestHeader;
use pingora::proxy::Session;

const FOR: &str = "X-Forwarded-For";
const PROTO: &str = "X-Forwarded-Proto";
/// What an origin behind a proxy is likely to believe.
const CLAIMS: [&str; 5] =
    ["forwarded", "x-forwarded-host", "x-forwarded-port", "x-forwarded-proto", "x-real-ip"];
const MAX_HOPS: usize = 32;

/// Whoever holds the other end of the socket.
pub struct Peer<'a> {
    address: IpAddr,
    is_trusted: bool,
    settings: &'a Settings,
}

impl<'a> Peer<'a> {
    pub fn of(session: &Session, settings: &'a Settings) -> Self {
        let socket = session.client_addr().and_then(|address| address.as_inet());
        let address =
            socket.map_or(Ipv4Addr::UNSPECIFIED.into(), |socket| socket.ip().to_canonical());
        Self { address, is_trusted: is_among(&settings.trusted_proxies, address), settings }
    }

    /// Tells the origin who is asking.
    pub fn forward(&self, request: &mut RequestHeader) -> pingora::Result<()> {
        let mut chain = Vec::new();
        if self.is_trusted {
            for earlier in request.headers.get_all(FOR).iter().filter(|value| !value.is_empty()) {
                chain.extend([earlier.as_bytes(), b", "].concat());
            }
        } else {
            let own_header =
                self.settings.client_address_header.as_ref().map(http::HeaderName::as_str);
            for claim in CLAIMS.into_iter().chain(own_header) {
                request.remove_header(claim);
            }
        }
        chain.extend(self.address.to_string().bytes());
        request.insert_header(FOR, chain)?;
        if !request.headers.contains_key(PROTO) {
            request.insert_header(PROTO, "http")?;
        }
        Ok(())
    }

    /// None when a trusted proxy names the client in a way that cannot be read.
    pub fn client_address(&self, headers: &HeaderMap) -> Option<IpAddr> {
        if !self.is_trusted {
            return Some(self.address);
        }
        let own_header = self.settings.client_address_header.as_ref();
        if let Some(value) = own_header.and_then(|name| headers.get_all(name).iter().next_back()) {
            return parse(value.to_str().ok()?.rsplit(',').next()?);
        }
        let lines = headers.get_all(FOR).iter().rev();
        let hops = lines.flat_map(|line| line.as_bytes().rsplit(|byte| *byte == b','));
        let hops = hops.map(|hop| std::str::from_utf8(hop).unwrap_or("unreadable"));
        client_behind(self.address, hops, &self.settings.trusted_proxies)
    }

    pub fn scheme(&self, headers: &HeaderMap) -> &'static str {
        let first = headers.get(PROTO).and_then(|value| value.to_str().ok()?.split(',').next());
        let is_https = first.is_some_and(|scheme| scheme.trim().eq_ignore_ascii_case("https"));
        if self.is_trusted && is_https { "https" } else { "http" }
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
