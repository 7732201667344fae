//! The protocols through which agents call a site, sign in and pay. None is required of a site.

mod a2a;
mod a2ui;
mod checkout;
mod endpoints;
mod manifests;
mod mcp;
mod nlweb;
mod oauth;
mod payments;
pub(super) mod verdicts;

pub use self::payments::{DEMAND_CHECKS, judge_demand};
use crate::Check;

pub const CHECKS: &[&Check] = &[
    &mcp::CARD,
    &mcp::CARD_FIELDS,
    &mcp::ENDPOINT,
    &mcp::REGISTRY_AUTH,
    &mcp::UI,
    &a2a::CARD,
    &a2a::CARD_FIELDS,
    &a2ui::CHECK,
    &oauth::RESOURCE,
    &oauth::SERVER,
    &manifests::API_CATALOG,
    &manifests::AGENT_SKILLS,
    &manifests::AGENTS_JSON,
    &manifests::AGENT_PERMISSIONS,
    &manifests::UCP_PROFILE,
    &manifests::BOT_DIRECTORY,
    &nlweb::CHECK,
    &payments::X402_CHALLENGE,
    &payments::X402_TERMS,
    &payments::X402_DISCOVERY,
    &payments::MPP_CHALLENGE,
    &payments::MPP_PARAMETERS,
    &checkout::ACP_CHECKOUT,
    &checkout::ACP_DELEGATE,
    &checkout::AP2,
    &endpoints::CHECK,
];
