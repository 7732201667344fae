//! The catalogue: a folder a family, a file a check.

pub mod access;
pub mod actions;
pub mod agent_docs;
pub mod api;
pub mod authority;
pub mod business;
pub mod catalogs;
mod commerce_util;
pub mod crawlability;
pub mod declarations;
pub mod delivery;
pub mod developer_docs;
pub mod discovery;
pub mod graphql;
pub mod inventory;
pub mod listed;
pub mod listings;
pub mod llm_visibility;
pub mod llms;
pub mod markdown_copies;
pub mod mcp;
pub mod metadata;
pub mod operability;
mod pages;
pub mod protocols;
mod provider_util;
pub mod readability;
pub mod robots;
pub mod sign_in;
pub mod trust;
mod wording;

use crate::Check;

/// Each family's name and checks.
#[rustfmt::skip]
pub const FAMILIES: &[(&str, &[&Check])] = &[
    ("access", access::CHECKS),
    ("robots", robots::CHECKS),
    ("discovery", discovery::CHECKS),
    ("reach", crawlability::CHECKS),
    ("catalogs", catalogs::CHECKS),
    ("notices", declarations::CHECKS),
    ("metadata", metadata::CHECKS),
    ("delivery", delivery::CHECKS),
    ("readability", readability::CHECKS),
    ("llms", llms::CHECKS),
    ("guides", agent_docs::CHECKS),
    ("mirrors", markdown_copies::CHECKS),
    ("protocols", protocols::CHECKS),
    ("mcp", mcp::CHECKS),
    ("api", api::CHECKS),
    ("graphql", graphql::CHECKS),
    ("sign-in", sign_in::CHECKS),
    ("trust", trust::CHECKS),
    ("business", business::CHECKS),
    ("audience", developer_docs::CHECKS),
    ("operability", operability::CHECKS),
    ("inventory", inventory::CHECKS),
    ("actions", actions::CHECKS),
    ("authority", authority::CHECKS),
    ("recall", llm_visibility::CHECKS),
    ("listings", listings::CHECKS),
];

pub fn all() -> impl Iterator<Item = &'static Check> {
    FAMILIES.iter().flat_map(|(_, checks)| checks.iter().copied())
}

pub fn by_id(id: &str) -> Option<&'static Check> {
    all().find(|check| check.id == id)
}

/// Whether a check rests on an outside source. Such a check never counts in `readiness`, and never
/// decides the deploy gate.
pub fn asks_a_provider(id: &str) -> bool {
    const ASKING: &[&[&Check]] = &[authority::CHECKS, llm_visibility::CHECKS, listings::CHECKS];
    ASKING.iter().copied().flatten().any(|check| check.id == id)
}
