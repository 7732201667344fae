//! The data that passes between the parts of the proxy.

pub mod agent_status;
pub mod finding;
pub mod history;
pub mod identity;
pub mod incident;
pub mod observation;
pub mod referral;
pub mod traffic;

/// Where a site that has an edge token shows it. The gateway answers this itself.
pub const PROOF_PATH: &str = "/.well-known/crawlsight.txt";
