//! The lists of addresses that crawlers' operators publish.

use std::net::IpAddr;

use ipnet::{IpNet, Ipv4Net};
use serde_json::Value;

use crate::http::sniff::{self, Shape};
use crate::text::{self, LazyRegex, excerpt};

/// The keys that hold a range, in lower case and without `_`.
const RANGE_KEYS: &[&str] = &["ipv4prefix", "ipv6prefix", "ipprefix", "prefix", "cidr"];
/// No operator crawls from more than a /8 of IPv4 or a /16 of IPv6.
const WIDEST_V4: u8 = 8;
const WIDEST_V6: u8 = 16;

static CODE: LazyRegex = LazyRegex::new(r"(?is)<(?:pre|code)(?:\s[^<>]*)?>(.*?)</(?:pre|code)>");
static TAG: LazyRegex = LazyRegex::new("<[^<>]*>");

/// Why some bytes are not a list of addresses.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct NotRanges(String);

/// A set of addresses.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ranges {
    /// Sorted and disjoint, IPv4 first.
    networks: Vec<IpNet>,
    skipped: Option<String>,
}

impl Ranges {
    /// What [`Ranges::parse`] reads, for error messages.
    pub const FORMAT: &str =
        r#"JSON such as {"prefixes": [{"ipv4Prefix": "192.0.2.0/24"}]}, or one range a line"#;

    /// Reads the operators' JSON, bare or in a page's code block, or one range or address a line.
    /// Entries that are neither are skipped, unless they are most of the list.
    pub fn parse(bytes: &[u8]) -> Result<Self, NotRanges> {
        if sniff::is_binary(bytes) {
            return Err(NotRanges("it is not text".into()));
        }
        let text = text::decode_file(bytes);
        let mut entries = Entries::default();
        if text.trim_start().starts_with(['{', '[']) {
            entries.read_json(&text)?;
        } else if matches!(sniff::shape(&text), Shape::HtmlDocument | Shape::HtmlFragment) {
            entries.read_page(&text)?;
        } else {
            entries.read_lines(&text)?;
        }
        match entries.first_bad {
            Some(first) if entries.bad > entries.networks.len() => Err(NotRanges(first)),
            skipped => {
                let mut networks = IpNet::aggregate(&entries.networks);
                networks.sort_unstable();
                Ok(Self { networks, skipped })
            }
        }
    }

    /// An IPv4-mapped address counts as its IPv4 address.
    pub fn contains(&self, address: IpAddr) -> bool {
        let address = address.to_canonical();
        let after = self.networks.partition_point(|network| network.network() <= address);
        self.networks[..after].last().is_some_and(|network| network.contains(&address))
    }

    pub fn is_empty(&self) -> bool {
        self.networks.is_empty()
    }

    /// A range too wide to be one operator's, such as `0.0.0.0/0`.
    pub fn too_wide(&self) -> Option<IpNet> {
        self.networks.iter().copied().find(|network| match network {
            IpNet::V4(v4) => v4.prefix_len() < WIDEST_V4,
            IpNet::V6(v6) => v6.prefix_len() < WIDEST_V6,
        })
    }

    /// The lowest address that a host could have, IPv4 before IPv6.
    pub fn first_host(&self) -> Option<IpAddr> {
        match self.networks.first()? {
            IpNet::V4(v4) => v4.hosts().next().map(IpAddr::V4),
            IpNet::V6(v6) => v6.hosts().take(2).last().map(IpAddr::V6),
        }
    }

    /// What was wrong with the first entry that was skipped.
    pub fn skipped(&self) -> Option<&str> {
        self.skipped.as_deref()
    }
}

#[derive(Default)]
struct Entries {
    networks: Vec<IpNet>,
    bad: usize,
    first_bad: Option<String>,
}

impl Entries {
    fn read_json(&mut self, text: &str) -> Result<(), NotRanges> {
        let root: Value = serde_json::from_str(text)
            .map_err(|error| NotRanges(format!("its JSON is broken: {error}")))?;
        let list = values_under(&root, &["prefixes"]).next().unwrap_or(&root).as_array();
        let list = list.ok_or_else(|| NotRanges("its JSON has no list of \"prefixes\"".into()))?;
        for (index, entry) in list.iter().enumerate() {
            let mut ranges = values_under(entry, RANGE_KEYS)
                .chain([entry])
                .filter_map(Value::as_str)
                .filter(|range| !range.is_empty())
                .peekable();
            if ranges.peek().is_none() {
                self.add("entry", index, &entry.to_string());
            }
            ranges.for_each(|range| self.add("entry", index, range));
        }
        Ok(())
    }

    /// Amazon publishes its lists so.
    fn read_page(&mut self, html: &str) -> Result<(), NotRanges> {
        let mut has_list = false;
        for block in CODE.captures_iter(html) {
            let code = htmlize::unescape(TAG.replace_all(&block[1], ""));
            if code.trim_start().starts_with('{') && code.contains("\"prefixes\"") {
                self.read_json(&code.replace('\u{a0}', " "))?;
                has_list = true;
            }
        }
        has_list.then_some(()).ok_or_else(|| NotRanges("it is an HTML page with no list".into()))
    }

    fn read_lines(&mut self, text: &str) -> Result<(), NotRanges> {
        for (index, line) in text::lines(text).enumerate() {
            // What follows a range is a comment, or the other columns of a geofeed.
            let line = line.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
            let range = line.split(|c: char| c.is_whitespace() || "#,;".contains(c)).next();
            if let Some(range) = range.filter(|range| !range.is_empty()) {
                self.add("line", index, range.trim_matches('"'));
            }
        }
        if self.networks.is_empty() && self.bad == 0 {
            return Err(NotRanges("it is empty".into()));
        }
        Ok(())
    }

    fn add(&mut self, unit: &str, index: usize, range: &str) {
        if let Some(network) = network(range.trim()) {
            return self.networks.push(network);
        }
        self.bad += 1;
        self.first_bad.get_or_insert_with(|| {
            format!("{unit} {} is not an address or a range: {}", index + 1, excerpt(range, 60))
        });
    }
}

fn values_under<'a>(object: &'a Value, keys: &'a [&str]) -> impl Iterator<Item = &'a Value> {
    let members = object.as_object().into_iter().flatten();
    members
        .filter(|(key, _)| keys.contains(&key.replace('_', "").to_ascii_lowercase().as_str()))
        .map(|(_, value)| value)
}

fn network(range: &str) -> Option<IpNet> {
    let (address, length) = match range.split_once('/') {
        Some((address, length)) => (address, Some(length.parse().ok()?)),
        None => (range, None),
    };
    let address: IpAddr = address.parse().ok()?;
    let network = length.map_or(Ok(address.into()), |length| IpNet::new(address, length)).ok()?;
    Some(match (network.trunc(), address.to_canonical()) {
        (IpNet::V6(v6), IpAddr::V4(mapped)) if v6.prefix_len() >= 96 => {
            Ipv4Net::new(mapped, v6.prefix_len() - 96).ok()?.trunc().into()
        }
        (network, _) => network,
    })
}
