//! The index of Agent Skills.

use crawlsight_facts::text::excerpt;

use super::document::{JSON, Kind, find};
use super::endpoint::Role;
use super::fields::Field;
use super::{Found, Review};
use crate::crawl::lookup::Lookup;

const SCHEMA: &str = "https://schemas.agentskills.io/discovery/0.2.0/schema.json";
const INDEX: Kind = Kind { media_types: &[JSON], marks: &["skills"], shares_name: false, review };

pub fn agent_skills<'a>(lookup: &Lookup<'a>) -> Found<'a> {
    find(
        lookup,
        &INDEX,
        &["/.well-known/agent-skills/index.json", "/.well-known/skills/index.json"],
    )
}

fn review(index: &Field) -> Review {
    let schema = index.at("$schema");
    let mut review = Review::of(if schema.exists() { "version 0.2.0" } else { "version 0.1.0" });
    if let Some(other) = schema.text().filter(|schema| *schema != SCHEMA) {
        review.flaw(format!("`$schema` is {}, which clients may not know", excerpt(other, 100)));
    }
    for skill in review.list(&index.at("skills")) {
        let name = skill.at("name");
        review.text_that(&name, "up to 64 lower-case letters, digits and hyphens", is_name);
        review.text_that(&skill.at("description"), "text of at most 1024 characters", |text| {
            text.chars().count() <= 1024
        });
        if schema.exists() {
            review.one_of(&skill.at("type"), &["skill-md", "archive"]);
            review.reference(&skill.at("url"), Role::File);
            review.text_that(&skill.at("digest"), "sha256: and 64 hex digits", is_digest);
        } else {
            let implied =
                name.text().filter(|name| is_name(name)).map(|name| format!("{name}/SKILL.md"));
            review.advertise(skill.at("url").text().or(implied.as_deref()), Role::File);
        }
    }
    if index.at("skills").items().next().is_none() {
        review.flaw("it lists no skills");
    }
    review
}

fn is_name(name: &str) -> bool {
    let is_word = |word: &str| {
        !word.is_empty() && word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'))
    };
    name.len() <= 64 && name.split('-').all(is_word)
}

fn is_digest(digest: &str) -> bool {
    digest.strip_prefix("sha256:").is_some_and(|hex| {
        hex.len() == 64 && hex.bytes().all(|byte| matches!(byte, b'a'..=b'f' | b'0'..=b'9'))
    })
}
