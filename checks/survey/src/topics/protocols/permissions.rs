//! agent-permissions.json, which says what agents may do on a site's pages.

use chrono::DateTime;

use super::document::{JSON, Kind, find};
use super::fields::Field;
use super::{Found, Review};
use crate::crawl::lookup::Lookup;

const MANIFEST: Kind = Kind {
    media_types: &[JSON],
    marks: &["metadata", "strict", "resource_rules", "action_guidelines"],
    shares_name: false,
    review,
};

pub fn agent_permissions<'a>(lookup: &Lookup<'a>) -> Found<'a> {
    find(lookup, &MANIFEST, &["/.well-known/agent-permissions.json"])
}

fn review(manifest: &Field) -> Review {
    let metadata = manifest.at("metadata");
    let version = metadata.at("schema_version");
    let mut review =
        Review::of(version.text().map(|text| format!("schema {text}")).unwrap_or_default());
    if review.object(&metadata) {
        review.text_that(&version, "a version such as 1.0.0", |text| {
            text.split('.').map(|number| number.parse::<u32>().is_ok()).eq([true; 3])
        });
        review.text_that(&metadata.at("last_updated"), "a date and time", |text| {
            DateTime::parse_from_rfc3339(text).is_ok()
        });
    }
    review.flag(&manifest.at("strict"));
    for rule in review.optional_list(&manifest.at("resource_rules")) {
        review.texts(&rule, &["verb"]);
        review.demand(&rule.at("selector"), rule.at("selector").exists(), "a selector");
        review.flag(&rule.at("allowed"));
    }
    for guideline in review.optional_list(&manifest.at("action_guidelines")) {
        review.texts(&guideline, &["directive", "description"]);
    }
    for api in review.optional_list(&manifest.at("api")) {
        review.texts(&api, &["type", "endpoint", "description"]);
    }
    review
}
