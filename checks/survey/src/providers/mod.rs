//! What outside sources say of a site.

pub mod authority;
mod brand;
pub mod chat;
pub mod directories;
mod domain;
pub mod github;
pub mod mention;
mod owner;
pub mod packages;
pub mod search;
pub mod tranco;
pub mod wikidata;

pub use brand::Brand;
use crawlsight_facts::Gap;
use crawlsight_facts::outcome::exchange::Request;
pub use domain::Domain;
pub use owner::Owner;
use serde::{Deserialize, Serialize};
use url::Url;

/// What a source said, or why it said nothing.
pub type ProviderResult<T> = Result<Sourced<T>, Gap>;

/// A recording holds it whole, so a field is never renamed.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct ProviderFacts {
    /// What the sources were asked about.
    pub brand: Option<Brand>,
    /// From 0 to 10. None if the domain is not in the index.
    pub page_rank: ProviderResult<Option<f64>>,
    pub wikidata: ProviderResult<Vec<wikidata::Item>>,
    pub tranco: ProviderResult<tranco::Rank>,
    /// None if it was never archived.
    pub first_seen: ProviderResult<Option<authority::Age>>,
    pub registration: ProviderResult<authority::Registration>,
    pub recall: ProviderResult<chat::Interview>,
    pub discovery: ProviderResult<chat::Interview>,
    pub listings: Listings,
}

/// Where the site is found. Only what is its own is kept.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Listings {
    pub brand_search: ProviderResult<Vec<search::Search>>,
    pub developer_search: ProviderResult<Vec<search::Search>>,
    pub category_search: ProviderResult<Vec<search::Search>>,
    pub servers: ProviderResult<Vec<directories::Server>>,
    pub skills: ProviderResult<Vec<directories::Skill>>,
    pub app: ProviderResult<Option<directories::App>>,
    pub code: ProviderResult<github::Code>,
    /// Of the registries that are on.
    pub packages: Vec<(packages::Registry, ProviderResult<packages::RegistryPackages>)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sourced<T> {
    pub value: T,
    pub asked: ProviderRequest,
}

/// A request to a source, less its key.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProviderRequest {
    pub request: Request,
    /// The header that carried the key, up to where the key starts.
    pub key_header: Option<String>,
}

/// A source's reply, with any copy of the key taken out.
#[derive(Clone, Debug)]
pub struct ProviderReply {
    pub status: u16,
    pub body: String,
}

/// Why a reply is of no use.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Completes "its reply is not as documented: ...".
    Malformed(String),
    /// An error in a reply whose status said nothing of it, with the status that it stands for.
    Error(u16, String),
}

impl Default for ProviderFacts {
    fn default() -> Self {
        Self {
            brand: None,
            page_rank: Err(off("open_pagerank")),
            wikidata: Err(off("wikidata")),
            tranco: Err(off("tranco")),
            first_seen: Err(off("wayback")),
            registration: Err(off("rdap")),
            recall: Err(off("recall")),
            discovery: Err(off("discovery")),
            listings: Listings::default(),
        }
    }
}

impl Default for Listings {
    fn default() -> Self {
        Self {
            brand_search: Err(search_off()),
            developer_search: Err(search_off()),
            category_search: Err(search_off()),
            servers: Err(off("mcp_registry")),
            skills: Err(off("skills_sh")),
            app: Err(Gap::Withheld(
                "this check is off. Add `[sources.chatgpt_apps]` to the settings to run it".into(),
            )),
            code: Err(off("github")),
            packages: Vec::new(),
        }
    }
}

/// The gap of a search with neither engine.
pub fn search_off() -> Gap {
    let tables = "`[sources.searxng]` or `[sources.brave]`";
    Gap::Withheld(format!("it asks a search engine, which {tables} turns on"))
}

/// The gap of a source that the settings do not name.
pub fn off(source: &str) -> Gap {
    Gap::Withheld(format!("it asks an outside source, which `[sources.{source}]` turns on"))
}

impl<T> Sourced<T> {
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Sourced<U> {
        Sourced { value: change(self.value), asked: self.asked }
    }
}

impl ProviderReply {
    pub fn new(status: u16, body: impl Into<String>) -> Self {
        Self { status, body: body.into() }
    }

    pub fn json(&self) -> Result<serde_json::Value, Fault> {
        serde_json::from_str(self.body.trim_start_matches('\u{feff}'))
            .map_err(|_| Fault::Malformed("it is not JSON".into()))
    }

    /// None for a 404.
    fn found(&self) -> Result<Option<serde_json::Value>, Fault> {
        (self.status != 404).then(|| self.json()).transpose()
    }

    /// What an error reply says, in any of the usual shapes.
    pub fn complaint(&self) -> Option<String> {
        const PLACES: [&str; 7] = [
            "/error/message",
            "/error/info",
            "/error/detail",
            "/error",
            "/message",
            "/detail",
            "/title",
        ];
        let json = self.json().ok()?;
        let text = PLACES.iter().find_map(|place| json.pointer(place)?.as_str())?;
        Some(crawlsight_facts::text::excerpt(text, 200))
    }
}

impl Fault {
    pub fn lacks(what: &str) -> Self {
        Self::Malformed(format!("it has no {what}"))
    }
}

/// A URL under a source's base URL, whether or not that ends in a slash.
pub fn below(base: &Url, segments: &[&str], query: &[(&str, &str)]) -> Url {
    let mut url = base.clone();
    if let (false, Ok(mut path)) = (segments.is_empty(), url.path_segments_mut()) {
        path.pop_if_empty().extend(segments);
    }
    if !query.is_empty() {
        url.query_pairs_mut().extend_pairs(query);
    }
    url
}
