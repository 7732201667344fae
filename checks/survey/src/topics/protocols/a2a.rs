//! Agent2Agent cards.

use super::ai_catalog::catalogued;
use super::document::{JSON, Kind, find, first};
use super::endpoint::Role;
use super::fields::Field;
use super::{Found, Review};
use crate::crawl::lookup::Lookup;

const MEDIA_TYPE: &str = "application/a2a-agent-card+json";

const CARD: Kind = Kind {
    media_types: &[JSON, "application/a2a+json", MEDIA_TYPE],
    marks: &["name", "skills", "supportedInterfaces", "protocolVersion", "capabilities"],
    shares_name: false,
    review,
};
const EARLY_CARD: Kind = Kind {
    marks: &["skills", "supportedInterfaces", "protocolVersion", "defaultInputModes"],
    shares_name: true,
    review: review_early,
    ..CARD
};

pub fn a2a_card<'a>(lookup: &Lookup<'a>) -> Found<'a> {
    let mut places = vec![
        find(lookup, &CARD, &["/.well-known/agent-card.json"]),
        find(lookup, &EARLY_CARD, &["/.well-known/agent.json"]),
    ];
    places.extend(catalogued(lookup, &CARD, MEDIA_TYPE));
    first(places)
}

fn review(card: &Field) -> Review {
    let is_old = !card.at("supportedInterfaces").exists()
        && (card.at("url").exists() || card.at("protocolVersion").exists());
    if !is_old {
        return review_1_0(card);
    }
    let mut review = review_with_url(card, "A2A 0.3");
    review.texts(card, &["protocolVersion"]);
    review
}

/// Cards at the path of before 0.3 had no `protocolVersion` at first.
fn review_early(card: &Field) -> Review {
    match card.at("protocolVersion").exists() || card.at("supportedInterfaces").exists() {
        true => review(card),
        false => review_with_url(card, "A2A before 0.3"),
    }
}

fn review_with_url(card: &Field, shape: &str) -> Review {
    let mut review = review_common(card, shape, Review::array);
    review_address(&mut review, &card.at("url"), card.at("preferredTransport").text());
    review
}

fn review_1_0(card: &Field) -> Review {
    // From 1.0 on, a required list must have an entry.
    let filled = |review: &mut Review, list: &Field| drop(review.filled_list(list));
    let mut review = review_common(card, "A2A 1.0", filled);
    for interface in review.filled_list(&card.at("supportedInterfaces")) {
        review_address(&mut review, &interface.at("url"), interface.at("protocolBinding").text());
        review.texts(&interface, &["protocolBinding", "protocolVersion"]);
    }
    review
}

fn review_address(review: &mut Review, url: &Field, binding: Option<&str>) {
    match binding {
        None | Some("JSONRPC") => review.url(url, Role::Call),
        Some("HTTP+JSON") => review.url(url, Role::Base),
        // gRPC and custom bindings have addresses of their own, and answer no GET.
        Some(_) => review.text_that(url, "an address", |_| true),
    }
}

fn review_common(card: &Field, shape: &str, required: fn(&mut Review, &Field)) -> Review {
    let mut review = Review::of(shape);
    review.texts(card, &["name", "description", "version"]);
    review.object(&card.at("capabilities"));
    for key in ["defaultInputModes", "defaultOutputModes", "skills"] {
        required(&mut review, &card.at(key));
    }
    for skill in card.at("skills").items() {
        review.texts(&skill, &["id", "name", "description"]);
        required(&mut review, &skill.at("tags"));
    }
    review
}
