//! The site's repositories on GitHub, and the files in them that are meant for agents.

use std::cmp::Reverse;
use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use crawlsight_facts::text::excerpt;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::owner::address;
use super::{Fault, ProviderReply, ProviderRequest};
use crate::text::has_word;

const MAX_FILES: usize = 10;
const MAX_PATH_BYTES: usize = 200;
/// First segments that name no account.
const PAGES: &str = "about|apps|collections|enterprise|explore|features|join|login|marketplace|\
    pricing|search|settings|site|topics|trending";
#[rustfmt::skip]
const CONFIG_FILES: [&str; 7] = [
    "AGENTS.md", "CLAUDE.md", "GEMINI.md", ".cursorrules", ".windsurfrules", ".clinerules",
    ".github/copilot-instructions.md",
];
const CONFIG_FOLDERS: [&str; 5] =
    [".claude", ".cursor", ".windsurf", ".clinerules", ".github/instructions"];
const PLUGIN_FOLDERS: [&str; 3] = [".claude-plugin", ".codex-plugin", ".cursor-plugin"];
const PLUGIN_SCHEMAS: &str = "https://agent-plugins.org/schemas/";
/// Folders of other people's files, and of samples.
const FOREIGN: &str = "node_modules|vendor|third_party|test|tests|testdata|fixtures";

/// An account, or one repository of it. In lower case, as GitHub ignores case.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    pub account: String,
    pub repository: Option<String>,
}

/// A repository, as a list describes it.
#[derive(Clone, Debug)]
pub struct Summary {
    pub place: Place,
    pub homepage: Option<Url>,
    pub kilobytes: u64,
    /// A fork's files are somebody else's, and an archive's are of no use.
    pub is_kept_up: bool,
    stars: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Code {
    /// The accounts and repositories that are the site's.
    pub own: Vec<Place>,
    pub read: Vec<Repository>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Repository {
    pub place: Place,
    /// For its files.
    pub asked: ProviderRequest,
    pub configs: Vec<String>,
    pub plugins: Vec<Manifest>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub path: String,
    /// Why a client would reject it.
    pub flaw: Option<String>,
}

/// Paths in a repository.
#[derive(Clone, Debug, Default)]
pub struct Files {
    pub configs: Vec<String>,
    /// What may be a plugin's manifest, the likeliest first.
    pub manifests: Vec<String>,
}

impl Place {
    /// skills.sh names its pages as GitHub does.
    pub fn at(url: &Url) -> Option<Self> {
        let host = url.host_str()?.trim_start_matches("www.");
        ["github.com", "skills.sh"].contains(&host).then(|| Self::parse(url.path()))?
    }

    /// From `account`, `account/repository`, or a longer path.
    pub fn parse(path: &str) -> Option<Self> {
        let path = path.to_ascii_lowercase();
        let mut parts = path.split('/').filter(|part| !part.is_empty());
        let (account, repository) = match parts.next()? {
            "orgs" | "sponsors" => (parts.next()?, None),
            account => (account, parts.next().map(|it| it.trim_end_matches(".git"))),
        };
        let is_plain = |name: &str, also: &str| {
            name.len() <= 100
                && name.contains(|it: char| it.is_ascii_alphanumeric())
                && name.chars().all(|it| it.is_ascii_alphanumeric() || also.contains(it))
        };
        let is_sound = is_plain(account, "-") && repository.is_none_or(|it| is_plain(it, "-_."));
        (is_sound && !PAGES.split('|').any(|page| page == account))
            .then(|| Self { account: account.into(), repository: repository.map(Into::into) })
    }

    pub fn whole_account(&self) -> Self {
        Self { account: self.account.clone(), repository: None }
    }

    pub fn holds(&self, other: &Self) -> bool {
        self == other || (self.repository.is_none() && self.account == other.account)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.repository {
            Some(repository) => write!(out, "{}/{repository}", self.account),
            None => out.write_str(&self.account),
        }
    }
}

impl Summary {
    fn of(json: &Value) -> Option<Self> {
        Some(Self {
            place: Place::parse(json["full_name"].as_str()?)?,
            homepage: json["homepage"].as_str().and_then(address),
            kilobytes: json["size"].as_u64().unwrap_or_default(),
            is_kept_up: ["fork", "archived", "private"].iter().all(|it| json[it] != true),
            stars: json["stargazers_count"].as_u64().unwrap_or_default(),
        })
    }

    /// Least for the likeliest to have files for agents.
    pub fn rank(&self, linked: &[Place]) -> impl Ord + use<> {
        let name = self.place.repository.as_deref().unwrap_or_default();
        let is_for_agents = has_word(name, "plugin|plugins|agent|agents|skills|mcp|ai|claude");
        Reverse((is_for_agents, linked.contains(&self.place), self.stars))
    }
}

/// The website on an account's profile.
pub fn website(said: &ProviderReply) -> Result<Option<Url>, Fault> {
    let Some(json) = said.found()? else { return Ok(None) };
    json["login"].as_str().ok_or_else(|| Fault::lacks("login"))?;
    Ok(json["blog"].as_str().and_then(address))
}

pub fn repository(said: &ProviderReply) -> Result<Option<Summary>, Fault> {
    let summary = |json| Summary::of(&json).ok_or_else(|| Fault::lacks("full_name"));
    said.found()?.map(summary).transpose()
}

pub fn repositories(said: &ProviderReply) -> Result<Vec<Summary>, Fault> {
    let Some(json) = said.found()? else { return Ok(Vec::new()) };
    let listed = json.as_array().ok_or_else(|| Fault::lacks("list of repositories"))?;
    Ok(listed.iter().filter_map(Summary::of).collect())
}

/// From a tree, whole or only its top. An empty repository answers 409.
pub fn files(said: &ProviderReply) -> Result<Files, Fault> {
    let Some(json) = said.found()?.filter(|_| said.status != 409) else {
        return Ok(Files::default());
    };
    let tree = json["tree"].as_array().ok_or_else(|| Fault::lacks("tree"))?;
    let mut files = Files::default();
    for entry in tree.iter().filter(|entry| entry["size"] != 0) {
        let Some(path) = entry["path"].as_str().filter(|it| is_own_path(it)) else { continue };
        let is_one_of = |names: &[&str]| names.iter().any(|name| ends_in(path, name));
        match entry["type"].as_str() {
            Some("blob") if is_one_of(&CONFIG_FILES) => files.configs.push(path.into()),
            Some("tree") if is_one_of(&CONFIG_FOLDERS) => files.configs.push(format!("{path}/")),
            Some("blob") if ends_in(path, "plugin.json") => files.manifests.push(path.into()),
            Some("tree") if is_one_of(&PLUGIN_FOLDERS) => {
                files.manifests.push(format!("{path}/plugin.json"));
            }
            _ => {}
        }
    }
    for paths in [&mut files.configs, &mut files.manifests] {
        paths.sort_by_key(|path| (!is_of_a_client(path), path.matches('/').count(), path.clone()));
        paths.dedup();
        paths.truncate(MAX_FILES);
    }
    Ok(files)
}

/// None for a file that is not there, or is some other program's `plugin.json`.
pub fn manifest(said: &ProviderReply, path: &str) -> Result<Option<Manifest>, Fault> {
    let Some(file) = said.found()? else { return Ok(None) };
    let content = file["content"].as_str().ok_or_else(|| Fault::lacks("content"))?;
    let bytes = STANDARD.decode(content.replace(['\n', '\r'], ""));
    let text = String::from_utf8_lossy(&bytes.map_err(|_| Fault::lacks("base64"))?).into_owned();
    let is_portable = text.contains(PLUGIN_SCHEMAS);
    let flaw = match serde_json::from_str::<Value>(text.trim_start_matches('\u{feff}')) {
        _ if !is_portable && !is_of_a_client(path) => return Ok(None),
        Err(_) => Some("is not JSON".into()),
        Ok(json) => match json["name"].as_str().filter(|name| !name.is_empty()) {
            None => Some("has no name".into()),
            Some(name) if is_portable && !is_plugin_name(name) => {
                Some(format!("has the name \"{}\", which the format forbids", excerpt(name, 70)))
            }
            Some(_) => None,
        },
    };
    Ok(Some(Manifest { path: path.into(), flaw }))
}

fn ends_in(path: &str, name: &str) -> bool {
    path.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
}

fn is_own_path(path: &str) -> bool {
    let is_foreign = |part| part == ".." || FOREIGN.split('|').any(|it| it == part);
    path.len() <= MAX_PATH_BYTES
        && excerpt(path, MAX_PATH_BYTES + 1) == path
        && !path.split('/').any(is_foreign)
}

fn is_of_a_client(path: &str) -> bool {
    path.rsplit('/').nth(1).is_some_and(|folder| PLUGIN_FOLDERS.contains(&folder))
}

fn is_plugin_name(name: &str) -> bool {
    let is_plain = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit();
    name.len() <= 64
        && name.starts_with(is_plain)
        && name.ends_with(is_plain)
        && name.chars().all(|it| is_plain(it) || it == '-' || it == '.')
        && !name.contains("--")
        && !name.contains("..")
}
