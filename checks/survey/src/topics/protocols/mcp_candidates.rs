//! Where a site's MCP servers may be, as far as requests without a body can tell.

use crawlsight_facts::Reply;
use crawlsight_facts::outcome::file::is_page;
use serde_json::Value;
use url::Url;

use super::Liveness;
use super::discovery::{control_url, resolve};
use super::endpoint::{Role, blames_the_method, is_as_anywhere, liveness};
use super::fields::Field;
use super::mcp::mcp_card;
use super::ucp::ucp_profile;
use crate::crawl::lookup::Lookup;
use crate::crawl::resource::{Resource, Variant};
use crate::mcp::Candidate;
use crate::mcp::rpc::legacy_endpoint;
use crate::wire::{self, is_json_rpc, json_of};

const MANIFEST: &str = "/.well-known/mcp";
const MAX_LEADS: usize = 6;

/// The surest first. `mentions` are those of [`crate::topics::protocols::mcp_mentions`].
pub fn mcp_candidates(lookup: &Lookup, mentions: &[Url]) -> Vec<Candidate> {
    let mut candidates: Vec<Candidate> = Vec::new();
    let all = promised_candidates(lookup)
        .into_iter()
        .chain(mentioned_candidates(lookup, mentions))
        .chain(usual_candidates(lookup));
    for candidate in all {
        let bare = |url: &Url| url.as_str().trim_end_matches('/').to_owned();
        let has_room = candidates.len() < MAX_LEADS;
        match candidates.iter_mut().find(|known| bare(&known.url) == bare(&candidate.url)) {
            Some(known) => {
                known.found_through = known.found_through.take().or(candidate.found_through)
            }
            None if has_room => candidates.push(candidate),
            None => {}
        }
    }
    candidates.sort_by_key(|candidate| candidate.is_legacy);
    candidates
}

/// The endpoints as the server card spells them, with their scheme and any credentials.
pub fn mcp_card_addresses<'a>(lookup: &Lookup<'a>) -> Option<(&'a Resource, Vec<Url>)> {
    let card = mcp_card(lookup).ok()?;
    let urls = addresses(&card.json).into_iter().filter_map(|(url, _)| Url::parse(url).ok());
    Some((card.resource, urls.collect()))
}

fn promised_candidates(lookup: &Lookup) -> Vec<Candidate> {
    let promised = |url: &Url, through: Option<&Url>| Candidate {
        is_promised: true,
        found_through: through.cloned(),
        ..Candidate::guessed(url, lookup.scope)
    };
    let stated = lookup
        .resources
        .hints()
        .mcp
        .as_ref()
        .and_then(|address| resolve(&lookup.scope.root, address));
    let mut candidates: Vec<_> = stated.iter().map(|url| promised(url, None)).collect();
    let card = mcp_card(lookup).ok().map(|card| (card.resource, card.json));
    let manifest =
        lookup.get(&lookup.scope.url(MANIFEST), Variant::Json).ok().and_then(|resource| {
            let json = json_of(resource.file().ok()?)?;
            (!addresses(&json).is_empty() && !is_as_anywhere(lookup, resource))
                .then_some((resource, json))
        });
    for (resource, json) in card.iter().chain(&manifest) {
        // Beside the endpoint, a card is of no help in finding it.
        let through = Some(&resource.asked).filter(|url| url.path() != "/mcp/server-card");
        candidates.extend(addresses(json).into_iter().filter_map(|(address, is_legacy)| {
            Some(Candidate { is_legacy, ..promised(&resolve(&resource.url, address)?, through) })
        }));
    }
    if let Ok(profile) = ucp_profile(lookup) {
        let bindings =
            profile.review.endpoints.iter().filter(|endpoint| endpoint.role == Role::Call);
        let urls =
            bindings.filter_map(|endpoint| resolve(&profile.resource.url, &endpoint.reference));
        candidates.extend(urls.map(|url| Candidate::guessed(&url, lookup.scope)));
    }
    candidates
}

/// A mention is often of a page about the server, or of an API's record of that name.
fn mentioned_candidates(lookup: &Lookup, mentions: &[Url]) -> Vec<Candidate> {
    let candidates = mentions.iter().filter_map(|url| {
        let resource = lookup.get(url, Variant::Glance).ok()?;
        let reply = resource.answer.reply.as_ref().ok()?;
        let is_on_own_host = url.host_str().is_some_and(|host| host.starts_with("mcp."));
        let may_be_server = match reply.status {
            _ if is_json_rpc(reply)
                || reply.media_type() == crawlsight_facts::http::events::MEDIA_TYPE =>
            {
                true
            }
            200..=299 => is_on_own_host && !is_page(reply),
            400 | 401 | 404..=406 | 415 | 501 => true,
            _ => is_on_own_host,
        };
        may_be_server.then(|| lead_at(lookup, url, reply))
    });
    candidates.collect()
}

fn usual_candidates(lookup: &Lookup) -> Vec<Candidate> {
    let candidates = ["/mcp", "/api/mcp", MANIFEST, "/sse"].into_iter().filter_map(|path| {
        let variant = if path == MANIFEST { Variant::Json } else { Variant::Glance };
        let resource = lookup.get(&lookup.scope.url(path), variant).ok()?;
        let reply = resource.answer.reply.as_ref().ok()?;
        let is_suggested = legacy_endpoint(reply).is_some()
            || path != "/sse" && (is_json_rpc(reply) || acts_as_endpoint(lookup, resource, reply))
            || path == "/mcp" && may_be_endpoint(lookup, resource, reply);
        let found_through = (path == MANIFEST).then(|| resource.asked.clone());
        is_suggested.then(|| Candidate { found_through, ..lead_at(lookup, &resource.asked, reply) })
    });
    candidates.collect()
}

fn lead_at(lookup: &Lookup, url: &Url, reply: &Reply) -> Candidate {
    Candidate {
        is_legacy: legacy_endpoint(reply).is_some(),
        ..Candidate::guessed(url, lookup.scope)
    }
}

/// Whether a GET got what the transport says, where other paths do not.
fn acts_as_endpoint(lookup: &Lookup, resource: &Resource, reply: &Reply) -> bool {
    let challenges = wire::challenges(reply, "bearer");
    let mut metadata = challenges.iter().filter_map(|found| found["resource_metadata"].as_str());
    metadata.any(|url| url.contains("mcp"))
        || (matches!(reply.status, 405 | 406)
            || reply.media_type() == crawlsight_facts::http::events::MEDIA_TYPE)
            && !is_as_anywhere(lookup, resource)
}

/// The weaker signs, which are enough at `/mcp`.
fn may_be_endpoint(lookup: &Lookup, resource: &Resource, reply: &Reply) -> bool {
    let lists = ["access-control-allow-headers", "access-control-expose-headers"];
    let names_session = |reply: &Reply| {
        lists
            .iter()
            .filter_map(|name| reply.header(*name))
            .any(|list| list.to_ascii_lowercase().contains("mcp-"))
    };
    let is_live = matches!(liveness(lookup, resource, Role::Mcp), Liveness::Live(_));
    let hides_route = blames_the_method(reply) || reply.is_success() && is_page(reply);
    names_session(reply)
        || is_live && !is_as_anywhere(lookup, resource)
        || hides_route
            && lookup
                .options(&resource.asked)
                .is_ok_and(|reply| names_session(reply) || is_post_route(lookup, reply))
}

/// Some servers allow every method at every path.
pub(super) fn is_post_route(lookup: &Lookup, options: &Reply) -> bool {
    let allows_post = |reply: &Reply| {
        reply.header("allow").is_some_and(|list| list.to_ascii_uppercase().contains("POST"))
    };
    allows_post(options)
        && lookup.options(&control_url(lookup)).is_ok_and(|anywhere| !allows_post(anywhere))
}

/// The endpoints in a card, or in the manifests that sites publish in its place, each with whether
/// it is said to use HTTP+SSE.
fn addresses(json: &Value) -> Vec<(&str, bool)> {
    let root = Field::root(json);
    let lists = ["remotes", "transports", "servers", "mcpServers"].map(|key| root.at(key));
    let listed = lists.iter().flat_map(|list| list.items().chain(list.members()));
    let places =
        [root.at("transport")].into_iter().chain(listed).chain([root.clone()]).take(4 * MAX_LEADS);
    let mut found: Vec<_> = places.filter_map(|place| address(&place)).collect();
    // At the top, `url` may as well be the product's home page.
    found.extend(
        root.at("url")
            .text()
            .filter(|url| found.is_empty() && url.contains("mcp"))
            .map(|url| (url, false)),
    );
    found
}

fn address<'a>(place: &Field<'a>) -> Option<(&'a str, bool)> {
    let kind = place.at("type").text().or(place.at("transport").text());
    let url = place.at("url").text().filter(|_| !place.is_root());
    let address =
        url.or_else(|| ["endpoint", "serverUrl"].iter().find_map(|key| place.at(key).text()))?;
    (kind != Some("stdio")).then_some((address, kind == Some("sse")))
}
