//! Keeps a URL found in fetched content from leading to a private address.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

pub(crate) const LEADS_INSIDE: &str = "the name leads to a private address";

/// Whether an address belongs to a machine or a closed network rather than to the internet.
pub fn is_private(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(v4) => {
            let [first, second, ..] = v4.octets();
            let carrier_nat = first == 100 && second & 0xc0 == 64;
            let benchmarking = first == 198 && second & 0xfe == 18;
            v4.is_loopback()
                || v4.is_private()
                || v4.is_link_local()
                || carrier_nat
                || benchmarking
                || first == 0
                || first >= 224
        }
        IpAddr::V6(v6) => match v6.segments() {
            // NAT64 and IPv4-compatible addresses, `::1` among them, end in an IPv4 address.
            [0x64, 0xff9b, ..] | [0, 0, 0, 0, 0, 0, ..] => {
                is_private(Ipv4Addr::from_bits(v6.to_bits() as u32).into())
            }
            _ => v6.is_unique_local() || v6.is_unicast_link_local() || v6.is_multicast(),
        },
    }
}

/// The address in a URL that names none by DNS. The resolver never sees such a host.
pub fn literal_address(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.into()),
        Host::Domain(_) => None,
    }
}

/// Filters at connection time, so a name cannot pass a check and then resolve elsewhere.
pub struct PublicOnly;

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let public: Vec<SocketAddr> = tokio::net::lookup_host((name.as_str(), 0))
                .await?
                .filter(|address| !is_private(address.ip()))
                .collect();
            if public.is_empty() {
                return Err(LEADS_INSIDE.into());
            }
            Ok(Box::new(public.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn private_addresses_are_known_in_every_spelling() {
        let private = [
            "127.0.0.1",
            "10.1.2.3",
            "172.16.0.1",
            "192.168.1.1",
            "169.254.1.1",
            "100.64.0.1",
            "0.0.0.0",
            "::1",
            "::",
            "::ffff:10.0.0.1",
            "64:ff9b::a00:1",
            "fd00::1",
            "fe80::1",
        ];
        for address in private {
            assert!(is_private(address.parse().unwrap()), "{address}");
        }
        for address in ["203.0.113.7", "100.128.0.1", "2001:db8::1", "64:ff9b::cb00:7107"] {
            assert!(!is_private(address.parse().unwrap()), "{address}");
        }
    }

    #[tokio::test]
    async fn a_name_for_this_machine_does_not_resolve() {
        let resolved = PublicOnly.resolve("localhost".parse().unwrap()).await;
        assert!(resolved.is_err_and(|error| error.to_string().contains("private address")));
    }
}
