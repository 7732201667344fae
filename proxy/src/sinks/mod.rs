//! What records requests and findings, and tells others of them.

pub mod activity;
pub mod agent_log;
pub mod findings;
pub mod incidents;
pub mod record;
pub mod request_counts;
pub mod webhook;

use crate::model::finding::FindingChange;
use crate::model::observation::AgentRequest;

/// One site's listener. It must not wait: what is slow goes on a bounded queue.
pub trait Sink: Send + Sync {
    /// Once for each request, impostors' too, however many sources saw it.
    fn request(&self, _: &AgentRequest) {}

    /// In the order of the changes.
    fn finding(&self, _: &FindingChange) {}
}
