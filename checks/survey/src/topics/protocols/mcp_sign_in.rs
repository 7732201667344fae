//! How a client finds out where to sign in to an MCP server.

use crawlsight_facts::http::scope::under;
use crawlsight_facts::text::excerpt;
use serde_json::Value;
use url::Url;

use super::discovery::{may_name, resolve};
use super::document::{first, read};
use super::fields::{Field, absolute};
use super::mcp::mcp_card;
use super::oauth::{RESOURCE, RESOURCE_PATH, inserted, server_of};
use super::{Document, Found};
use crate::crawl::lookup::Lookup;
use crate::mcp::Server;
use crate::wire;

#[derive(Clone, Debug)]
pub struct McpSignIn<'a> {
    /// Whether the refusal has a Bearer challenge.
    pub asks_for_bearer: bool,
    /// Whether it has a Basic challenge.
    pub asks_for_password: bool,
    /// Whether the Bearer challenge names the resource metadata.
    pub names_metadata: bool,
    /// Whether the server card names a key or a header to send, in place of OAuth.
    pub card_names_key: bool,
    pub resource: Found<'a>,
    /// Of the issuer that `resource` names, or else of the server's own origin, as in 2025-03-26.
    pub authorization: Found<'a>,
}

/// None for a server that neither asked for sign-in nor has resource metadata of its own.
pub fn mcp_sign_in<'a>(lookup: &Lookup<'a>, server: &Server) -> Option<McpSignIn<'a>> {
    let url = server.answers().then(|| server.url())?;
    let refusal = server.refusal.as_ref().and_then(|refusal| refusal.answer.reply.as_ref().ok());
    let challenges = refusal.map(|reply| wire::challenges(reply, "bearer")).unwrap_or_default();
    let named =
        challenges.iter().find_map(|found| resolve(url, found["resource_metadata"].as_str()?));
    // A client that is told where to look does not look elsewhere.
    let places = named.clone().map_or_else(
        || vec![inserted(url, RESOURCE_PATH), under(url, RESOURCE_PATH)],
        |url| vec![url],
    );
    let mut resource = first(places.iter().map(|url| read(lookup, &RESOURCE, url)).collect());
    let stated =
        resource.as_ref().ok().and_then(|found| absolute(found.json["resource"].as_str()?));
    if refusal.is_none() && stated.as_ref().is_none_or(|stated| bare_path(stated) != bare_path(url))
    {
        return None;
    }
    let mut issuer = None;
    if let Some(Document { json, review, .. }) =
        resource.as_mut().ok().filter(|found| found.is_readable)
    {
        let issuers = Field::root(json).at("authorization_servers");
        issuer = review.filled_list(&issuers).next().and_then(|first| absolute(first.text()?));
        if let Some(stated) =
            stated.filter(|stated| !may_name(lookup, url, stated) || !covers(stated, url))
        {
            review.fault(format!(
                "`resource` is {}, which is not this server",
                excerpt(stated.as_str(), 100)
            ));
        }
    }
    Some(McpSignIn {
        asks_for_bearer: !challenges.is_empty(),
        asks_for_password: refusal
            .is_some_and(|reply| !wire::challenges(reply, "basic").is_empty()),
        names_metadata: named.is_some(),
        card_names_key: mcp_card_names_key(lookup),
        authorization: server_of(
            lookup,
            issuer.as_ref().unwrap_or(&under(url, "/")),
            issuer.is_some(),
        ),
        resource,
    })
}

pub fn mcp_card_names_key(lookup: &Lookup) -> bool {
    mcp_card(lookup).is_ok_and(|card| names_key(&card))
}

impl McpSignIn<'_> {
    /// The authorization server's `code_challenge_methods_supported`.
    pub fn pkce_methods(&self) -> Vec<&str> {
        let lists = self
            .authorization
            .iter()
            .filter_map(|found| found.json["code_challenge_methods_supported"].as_array());
        lists.flatten().filter_map(Value::as_str).collect()
    }
}

fn names_key(card: &Document) -> bool {
    let mut remotes = Field::root(&card.json).at("remotes").items();
    remotes.any(|remote| remote.at("headers").items().next().is_some())
        || card.json["authentication"]["required"] == true && !super::mcp::wants_oauth(card)
}

fn bare_path(url: &Url) -> &str {
    url.path().trim_end_matches('/')
}

/// Clients take an identifier that the endpoint lies under.
fn covers(identifier: &Url, endpoint: &Url) -> bool {
    let rest = bare_path(endpoint).strip_prefix(bare_path(identifier));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
