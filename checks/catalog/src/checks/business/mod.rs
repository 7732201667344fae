//! Who stands behind the site, and whether its pages can be trusted.

pub mod brands_and_locations;
pub mod consent_wall;
pub mod local_business;
pub mod no_ai_instructions;
pub mod organization_schema;
pub mod performance;
pub mod phone_consistency;
pub mod same_as;
pub mod schema_types;

use crawlsight_facts::page::entities::Entity;

pub const CHECKS: &[&crate::Check] = &[
    &performance::CHECK,
    &schema_types::CHECK,
    &organization_schema::CHECK,
    &local_business::CHECK,
    &brands_and_locations::CHECK,
    &phone_consistency::CHECK,
    &same_as::CHECK,
    &no_ai_instructions::CHECK,
    &consent_wall::CHECK,
];

/// An organization's own numbers, and those of its contact points and places.
fn telephones<'a>(organization: Entity<'a>) -> impl Iterator<Item = &'a str> {
    let parts = ["contactPoint", "address", "location"]
        .into_iter()
        .flat_map(move |name| organization.children(name));
    [organization].into_iter().chain(parts).flat_map(|it| it.texts("telephone")).take(32)
}
