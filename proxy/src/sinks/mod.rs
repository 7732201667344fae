//! What records requests and findings, and tells others of them.

pub mod activity;
pub mod agent_log;
pub mod findings;
pub mod incidents;
pub mod record;
pub mod request_counts;
pub mod webhook;

use std::sync::Arc;
use std::time::SystemTime;

use crawlsight_config::Agent;

use crate::model::finding::FindingChange;
use crate::model::observation::AgentRequest;
use record::names::Named;

/// A page as a verified agent got it.
pub struct JudgedCopy<'a> {
    pub at: SystemTime,
    pub agent: &'a Arc<Agent>,
    pub path: &'a str,
    /// The checks that open findings for listed pages, where it fails them.
    pub faults: &'a [&'static str],
}

/// One site's listener. It must not wait: what is slow goes on a bounded queue.
pub trait Sink: Send + Sync {
    /// Once for each request, impostors' too, however many sources saw it. It comes with the name
    /// under which its path may be kept.
    fn request(&self, _: &AgentRequest, _: &Named) {}

    /// Some time after its request.
    fn copy(&self, _: &JudgedCopy) {}

    /// In the order of the changes.
    fn finding(&self, _: &FindingChange) {}
}
