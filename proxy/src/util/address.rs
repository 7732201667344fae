//! Finds a client's address behind proxies, and cuts one that may be a person's.

use std::net::{IpAddr, SocketAddr};

use ipnet::IpNet;

const MAX_HOPS: usize = 32;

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
        client = parse_hop(hop)?;
    }
    Some(client)
}

pub fn is_among(networks: &[IpNet], address: IpAddr) -> bool {
    networks.iter().any(|network| network.contains(&address))
}

/// Logs that hide their clients cut an address to its /24 or /64, or to nothing.
pub fn is_masked(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.octets()[3] == 0,
        IpAddr::V6(address) => address.segments()[4..] == [0; 4],
    }
}

/// Some balancers add the port, or brackets.
pub fn parse_hop(hop: &str) -> Option<IpAddr> {
    let hop = hop.trim();
    let bare = hop.trim_matches(['[', ']']).parse::<IpAddr>();
    bare.or_else(|_| hop.parse::<SocketAddr>().map(|socket| socket.ip()))
        .ok()
        .map(|address| address.to_canonical())
}

/// The /24 or /48 that an address lies in.
pub fn network_of(address: IpAddr) -> IpAddr {
    let prefix = if address.is_ipv4() { 24 } else { 48 };
    IpNet::new(address, prefix).map_or(address, |network| network.network())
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

    #[test]
    fn an_address_keeps_only_its_network() {
        assert_eq!(network_of("203.0.113.77".parse().unwrap()).to_string(), "203.0.113.0");
        assert_eq!(network_of("2001:db8:1:2::9".parse().unwrap()).to_string(), "2001:db8:1::");
    }
}
