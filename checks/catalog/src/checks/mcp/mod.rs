//! What a site's MCP servers offer an agent that connects to them. No tool is ever called.

mod annotations;
mod apps;
mod branding;
mod coverage;
mod descriptions;
mod names;
mod resources;
mod schemas;
mod server;
mod sign_in;
mod tools;
pub(super) mod verdicts;
mod words;

use crate::Check;

pub const CHECKS: &[&Check] = &[
    &server::SERVER,
    &server::DISCOVERY,
    &server::TRANSPORT,
    &server::IDENTITY,
    &server::ERRORS,
    &tools::CHECK,
    &descriptions::CHECK,
    &schemas::CHECK,
    &names::CHECK,
    &annotations::CHECK,
    &resources::LISTING,
    &resources::QUALITY,
    &sign_in::CHALLENGE,
    &sign_in::METADATA,
    &sign_in::PKCE,
    &branding::CHECK,
    &coverage::CHECK,
    &apps::LINKS,
    &apps::REACHABLE,
    &apps::FIELDS,
    &apps::POLICY,
];
