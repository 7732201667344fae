//! The site's packages in the registries of four languages.

use crawlsight_facts::text::distinct;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::owner::{Owner, address};
use super::{Domain, Fault, ProviderReply, ProviderRequest, below};
use crate::text::has_word;

const MAX_NAME_BYTES: usize = 214;
/// Words in the name of a package that is no client library.
const NOT_SDK: &str = "cli|create|mcp|eslint|prettier|stylelint|tsconfig|config|theme|icons|\
    fonts|docs|example|examples";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Registry {
    Npm,
    Pypi,
    Crates,
    Rubygems,
}

/// What one registry has.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RegistryPackages {
    pub own: Vec<(Package, ProviderRequest)>,
    /// The names of some that do not point back to the site, or are withdrawn.
    pub passed_over: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Package {
    pub name: String,
    pub is_sdk: bool,
    pub is_cli: bool,
    /// Its home page, repository and docs.
    links: Vec<Url>,
    /// It is deprecated or yanked, or says that it is not official.
    is_disowned: bool,
}

/// A page of npm's search.
#[derive(Clone, Debug)]
pub struct Matches {
    pub packages: Vec<Package>,
    pub total: u64,
}

impl Registry {
    pub const ALL: [Self; 4] = [Self::Npm, Self::Pypi, Self::Crates, Self::Rubygems];

    /// Its key under `[sources]`.
    pub fn source(self) -> &'static str {
        match self {
            Self::Npm => "npm",
            Self::Pypi => "pypi",
            Self::Crates => "crates",
            Self::Rubygems => "rubygems",
        }
    }

    pub fn language(self) -> &'static str {
        match self {
            Self::Npm => "JavaScript",
            Self::Pypi => "Python",
            Self::Crates => "Rust",
            Self::Rubygems => "Ruby",
        }
    }

    /// Where a package's latest version is described.
    pub fn url(self, base: &Url, name: &str) -> Url {
        match self {
            Self::Npm => below(base, &[name, "latest"], &[]),
            Self::Pypi => {
                // People know an index by the address that pip is given.
                let (path, mut root) = (base.path().trim_end_matches('/'), base.clone());
                root.set_path(path.trim_end_matches("/simple").trim_end_matches("/pypi"));
                below(&root, &["pypi", name, "json"], &[])
            }
            Self::Crates => below(base, &["api", "v1", "crates", name], &[]),
            Self::Rubygems => below(base, &["api", "v1", "gems", &format!("{name}.json")], &[]),
        }
    }

    /// The names to look up: those that are likely the site's, and the others that it mentions.
    pub fn candidates(self, owner: &Owner) -> [Vec<String>; 2] {
        let (page, programs, ending) = match self {
            Self::Npm => ("/package/", "npm|pnpm|yarn|bun", "js"),
            Self::Pypi => ("/project/", "pip|pip3|pipx|uv|poetry", "python"),
            Self::Crates => ("/crates/", "cargo", "rs"),
            Self::Rubygems => ("/gems/", "gem|bundle", "ruby"),
        };
        let linked = owner.declared.iter().chain(&owner.links).filter_map(|url| {
            Domain::of(url.host_str()?).filter(|it| it.label().starts_with(self.source()))?;
            let rest = url.path().strip_prefix(page)?.replace("%40", "@").replace("%2F", "/");
            let parts = if rest.starts_with('@') { 2 } else { 1 };
            Some(rest.split('/').take(parts).collect::<Vec<_>>().join("/"))
        });
        let installed = owner.installs.iter().filter(|(program, _)| has_word(program, programs));
        let mentioned = installed.map(|(_, name)| name.clone()).chain(linked);
        let handles = owner.handles();
        let (named, others): (Vec<_>, Vec<_>) =
            mentioned.partition(|name| handles.iter().any(|it| name.to_lowercase().contains(it)));
        let stated = owner.packages.iter().filter(|(registry, _)| *registry == self.source());
        // npm has a search.
        let usual = ["", "-sdk", "-cli", &format!("-{ending}")].map(str::to_owned);
        let usual = usual.iter().take(if self == Self::Npm { 1 } else { usual.len() });
        let usual = usual.flat_map(|end| handles.iter().map(move |it| format!("{it}{end}")));
        let likely: Vec<_> = stated.map(|it| it.1.clone()).chain(named).chain(usual).collect();
        [likely, others].map(|names| distinct(names.into_iter().filter(|it| self.allows(it))))
    }

    fn allows(self, name: &str) -> bool {
        let is_plain = |part: &str| {
            part.starts_with(|it: char| it.is_ascii_alphanumeric())
                && part.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it))
        };
        name.len() <= MAX_NAME_BYTES
            && match name.strip_prefix('@').and_then(|scoped| scoped.split_once('/')) {
                Some((scope, name)) => self == Self::Npm && is_plain(scope) && is_plain(name),
                None => is_plain(name),
            }
    }

    /// None if there is no such package.
    pub fn package(self, said: &ProviderReply) -> Result<Option<Package>, Fault> {
        let Some(json) = said.found()? else { return Ok(None) };
        let about = match self {
            Self::Pypi => &json["info"],
            Self::Crates => &json["crate"],
            Self::Npm | Self::Rubygems => &json,
        };
        self.described(about).map(Some).ok_or_else(|| Fault::lacks("package's name"))
    }

    fn described(self, about: &Value) -> Option<Package> {
        let name = about["name"].as_str().filter(|name| self.allows(name))?;
        let (summary, links): (_, &[_]) = match self {
            Self::Npm => ("description", &["homepage", "repository", "bugs", "links"]),
            Self::Pypi => ("summary", &["home_page", "project_urls"]),
            Self::Crates => ("description", &["homepage", "repository", "documentation"]),
            Self::Rubygems => ("info", &["homepage_uri", "source_code_uri", "documentation_uri"]),
        };
        let links = links.iter().flat_map(|key| match &about[key] {
            Value::Object(several) => several.values().collect(),
            one => vec![one],
        });
        let summary = about[summary].as_str().unwrap_or_default();
        let mut classes = about["classifiers"].as_array().into_iter().flatten();
        let has_program = is_set(&about["bin"]) || classes.any(|it| it == "Environment :: Console");
        let has_library = ["main", "exports", "module"].iter().any(|key| is_set(&about[key]))
            || has_word(&format!("{name} {summary}"), "sdk|library|client|bindings");
        let is_called_cli = has_word(name, "cli");
        Some(Package {
            name: name.into(),
            is_sdk: !has_word(name, NOT_SDK) && (has_library || !has_program),
            // Only npm says for certain whether a package installs a program.
            is_cli: (has_program || (is_called_cli && self != Self::Npm))
                && (is_called_cli || !has_word(name, "mcp|create")),
            links: links.filter_map(Value::as_str).filter_map(address).take(20).collect(),
            is_disowned: is_set(&about["deprecated"])
                || is_set(&about["yanked"])
                || has_word(summary, "unofficial"),
        })
    }
}

impl Package {
    pub fn is_of(&self, owner: &Owner) -> bool {
        !self.is_disowned && self.links.iter().any(|url| owner.holds(url))
    }
}

/// From npm's search, which leaves out what a package installs.
pub fn matches(said: &ProviderReply) -> Result<Matches, Fault> {
    let json = said.found()?.ok_or_else(|| Fault::Error(404, "it has no search".into()))?;
    let objects = json["objects"].as_array().ok_or_else(|| Fault::lacks("objects"))?;
    let packages = objects.iter().filter_map(|it| Registry::Npm.described(&it["package"]));
    Ok(Matches { packages: packages.collect(), total: json["total"].as_u64().unwrap_or_default() })
}

fn is_set(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => false,
        Value::String(text) => !text.is_empty(),
        Value::Object(entries) => !entries.is_empty(),
        _ => true,
    }
}
