//! OAuth metadata of protected resources (RFC 9728) and authorization servers (RFC 8414).

use crawlsight_facts::http::scope::under;
use crawlsight_facts::text::excerpt;
use url::Url;

use super::discovery::{is_local, may_name, resolve};
use super::document::{JSON, Kind, first, read};
use super::endpoint::Role;
use super::fields::{Field, absolute};
use super::mcp::{self, mcp_card, mcp_servers};
use super::ucp::{self, ucp_profile};
use super::{ApiHints, Found, Ping, Review};
use crate::crawl::lookup::Lookup;
use crate::crawl::resource::Resource;
use crate::wire;

pub(crate) const RESOURCE_PATH: &str = "/.well-known/oauth-protected-resource";
const SERVER_PATH: &str = "/.well-known/oauth-authorization-server";
const OPENID_PATH: &str = "/.well-known/openid-configuration";

pub(super) const RESOURCE: Kind = Kind {
    media_types: &[JSON],
    marks: &["resource", "authorization_servers", "scopes_supported"],
    shares_name: false,
    review: review_resource,
};
const SERVER: Kind = Kind {
    media_types: &[JSON],
    marks: &["issuer", "authorization_endpoint", "token_endpoint", "response_types_supported"],
    shares_name: false,
    review: review_server,
};

pub fn oauth_resource<'a>(lookup: &Lookup<'a>, hints: &ApiHints) -> Found<'a> {
    let servers = mcp_servers(lookup);
    let mut urls: Vec<Url> = servers.iter().find_map(named_metadata).into_iter().collect();
    if let Some(server) = servers.first() {
        urls.extend([inserted(&server.url, RESOURCE_PATH), under(&server.url, RESOURCE_PATH)]);
    }
    urls.extend(hints.resources.iter().cloned());
    urls.push(lookup.scope.url(RESOURCE_PATH));
    let mut document = first(urls.iter().map(|url| read(lookup, &RESOURCE, url)).collect())?;
    let (metadata, review) = (Field::root(&document.json), &mut document.review);
    if let Some(named) = metadata.at("resource").text().and_then(absolute)
        && !may_name(lookup, &document.resource.asked, &named)
        && !servers.iter().any(|server| may_name(lookup, &server.url, &named))
    {
        review.flaw(format!("`resource` names another host ({})", excerpt(named.as_str(), 100)));
    }
    if document.is_readable && oauth_resource_demand(lookup).is_some() {
        let servers = metadata.at("authorization_servers");
        review.demand(&servers, servers.items().next().is_some(), "a list with an entry");
    }
    Ok(document)
}

/// The reply that sends clients to look for resource metadata, and a clause that says how.
pub fn oauth_resource_demand<'a>(lookup: &Lookup<'a>) -> Option<(&'a Resource, &'static str)> {
    let card = mcp_card(lookup).ok().filter(mcp::wants_oauth);
    let by_card = card.map(|card| (card.resource, "the MCP server card asks for sign-in"));
    by_card.or_else(|| {
        let server = mcp_servers(lookup).into_iter().find(|ping| named_metadata(ping).is_some());
        Some((server?.resource?, "the MCP endpoint points to it"))
    })
}

pub fn oauth_server<'a>(lookup: &Lookup<'a>, hints: &ApiHints) -> Found<'a> {
    let own = || server_of(lookup, &lookup.scope.root, false);
    match named_issuer(lookup, hints) {
        Some((_, issuer)) => first(vec![server_of(lookup, &issuer, true), own()]),
        None => {
            let described = hints.issuer.iter().map(|url| server_of(lookup, url, false));
            first(std::iter::once(own()).chain(described).collect())
        }
    }
}

/// The reply that sends clients to look for server metadata, and a clause that says how.
pub fn oauth_server_demand<'a>(
    lookup: &Lookup<'a>,
    hints: &ApiHints,
) -> Option<(&'a Resource, &'static str)> {
    let named = named_issuer(lookup, hints);
    named.map(|(by, _)| (by, "the resource metadata names an authorization server")).or_else(|| {
        let profile = ucp_profile(lookup).ok().filter(ucp::links_identities)?;
        Some((profile.resource, "the UCP profile offers identity linking"))
    })
}

fn named_issuer<'a>(lookup: &Lookup<'a>, hints: &ApiHints) -> Option<(&'a Resource, Url)> {
    let document = oauth_resource(lookup, hints).ok()?;
    Some((document.resource, absolute(document.json["authorization_servers"][0].as_str()?)?))
}

pub(super) fn server_of<'a>(lookup: &Lookup<'a>, issuer: &Url, is_named: bool) -> Found<'a> {
    let appended = format!("{}{OPENID_PATH}", issuer.path().trim_end_matches('/'));
    let urls =
        [inserted(issuer, SERVER_PATH), inserted(issuer, OPENID_PATH), under(issuer, &appended)];
    let mut document = first(urls.iter().map(|url| read(lookup, &SERVER, url)).collect())?;
    if document.resource.asked.path().contains(OPENID_PATH) {
        document.review.shape = "OpenID Connect discovery".into();
    }
    if let Some(stated) = document.json["issuer"].as_str().and_then(absolute) {
        let same_path = stated.path().trim_end_matches('/') == issuer.path().trim_end_matches('/');
        if !may_name(lookup, issuer, &stated) || is_named && !same_path {
            let [stated, asked] = [&stated, issuer].map(|url| excerpt(url.as_str(), 100));
            document.review.flaw(format!("`issuer` is {stated}, not {asked}"));
        }
    }
    Ok(document)
}

/// The well-known path goes between the host and the identifier's own path.
pub(super) fn inserted(identifier: &Url, well_known: &str) -> Url {
    under(identifier, &format!("{well_known}{}", identifier.path().trim_end_matches('/')))
}

fn named_metadata(server: &Ping) -> Option<Url> {
    let reply = server.resource?.answer.reply.as_ref().ok()?;
    let challenges = wire::challenges(reply, "bearer");
    resolve(&reply.url, challenges.iter().find_map(|found| found["resource_metadata"].as_str())?)
}

fn review_resource(metadata: &Field) -> Review {
    let mut review = Review::of("RFC 9728");
    review.url(&metadata.at("resource"), Role::Base);
    for server in review.optional_list(&metadata.at("authorization_servers")) {
        review.url(&server, Role::Base);
    }
    review.advertise(metadata.at("jwks_uri").text(), Role::File);
    review
}

fn review_server(metadata: &Field) -> Review {
    let mut review = Review::of("RFC 8414");
    review.text_that(&metadata.at("issuer"), "an HTTPS URL without query or fragment", |text| {
        absolute(text).is_some_and(|url| {
            (url.scheme() == "https" || is_local(&url)) && !text.contains(['?', '#'])
        })
    });
    review.array(&metadata.at("response_types_supported"));
    let listed = metadata.at("grant_types_supported");
    let grants: Vec<_> = match listed.exists() {
        true => listed.items().filter_map(|grant| grant.text()).collect(),
        false => vec!["authorization_code", "implicit"],
    };
    if grants.iter().any(|grant| matches!(*grant, "authorization_code" | "implicit")) {
        review.url(&metadata.at("authorization_endpoint"), Role::Page);
    }
    if grants != ["implicit"] {
        review.url(&metadata.at("token_endpoint"), Role::Token);
    }
    review.advertise(metadata.at("jwks_uri").text(), Role::File);
    review
}
