//! Whether agents get what people get.

pub mod agent_access;
mod cache_vary;
pub mod content_parity;
pub mod content_without_js;
pub mod edge_parity;

use crawlsight_config::Agent;
use crawlsight_facts::Trial;
use crawlsight_facts::http::scope::path_of;

use crate::{Context, Skip};

pub const CHECKS: &[&crate::Check] = &[
    &agent_access::CHECK,
    &content_parity::CHECK,
    &content_without_js::CHECK,
    &edge_parity::CHECK,
    &cache_vary::CHECK,
];

/// A trial's agent, if the owner wants it to have the page.
fn wanted_agent<'a>(trial: &Trial, context: &Context<'a>) -> Result<&'a Agent, Skip> {
    let agent = context.intent.registry.get(&trial.token);
    match agent.filter(|agent| context.intent.wants(agent, path_of(&trial.url))) {
        Some(agent) => Ok(agent),
        None => Err(Skip::NotApplicable(format!("the policy does not allow {}", trial.token))),
    }
}
