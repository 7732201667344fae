//! What the owner intends for each agent, and the findings that the owner has waived.

mod pattern;
mod rules;
mod waiver;

pub(crate) use pattern::read_pattern;
pub use pattern::{PathPattern, PatternError};
pub(crate) use rules::read_policy;
pub use rules::{Declared, PathRule, Policy, Stance, Stances};
pub use waiver::{FINDING_CHECKS, Waiver};

/// Of a site's path rules, and of its waivers.
pub(crate) const MAX_RULES: usize = 200;
