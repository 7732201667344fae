//! `[sources]` and `[site.brand]`. A key may have been pasted anywhere, so no message quotes a value.

use std::time::Duration;

use url::Url;

use super::files::Files;
use super::keys::{BRAND, SOURCE, SOURCES};
use super::node::{Loaded, Node, Table};
use super::values::{self, Mistake, duration};
use crate::settings::days;
use crate::sources::{Brand, KINDS, KeyPlace, Kind, REGISTRIES, Service, Sources};

const MAX_ALIASES: usize = 16;
const MAX_CLAIMS: usize = 16;
const MAX_PHRASE_CHARS: usize = 100;

pub(super) fn sources(node: &Node, files: &mut Files) -> Loaded<Sources> {
    let (table, mut sources) = (node.table(&SOURCES)?, Sources::default());
    table.set("cache_for", &mut sources.cache_for, |node| {
        duration(node, Duration::ZERO..=days(365))
    })?;
    table.set("time_budget", &mut sources.time_budget, wait)?;
    sources.contact = table.read("contact", |node| {
        node.parsed(|text| match text.bytes().all(|byte| byte.is_ascii_graphic()) {
            true => phrase(text),
            false => Err(Mistake::new("is not one email address or URL in ASCII")),
        })
    })?;
    for kind in KINDS {
        if let Some(node) = table.get(kind.name) {
            let service = service(kind, &node.table(&SOURCE)?, sources.contact.is_some(), files)?;
            sources.on.insert(kind.name, service);
        }
    }
    Ok(sources)
}

fn service(kind: &Kind, table: &Table, has_contact: bool, files: &mut Files) -> Loaded<Service> {
    let mut others = KINDS.iter().flat_map(|it| it.takes).filter(|key| !kind.takes.contains(key));
    if let Some(node) = others.find_map(|key| table.get(key)) {
        return Err(node.error(format!("is not a setting of {}", kind.title), "remove it"));
    }
    let url = match (table.get("url"), kind.url.and_then(|url| url.parse().ok())) {
        (None, Some(usual)) => usual,
        _ => table.require("url")?.parsed(base_url)?,
    };
    let model = kind.takes.contains(&"model").then(|| table.require("model")?.parsed(phrase));
    let mut service = Service {
        title: kind.title,
        url,
        key: key(kind, table)?,
        per_minute: kind.per_minute[usize::from(has_contact)],
        max_calls: kind.max_calls,
        timeout: kind.timeout,
        model: model.transpose()?,
        list: table.read("list", |node| files.polled(node))?,
    };
    table.set("per_minute", &mut service.per_minute, |node| node.number(0.001..=1_000_000.0))?;
    table.set("max_calls", &mut service.max_calls, |node| node.count(1..=1000))?;
    table.set("timeout", &mut service.timeout, wait)?;
    Ok(service)
}

fn key(kind: &Kind, table: &Table) -> Loaded<Option<KeyPlace>> {
    match (table.get("key_env"), table.get("key_file")) {
        (Some(_), Some(file)) => Err(file.error("is set beside key_env", "keep one of them")),
        (Some(name), None) => name.parsed(variable).map(Some),
        (None, Some(file)) => Ok(Some(KeyPlace::File(file.path()?))),
        (None, None) if kind.needs_key => table.require("key_env").map(|_| None),
        (None, None) => Ok(None),
    }
}

/// Capitals only, which tells a name from nearly every key.
fn variable(text: &str) -> Result<KeyPlace, Mistake> {
    match text.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_')) {
        true => Ok(KeyPlace::Variable(text.to_owned())),
        false => Err(Mistake::new("is not the name of a variable, in capitals, digits and `_`")),
    }
}

/// Reports show it, so it must hold no secret.
fn base_url(text: &str) -> Result<Url, Mistake> {
    let url = values::http_url(text)?;
    let is_plain = url.username().is_empty() && url.password().is_none() && url.query().is_none();
    match is_plain && url.fragment().is_none() {
        true => Ok(url),
        false => Err(Mistake::new("cannot have credentials, a query or a fragment")
            .suggest("give a key through key_env or key_file")),
    }
}

fn wait(node: &Node) -> Loaded<Duration> {
    duration(node, Duration::from_millis(100)..=days(1))
}

fn phrase(text: &str) -> Result<String, Mistake> {
    match text.chars().count() <= MAX_PHRASE_CHARS && !text.contains(char::is_control) {
        true => Ok(text.to_owned()),
        false => {
            Err(Mistake::new(format!("is not one line of {MAX_PHRASE_CHARS} characters or fewer")))
        }
    }
}

pub(super) fn brand(node: &Node) -> Loaded<Brand> {
    let table = node.table(&BRAND)?;
    let text = |key| table.read(key, |node| node.parsed(phrase));
    let aliases = |node: &Node| node.each(MAX_ALIASES, |item| item.parsed(phrase));
    let listings = |node: &Node| node.each(MAX_CLAIMS, |item| item.parsed(listing));
    let packages = |node: &Node| node.each(MAX_CLAIMS, |item| item.parsed(package));
    Ok(Brand {
        domain: table.read("domain", |node| node.parsed(values::host))?,
        name: text("name")?,
        aliases: table.read("aliases", aliases)?.unwrap_or_default(),
        category: text("category")?,
        location: text("location")?,
        listings: table.read("listings", listings)?.unwrap_or_default(),
        packages: table.read("packages", packages)?.unwrap_or_default(),
    })
}

/// An address copied from a browser often has a query, which says nothing of the listing.
fn listing(text: &str) -> Result<Url, Mistake> {
    base_url(text.split(['?', '#']).next().unwrap_or_default())
        .map_err(|_| Mistake::new("is not an http or https URL without credentials"))
}

fn package(text: &str) -> Result<(&'static str, String), Mistake> {
    let (registry, name) = text.split_once(':').unwrap_or_default();
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"@/._-".contains(&byte);
    match REGISTRIES.into_iter().find(|known| *known == registry) {
        Some(registry) if !name.is_empty() && name.bytes().all(is_plain) => {
            Ok((registry, phrase(name)?))
        }
        _ => Err(Mistake::new("is not a registry and a package's name")
            .suggest(format!("write one of {}, a colon, and the name", REGISTRIES.join(", ")))),
    }
}
