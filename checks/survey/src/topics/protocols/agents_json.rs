//! Wildcard's agents.json, which chains OpenAPI operations into flows.

use super::document::{JSON, Kind, find};
use super::fields::Field;
use super::{Found, Review};
use crate::crawl::lookup::Lookup;

const MANIFEST: Kind = Kind {
    media_types: &[JSON],
    marks: &["agentsJson", "flows", "sources"],
    shares_name: true,
    review,
};

pub fn agents_json<'a>(lookup: &Lookup<'a>) -> Found<'a> {
    find(lookup, &MANIFEST, &["/.well-known/agents.json", "/agents.json"])
}

fn review(manifest: &Field) -> Review {
    let version = manifest.at("agentsJson").text();
    let mut review = Review::of(version.map(|text| format!("version {text}")).unwrap_or_default());
    review.texts(manifest, &["agentsJson"]);
    if review.object(&manifest.at("info")) {
        review.texts(&manifest.at("info"), &["title", "version", "description"]);
    }
    for source in review.list(&manifest.at("sources")) {
        review.texts(&source, &["id", "path"]);
    }
    for flow in review.list(&manifest.at("flows")) {
        review.texts(&flow, &["id", "title", "description"]);
        for action in review.list(&flow.at("actions")) {
            review.texts(&action, &["id", "sourceId", "operationId"]);
        }
        let fields = flow.at("fields");
        if review.object(&fields) {
            review.array(&fields.at("parameters"));
            review.object(&fields.at("responses").at("success"));
        }
    }
    review
}
