//! Settings, policy and the agent registry of crawlsight.
//!
//! Each folder imports only those before it: `reader`, `agents`, `policy`, `settings`.

mod agents;
mod policy;
mod reader;
mod settings;

pub use agents::{Agent, Claim, ClaimedBy, Obeys, Purpose, Registry, prefers_markdown};
pub use policy::{
    Declared, FINDING_CHECKS, PathPattern, PathRule, PatternError, Policy, Stance, Stances, Waiver,
};
pub use reader::{HIDDEN, SettingsError, nearest};
pub use settings::*;
