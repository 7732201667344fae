//! The outside sources that `[sources]` can turn on, each with its defaults.

use std::time::Duration;

/// A source's defaults.
pub(super) struct Kind {
    pub name: &'static str,
    pub title: &'static str,
    /// Its row in the reference.
    pub doc: &'static str,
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
    doc: "",
    url: None,
    per_minute: [60.0; 2],
    max_calls: 10,
    timeout: Duration::from_secs(30),
    needs_key: false,
    takes: &[],
};

pub(super) const KINDS: &[Kind] = &[
    Kind {
        name: "open_pagerank",
        title: "Open PageRank",
        doc: "Open PageRank. It needs a key",
        url: Some("https://openpagerank.keywordseverywhere.com/v1"),
        needs_key: true,
        ..USUAL
    },
    Kind {
        name: "wikidata",
        title: "Wikidata",
        doc: "Wikidata, and through it Wikipedia",
        url: Some("https://www.wikidata.org/w/api.php"),
        per_minute: [10.0, 200.0],
        max_calls: 20,
        ..USUAL
    },
    Kind {
        name: "tranco",
        title: "Tranco",
        doc: "The Tranco rank",
        url: Some("https://tranco-list.eu/api"),
        takes: &["list"],
        ..USUAL
    },
    Kind {
        name: "wayback",
        title: "the Wayback Machine",
        doc: "The Wayback Machine",
        url: Some("https://web.archive.org"),
        per_minute: [24.0; 2],
        timeout: Duration::from_mins(1),
        ..USUAL
    },
    Kind {
        name: "rdap",
        title: "RDAP",
        doc: "The domain's registration date",
        url: Some("https://data.iana.org/rdap/dns.json"),
        ..USUAL
    },
    Kind {
        name: "recall",
        title: "the recall model",
        doc: "A chat model with no web access. It needs `url` and `model`",
        ..MODEL
    },
    Kind {
        name: "discovery",
        title: "the discovery model",
        doc: "A chat model that searches the web. It needs `url` and `model`",
        ..MODEL
    },
    Kind {
        name: "searxng",
        title: "SearXNG",
        doc: "Web search through a SearXNG instance. It needs `url`",
        ..THOROUGH
    },
    Kind {
        name: "brave",
        title: "Brave Search",
        doc: "Web search through Brave's API. It needs a key",
        url: Some("https://api.search.brave.com/res/v1"),
        needs_key: true,
        ..THOROUGH
    },
    Kind {
        name: "mcp_registry",
        title: "the MCP registry",
        doc: "The MCP registry",
        url: Some("https://registry.modelcontextprotocol.io"),
        ..THOROUGH
    },
    Kind {
        name: "npm",
        title: "the npm registry",
        doc: "A registry of JavaScript packages. It needs `url`",
        ..THOROUGH
    },
    Kind {
        name: "pypi",
        title: "the Python package index",
        doc: "An index of Python packages. It needs `url`",
        ..THOROUGH
    },
    Kind {
        name: "crates",
        title: "the crate registry",
        doc: "A registry of Rust crates. It needs `url`",
        ..THOROUGH
    },
    Kind {
        name: "rubygems",
        title: "the gem registry",
        doc: "A registry of Ruby gems. It needs `url`",
        ..THOROUGH
    },
    Kind {
        name: "github",
        title: "GitHub",
        doc: "The repositories that the site links to. A key raises GitHub's limit",
        url: Some("https://api.github.com"),
        ..THOROUGH
    },
    Kind {
        name: "skills_sh",
        title: "skills.sh",
        doc: "The skills.sh directory",
        url: Some("https://skills.sh"),
        ..THOROUGH
    },
    Kind {
        name: "chatgpt_apps",
        title: "ChatGPT's app directory",
        doc: "ChatGPT's app directory. Nothing is sent: `url` is how a listing's address starts",
        url: Some("https://chatgpt.com/plugins"),
        ..USUAL
    },
];

pub(super) const REGISTRIES: [&str; 4] = ["npm", "pypi", "crates", "rubygems"];

const THOROUGH: Kind = Kind { max_calls: 30, ..USUAL };

const MODEL: Kind = Kind { timeout: Duration::from_secs(90), takes: &["model"], ..USUAL };
