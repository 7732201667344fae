//! Runs a site's grades in turn: those that are ordered, and those that fall due.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::block_in_place;

use super::queue::{GradeQueue, Turn};
use super::run::{Outcome, Runner};
use super::{GradeJob, GradeSlots, Grader, RETRY_AFTER};
use crate::grading::history::Summary;
use crate::model::history::{Deploy, Dispute, Grade, Reading, State, Trigger, Verdict};
use crate::model::observation::Drops;
use crate::util::clock::{self, Time};

/// History is pruned at least this often.
const LONGEST_SLEEP: Duration = Duration::from_hours(1);
/// By then a grade would say little about the deploy.
const STALE_DEPLOY: Duration = Duration::from_hours(1);
/// After so many in a row, a start does not take up a deploy's grade again.
const MAX_DEATHS: u32 = 3;
const STORE_POLL: Duration = Duration::from_millis(200);

pub struct Scheduler {
    pub grader: Arc<Grader>,
    pub runner: Runner,
    pub queue: Arc<GradeQueue>,
    pub drops: Drops,
}

impl Scheduler {
    pub async fn run(self: Arc<Self>) {
        self.store_answers().await;
        block_in_place(|| self.resume_orders());
        let (mut retry, mut not_before) = (RETRY_AFTER, 0);
        // Not twice in a row, or a site that deploys often would keep the others ungraded.
        let mut gives_way = true;
        loop {
            let (mut order, turn) = self.next_order(not_before).await;
            let (started, mut overtaken) = (clock::now_in_millis(), order.overtaken.clone());
            let outcome = tokio::select! {
                biased;
                _ = overtaken.changed() => Err((State::Interrupted, "a deploy was marked while it ran".into())),
                () = turn.is_needed(), if gives_way => Err((State::Interrupted, "another site's deploy was marked while it ran".into())),
                graded = self.drops.catch_panic(self.runner.grade(&order)) => {
                    let crashed = || Err("the grade crashed, which is a bug in crawlsight".into());
                    graded.unwrap_or_else(crashed).map_err(|cause| (State::Failed, cause))
                }
            };
            gives_way = !matches!(outcome, Err((State::Interrupted, _)));
            let has_died = matches!(outcome, Err((State::Failed, _)));
            let outcome = outcome.unwrap_or_else(|(state, cause)| Outcome {
                grade: order.grade.clone().stopped(state, cause),
                report: None,
                comparison: None,
            });
            match (outcome.grade.state, self.grader.state.all_settings.grade.every) {
                (State::Finished, _) => (retry, not_before) = (RETRY_AFTER, 0),
                (State::Interrupted, _) => order.disputes.clear(),
                (_, every) => {
                    let wait = every.map_or(RETRY_AFTER, |every| retry.min(every));
                    (retry, not_before) =
                        (wait * 2, clock::now_in_millis() + wait.as_millis() as u64);
                }
            }
            self.store_answers().await;
            block_in_place(|| {
                if has_died {
                    self.grader.grades.history.update_summary(Summary::note_death);
                }
                self.conclude(order, outcome, started)
            });
        }
    }

    /// A shared store has the baseline and the deploy that waits, so grades wait for it.
    async fn store_answers(&self) {
        while self.grader.store.lease().is_some() && !self.grader.store.is_healthy() {
            tokio::time::sleep(STORE_POLL).await;
        }
    }

    /// A reload or a restart ends the grade under way, and not what was waiting for it.
    fn resume_orders(&self) {
        self.grader.interrupt_grade("the settings were reloaded");
        let (mut slots, history) = (self.grader.grades.slots.lock(), &self.grader.grades.history);
        let stale = |deploy: &Deploy| {
            deploy.marker.at.age() > STALE_DEPLOY || history.summary().deaths >= MAX_DEATHS
        };
        match (history.pending_deploy(), self.grader.other_grader()) {
            (Some(deploy), Some(why)) => {
                self.grader.recorder.give_verdict(&deploy.unmeasured(&why), None)
            }
            (Some(deploy), None) if stale(&deploy) => self
                .grader
                .recorder
                .give_verdict(&deploy.unmeasured("crawlsight stopped before its verdict"), None),
            (Some(deploy), None) => {
                let grade =
                    self.grader.order(&mut slots, Trigger::Deploy, Some(deploy.marker.clone()));
                history.deploys.put(&Deploy { grade: Some(grade.id), ..deploy });
            }
            (None, _) => {}
        }
        if self.grader.other_grader().is_none() && !history.pending_disputes().is_empty() {
            self.grader.order(&mut slots, Trigger::Dispute, None);
        }
    }

    async fn next_order(&self, not_before: u64) -> (GradeJob, Turn<'_>) {
        let until_due = || {
            let due = self
                .grader
                .next_grade_at()
                .filter(|_| self.grader.other_grader().is_none())?
                .max(not_before);
            Some(Duration::from_millis(due.saturating_sub(clock::now_in_millis())))
        };
        let next = |slots: &GradeSlots| {
            let ordered = slots.waiting.as_ref().map(|grade| grade.started_by);
            ordered.or(until_due().filter(Duration::is_zero).map(|_| Trigger::Schedule))
        };
        loop {
            self.store_answers().await;
            let Some(trigger) = block_in_place(|| next(&self.grader.grades.slots.lock())) else {
                block_in_place(|| {
                    self.grader.grades.history.prune(&self.grader.state.all_settings.store)
                });
                let wait = until_due().map_or(LONGEST_SLEEP, |wait| wait.min(LONGEST_SLEEP));
                tokio::time::timeout(wait, self.grader.grades.wake.notified()).await.ok();
                continue;
            };
            let mut waiting = std::pin::pin!(self.queue.turn(trigger));
            // It keeps its place in the queue for as long as the same grade is next.
            let turn = loop {
                tokio::select! {
                    turn = &mut waiting => break Some(turn),
                    () = self.grader.grades.wake.notified() => {}
                }
                if block_in_place(|| next(&self.grader.grades.slots.lock())) != Some(trigger) {
                    break None;
                }
            };
            let begun = block_in_place(|| {
                let mut slots = self.grader.grades.slots.lock();
                let turn = turn.filter(|_| next(&slots) == Some(trigger))?;
                let grade = slots.waiting.take();
                let grade =
                    grade.unwrap_or_else(|| Grade::waiting(self.grader.state.name(), trigger));
                Some((self.begin(&mut slots, grade), turn))
            });
            if let Some(begun) = begun {
                return begun;
            }
        }
    }

    fn begin(&self, slots: &mut GradeSlots, grade: Grade) -> GradeJob {
        let history = &self.grader.grades.history;
        let grade = Grade { state: State::Running, started_at: Time::now(), ..grade };
        history.grades.put(&grade);
        slots.active = Some(grade.clone());
        GradeJob {
            deploy: history.pending_deploy().filter(|deploy| deploy.grade == Some(grade.id)),
            disputes: history.pending_disputes(),
            overtaken: self.grader.grades.deploys(),
            grade,
        }
    }

    fn conclude(
        &self,
        order: GradeJob,
        Outcome { grade, report, comparison }: Outcome,
        started: u64,
    ) {
        let (mut slots, history) = (self.grader.grades.slots.lock(), &self.grader.grades.history);
        slots.active = None;
        self.grader.recorder.record_end(&grade, report.as_ref().map(|report| (report, started)));
        for dispute in order.disputes {
            let after = Some(Reading::of(&dispute.check, &grade, report.as_ref()));
            history.disputes.put(&Dispute { after, ..dispute });
        }
        let deploy = order.deploy.and_then(|deploy| history.deploys.get(deploy.marker.id));
        match (deploy, comparison) {
            (Some(deploy), Some(comparison)) => {
                self.grader.recorder.judge_deploy(deploy, &comparison)
            }
            (Some(deploy), None) if deploy.verdict == Verdict::Pending => {
                let judged = match &grade.cause {
                    Some(cause) => deploy.unmeasured(cause),
                    None if deploy.accept => Deploy { verdict: Verdict::Accepted, ..deploy },
                    None => Deploy { baseline: None, ..deploy }.unmeasured(
                        "there is no earlier grade to compare with. The next deploy is compared with this one",
                    ),
                };
                self.grader.recorder.give_verdict(&judged, None);
            }
            _ => {}
        }
        drop(slots);
        history.prune(&self.grader.state.all_settings.store);
    }
}
