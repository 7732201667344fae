//! What has been counted of one site since the process started, whatever reloads have come.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crawlsight_catalog::Mark;
use crawlsight_config::FINDING_CHECKS;
use crawlsight_facts::outcome::Outcome;
use parking_lot::Mutex;

use crate::identity::Identity;
use crate::observation::RequestCount;

/// By the labels of the identity and then of the outcome.
pub type Requests = BTreeMap<&'static str, BTreeMap<&'static str, u64>>;

#[derive(Default)]
pub struct SiteCounts {
    pub requests: Arc<RequestCount>,
    /// By token, so bounded by the registry.
    agents: Mutex<BTreeMap<String, Requests>>,
    /// Whether each of [`FINDING_CHECKS`] has passed or failed on real traffic or in the watch.
    judged: [AtomicBool; FINDING_CHECKS.len()],
}

impl SiteCounts {
    pub fn add_agent_request(&self, token: &str, identity: Identity, outcome: Outcome) {
        let add = |requests: &mut Requests| {
            *requests.entry(identity.label()).or_default().entry(outcome.label()).or_default() += 1;
        };
        let mut agents = self.agents.lock();
        match agents.get_mut(token) {
            Some(requests) => add(requests),
            None => add(agents.entry(token.to_owned()).or_default()),
        }
    }

    pub fn by_agent(&self) -> BTreeMap<String, Requests> {
        self.agents.lock().clone()
    }

    pub fn note_result(&self, check: &str, result: Mark) {
        if let Some(index) = FINDING_CHECKS.iter().position(|known| *known == check)
            && matches!(result, Mark::Pass | Mark::Fail)
        {
            self.judged[index].store(true, Ordering::Relaxed);
        }
    }

    pub fn judged_checks(&self) -> impl Iterator<Item = &'static str> {
        let checks = FINDING_CHECKS.into_iter().zip(&self.judged);
        checks.filter(|(_, was)| was.load(Ordering::Relaxed)).map(|(check, _)| check)
    }
}
