//! One site behind the proxy, and how a Host header finds it.

use std::net::Ipv6Addr;
use std::path::PathBuf;

use url::Url;

use crate::pattern::PathPattern;
use crate::policy::{Policy, Waiver};

#[derive(Clone, Debug)]
pub struct Site {
    pub name: String,
    /// Scheme, host and port only.
    pub origin: Url,
    /// The Host header and TLS name sent to the origin in place of the client's. It may carry a port.
    pub origin_host: Option<String>,
    /// A PEM file to trust for an https origin.
    pub origin_ca: Option<PathBuf>,
    /// In lower-case ASCII with no port: `shop.example`, `*.shop.example` or `[::1]`. Empty is any host.
    pub hosts: Vec<String>,
    /// Scheme, host and port only.
    pub public_url: Option<Url>,
    /// Percent-encoded paths, each with its query if it has one. Never empty.
    pub key_paths: Vec<String>,
    /// Further URLs that are safe to fetch again: see [`PathPattern::matches_public`].
    pub public_paths: Vec<PathPattern>,
    /// Paths or URLs that every grade visits beside its sample.
    pub extra_pages: Vec<String>,
    /// None leaves it to be detected.
    pub site_type: Option<SiteType>,
    pub surfaces: Surfaces,
    pub brand: crate::Brand,
    /// None leaves it to be guessed.
    pub category: Option<crate::Category>,
    pub policy: Policy,
    pub waivers: Vec<Waiver>,
    pub edge: Edge,
    pub logs: Vec<LogFile>,
}

/// Which commerce checks apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SiteType {
    /// A shop that sells vehicles.
    Dealer,
    Shop,
    Other,
}

impl SiteType {
    pub const WORDS: [(&str, Self); 3] =
        [("dealer", Self::Dealer), ("shop", Self::Shop), ("other", Self::Other)];
}

/// What the site offers beyond its pages. What is not said here is detected.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Surfaces {
    /// Some of [`Surfaces::NAMES`], each with whether the site has it.
    pub stated: Vec<(&'static str, bool)>,
    /// This and the next two are each a path or a URL.
    pub openapi_url: Option<String>,
    pub graphql_url: Option<String>,
    pub mcp_url: Option<String>,
    /// Whether a grade may put a question to NLWeb.
    pub ask_nlweb: bool,
}

impl Surfaces {
    pub const NAMES: [&str; 7] =
        ["api", "rest", "graphql", "mcp_server", "mcp_app", "developers", "sells"];
}

/// Probes of the public URL under agents' names.
#[derive(Clone, Debug, Default)]
pub struct Edge {
    /// When true, the site has a public URL and a token.
    pub probe: bool,
    /// What the owner publishes to prove control of the host.
    pub token: Option<String>,
}

/// An access log to follow.
#[derive(Clone, Debug)]
pub struct LogFile {
    pub path: PathBuf,
    pub written_by: LogSource,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum LogSource {
    #[default]
    Origin,
    Edge,
}

/// How closely a site's hosts fit a request's. The greater wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fit {
    AnyHost,
    Wildcard { suffix_length: usize },
    Exact,
}

impl Site {
    pub const MAX_EXTRA_PAGES: usize = 20;

    /// A site with every other setting at its default.
    pub fn for_origin(name: impl Into<String>, origin: Url) -> Self {
        Self {
            name: name.into(),
            origin,
            origin_host: None,
            origin_ca: None,
            hosts: Vec::new(),
            public_url: None,
            key_paths: vec!["/".to_owned()],
            public_paths: Vec::new(),
            extra_pages: Vec::new(),
            site_type: None,
            category: None,
            surfaces: Surfaces::default(),
            brand: crate::Brand::default(),
            policy: Policy::default(),
            waivers: Vec::new(),
            edge: Edge::default(),
            logs: Vec::new(),
        }
    }

    /// Whether `hosts` admits this host, whatever its case, port or trailing dot. True when there are none.
    pub fn answers_to(&self, host: &str) -> bool {
        self.fit(bare_host(host)).is_some()
    }

    /// The first of `hosts` that is not a wildcard, and so can be sent as a Host header.
    pub fn first_host(&self) -> Option<&str> {
        self.hosts.iter().map(String::as_str).find(|host| !host.starts_with('*'))
    }

    pub(crate) fn fit(&self, bare_host: &str) -> Option<Fit> {
        if self.hosts.is_empty() {
            return Some(Fit::AnyHost);
        }
        self.hosts.iter().filter_map(|listed| fit(listed, bare_host)).max()
    }
}

fn fit(listed: &str, host: &str) -> Option<Fit> {
    if let Some(suffix) = listed.strip_prefix('*') {
        let start = host.len().checked_sub(suffix.len()).filter(|&start| start > 0)?;
        let wildcard = Fit::Wildcard { suffix_length: suffix.len() };
        return host.get(start..)?.eq_ignore_ascii_case(suffix).then_some(wildcard);
    }
    let same = listed.eq_ignore_ascii_case(host)
        || (listed.starts_with('[') && ipv6(listed)? == ipv6(host)?);
    same.then_some(Fit::Exact)
}

pub(crate) fn ipv6(host: &str) -> Option<Ipv6Addr> {
    host.strip_prefix('[').and_then(|inner| inner.strip_suffix(']')).unwrap_or(host).parse().ok()
}

/// A Host header without its port and trailing dot.
pub(crate) fn bare_host(header: &str) -> &str {
    let header = header.trim_ascii();
    let host = match header.rsplit_once(':') {
        Some((host, port))
            if port.bytes().all(|b| b.is_ascii_digit())
                && (host.ends_with(']') || !host.contains(':')) =>
        {
            host
        }
        _ => header,
    };
    host.strip_suffix('.').unwrap_or(host)
}
