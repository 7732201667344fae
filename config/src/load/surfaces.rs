//! `[site.surfaces]`.

use super::keys::SURFACES;
use super::node::{Loaded, Node};
use super::values::{self, Mistake};
use crate::site::Surfaces;

/// Each key whose `true` contradicts another's `false`.
const IMPLIED: [(&str, &str); 8] = [
    ("rest", "api"),
    ("graphql", "api"),
    ("mcp_app", "mcp_server"),
    ("openapi_url", "rest"),
    ("openapi_url", "api"),
    ("graphql_url", "graphql"),
    ("graphql_url", "api"),
    ("mcp_url", "mcp_server"),
];

pub(super) fn surfaces(node: &Node) -> Loaded<Surfaces> {
    let table = node.table(&SURFACES)?;
    let mut surfaces = Surfaces::default();
    for key in Surfaces::NAMES {
        surfaces.stated.extend(table.read(key, Node::boolean)?.map(|has| (key, has)));
    }
    surfaces.openapi_url = table.read("openapi_url", |node| node.parsed(address))?;
    surfaces.graphql_url = table.read("graphql_url", |node| node.parsed(address))?;
    surfaces.mcp_url = table.read("mcp_url", |node| node.parsed(address))?;
    table.set("ask_nlweb", &mut surfaces.ask_nlweb, Node::boolean)?;
    let is_denied = |key| surfaces.stated.contains(&(key, false));
    for (part, whole) in IMPLIED {
        if let Some(node) = table.get(part).filter(|_| !is_denied(part) && is_denied(whole)) {
            return Err(node.error(format!("contradicts {whole} = false"), "remove one of them"));
        }
    }
    Ok(surfaces)
}

fn address(text: &str) -> Result<String, Mistake> {
    if !text.contains("://") {
        return values::key_path(text);
    }
    let url = values::http_url(text)?;
    match url.username().is_empty() && url.password().is_none() {
        true => Ok(url.into()),
        false => Err(Mistake::new("has credentials, and a grade never signs in")),
    }
}
