//! The personas that crawlsight fetches as.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use crawlsight_config::Agent;
use crawlsight_facts::Persona;

/// Follows the User-Agent of every fetch under an agent's name, before a number and the fetch's
/// mark. It holds no word that rules against bots look for, such as "crawl".
pub(crate) const BORROWED_NAME_MARK: &str = " csight/";

const ACCEPT: &str = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8";

/// Phones are among them because crawlers often present as one.
const USER_AGENTS: [&str; 8] = [
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/150.0.0.0 Safari/537.36",
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/150.0.0.0 Mobile Safari/537.36",
    "Mozilla/5.0 (X11; Linux x86_64; rv:150.0) Gecko/20100101 Firefox/150.0",
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/26.1 Safari/605.1.15",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_7 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/26.1 Mobile/15E148 Safari/604.1",
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/149.0.0.0 Safari/537.36 Edg/149.0.0.0",
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/148.0.0.0 Safari/537.36",
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:149.0) Gecko/20100101 Firefox/149.0",
];

/// The `nth` of a series of browsers that differ in User-Agent.
pub fn browser(nth: usize, language: Option<&str>) -> Persona {
    Persona {
        user_agent: USER_AGENTS[nth % USER_AGENTS.len()].to_owned(),
        accept: Some(ACCEPT.to_owned()),
        language: language.map(str::to_owned),
        address: None,
    }
}

pub fn is_browser(persona: &Persona) -> bool {
    USER_AGENTS.contains(&persona.user_agent.as_str())
        || persona.user_agent == crate::fetch::peer_policy::USER_AGENT
}

/// How an agent asks, if the registry knows.
pub fn probe(agent: &Agent, address: Option<IpAddr>) -> Option<Persona> {
    let user_agent = agent.user_agent.clone().filter(|_| !agent.robots_only)?;
    Some(Persona { user_agent, accept: Some("*/*".to_owned()), language: None, address })
}

/// The `nth` copy under an agent's name. The User-Agents differ, so a split test keyed on the
/// User-Agent shows as noise.
pub fn borrowed(agent: &Persona, nth: usize) -> Persona {
    if agent.user_agent.is_empty() {
        return agent.clone();
    }
    Persona {
        user_agent: format!("{}{BORROWED_NAME_MARK}{nth}", agent.user_agent),
        ..agent.clone()
    }
}

/// An address that is nobody's (RFC 2544). An origin that is sent none would take the proxy's
/// own, and might show it what it shows only to insiders.
pub(crate) fn neutral_address(nth: usize) -> IpAddr {
    Ipv4Addr::new(198, 18, (nth % 251) as u8, (1 + nth * 37 % 250) as u8).into()
}

/// Up to `count` addresses near `address` that are not the crawler's, nearest first. Prices by
/// country are the same for them; a rule about the crawler's ranges is not.
pub fn neighbours(
    address: IpAddr,
    count: usize,
    is_crawlers: impl Fn(IpAddr) -> bool,
) -> Vec<IpAddr> {
    // A subnet is a /24 or a /64.
    let (bits, subnet_bits) = match address {
        IpAddr::V4(v4) => (u128::from(v4.to_bits()), 8),
        IpAddr::V6(v6) => (v6.to_bits(), 64),
    };
    let build = |subnet: u128, host: u128| -> IpAddr {
        let bits = subnet << subnet_bits | host;
        match address {
            IpAddr::V4(_) => Ipv4Addr::from_bits(bits as u32).into(),
            IpAddr::V6(_) => Ipv6Addr::from_bits(bits).into(),
        }
    };
    // With no ranges to go by, the crawler's whole subnet is taken for its own.
    let knows_ranges = is_crawlers(address);
    let subnet = bits >> subnet_bits;
    let same_subnet = [(subnet, 254), (subnet, 1)].into_iter().filter(|_| knows_ranges);
    // Flipping low bits first stays within the smallest block that has room.
    let flips = (0..16).flat_map(|bit| (0..8).map(move |low| (1 << bit) + low));
    let mut found = Vec::new();
    let others = flips.enumerate().map(|(nth, flip)| (subnet ^ flip, 1 + nth as u128 * 37 % 250));
    for candidate in same_subnet.chain(others).map(|(subnet, host)| build(subnet, host)) {
        if found.len() < count && candidate != address && !is_crawlers(candidate) {
            found.push(candidate);
        }
    }
    found
}

/// A few other addresses of the crawler's, next to `address`.
pub fn siblings(address: IpAddr, is_crawlers: impl Fn(IpAddr) -> bool) -> Vec<IpAddr> {
    let flipped = |bits: u8| match address {
        IpAddr::V4(v4) => IpAddr::from(Ipv4Addr::from_bits(v4.to_bits() ^ u32::from(bits))),
        IpAddr::V6(v6) => Ipv6Addr::from_bits(v6.to_bits() ^ u128::from(bits)).into(),
    };
    [1, 2, 3].map(flipped).into_iter().filter(|other| is_crawlers(*other)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn octets(address: &IpAddr) -> [u8; 4] {
        match address {
            IpAddr::V4(v4) => v4.octets(),
            IpAddr::V6(_) => panic!("not IPv4"),
        }
    }

    #[test]
    fn neighbours_lie_outside_the_ranges_and_nearest_first() {
        let in_range = |address| matches!(octets(&address), [203, 0, 113, 0..16]);
        let found = neighbours("203.0.113.7".parse().unwrap(), 16, in_range);
        assert_eq!(found.len(), 16);
        assert!(!found.iter().copied().any(in_range));
        assert_eq!(octets(&found[0]), [203, 0, 113, 254]);
        assert!(found.iter().any(|address| octets(address)[3].is_multiple_of(2)));
        assert!(found.iter().any(|address| !octets(address)[3].is_multiple_of(2)));
    }

    #[test]
    fn neighbours_reach_past_a_wide_range() {
        let in_range = |address| matches!(octets(&address), [203, 0, ..]);
        let found = neighbours("203.0.113.7".parse().unwrap(), 8, in_range);
        assert_eq!(octets(&found[0])[..2], [203, 1]);
    }

    #[test]
    fn with_no_ranges_the_whole_subnet_is_left_out() {
        let found = neighbours("2001:db8::7".parse().unwrap(), 8, |_| false);
        assert_eq!(found.len(), 8);
        assert!(found.iter().all(|address| address.to_string().starts_with("2001:db8:0:")));
    }
}
