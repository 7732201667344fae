//! Runs the payment checks on the 402s that agents really get.

use std::collections::BTreeMap;
use std::time::Duration;

use crawlsight_catalog::checks::protocols::judge_demand;
use crawlsight_catalog::{Judgement, Mark, Verdict};
use crawlsight_facts::Answer;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::SiteMonitor;
use crate::findings::PathId;

const REMEMBERED_FOR: Duration = Duration::from_secs(3600);

/// By check, the last demand that failed it. A grade may not know of the paid URL, or may not POST.
#[derive(Default)]
pub struct LivePayments(Mutex<BTreeMap<&'static str, Failure>>);

struct Failure {
    path: PathId,
    at: Instant,
    judgement: Judgement,
}

impl LivePayments {
    pub(super) fn failures(&self) -> Vec<(String, Judgement)> {
        let failures = self.0.lock();
        let recent = failures.iter().filter(|(_, failure)| failure.at.elapsed() < REMEMBERED_FOR);
        recent.map(|(check, failure)| ((*check).to_owned(), failure.judgement.clone())).collect()
    }
}

impl SiteMonitor {
    /// A 402 in no known protocol is the owner's business, and counts for nothing.
    pub(super) fn check_payment(&self, answer: &Answer) {
        let Some(reply) = answer.reply.as_ref().ok().filter(|reply| reply.status == 402) else {
            return;
        };
        let path = PathId::of(reply.url.path());
        let mut shown = reply.url.clone();
        shown.set_query(None);
        for (check, judgement) in self.judge(|context| judge_demand(reply, &shown, context)) {
            self.count(check.id, Mark::of(&Ok(judgement.clone())));
            let mut failures = self.live_payments.0.lock();
            if judgement.verdict == Verdict::Fail {
                failures.insert(check.id, Failure { path, at: Instant::now(), judgement });
            } else if failures.get(check.id).is_some_and(|failure| failure.path == path) {
                failures.remove(check.id);
            }
        }
    }
}
