//! Helpers that know nothing of agents or findings.

pub mod address;
pub mod byte_budget;
pub mod clock;
pub mod connections;
pub mod failure;
pub mod listener;
pub mod logging;
pub mod mask;
pub mod metrics;
pub mod non_blocking;
pub mod private;
#[cfg(test)]
pub mod reference;
pub mod runtime;
pub mod tasks;
pub mod tokens;
pub mod zero_series;
