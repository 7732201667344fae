//! `[[site]]`, and the `--origin` flag.

use std::collections::{HashMap, HashSet};

use url::Url;

use super::files::Files;
use super::keys::{EDGE, LOG};
use super::node::{Loaded, Node, Table};
use super::policy::{policy, waivers};
use super::proxy::first_origin;
use super::values::{self, Mistake};
use crate::registry::Registry;
use crate::site::{Edge, LogFile, LogSource, Site};

pub(super) const MAX_SITES: usize = 256;
const MAX_HOSTS: usize = 200;
const MAX_KEY_PATHS: usize = 50;
const MAX_PUBLIC_PATHS: usize = 200;
const MAX_LOGS: usize = 16;
const DEFAULT_NAME: &str = "default";

/// `origin` is the flag's, and comes with at most one table.
pub(super) fn sites(
    tables: &[Table],
    origin: Option<&Url>,
    registry: &Registry,
    checks: &[&str],
    files: &mut Files,
) -> Loaded<Vec<Site>> {
    if let ([], Some(origin)) = (tables, origin) {
        return Ok(vec![Site::for_origin(DEFAULT_NAME, origin.clone())]);
    }
    let mut sites: Vec<Site> = Vec::new();
    let mut host_owners = HashMap::new();
    for table in tables {
        let name = match tables {
            [_] if table.get("name").is_none() => DEFAULT_NAME,
            _ => table.require("name")?.parsed(values::label)?,
        };
        if sites.iter().any(|earlier| earlier.name.eq_ignore_ascii_case(name)) {
            return Err(table
                .blame("name")
                .error(format!("two sites are named \"{name}\""), "give each its own name"));
        }
        let origin = match origin {
            Some(flag) => flag.clone(),
            None => first_origin(table.require("origin")?)?,
        };
        let mut site = Site::for_origin(name, origin);
        table.set("hosts", &mut site.hosts, |node| hosts(node, name, &mut host_owners))?;
        if let Some(other) =
            sites.iter().find(|earlier| earlier.hosts.is_empty() && site.hosts.is_empty())
        {
            let problem = format!(
                "\"{}\" and \"{name}\" both have no hosts, so both take any host",
                other.name
            );
            let mut error =
                table.blame("hosts").error(problem, "give one of them hosts = [\"shop.example\"]");
            "site.hosts".clone_into(&mut error.key);
            return Err(error);
        }
        fill(&mut site, table, registry, files)?;
        table.set("waiver", &mut site.waivers, |node| waivers(node, registry, checks))?;
        sites.push(site);
    }
    Ok(sites)
}

fn hosts<'a>(
    node: &Node,
    site: &'a str,
    owners: &mut HashMap<String, &'a str>,
) -> Loaded<Vec<String>> {
    node.each(MAX_HOSTS, |item| {
        let host = item.parsed(values::host_pattern)?;
        match owners.insert(host.clone(), site) {
            Some(owner) => Err(item
                .error(format!("{host} is already a host of \"{owner}\""), "list each host once")),
            None => Ok(host),
        }
    })
}

fn fill(site: &mut Site, table: &Table, registry: &Registry, files: &mut Files) -> Loaded<()> {
    site.origin_host = table.read("origin_host", |node| node.parsed(values::authority))?;
    site.origin_ca = table.read("origin_ca", |node| files.file(node))?;
    // The origin as written decides, so that `--origin` can stand a plain server in for it.
    let written = table.read("origin", first_origin)?;
    if site.origin_ca.is_some()
        && site.origin.scheme() == "http"
        && written.is_none_or(|url| url.scheme() == "http")
    {
        let suggestion = "start the origin with https://, or remove origin_ca";
        return Err(table
            .blame("origin_ca")
            .error("the origin is plain http, so no certificate is checked", suggestion));
    }
    site.public_url = table.read("public_url", |node| node.parsed(values::origin))?;
    table.set("key_paths", &mut site.key_paths, key_paths)?;
    table.set("extra_pages", &mut site.extra_pages, |node| {
        node.each(Site::MAX_EXTRA_PAGES, |item| match item.text()?.contains("://") {
            true => item.parsed(values::http_url).map(String::from),
            false => item.parsed(values::key_path),
        })
    })?;
    site.site_type = table.read("type", |node| node.word(&crate::SiteType::WORDS))?;
    table.set("surfaces", &mut site.surfaces, super::surfaces::surfaces)?;
    table.set("brand", &mut site.brand, super::sources::brand)?;
    site.category = table.read("category", |node| node.word(&crate::Category::WORDS))?;
    table.set("public_paths", &mut site.public_paths, |node| {
        node.each(MAX_PUBLIC_PATHS, |item| item.parsed(values::pattern))
    })?;
    table.set("policy", &mut site.policy, |node| policy(node, registry))?;
    table.set("edge", &mut site.edge, |node| edge(node, site.public_url.is_some()))?;
    table.set("log", &mut site.logs, |node| logs(node, files))
}

fn key_paths(node: &Node) -> Loaded<Vec<String>> {
    let mut paths = node.each(MAX_KEY_PATHS, |item| item.parsed(values::key_path))?;
    let mut seen = HashSet::new();
    paths.retain(|path| seen.insert(path.clone()));
    if paths.is_empty() {
        Err(node.refuse("is empty, so nothing would be watched"))
    } else {
        Ok(paths)
    }
}

fn edge(node: &Node, has_public_url: bool) -> Loaded<Edge> {
    let table = node.table(&EDGE)?;
    let probe = table.read("probe", Node::boolean)?.unwrap_or(false);
    let token = table.read("token", |node| node.parsed(edge_token))?;
    if probe && !has_public_url {
        let suggestion = "add public_url = \"https://shop.example\" under [[site]]";
        return Err(table.blame("probe").error("probes need the site's public_url", suggestion));
    }
    if probe {
        table.require("token")?;
    }
    Ok(Edge { probe, token })
}

fn edge_token(text: &str) -> Result<String, Mistake> {
    if (16..=128).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte))
    {
        return Ok(text.to_owned());
    }
    let mistake = Mistake::new("must be 16 to 128 letters, digits or any of - _ . ~");
    Err(mistake.suggest("make one with `openssl rand -hex 16`"))
}

fn logs(node: &Node, files: &mut Files) -> Loaded<Vec<LogFile>> {
    let mut seen = HashSet::new();
    node.each(MAX_LOGS, |item| {
        let table = item.table(&LOG)?;
        let path = files.log(table.require("path")?)?;
        if !seen.insert(path.clone()) {
            return Err(table
                .blame("path")
                .error("is listed twice, so its requests would count twice", "list it once"));
        }
        let writers = [("origin", LogSource::Origin), ("edge", LogSource::Edge)];
        Ok(LogFile {
            path,
            written_by: table.read("written_by", |node| node.word(&writers))?.unwrap_or_default(),
        })
    })
}
