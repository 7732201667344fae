//! The catalogue: a folder a family, a file a check.

pub mod access;
pub mod actions;
pub mod api;
pub mod audience;
pub mod authority;
pub mod business;
pub mod catalogs;
pub mod delivery;
pub mod discovery;
pub mod graphql;
pub mod guides;
pub mod inventory;
pub mod listings;
pub mod llms;
pub mod mcp;
pub mod metadata;
pub mod mirrors;
pub mod notices;
pub mod operability;
pub mod protocols;
pub mod reach;
pub mod readability;
pub mod recall;
pub mod robots;
pub mod sign_in;
mod sourced;
mod trade;
pub mod trust;
mod wording;

use crate::Check;

/// Each family's name and checks.
#[rustfmt::skip]
pub const FAMILIES: &[(&str, &[&Check])] = &[
    ("access", access::CHECKS),
    ("robots", robots::CHECKS),
    ("discovery", discovery::CHECKS),
    ("reach", reach::CHECKS),
    ("catalogs", catalogs::CHECKS),
    ("notices", notices::CHECKS),
    ("metadata", metadata::CHECKS),
    ("delivery", delivery::CHECKS),
    ("readability", readability::CHECKS),
    ("llms", llms::CHECKS),
    ("guides", guides::CHECKS),
    ("mirrors", mirrors::CHECKS),
    ("protocols", protocols::CHECKS),
    ("mcp", mcp::CHECKS),
    ("api", api::CHECKS),
    ("graphql", graphql::CHECKS),
    ("sign-in", sign_in::CHECKS),
    ("trust", trust::CHECKS),
    ("business", business::CHECKS),
    ("audience", audience::CHECKS),
    ("operability", operability::CHECKS),
    ("inventory", inventory::CHECKS),
    ("actions", actions::CHECKS),
    ("authority", authority::CHECKS),
    ("recall", recall::CHECKS),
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
pub fn asks_a_source(id: &str) -> bool {
    const ASKING: &[&[&Check]] = &[authority::CHECKS, recall::CHECKS, listings::CHECKS];
    ASKING.iter().copied().flatten().any(|check| check.id == id)
}
