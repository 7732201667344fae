//! The Model Context Protocol: server cards, the endpoint, and the registry's proof of ownership.

use base64::Engine;
use crawlsight_facts::Gap;
use crawlsight_facts::outcome::file::{Problem, is_page};

use super::ai_catalog::catalogued;
use super::document::{JSON, Kind, file_of, first, read, rule_out_stand_in};
use super::endpoint::{Role, is_as_anywhere, ping, pings};
use super::fields::Field;
use super::{Document, Found, Liveness, Ping, Review};
use crate::crawl::lookup::Lookup;
use crate::crawl::resource::Variant;
use crate::wire::{self, BASE64, is_json_rpc, json_of};

const MEDIA_TYPE: &str = "application/mcp-server-card+json";
const SCHEMA: &str = "https://static.modelcontextprotocol.io/schemas/v1/server-card.schema.json";

const CARD: Kind = Kind {
    media_types: &[JSON, MEDIA_TYPE],
    marks: &["serverInfo", "protocolVersion", "transport", "transports", "remotes", "name"],
    shares_name: false,
    review,
};

pub fn mcp_card<'a>(lookup: &Lookup<'a>) -> Found<'a> {
    let at = |path| read(lookup, &CARD, &lookup.scope.url(path));
    let mut places = vec![at("/.well-known/mcp.json"), at("/.well-known/mcp/server-card.json")];
    places.extend(catalogued(lookup, &CARD, MEDIA_TYPE));
    // A server mounted at /mcp refuses all below it, which hides no card.
    places.extend(at("/mcp/server-card").ok().map(Ok));
    // The drafts disagree on the place, so a sound card at any of them will do.
    places.sort_by_key(|found| !found.as_ref().is_ok_and(|card| card.review.faults.is_empty()));
    first(places)
}

/// What is at `/mcp`. Unlike an advertised endpoint, it must stand out from the site's other paths.
pub fn mcp_endpoint<'a>(lookup: &Lookup<'a>) -> Ping<'a> {
    let mut ping = ping(lookup, lookup.scope.url("/mcp"), Role::Mcp);
    let Some((resource, Ok(reply))) = ping.resource.map(|found| (found, &found.answer.reply))
    else {
        if let Some(Err(gap)) = ping.resource.map(|found| &found.answer.reply) {
            ping.liveness = Liveness::Unknown(gap.clone());
        }
        return ping;
    };
    let is_own_answer = is_json_rpc(reply) || !wire::challenges(reply, "bearer").is_empty();
    match ping.liveness {
        Liveness::Unknown(_) if reply.status == 404 && !advertises_mcp_path(lookup) => {
            ping.liveness = Liveness::Dead("answers 404".into());
        }
        Liveness::Live(_) | Liveness::Failing(_) if is_own_answer => {}
        Liveness::Live(_) | Liveness::Failing(_) if is_as_anywhere(lookup, resource) => {
            let why = format!("the site answers {} at any path", reply.status);
            ping.liveness = Liveness::Unknown(Gap::Withheld(why));
        }
        Liveness::Failing(how) if is_page(reply) => {
            ping.liveness =
                Liveness::Unknown(Gap::Withheld(format!("it {how} with an error page")));
        }
        _ => {}
    }
    ping
}

/// Whether the server card names this site's `/mcp`.
pub fn advertises_mcp_path(lookup: &Lookup) -> bool {
    mcp_card(lookup).is_ok_and(|card| {
        let mut own =
            pings(lookup, &card).into_iter().filter_map(|ping| lookup.scope.own(&ping.url));
        own.any(|url| url.path() == "/mcp")
    })
}

/// The card's endpoints, then `/mcp` if something is there.
pub(super) fn mcp_servers<'a>(lookup: &Lookup<'a>) -> Vec<Ping<'a>> {
    let mut servers = mcp_card(lookup).map(|card| pings(lookup, &card)).unwrap_or_default();
    servers.extend(
        Some(mcp_endpoint(lookup)).filter(|ping| matches!(ping.liveness, Liveness::Live(_))),
    );
    servers
}

pub fn mcp_registry_proof<'a>(lookup: &Lookup<'a>) -> Found<'a> {
    let resource =
        lookup.get(&lookup.scope.url("/.well-known/mcp-registry-auth"), Variant::Json)?;
    let reply = file_of(resource)?;
    let text = reply.captured_text();
    if !text.contains("v=MCP") {
        rule_out_stand_in(lookup, reply)?;
        if json_of(reply).is_some() {
            return Err(Problem::catch_all("JSON"));
        }
    }
    Ok(Document::reviewed(resource, review_proof(text)))
}

/// Whether a card says that clients must sign in, by OAuth or by means that it leaves open.
pub(super) fn wants_oauth(card: &Document) -> bool {
    let authentication = &card.json["authentication"];
    let schemes = ["schemes", "type", "methods"].iter().find_map(|key| authentication.get(key));
    authentication["required"] == true
        && schemes.is_none_or(|schemes| schemes.to_string().to_ascii_lowercase().contains("oauth"))
}

/// Sites publish hybrids, which are sound if they are whole in either shape.
fn review(card: &Field) -> Review {
    let (old, new) = (review_1649(card), review_2127(card));
    let looks_old = ["serverInfo", "protocolVersion", "transport", "transports"]
        .iter()
        .any(|key| card.at(key).exists());
    let (mut chosen, other) =
        if looks_old && !new.faults.is_empty() { (old, new) } else { (new, old) };
    for endpoint in other.endpoints {
        chosen.advertise(Some(&endpoint.reference), endpoint.role);
    }
    chosen
}

fn review_2127(card: &Field) -> Review {
    let mut review = Review::of("SEP-2127");
    review.text_that(&card.at("$schema"), SCHEMA, |schema| schema == SCHEMA);
    review.text_that(&card.at("name"), "a namespace and a name with one slash between", is_name);
    for (key, most) in [("version", 255), ("description", 100)] {
        let what = format!("text of at most {most} characters");
        review.text_that(&card.at(key), &what, |text| text.chars().count() <= most);
    }
    for remote in review.optional_list(&card.at("remotes")) {
        review.one_of(&remote.at("type"), &["streamable-http", "sse"]);
        review.reference(&remote.at("url"), Role::Mcp);
    }
    review
}

fn review_1649(card: &Field) -> Review {
    let mut review = Review::of("SEP-1649");
    review.texts(card, &["protocolVersion"]);
    if review.object(&card.at("serverInfo")) {
        review.texts(&card.at("serverInfo"), &["name", "version"]);
    }
    let mut transports: Vec<_> =
        card.at("transports").items().chain(card.at("remotes").items()).collect();
    if card.at("transport").exists() || transports.is_empty() {
        transports = vec![card.at("transport")];
    }
    for transport in transports {
        if !review.object(&transport) {
            continue;
        }
        review.texts(&transport, &["type"]);
        let key = if transport.at("url").exists() { "url" } else { "endpoint" };
        if transport.at("type").text() != Some("stdio") {
            review.reference(&transport.at(key), Role::Mcp);
        }
    }
    review.object(&card.at("capabilities"));
    review
}

fn is_name(name: &str) -> bool {
    let is_made_of = |part: &str, marks: &str| {
        !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
    };
    name.len() <= 200
        && name.split_once('/').is_some_and(|(a, b)| is_made_of(a, ".-") && is_made_of(b, "._-"))
}

fn review_proof(text: &str) -> Review {
    let line = text.lines().find(|line| line.contains("v=MCP")).unwrap_or(text);
    let pairs = line.split(';').filter_map(|pair| pair.split_once('='));
    let proof = pairs.map(|(name, value)| (name.trim(), value.trim())).collect();
    let proof = Field::root(&proof);
    let mut review = Review::of("MCPv1");
    review.text_that(&proof.at("v"), "MCPv1", |version| version == "MCPv1");
    review.one_of(&proof.at("k"), &["ed25519", "ecdsap384"]);
    review.text_that(&proof.at("p"), "a key in base64", |key| BASE64.decode(key).is_ok());
    review
}
