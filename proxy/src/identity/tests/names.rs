use std::net::Ipv6Addr;
use std::time::Instant;

use futures::future::join_all;

use super::Identity::{Failed, Unverifiable, Verified};
use super::mocks::Resolver;
use super::*;

const GOOGLEBOT: &str = "Googlebot/2.1";

/// Googlebot has ranges and names. Applebot has no copy of its ranges.
fn with_resolver() -> (Resolver, Rig) {
    let dns = Resolver::start();
    let settings = format!("[identity]\ndns = '{}'\nranges.Googlebot = 'f'", dns.address);
    (dns, Rig::new(&settings, &[("f", "192.0.2.0/24")]))
}

#[tokio::test]
async fn a_name_counts_under_the_suffix_and_when_it_leads_back() {
    let (dns, rig) = with_resolver();
    let cases = [
        ("203.0.113.1", "a.applebot.apple.com", "203.0.113.1", Verified),
        ("2001:db8::1", "B.AppleBot.Apple.com", "2001:db8::1", Verified),
        ("203.0.113.2", "c.applebot.apple.com", "198.51.100.2", Failed),
        ("203.0.113.3", "d.applebot.apple.com", "2001:db8::3", Failed),
        ("203.0.113.4", "e.googlebot.com", "203.0.113.4", Failed),
        ("203.0.113.5", "evil-applebot.apple.com", "203.0.113.5", Failed),
        ("203.0.113.6", "applebot.apple.com.evil.example", "203.0.113.6", Failed),
        ("203.0.113.7", r"evil\.applebot.apple.com", "203.0.113.7", Failed),
    ];
    for (address, name, leads_to, identity) in cases {
        dns.name(address, name, leads_to);
        assert_eq!(rig.now("Applebot", address), None);
        assert_eq!(rig.verify("Applebot", address).await, identity, "{name}");
        assert_eq!(rig.now("Applebot", address), Some(identity), "{name}");
    }
    assert_eq!(rig.verify("Applebot", "203.0.113.99").await, Failed, "it has no name");
    assert_eq!(rig.now("Applebot", "::ffff:203.0.113.1"), Some(Verified));
    assert_eq!(rig.now(GOOGLEBOT, "203.0.113.4"), Some(Verified), "outside its ranges");
    assert_eq!(rig.now(GOOGLEBOT, "192.0.2.9"), Some(Verified), "with no lookup");
    assert!(!dns.asked().iter().any(|name| name.contains("evil")), "{:?}", dns.asked());
}

#[tokio::test]
async fn a_resolver_that_does_not_say_fails_nobody() {
    let (dns, rig) = with_resolver();
    dns.ignore("203.0.113.1");
    dns.fail("203.0.113.2");
    dns.name("203.0.113.3", "a.googlebot.com", "203.0.113.3");
    dns.fail("a.googlebot.com");
    for address in ["203.0.113.1", "203.0.113.2", "203.0.113.3"] {
        assert_eq!(rig.verify(GOOGLEBOT, address).await, Unverifiable, "{address}");
        assert_eq!(rig.now("Applebot", address), Some(Unverifiable), "{address}");
    }
}

#[tokio::test]
async fn requests_from_one_address_share_a_lookup() {
    let (dns, rig) = with_resolver();
    dns.name("203.0.113.1", "a.googlebot.com", "203.0.113.1");
    let identities = join_all((0..500).map(|_| rig.verify(GOOGLEBOT, "203.0.113.1"))).await;
    assert_eq!(identities, [Verified; 500]);
    let asked = dns.asked();
    // A query may be sent again on a busy machine.
    assert!((2..10).contains(&asked.len()), "{asked:?}");
}

#[tokio::test]
async fn impostors_neither_flood_the_resolver_nor_starve_a_crawler() {
    let (dns, rig) = with_resolver();
    dns.name("203.0.113.1", "a.applebot.apple.com", "203.0.113.1");
    let start = Instant::now();
    for number in 0..10_000 {
        let address = Ipv6Addr::new(0x2001, 0xdb8, number, 0, 0, 0, 0, 1).to_string();
        assert_eq!(rig.verify(GOOGLEBOT, &address).await, Failed);
    }
    let mut asked = dns.asked();
    asked.dedup();
    let budget = 101.0 + 50.0 * start.elapsed().as_secs_f64();
    assert!((100.0..=budget).contains(&(asked.len() as f64)), "{} of {budget}", asked.len());
    assert_eq!(rig.verify("Applebot", "203.0.113.1").await, Verified);
}

#[test]
fn offline_only_a_resolver_on_loopback_is_used() {
    let needs_lookup = |settings| Rig::new(settings, &[]).now("Applebot", "203.0.113.1").is_none();
    assert!(!needs_lookup(""));
    assert!(!needs_lookup("[identity]\ndns = '192.0.2.53'"));
    assert!(needs_lookup("[identity]\ndns = '127.0.0.1:5353'"));
}

#[tokio::test]
async fn a_documented_address_needs_no_name() {
    let (dns, rig) = with_resolver();
    assert_eq!(rig.verify("Amazonbot", "203.0.113.9").await, Unverifiable, "its list is not here");
    dns.name("203.0.113.1", "a.crawl.amazonbot.amazon", "203.0.113.1");
    assert_eq!(rig.verify("Amazonbot", "203.0.113.1").await, Verified);

    assert_eq!(rig.now("YouBot", "68.67.112.40"), Some(Verified));
    dns.name("203.0.113.2", "youbot-203-0-113-2.search.you.com", "203.0.113.2");
    assert_eq!(rig.verify("YouBot", "203.0.113.2").await, Verified);
    assert_eq!(rig.verify("YouBot", "203.0.113.9").await, Failed);

    let settings = format!("[identity]\ndns = '{}'\nranges.Amazonbot = 'f'", dns.address);
    let page = r#"<html><pre>{"prefixes": [{"ipv4Prefix": "192.0.2.5"}]}</pre>"#;
    let rig = Rig::new(&settings, &[("f", page)]);
    assert_eq!(rig.verify("Amazonbot", "192.0.2.5").await, Verified);
    assert_eq!(rig.verify("Amazonbot", "192.0.2.6").await, Failed);
}
