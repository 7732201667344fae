//! `[peers]` and `[[peer]]`

use std::collections::HashSet;
use std::time::Duration;

use super::keys::{PEER, PEERS};
use super::node::{Loaded, Node, Table};
use super::values;
use crate::settings::days;
use crate::{Category, Peer, Peers};

const MAX_PEERS: usize = 100;
const MAX_NAME_CHARS: usize = 80;

pub(super) fn peers(top: &Table) -> Loaded<Peers> {
    let mut peers = Peers::default();
    if let Some(table) = top.read("peers", |node| node.table(&PEERS))? {
        table.set("every", &mut peers.every, |node| {
            values::duration(node, Duration::from_hours(1)..=days(3650))
        })?;
        table.set("fetches_per_second", &mut peers.fetches_per_second, |node| {
            node.number(0.1..=100.0)
        })?;
    }
    top.set("peer", &mut peers.sites, sites)?;
    Ok(peers)
}

fn sites(node: &Node) -> Loaded<Vec<Peer>> {
    let mut seen = HashSet::new();
    node.each(MAX_PEERS, |item| {
        let table = item.table(&PEER)?;
        let url = table.require("url")?.parsed(values::origin)?;
        if !seen.insert(url.clone()) {
            return Err(table.blame("url").error("this peer is listed twice", "list it once"));
        }
        let host = url.host_str().unwrap_or_default();
        let name = table.read("name", Node::text)?.unwrap_or(host);
        let category = table.read("category", |node| node.word(&Category::WORDS))?;
        Ok(Peer {
            name: name.chars().take(MAX_NAME_CHARS).collect(),
            category: category.unwrap_or_else(|| Category::guess(host)),
            url,
        })
    })
}
