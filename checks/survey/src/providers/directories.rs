//! The MCP registry, skills.sh and ChatGPT's apps.

use crawlsight_facts::page::markdown::front_matter;
use crawlsight_facts::text::{distinct, excerpt};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::github::Place;
use super::owner::{Owner, address};
use super::{Fault, ProviderReply, ProviderResult};
use crate::text::words;

const MAX_ACCOUNTS: usize = 2;
/// The directory has moved from the first to the second, and the old addresses redirect.
const APP_FOLDERS: [&str; 2] = ["/apps", "/plugins"];
const APP_IDS: [&str; 2] = ["plugin_", "asdk_app_"];
const LEAST_DESCRIPTION_WORDS: usize = 8;
const LEAST_BODY_WORDS: usize = 50;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Server {
    pub name: String,
    pub is_deprecated: bool,
}

/// A page of the MCP registry.
#[derive(Clone, Debug)]
pub struct Servers {
    pub own: Vec<Server>,
    pub cursor: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Skill {
    /// Its source and name, as in `acme/skills/order-lamps`.
    pub id: String,
    /// What is wrong with its SKILL.md. None if that was not asked for.
    pub flaws: Option<ProviderResult<Vec<String>>>,
}

/// The address of an app's page in the directory.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct App {
    pub url: Url,
    /// As against only linked to.
    pub is_declared: bool,
}

/// Parts of a name to search the MCP registry for, the surest first.
pub fn server_searches(owner: &Owner) -> Vec<String> {
    let accounts = owner.accounts().into_iter().take(MAX_ACCOUNTS);
    let accounts = accounts.map(|account| format!("io.github.{account}/"));
    distinct([namespace(owner)].into_iter().chain(accounts).chain(owner.handles()))
}

fn namespace(owner: &Owner) -> String {
    owner.brand.domain.name.rsplit('.').collect::<Vec<_>>().join(".")
}

pub fn servers(said: &ProviderReply, owner: &Owner) -> Result<Servers, Fault> {
    let json = said.json()?;
    let listed = json["servers"].as_array().ok_or_else(|| Fault::lacks("servers"))?;
    let mut own = Vec::new();
    for entry in listed {
        let server = &entry["server"];
        let name = server["name"].as_str().ok_or_else(|| Fault::lacks("server's name"))?;
        let status = &entry["_meta"]["io.modelcontextprotocol.registry/official"]["status"];
        if status != "deleted" && is_own_server(name, server, owner) {
            own.push(Server { name: excerpt(name, 200), is_deprecated: status == "deprecated" });
        }
    }
    let cursor = json["metadata"]["nextCursor"].as_str().filter(|it| !it.is_empty());
    Ok(Servers { own, cursor: cursor.map(Into::into) })
}

/// The registry has verified a namespace. A website is not enough: other people's wrappers give
/// that of what they wrap.
fn is_own_server(name: &str, server: &Value, owner: &Owner) -> bool {
    let space = name.split('/').next().unwrap_or_default().to_ascii_lowercase();
    let is_held = |it: &Value| it.as_str().and_then(address).is_some_and(|url| owner.holds(&url));
    let is_own_account = |account: &str| {
        Place::parse(account).is_some_and(|it| owner.has_code(&it))
            || (owner.is_named(account) && is_held(&server["websiteUrl"]))
    };
    format!("{space}.").starts_with(&format!("{}.", namespace(owner)))
        || space.strip_prefix("io.github.").is_some_and(is_own_account)
        || is_held(&server["repository"]["url"])
        || server["remotes"].as_array().into_iter().flatten().any(|it| is_held(&it["url"]))
}

/// Words to search skills.sh for, each with any account to keep to.
pub fn skill_searches(owner: &Owner) -> Vec<(String, Option<&str>)> {
    let accounts = owner.accounts().into_iter().take(MAX_ACCOUNTS);
    let searches = accounts.map(|account| (account.to_owned(), Some(account)));
    let searches = searches.chain(owner.handles().into_iter().map(|handle| (handle, None)));
    searches.filter(|(words, _)| words.len() > 1).collect()
}

/// The ids of the site's skills, from a search. A source is a repository or a domain.
pub fn skills(said: &ProviderReply, owner: &Owner) -> Result<Vec<String>, Fault> {
    let json = said.json()?;
    let found = json["skills"].as_array().ok_or_else(|| Fault::lacks("skills"))?;
    let is_own = |source: &str| match Place::parse(source) {
        Some(place) => owner.has_code(&place),
        None => address(source).is_some_and(|url| owner.brand.domain.holds(&url)),
    };
    let own = found.iter().filter(|skill| skill["source"].as_str().is_some_and(is_own));
    Ok(own.filter_map(|skill| skill["id"].as_str()).map(|id| excerpt(id, 300)).collect())
}

/// The ids of the site's skills whose pages it gives or links to.
pub fn linked_skills(owner: &Owner) -> Vec<String> {
    let is_page = |url: &&Url| url.host_str().is_some_and(|host| host.ends_with("skills.sh"));
    let pages = owner.declared.iter().chain(&owner.links).filter(is_page);
    let own = pages.filter(|url| Place::at(url).is_some_and(|it| owner.has_code(&it)));
    let ids = own.map(|url| excerpt(url.path().trim_matches('/'), 300));
    distinct(ids.filter(|id| id.split('/').count() == 3))
}

/// What is wrong with a downloaded skill. None if there is no copy of it.
pub fn skill_flaws(said: &ProviderReply) -> Result<Option<Vec<String>>, Fault> {
    let Some(json) = said.found()? else { return Ok(None) };
    let files = json["files"].as_array().ok_or_else(|| Fault::lacks("files"))?;
    let is_main =
        |it: &&Value| it["path"].as_str().is_some_and(|path| path.eq_ignore_ascii_case("SKILL.md"));
    let text = files.iter().find(is_main).and_then(|file| file["contents"].as_str());
    let parts = text.and_then(|text| front_matter::split(text.trim_start_matches('\u{feff}')));
    let Some((Ok(head), body)) = parts else {
        return Ok(Some(vec!["has no SKILL.md with front matter that parses".into()]));
    };
    let flaws = [
        (!head.contains_key("name"), "has no name"),
        (
            head.get("description").is_none_or(|it| length(it) < LEAST_DESCRIPTION_WORDS),
            "has too little description to be chosen by",
        ),
        (length(body) < LEAST_BODY_WORDS, "has hardly any instructions"),
    ];
    Ok(Some(flaws.iter().filter(|(is_so, _)| *is_so).map(|(_, it)| (*it).into()).collect()))
}

/// In words, of which a script without spaces has one for every two characters.
fn length(text: &str) -> usize {
    let unspaced = |word: &str| word.chars().filter(|it| *it >= '\u{2e80}').count();
    words(text).map(|word| (unspaced(word) / 2).max(1)).sum()
}

/// A page in `directory` that the site declares, or links to and shares its name with.
pub fn app(owner: &Owner, directory: &Url) -> Option<App> {
    let declared = owner.declared.iter().find(|url| app_slug(url, directory).is_some());
    let is_named = |url: &&Url| app_slug(url, directory).is_some_and(|it| owner.is_named(it));
    let url = declared.or_else(|| owner.links.iter().find(is_named))?;
    Some(App { url: url.clone(), is_declared: declared.is_some() })
}

/// Whether the site links to a listing whose address is only an id, and so may be anyone's.
pub fn links_unnamed_app(owner: &Owner, directory: &Url) -> bool {
    let mut slugs = owner.links.iter().filter_map(|url| app_slug(url, directory));
    slugs.any(|slug| APP_IDS.iter().any(|start| slug.starts_with(start)))
}

fn app_slug<'a>(url: &'a Url, directory: &Url) -> Option<&'a str> {
    let host = url.host_str().map(|host| host.trim_start_matches("www."));
    let given = [directory.path().trim_end_matches('/')];
    let folders = if APP_FOLDERS.contains(&given[0]) { &APP_FOLDERS[..] } else { &given };
    let rest = folders.iter().find_map(|it| url.path().strip_prefix(it)?.strip_prefix('/'))?;
    rest.split('/').next().filter(|slug| !slug.is_empty() && host == directory.host_str())
}
