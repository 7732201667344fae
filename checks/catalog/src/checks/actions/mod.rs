//! What an agent can do on the pages: forms and WebMCP tools.

pub mod lead_forms;
mod tools;
pub mod webmcp_confirmation;
pub mod webmcp_coverage;
pub mod webmcp_quality;
pub mod webmcp_tools;

pub const CHECKS: &[&crate::Check] = &[
    &webmcp_tools::CHECK,
    &webmcp_coverage::CHECK,
    &webmcp_quality::CHECK,
    &webmcp_confirmation::CHECK,
    &lead_forms::CHECK,
];
