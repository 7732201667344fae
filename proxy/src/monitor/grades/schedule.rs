//! Runs a site's grades in turn: those that are ordered, and those that fall due.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::block_in_place;

use super::run::Outcome;
use super::{Desk, Order};
use crate::clock::{self, Time};
use crate::history::{Deploy, Dispute, Grade, Reading, State, Trigger, Verdict};
use crate::monitor::{SiteMonitor, contained};

/// An origin that was down at start should not leave the site ungraded for an hour.
const RETRY_AFTER: Duration = Duration::from_secs(60);
/// History is pruned at least this often.
const LONGEST_SLEEP: Duration = Duration::from_hours(1);
/// By then a grade would say little about the deploy.
const STALE_DEPLOY: Duration = Duration::from_hours(1);

impl SiteMonitor {
    pub(in crate::monitor) async fn run_grades(self: Arc<Self>) {
        block_in_place(|| self.resume_orders());
        let (mut retry, mut not_before) = (RETRY_AFTER, 0);
        loop {
            let mut order = self.next_order(not_before).await;
            let (started, mut overtaken) = (clock::now_in_millis(), order.overtaken.clone());
            let outcome = tokio::select! {
                biased;
                _ = overtaken.changed() => Err((State::Interrupted, "a deploy came while it ran")),
                outcome = contained(&self.metrics, self.grade(&order)) => {
                    outcome.ok_or((State::Failed, "the grade crashed, which is a bug in crawlsight"))
                }
            };
            let outcome = outcome.unwrap_or_else(|(state, cause)| Outcome {
                grade: order.grade.clone().stopped(state, cause),
                report: None,
                comparison: None,
            });
            match (outcome.grade.state, self.all_settings.grade.every) {
                (State::Finished, _) => (retry, not_before) = (RETRY_AFTER, 0),
                (State::Interrupted, _) => order.disputes.clear(),
                (_, every) => {
                    let wait = every.map_or(retry, |every| retry.min(every));
                    (retry, not_before) = (wait * 2, started + wait.as_millis() as u64);
                }
            }
            block_in_place(|| self.conclude(order, outcome, started));
        }
    }

    /// When the next scheduled grade is due, in milliseconds. None while there is no schedule.
    pub fn next_grade_at(&self) -> Option<u64> {
        let summary = self.grades.history.summary();
        let every = self.all_settings.grade.every.filter(|_| !summary.is_paused)?;
        // A start that lies ahead comes of a clock that has been set back.
        let last = summary.last_started.filter(|last| *last <= clock::now_in_millis());
        Some(last.map_or(0, |last| last + every.as_millis() as u64))
    }

    /// A reload or a restart ends the grade under way, and not what was waiting for it.
    fn resume_orders(&self) {
        let (mut desk, history) = (self.grades.desk.lock(), &self.grades.history);
        if let Some(grade) = desk.active.take() {
            self.record_end(&grade.stopped(State::Interrupted, "the settings were reloaded"), None);
        }
        let stale = |deploy: &Deploy| deploy.marker.at.age() > STALE_DEPLOY;
        match (history.pending_deploy(), self.other_grader()) {
            (Some(deploy), Some(why)) => self.give_verdict(&deploy.unmeasured(&why), None),
            (Some(deploy), None) if stale(&deploy) => {
                self.give_verdict(&deploy.unmeasured("crawlsight stopped before its verdict"), None)
            }
            (Some(deploy), None) => {
                let grade = self.order(&mut desk, Trigger::Deploy, Some(deploy.marker.clone()));
                history.deploys.put(&Deploy { grade: Some(grade.id), ..deploy });
            }
            (None, _) => {}
        }
        if self.other_grader().is_none() && !history.pending_disputes().is_empty() {
            self.order(&mut desk, Trigger::Dispute, None);
        }
    }

    async fn next_order(&self, not_before: u64) -> Order {
        loop {
            let due = self.next_grade_at().map(|due| due.max(not_before));
            let wait =
                due.map(|due| Duration::from_millis(due.saturating_sub(clock::now_in_millis())));
            let taken = block_in_place(|| {
                let mut desk = self.grades.desk.lock();
                let scheduled = || Grade::waiting(self.name(), Trigger::Schedule);
                let grade = desk
                    .waiting
                    .take()
                    .or_else(|| wait.filter(Duration::is_zero).map(|_| scheduled()));
                let order = grade.map(|grade| self.begin(&mut desk, grade));
                drop(desk);
                if order.is_none() {
                    self.grades.history.prune(&self.all_settings.store);
                }
                order
            });
            if let Some(order) = taken {
                return order;
            }
            let wait = wait.map_or(LONGEST_SLEEP, |wait| wait.min(LONGEST_SLEEP));
            tokio::time::timeout(wait, self.grades.bell.notified()).await.ok();
        }
    }

    fn begin(&self, desk: &mut Desk, grade: Grade) -> Order {
        let history = &self.grades.history;
        let grade = Grade { state: State::Running, started_at: Time::now(), ..grade };
        history.grades.put(&grade);
        desk.active = Some(grade.clone());
        Order {
            deploy: history.pending_deploy().filter(|deploy| deploy.grade == Some(grade.id)),
            disputes: history.pending_disputes(),
            overtaken: self.grades.deploys(),
            grade,
        }
    }

    fn conclude(&self, order: Order, Outcome { grade, report, comparison }: Outcome, started: u64) {
        let (mut desk, history) = (self.grades.desk.lock(), &self.grades.history);
        desk.active = None;
        self.record_end(&grade, report.as_ref().map(|report| (report, started)));
        for dispute in order.disputes {
            let after = Some(Reading::of(&dispute.check, &grade, report.as_ref()));
            history.disputes.put(&Dispute { after, ..dispute });
        }
        let deploy = order.deploy.and_then(|deploy| history.deploys.get(deploy.marker.id));
        match (deploy, comparison) {
            (Some(deploy), Some(comparison)) => self.judge_deploy(deploy, &comparison),
            (Some(deploy), None) if deploy.verdict == Verdict::Pending => {
                let judged = match &grade.cause {
                    Some(cause) => deploy.unmeasured(cause),
                    None if deploy.accept => Deploy { verdict: Verdict::Accepted, ..deploy },
                    None => Deploy { baseline: None, ..deploy }.unmeasured(
                        "there is no earlier grade to compare with. The next deploy is compared with this one",
                    ),
                };
                self.give_verdict(&judged, None);
            }
            _ => {}
        }
        drop(desk);
        history.prune(&self.all_settings.store);
    }
}
