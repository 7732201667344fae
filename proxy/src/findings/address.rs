//! Cuts an address that may be a person's.

use std::net::IpAddr;

use ipnet::IpNet;

/// The /24 or /48 that an address lies in.
pub fn network_of(address: IpAddr) -> IpAddr {
    let prefix = if address.is_ipv4() { 24 } else { 48 };
    IpNet::new(address, prefix).map_or(address, |network| network.network())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_keeps_only_its_network() {
        assert_eq!(network_of("203.0.113.77".parse().unwrap()).to_string(), "203.0.113.0");
        assert_eq!(network_of("2001:db8:1:2::9".parse().unwrap()).to_string(), "2001:db8:1::");
    }
}
