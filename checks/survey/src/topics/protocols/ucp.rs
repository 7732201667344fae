//! Business profiles of the Universal Commerce Protocol.

use chrono::NaiveDate;

use super::document::{JSON, Kind, find};
use super::endpoint::Role;
use super::fields::Field;
use super::{Document, Found, Review};
use crate::crawl::lookup::Lookup;

const PROFILE: Kind = Kind { media_types: &[JSON], marks: &["ucp"], shares_name: false, review };
const IDENTITY_LINKING: &str = "dev.ucp.common.identity_linking";

pub fn ucp_profile<'a>(lookup: &Lookup<'a>) -> Found<'a> {
    find(lookup, &PROFILE, &["/.well-known/ucp"])
}

pub(super) fn links_identities(profile: &Document) -> bool {
    let capabilities = Field::root(&profile.json).at("ucp").at("capabilities");
    capabilities.at(IDENTITY_LINKING).exists()
        || capabilities.items().any(|entry| entry.at("name").text() == Some(IDENTITY_LINKING))
}

fn review(profile: &Field) -> Review {
    let ucp = profile.at("ucp");
    let mut review = Review::default();
    if !review.object(&ucp) {
        return review;
    }
    // Profiles state versions that their layout does not match, so the layout decides.
    let is_first_layout = ucp.at("capabilities").value.is_array()
        || ucp.at("services").members().any(|service| service.value.is_object());
    let layout = if is_first_layout { "services as objects" } else { "services as lists" };
    let version = ucp.at("version");
    review = Review::of(format!("UCP {}, {layout}", version.text().unwrap_or("of no version")));
    review.text_that(&version, "a date", |text| NaiveDate::parse_from_str(text, "%F").is_ok());
    review.object(&ucp.at("services"));
    match is_first_layout {
        true => review_objects(&ucp, &mut review),
        false => review_lists(&ucp, &mut review),
    }
    for key in profile.at("keys").items().chain(profile.at("signing_keys").items()) {
        review.public_key(&key);
    }
    review
}

/// The layout of 2026-01-11.
fn review_objects(ucp: &Field, review: &mut Review) {
    for service in ucp.at("services").members() {
        review.texts(&service, &["version"]);
        let transports = ["rest", "mcp", "a2a", "embedded"];
        let has_one = transports.iter().any(|name| service.at(name).exists());
        review.demand(&service, has_one, "bound to rest, mcp, a2a or embedded");
        for name in transports.into_iter().filter(|name| service.at(name).exists()) {
            review_endpoint(&service.at(name), name, review);
        }
    }
    for capability in review.optional_list(&ucp.at("capabilities")) {
        review.texts(&capability, &["name"]);
    }
}

/// The layout since 2026-01-23.
fn review_lists(ucp: &Field, review: &mut Review) {
    for service in ucp.at("services").members() {
        for binding in review.list(&service) {
            review.texts(&binding, &["version"]);
            review.one_of(&binding.at("transport"), &["rest", "mcp", "a2a", "embedded"]);
            review_endpoint(&binding, binding.at("transport").text().unwrap_or_default(), review);
        }
    }
    review.object(&ucp.at("payment_handlers"));
    for entry in ucp.at("payment_handlers").members().chain(ucp.at("capabilities").members()) {
        review.array(&entry);
    }
}

fn review_endpoint(binding: &Field, transport: &str, review: &mut Review) {
    match transport {
        "embedded" => {}
        "mcp" => review.url(&binding.at("endpoint"), Role::Call),
        _ => review.url(&binding.at("endpoint"), Role::Base),
    }
}
