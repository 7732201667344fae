//! `[tls]`, `[limits]`, and the keys of a site that say how its origin is reached.

use std::time::Duration;

use url::Url;

use super::files::Files;
use super::keys::{CERTIFICATE, HEALTH, LIMITS, TLS};
use super::node::{Loaded, Node, Table};
use super::values;
use crate::proxy::{Certificate, Limits, Tls, Upstream};
use crate::settings::days;
use crate::site::Site;

const MAX_CERTIFICATES: usize = 1024;
const MAX_ORIGINS: usize = 64;

pub(super) fn tls(node: &Node, files: &mut Files) -> Loaded<Tls> {
    let table = node.table(&TLS)?;
    let listen = table.require("listen")?.parsed(values::socket)?;
    let list = table.require("certificate")?;
    let certificates = list.each(MAX_CERTIFICATES, |item| {
        let table = item.table(&CERTIFICATE)?;
        let chain = files.file(table.require("chain")?)?;
        let key = table.read("key", |node| files.file(node))?.unwrap_or_else(|| chain.clone());
        Ok(Certificate { chain, key })
    })?;
    if certificates.is_empty() {
        return Err(list.refuse("is empty, so no client could connect"));
    }
    Ok(Tls { listen, certificates })
}

pub(super) fn limits(node: &Node) -> Loaded<Limits> {
    let (table, mut limits) = (node.table(&LIMITS)?, Limits::default());
    table.set("connections", &mut limits.connections, |node| node.count(1..=1_000_000))?;
    table.set("request_head", &mut limits.request_head, |node| {
        values::size(node, 1 << 10..=512 << 10)
    })?;
    Ok(limits)
}

/// One URL, or a list of them.
pub(super) fn origins(node: &Node) -> Loaded<Vec<Url>> {
    if node.value.as_array().is_none() {
        return Ok(vec![node.parsed(values::origin)?]);
    }
    let mut origins: Vec<Url> = Vec::new();
    for item in node.list(MAX_ORIGINS)? {
        let url = item.parsed(values::origin)?;
        if origins.contains(&url) {
            return Err(item.error("has the same server twice", "list each once"));
        }
        if origins.first().is_some_and(|first| first.scheme() != url.scheme()) {
            return Err(item.error("mixes http and https", "give every server the same scheme"));
        }
        origins.push(url);
    }
    Ok(origins)
}

pub(super) fn first_origin(node: &Node) -> Loaded<Url> {
    origins(node)?.into_iter().next().ok_or_else(|| node.refuse("is empty"))
}

/// `--origin` stands in for all the servers, and is spoken to in HTTP/1.1.
pub(super) fn upstream(table: &Table, site: &Site, is_flag: bool) -> Loaded<Upstream> {
    let mut upstream = Upstream::of(site);
    let protocols = [("http1", false), ("http2", true)];
    let uses_http2 = table.read("origin_protocol", |node| node.word(&protocols))?;
    if !is_flag {
        upstream.uses_http2 = uses_http2.unwrap_or(false);
        table.set("origin", &mut upstream.origins, origins)?;
    }
    if let Some(health) = table.read("health", |node| node.table(&HEALTH))? {
        upstream.health_path = health.read("path", |node| node.parsed(values::key_path))?;
        health.set("every", &mut upstream.health_every, |node| {
            values::duration(node, Duration::from_millis(100)..=days(1))
        })?;
    }
    Ok(upstream)
}
