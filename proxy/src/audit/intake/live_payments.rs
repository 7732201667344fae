//! Runs the payment checks on the 402s that agents really get.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use crawlsight_catalog::checks::protocols::judge_demand;
use crawlsight_catalog::{Judgement, Mark, Verdict};
use crawlsight_facts::Answer;
use parking_lot::Mutex;
use tokio::time::Instant;

use crate::audit::live_checks::CheckCounts;
use crate::audit::site_state::SiteState;
use crate::model::finding::PathId;

const REMEMBERED_FOR: Duration = Duration::from_secs(3600);

pub struct LivePayments {
    state: Arc<SiteState>,
    checks: CheckCounts,
    /// By check, the last demand that failed it. A grade may not know of the paid URL, or may not POST.
    failures: Mutex<BTreeMap<&'static str, Failure>>,
}

struct Failure {
    path: PathId,
    at: Instant,
    judgement: Judgement,
}

impl LivePayments {
    pub fn new(state: Arc<SiteState>, checks: CheckCounts) -> Self {
        Self { state, checks, failures: Mutex::default() }
    }

    pub fn failures(&self) -> Vec<(String, Judgement)> {
        let failures = self.failures.lock();
        let recent = failures.iter().filter(|(_, failure)| failure.at.elapsed() < REMEMBERED_FOR);
        recent.map(|(check, failure)| ((*check).to_owned(), failure.judgement.clone())).collect()
    }

    /// A 402 in no known protocol is the owner's business, and counts for nothing.
    pub fn check(&self, answer: &Answer) {
        let Some(reply) = answer.reply.as_ref().ok().filter(|reply| reply.status == 402) else {
            return;
        };
        let path = PathId::of(reply.url.path());
        let mut shown = reply.url.clone();
        shown.set_query(None);
        for (check, judgement) in self.state.judge(|context| judge_demand(reply, &shown, context)) {
            self.checks.count(check.id, Mark::of(&Ok(judgement.clone())));
            let mut failures = self.failures.lock();
            if judgement.verdict == Verdict::Fail {
                failures.insert(check.id, Failure { path, at: Instant::now(), judgement });
            } else if failures.get(check.id).is_some_and(|failure| failure.path == path) {
                failures.remove(check.id);
            }
        }
    }
}
