//! OAuth metadata of protected resources (RFC 9728) and authorization servers (RFC 8414).

use crawlsight_facts::http::scope::under;
use crawlsight_facts::text::excerpt;
use serde_json::Value;
use url::Url;

use super::discovery::{is_local, may_name, resolve};
use super::document::{JSON, Kind, first, read};
use super::endpoint::Role;
use super::fields::{Field, absolute};
use super::mcp::{self, mcp_card, mcp_servers};
use super::ucp::{self, ucp_profile};
use super::{ApiHints, Document, Found, Ping, Review};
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
    let own = || server_of(lookup, &lookup.scope.root, None);
    match named_issuer(lookup, hints) {
        Some((_, issuer, written)) => {
            let mut named = server_of(lookup, &issuer, Some(&written));
            if let Ok(document) = &mut named
                && let Some(remark) = other_issuer(lookup, document, &issuer, Some(&written))
            {
                document.review.fault(format!("{remark}, so clients must not use it"));
            }
            first(vec![named, own()])
        }
        None => {
            let described = hints.issuer.iter().map(|url| server_of(lookup, url, None));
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
    named.map(|(by, ..)| (by, "the resource metadata names an authorization server")).or_else(
        || {
            let profile = ucp_profile(lookup).ok().filter(ucp::links_identities)?;
            Some((profile.resource, "the UCP profile offers identity linking"))
        },
    )
}

/// The reply that names it, and the issuer as a URL and as it is written.
fn named_issuer<'a>(lookup: &Lookup<'a>, hints: &ApiHints) -> Option<(&'a Resource, Url, String)> {
    let document = oauth_resource(lookup, hints).ok()?;
    let written = document.json["authorization_servers"][0].as_str()?;
    Some((document.resource, absolute(written)?, written.to_owned()))
}

/// `written` is the issuer as resource metadata spells it, if that names it.
pub(super) fn server_of<'a>(lookup: &Lookup<'a>, issuer: &Url, written: Option<&str>) -> Found<'a> {
    let appended = format!("{}{OPENID_PATH}", issuer.path().trim_end_matches('/'));
    let urls =
        [inserted(issuer, SERVER_PATH), inserted(issuer, OPENID_PATH), under(issuer, &appended)];
    let mut document = first(urls.iter().map(|url| read(lookup, &SERVER, url)).collect())?;
    if is_openid(&document) {
        document.review.shape = "OpenID Connect discovery".into();
    }
    if let Some(remark) = other_issuer(lookup, &document, issuer, written) {
        document.review.flaw(remark);
    }
    Ok(document)
}

/// How an authorization server's metadata lets a new client in with no person's help.
pub(crate) fn registration(metadata: &Value) -> Option<&'static str> {
    match metadata["client_id_metadata_document_supported"] == true {
        true => Some("client ID metadata documents"),
        false => metadata["registration_endpoint"].is_string().then_some("dynamic registration"),
    }
}

pub(super) fn is_openid(document: &Document) -> bool {
    document.resource.asked.path().contains(OPENID_PATH)
}

/// RFC 8414, 3.3, compares issuers letter by letter. The official MCP client forgives only a
/// closing slash that was asked for and is not given back.
pub(super) fn other_issuer(
    lookup: &Lookup,
    document: &Document,
    issuer: &Url,
    written: Option<&str>,
) -> Option<String> {
    let text = document.json["issuer"].as_str()?;
    let stated = absolute(text)?;
    let repeats =
        |given: &str, asked: &str| given == asked || asked.strip_suffix('/') == Some(given);
    // A copy may call itself by its address in one document, and as production in the other.
    let is_copy = stated.host() != issuer.host()
        && !(is_local(&stated) && is_local(issuer))
        && lookup.scope.own(issuer).is_some();
    let is_same = may_name(lookup, issuer, &stated)
        && written.is_none_or(|asked| match is_copy {
            true => repeats(after_host(text), after_host(asked)),
            false => repeats(text, asked),
        });
    let [stated, asked] = [text, written.unwrap_or(issuer.as_str())].map(|it| excerpt(it, 100));
    (!is_same).then(|| format!("`issuer` is \"{stated}\", not \"{asked}\""))
}

fn after_host(url: &str) -> &str {
    url.match_indices('/').nth(2).map_or("", |(start, _)| &url[start..])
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
