//! The Wikidata items whose official website is a site, and their Wikipedia articles.

use crawlsight_facts::text::excerpt;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Domain, Fault, ProviderReply};

/// The search refuses a longer query.
const MAX_QUERY_CHARS: usize = 300;
/// Projects whose ids end as Wikipedia's do.
const OTHER_WIKIS: [&str; 12] = [
    "commons",
    "species",
    "meta",
    "mediawiki",
    "wikidata",
    "sources",
    "wikimania",
    "outreach",
    "incubator",
    "foundation",
    "wikifunctions",
    "abstract",
];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Item {
    /// Such as `Q42`.
    pub id: String,
    /// The English article's title, or else another's.
    pub title: Option<String>,
    /// Of its Wikipedia articles.
    pub languages: Vec<String>,
}

/// One page of a search.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hits {
    pub ids: Vec<String>,
    /// The `sroffset` of the next page.
    pub next: Option<u64>,
}

/// A statement matches only to the letter, so these hold each spelling of the home page.
pub fn searches(domain: &Domain) -> Vec<String> {
    let mut hosts = vec![domain.name.clone(), format!("www.{}", domain.name)];
    hosts.extend((domain.host != domain.name).then(|| domain.host.clone()));
    let mut queries: Vec<String> = Vec::new();
    for host in hosts {
        for (scheme, end) in [("https", "/"), ("https", ""), ("http", "/"), ("http", "")] {
            let statement = format!("P856={scheme}://{host}{end}");
            match queries.last_mut() {
                Some(query) if query.len() + statement.len() < MAX_QUERY_CHARS => {
                    *query += &format!("|{statement}");
                }
                _ => queries.push(format!("haswbstatement:{statement}")),
            }
        }
    }
    queries
}

pub fn hits(said: &ProviderReply) -> Result<Hits, Fault> {
    let json = answered(said)?;
    let found = json["query"]["search"].as_array().ok_or_else(|| Fault::lacks("search results"))?;
    let ids = found.iter().filter_map(|hit| hit["title"].as_str()).filter(|id| is_item(id));
    Ok(Hits { ids: ids.map(str::to_owned).collect(), next: json["continue"]["sroffset"].as_u64() })
}

/// From `wbgetentities`.
pub fn items(said: &ProviderReply) -> Result<Vec<Item>, Fault> {
    let json = answered(said)?;
    let entities = json["entities"].as_object().ok_or_else(|| Fault::lacks("entities"))?;
    let item = |(id, entity): (&String, &Value)| {
        let links = entity["sitelinks"].as_object().into_iter().flatten();
        let articles: Vec<_> =
            links.filter_map(|(site, link)| Some((language(site)?, link))).collect();
        let first = articles.iter().min_by_key(|(language, _)| language != "en");
        let title = first.and_then(|(_, link)| link["title"].as_str()).map(|it| excerpt(it, 100));
        Item { id: id.clone(), title, languages: articles.into_iter().map(|(it, _)| it).collect() }
    };
    let present = entities.iter().filter(|(id, it)| is_item(id) && it.get("missing").is_none());
    Ok(present.map(item).collect())
}

fn language(site: &str) -> Option<String> {
    let code = site.strip_suffix("wiki").filter(|code| !OTHER_WIKIS.contains(code))?;
    Some(excerpt(&code.replace('_', "-"), 20))
}

fn is_item(id: &str) -> bool {
    id.strip_prefix('Q').is_some_and(|number| number.parse::<u64>().is_ok())
}

/// MediaWiki sends its errors with status 200.
fn answered(said: &ProviderReply) -> Result<Value, Fault> {
    let json = said.json()?;
    let status = match json["error"]["code"].as_str() {
        None => return Ok(json),
        Some("ratelimited") => 429,
        Some(code) if code.starts_with("mwoauth") => 401,
        Some(code) if code == "maxlag" || code.contains("busy") || code.contains("backend") => 503,
        Some(_) => 400,
    };
    Err(Fault::Error(status, said.complaint().unwrap_or_default()))
}
