//! What each replica counts for itself since its start. Replicas that share a store show the sum.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Backend;
use super::log_sources::{self, LogSourceSummary};
use crate::audit::SiteAudit;
use crate::sinks::request_counts::Requests;

const EVERY: Duration = Duration::from_secs(5);

/// Of one site. Releases that run side by side read each other's.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct OwnCounts {
    /// By agent.
    requests: BTreeMap<String, Requests>,
    pub logs: Vec<LogSourceSummary>,
}

pub async fn share_counts(backend: Arc<Backend>) {
    let Some(fleet) = backend.audit.store.fleet() else { return };
    loop {
        let own = |site: &SiteAudit| OwnCounts {
            requests: site.requests.by_agent(),
            logs: log_sources::own(&backend, site),
        };
        let all: BTreeMap<_, _> =
            backend.audit.sites.iter().map(|site| (site.name(), own(site))).collect();
        fleet.set_counts(serde_json::to_string(&all).unwrap_or_default());
        tokio::time::sleep(EVERY).await;
    }
}

pub fn others(site: &SiteAudit) -> Vec<OwnCounts> {
    let all = site.store().channel().map(|channel| channel.others_counts(site.name()));
    all.iter().flatten().filter_map(|json| serde_json::from_str(json).ok()).collect()
}

/// By agent.
pub fn requests(site: &SiteAudit) -> BTreeMap<String, Requests> {
    let mut sums = site.requests.by_agent();
    for (agent, requests) in others(site).into_iter().flat_map(|counts| counts.requests) {
        let sum = sums.entry(agent).or_default();
        for (identity, outcomes) in requests {
            let sum = sum.entry(identity).or_default();
            outcomes
                .into_iter()
                .for_each(|(outcome, count)| *sum.entry(outcome).or_default() += count);
        }
    }
    sums
}
