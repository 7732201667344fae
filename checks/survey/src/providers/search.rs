//! Web searches, through SearXNG or Brave's API.

use crawlsight_facts::text::excerpt;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::mention::hints_at;
use super::{Brand, Fault, ProviderReply, ProviderRequest};
use crate::text::has_word;

/// How many results of a search count.
pub const TOP: usize = 10;
const MAX_CATEGORIES: usize = 3;
const MAX_URL_BYTES: usize = 2048;
/// Brave takes no more.
const MAX_QUERY_WORDS: usize = 50;
const DEVELOPER_WORDS: &str = "api|apis|sdk|sdks|doc|docs|documentation|developer|developers|dev|\
    reference|libraries|quickstart|openapi|graphql";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Search {
    pub query: String,
    /// In the engine's order.
    pub hits: Vec<Hit>,
    pub asked: ProviderRequest,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hit {
    pub url: Url,
    pub title: String,
    pub snippet: String,
}

/// One page of results.
#[derive(Clone, Debug)]
pub struct Results {
    pub hits: Vec<Hit>,
    pub may_have_more: bool,
}

impl Hit {
    /// By its address and title. A site's home page is none, unless it is on a host for them.
    pub fn is_for_developers(&self, brand: &Brand) -> bool {
        let host = self.url.host_str().unwrap_or_default();
        let below = host.strip_suffix(&brand.domain.name).unwrap_or_default();
        let title = if self.url.path() == "/" { "" } else { &self.title };
        [below, self.url.path(), title].iter().any(|text| has_word(text, DEVELOPER_WORDS))
    }
}

pub fn brand_queries(brand: &Brand) -> Vec<String> {
    vec![plain(&brand.name)]
}

pub fn developer_queries(brand: &Brand) -> Vec<String> {
    let query = |what| plain(&format!("{} {what}", brand.name));
    ["API reference", "SDK", "developer documentation"].map(query).into()
}

/// None names the brand. Empty if the site does not say what it offers.
pub fn category_queries(brand: &Brand) -> Vec<String> {
    let is_neutral = |text: &&String| !hints_at(brand, text);
    let place = brand.location.iter().find(is_neutral).map(|it| format!(" in {it}"));
    let place = place.unwrap_or_default();
    let categories = brand.categories.iter().filter(is_neutral).take(MAX_CATEGORIES);
    categories.map(|it| plain(&format!("best {it}{place}"))).collect()
}

/// The words come from the site, and must not pick an engine or filter the results.
fn plain(text: &str) -> String {
    let words = text.split(|it: char| it.is_whitespace() || it == ':' || it == '"');
    let words = words.map(|word| word.trim_start_matches(['!', '?', '<', '-', '+']));
    words.filter(|word| !word.is_empty()).take(MAX_QUERY_WORDS).collect::<Vec<_>>().join(" ")
}

pub fn from_searxng(said: &ProviderReply, is_first_page: bool) -> Result<Results, Fault> {
    if said.status == 403 {
        return Err(Fault::Error(403, "its `search.formats` must include `json`".into()));
    }
    let json = said.json()?;
    let results = json["results"].as_array().ok_or_else(|| Fault::lacks("results"))?;
    // Its engines' failures come with status 200.
    if is_first_page && results.is_empty() && !json["unresponsive_engines"][0].is_null() {
        return Err(Fault::Error(424, "it has no results, and some of its engines failed".into()));
    }
    Ok(Results { hits: hits(results, "content"), may_have_more: !results.is_empty() })
}

/// `web` is left out when nothing is found.
pub fn from_brave(said: &ProviderReply) -> Result<Results, Fault> {
    let json = said.json()?;
    let hits = match json["web"]["results"].as_array() {
        Some(results) => hits(results, "description"),
        None if json["type"] == "search" && json["web"].is_null() => Vec::new(),
        None => return Err(Fault::lacks("results")),
    };
    Ok(Results { hits, may_have_more: json["query"]["more_results_available"] == true })
}

fn hits(results: &[Value], snippet: &str) -> Vec<Hit> {
    let hit = |result: &Value| {
        let url = result["url"].as_str().filter(|url| url.len() <= MAX_URL_BYTES)?.parse().ok()?;
        let text = |key: &str| excerpt(&htmlize::unescape(result[key].as_str().unwrap_or("")), 500);
        Some(Hit { url, title: text("title"), snippet: text(snippet) })
    };
    results.iter().filter_map(hit).take(TOP).collect()
}
