//! How a client finds out where to sign in to an MCP server.

use crawlsight_facts::http::scope::under;
use crawlsight_facts::text::excerpt;
use serde_json::Value;
use url::Url;

use super::discovery::{may_name, resolve};
use super::document::{first, read};
use super::fields::{Field, absolute};
use super::mcp::mcp_card;
use super::oauth::{
    RESOURCE, RESOURCE_PATH, inserted, is_openid, other_issuer, registration, server_of,
};
use super::{Document, Found};
use crate::crawl::lookup::Lookup;
use crate::mcp::{Server, client_rules};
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
        issuer =
            review.filled_list(&issuers).next().and_then(|first| first.text()).map(str::to_owned);
        if let Some(fault) = client_rules::protected_resource(json) {
            // The client then looks for the authorization server at the endpoint's own origin.
            let remark = format!("it has {fault}, so the official client ignores it");
            match issuer.as_deref().and_then(absolute) == Some(under(url, "/")) {
                true => review.flaw(remark),
                false => review.fault(remark),
            }
        }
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
        authorization: authorization(lookup, url, issuer.as_deref()),
        resource,
    })
}

/// What other clients may put up with is a fault here, if the official one refuses it.
fn authorization<'a>(lookup: &Lookup<'a>, endpoint: &Url, written: Option<&str>) -> Found<'a> {
    let named = written.and_then(absolute);
    let written = written.filter(|_| named.is_some());
    let issuer = named.unwrap_or_else(|| under(endpoint, "/"));
    let mut document = server_of(lookup, &issuer, written)?;
    if document.review.faults.is_empty() {
        let misfit = client_rules::authorization_server(&document.json, is_openid(&document));
        let fault = other_issuer(lookup, &document, &issuer, written)
            .or(misfit.map(|fault| format!("it has {fault}")));
        if let Some(fault) = fault {
            document.review.fault(format!("{fault}, so the official client refuses it"));
        }
    }
    Ok(document)
}

pub fn mcp_card_names_key(lookup: &Lookup) -> bool {
    mcp_card(lookup).is_ok_and(|card| names_key(&card))
}

impl McpSignIn<'_> {
    /// How a client that the authorization server has never met gets an id.
    pub fn registration(&self) -> Option<&'static str> {
        registration(&self.authorization.as_ref().ok()?.json)
    }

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
