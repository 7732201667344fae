//! AP2 and A2UI, which have no file of their own and are declared in other protocols' documents.

use crawlsight_facts::outcome::file::Problem;

use super::a2a::a2a_card;
use super::document::first;
use super::fields::{Field, absolute};
use super::ucp::ucp_profile;
use super::{Document, Found, Review};
use crate::crawl::lookup::Lookup;

const AP2_ROLES: [&str; 4] = ["merchant", "shopper", "credentials-provider", "payment-processor"];
const AP2_CAPABILITIES: [&str; 2] =
    ["dev.ucp.shopping.ap2_mandate", "dev.ucp.shopping.ap2_mandates"];

pub fn ap2<'a>(lookup: &Lookup<'a>) -> Found<'a> {
    first(vec![
        declared(a2a_card(lookup), ap2_in_card),
        declared(ucp_profile(lookup), ap2_in_profile),
    ])
}

/// As an extension in the A2A card.
pub fn a2ui<'a>(lookup: &Lookup<'a>) -> Found<'a> {
    declared(a2a_card(lookup), a2ui_in_card)
}

fn declared<'a>(host: Found<'a>, review: fn(&Field) -> Option<Review>) -> Found<'a> {
    let host = host?;
    let review = review(&Field::root(&host.json));
    let absent = || Problem::Absent("the site's documents declare none".into());
    Ok(Document::reviewed(host.resource, review.ok_or_else(absent)?))
}

/// The first extension whose address, as host and path, has this start, and the rest of it.
fn extension<'a>(card: &Field<'a>, start: &str) -> Option<(Field<'a>, String)> {
    card.at("capabilities").at("extensions").items().find_map(|extension| {
        let uri = absolute(extension.at("uri").text()?)?;
        let whole = format!("{}{}/", uri.host_str()?, uri.path()).to_ascii_lowercase();
        let rest = whole.strip_prefix(start)?.trim_matches('/').to_owned();
        Some((extension, rest))
    })
}

fn ap2_in_card(card: &Field) -> Option<Review> {
    let (extension, version) = extension(card, "github.com/google-agentic-commerce/ap2/")?;
    let mut review = Review::of(format!("A2A extension {}", version.trim_start_matches("tree/")));
    let roles = extension.at("params").at("roles");
    // Version 0.1 requires roles. The protocol's own samples, under `v1`, give none.
    if roles.exists() || version.contains("v0.1") {
        for role in review.filled_list(&roles) {
            review.one_of(&role, &AP2_ROLES);
        }
    }
    Some(review)
}

fn ap2_in_profile(profile: &Field) -> Option<Review> {
    let capabilities = profile.at("ucp").at("capabilities");
    let is_named = |entry: &Field| {
        entry.at("name").text().is_some_and(|name| AP2_CAPABILITIES.contains(&name))
    };
    let keyed = AP2_CAPABILITIES.iter().map(|name| capabilities.at(name)).find(Field::exists);
    let mut review = Review::of("UCP capability");
    let entries: Vec<_> = match keyed {
        Some(list) => review.filled_list(&list).collect(),
        None => vec![capabilities.items().find(is_named)?],
    };
    entries.iter().for_each(|entry| review.texts(entry, &["version"]));
    if ["keys", "signing_keys"].iter().all(|key| profile.at(key).items().next().is_none()) {
        review.flaw("the profile has no key by which to verify a signed checkout");
    }
    Some(review)
}

fn a2ui_in_card(card: &Field) -> Option<Review> {
    let (extension, path) = extension(card, "a2ui.org/")?;
    let version = path.strip_prefix("a2a-extension/a2ui/").filter(|rest| rest.starts_with('v'));
    let mut review = Review::of(format!("A2A extension {}", version.unwrap_or("of no version")));
    review.demand(
        &extension.at("uri"),
        version.is_some(),
        "https://a2ui.org/a2a-extension/a2ui/ and a version",
    );
    for catalog in review.optional_list(&extension.at("params").at("supportedCatalogIds")) {
        review.text_that(&catalog, "a catalog's id", |_| true);
    }
    Some(review)
}
