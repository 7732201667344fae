use std::net::{IpAddr, Ipv4Addr};

use crawlsight_facts::formats::ip_ranges::Ranges;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

const FEED: &str = r#"{
  "creationTime": "2026-01-01T00:00:00.000000",
  "resolver": "198.51.100.53",
  "prefixes": [{"ipv4Prefix": "192.0.2.0/28", "service": "crawl"}, {"ipv6Prefix": "2001:db8::/48"}]
}"#;

fn ranges(text: &str) -> Ranges {
    Ranges::parse(text.as_bytes()).expect(text)
}

fn ip(text: &str) -> IpAddr {
    text.parse().expect(text)
}

#[test]
fn a_feed_holds_its_prefixes_and_nothing_else() {
    let feed = ranges(FEED);
    for inside in ["192.0.2.0", "192.0.2.15", "::ffff:192.0.2.7", "2001:db8:0:ffff::1"] {
        assert!(feed.contains(ip(inside)), "{inside}");
    }
    for outside in ["192.0.1.255", "192.0.2.16", "198.51.100.53", "2001:db8:1::", "::c000:207"] {
        assert!(!feed.contains(ip(outside)), "{outside}");
    }
    assert_eq!(feed.skipped(), None);
}

#[test]
fn files_as_people_save_them_read_like_the_feed() {
    let spellings = [
        format!("\u{feff}{}", FEED.replace('\n', "\r\n")),
        r#"{"Prefixes": [{"ip_prefix": "192.0.2.0/28", "IPv6Prefix": " 2001:DB8::/48 "}]}"#.into(),
        r#"{"prefixes": [{"ipv4Prefix": "192.0.2.0/28", "ipv6Prefix": ""}, "2001:db8::/48"]}"#
            .into(),
        r#"["192.0.2.0/29", "192.0.2.8/29", "2001:db8::/48"]"#.into(),
        "# ours\r\n\r\n  192.0.2.9/28  # host bits\r\n2001:db8::/48;".into(),
        "::ffff:192.0.2.0/124\r192.0.2.3\r2001:db8::/48,US,,,".into(),
    ];
    for text in spellings {
        assert_eq!(ranges(&text), ranges(FEED), "{text}");
        let marked = format!("\u{feff}{}", text.trim_start_matches('\u{feff}'));
        let little: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        assert_eq!(Ranges::parse(&little), Ok(ranges(FEED)), "{text}");
        assert_eq!(Ranges::parse(&big), Ok(ranges(FEED)), "{text}");
        assert!(Ranges::parse(&little[2..]).is_err(), "{text}");
    }
}

#[test]
fn a_bare_address_is_one_host() {
    let hosts =
        ranges(r#"{"prefixes": [{"ipv4Prefix": "192.0.2.7"}, {"ipv6Prefix": "2001:db8::7"}]}"#);
    assert!(hosts.contains(ip("192.0.2.7")) && hosts.contains(ip("2001:db8::7")));
    assert!(!hosts.contains(ip("192.0.2.6")) && !hosts.contains(ip("2001:db8::6")));
}

#[test]
fn what_is_not_a_feed_says_why() {
    let cases: [(&[u8], &str); 8] = [
        (b"", "empty"),
        (b"# nothing\n", "empty"),
        (b"<!DOCTYPE html><p>\n192.0.2.1\n192.0.2.2", "HTML"),
        (&FEED.as_bytes()[..FEED.len() - 9], "JSON is broken"),
        (br#"{"error": "rate limited"}"#, "no list of \"prefixes\""),
        (br#"{"prefixes": [{"ipv4Prefix": "192.0.2.0/33"}]}"#, "entry 1 is not"),
        (b"\nUser-agent: *\nDisallow: /", "line 2 is not"),
        (b"\x1f\x8b\x08\0\0\0", "not text"),
    ];
    for (bytes, cause) in cases {
        let error = Ranges::parse(bytes).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn one_bad_entry_is_skipped_and_named() {
    let list = ranges("192.0.2.1\n192.0.2.256\n192.0.2.3");
    assert!(list.contains(ip("192.0.2.3")));
    assert_eq!(list.skipped(), Some("line 2 is not an address or a range: 192.0.2.256"));
}

#[test]
fn empty_and_absurd_lists_can_be_told() {
    assert!(ranges(r#"{"prefixes": []}"#).is_empty());
    assert_eq!(ranges("10.0.0.0/8\n2001:db8::/32").too_wide(), None);
    for wide in ["0.0.0.0/0", "::/0", "::ffff:0:0/96", "10.0.0.0/8\n11.0.0.0/8"] {
        assert!(ranges(wide).too_wide().is_some(), "{wide}");
    }
}

#[test]
fn the_first_host_is_not_a_network_address() {
    assert_eq!(ranges("2001:db8::/48\n192.0.2.16/28").first_host(), Some(ip("192.0.2.17")));
    assert_eq!(ranges("192.0.2.16").first_host(), Some(ip("192.0.2.16")));
    assert_eq!(ranges("2001:db8::/48").first_host(), Some(ip("2001:db8::1")));
    assert_eq!(ranges("[]").first_host(), None);
}

#[test]
fn the_ends_of_the_address_space_are_kept() {
    let top = "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff";
    for address in ["0.0.0.0", "255.255.255.255", "255.255.255.254", "::", top] {
        assert!(ranges(address).contains(ip(address)), "{address}");
        assert!(ranges("0.0.0.0/0\n::/0").contains(ip(address)), "{address}");
    }
    assert!(!ranges("255.255.255.254").contains(ip("255.255.255.255")));
}

#[test]
fn lookups_agree_with_a_scan_of_the_list() {
    let mut random = StdRng::seed_from_u64(7);
    for _ in 0..100 {
        let list: Vec<(u32, u32)> =
            (0..12).map(|_| (random.random_range(0..1024), random.random_range(25..=32))).collect();
        let lines =
            list.iter().map(|(bits, length)| format!("{}/{length}\n", Ipv4Addr::from(*bits)));
        let parsed = ranges(&lines.collect::<String>());
        for probe in 0..1024 {
            let listed = list.iter().any(|(bits, length)| (bits ^ probe) >> (32 - length) == 0);
            assert_eq!(parsed.contains(Ipv4Addr::from(probe).into()), listed, "{list:?} {probe}");
        }
    }
}

#[test]
fn a_page_may_hold_the_list_in_a_code_block() {
    let escaped = FEED.replace('"', "&quot;").replace("192.0.2.0/28", "<span>192.0.2.0/28</span>");
    for list in [FEED, &escaped] {
        let page = format!(
            "<!doctype html><p>Ask <code>198.51.100.1</code>.</p><pre class=x><code class=json>{list}</code></pre>"
        );
        assert_eq!(ranges(&page), ranges(FEED));
    }
    let bare = r#"<html><code>{"prefixes": [{"ip_prefix": "192.0.2.7"}]}</code>"#;
    assert!(ranges(bare).contains(ip("192.0.2.7")));
}
