//! Takes what may be personal out of a finding's text.

use std::net::IpAddr;

use ipnet::IpNet;

/// Replaces the values of every query in `text`, which may be a sentence or a command.
pub fn mask_queries(text: &str) -> String {
    let mut masked = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('?') {
        let run = after.split([' ', '\'', '"']).next().unwrap_or_default();
        let query = run.trim_end_matches([',', ':', ';', ')']);
        let pairs: Vec<String> = query.split('&').map(mask_pair).collect();
        masked.extend([before, "?", &pairs.join("&")]);
        rest = &after[query.len()..];
    }
    masked + rest
}

fn mask_pair(pair: &str) -> String {
    match pair.split_once('=') {
        Some((name, _)) => format!("{name}=…"),
        None if pair.is_empty() => String::new(),
        None => "…".to_owned(),
    }
}

/// The /24 or /48 that an address lies in.
pub fn network_of(address: IpAddr) -> IpAddr {
    let prefix = if address.is_ipv4() { 24 } else { 48 };
    IpNet::new(address, prefix).map_or(address, |network| network.network())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn query_values_go_and_the_rest_stays() {
        assert_eq!(
            mask_queries("fetched /a?token=s3cret&b=2, which"),
            "fetched /a?token=…&b=…, which"
        );
        assert_eq!(mask_queries("curl 'http://a/?s3cret' -i"), "curl 'http://a/?…' -i");
        assert_eq!(mask_queries("Is it so? Yes?"), "Is it so? Yes?");
    }

    #[test]
    fn an_address_keeps_only_its_network() {
        assert_eq!(network_of("203.0.113.77".parse().unwrap()).to_string(), "203.0.113.0");
        assert_eq!(network_of("2001:db8:1:2::9".parse().unwrap()).to_string(), "2001:db8:1::");
    }
}
