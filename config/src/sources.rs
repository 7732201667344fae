//! The outside sources: services that a grade may ask about a site, each off until it is named.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use url::Url;

use crate::settings::days;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sources {
    /// Those that are on, by their key under `[sources]`.
    pub on: BTreeMap<&'static str, Service>,
    /// How long a reply is used in place of asking again.
    pub cache_for: Duration,
    /// For all that one grade asks.
    pub time_budget: Duration,
    /// An address or URL for the User-Agent, at which a service's operator can reach the user.
    pub contact: Option<String>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Service {
    /// What messages call it.
    pub title: &'static str,
    pub url: Url,
    pub key: Option<KeyPlace>,
    pub per_minute: f64,
    /// The most requests in one grade, retries included.
    pub max_calls: usize,
    pub timeout: Duration,
    pub model: Option<String>,
    /// A downloaded list to read in place of asking.
    pub list: Option<PathBuf>,
}

/// Where a key is. Settings never hold the key itself.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum KeyPlace {
    Variable(String),
    File(PathBuf),
}

/// What sources are asked about. What is not said here is read from the site.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Brand {
    pub domain: Option<String>,
    pub name: Option<String>,
    pub aliases: Vec<String>,
    pub category: Option<String>,
    pub location: Option<String>,
    /// Its pages on GitHub, on skills.sh and in ChatGPT's app directory.
    pub listings: Vec<Url>,
    /// Each registry's key under `[sources]`, with a package's name.
    pub packages: Vec<(&'static str, String)>,
}

impl Default for Sources {
    fn default() -> Self {
        let time_budget = Duration::from_mins(3);
        Self { on: BTreeMap::new(), cache_for: days(7), time_budget, contact: None }
    }
}

/// A source's defaults.
pub(crate) struct Kind {
    pub name: &'static str,
    pub title: &'static str,
    /// None leaves it to the user.
    pub url: Option<&'static str>,
    /// Its published limit: without contact details, and with them.
    pub per_minute: [f64; 2],
    pub max_calls: usize,
    pub timeout: Duration,
    pub needs_key: bool,
    /// The keys that it takes beside those that all do.
    pub takes: &'static [&'static str],
}

const USUAL: Kind = Kind {
    name: "",
    title: "",
    url: None,
    per_minute: [60.0; 2],
    max_calls: 10,
    timeout: Duration::from_secs(30),
    needs_key: false,
    takes: &[],
};

pub(crate) const KINDS: &[Kind] = &[
    Kind {
        name: "open_pagerank",
        title: "Open PageRank",
        url: Some("https://openpagerank.keywordseverywhere.com/v1"),
        needs_key: true,
        ..USUAL
    },
    Kind {
        name: "wikidata",
        title: "Wikidata",
        url: Some("https://www.wikidata.org/w/api.php"),
        per_minute: [10.0, 200.0],
        max_calls: 20,
        ..USUAL
    },
    Kind {
        name: "tranco",
        title: "Tranco",
        url: Some("https://tranco-list.eu/api"),
        takes: &["list"],
        ..USUAL
    },
    Kind {
        name: "wayback",
        title: "the Wayback Machine",
        url: Some("https://web.archive.org"),
        per_minute: [24.0; 2],
        timeout: Duration::from_mins(1),
        ..USUAL
    },
    Kind { name: "rdap", title: "RDAP", url: Some("https://data.iana.org/rdap/dns.json"), ..USUAL },
    Kind { name: "recall", title: "the recall model", ..MODEL },
    Kind { name: "discovery", title: "the discovery model", ..MODEL },
    Kind { name: "searxng", title: "SearXNG", ..THOROUGH },
    Kind {
        name: "brave",
        title: "Brave Search",
        url: Some("https://api.search.brave.com/res/v1"),
        needs_key: true,
        ..THOROUGH
    },
    Kind {
        name: "mcp_registry",
        title: "the MCP registry",
        url: Some("https://registry.modelcontextprotocol.io"),
        ..THOROUGH
    },
    Kind { name: "npm", title: "the npm registry", ..THOROUGH },
    Kind { name: "pypi", title: "the Python package index", ..THOROUGH },
    Kind { name: "crates", title: "the crate registry", ..THOROUGH },
    Kind { name: "rubygems", title: "the gem registry", ..THOROUGH },
    Kind { name: "github", title: "GitHub", url: Some("https://api.github.com"), ..THOROUGH },
    Kind { name: "skills_sh", title: "skills.sh", url: Some("https://skills.sh"), ..THOROUGH },
    Kind {
        name: "chatgpt_apps",
        title: "ChatGPT's app directory",
        url: Some("https://chatgpt.com/apps"),
        ..USUAL
    },
];

pub(crate) const REGISTRIES: [&str; 4] = ["npm", "pypi", "crates", "rubygems"];

const THOROUGH: Kind = Kind { max_calls: 30, ..USUAL };

const MODEL: Kind = Kind { timeout: Duration::from_secs(90), takes: &["model"], ..USUAL };
