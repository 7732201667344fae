//! Runs a site's grades in turn: those that are ordered, and those that fall due.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::block_in_place;

use super::queue::Turn;
use super::run::Outcome;
use super::{GradeJob, GradeSlots};
use crate::clock::{self, Time};
use crate::history::{Deploy, Dispute, Grade, Reading, State, Summary, Trigger, Verdict};
use crate::monitor::{SiteMonitor, catch_panic};

/// An origin that was down at start should not leave the site ungraded for an hour.
const RETRY_AFTER: Duration = Duration::from_secs(60);
/// History is pruned at least this often.
const LONGEST_SLEEP: Duration = Duration::from_hours(1);
/// By then a grade would say little about the deploy.
const STALE_DEPLOY: Duration = Duration::from_hours(1);
/// After so many in a row, a start does not take up a deploy's grade again.
const MAX_DEATHS: u32 = 3;

impl SiteMonitor {
    pub(in crate::monitor) async fn run_grades(self: Arc<Self>) {
        block_in_place(|| self.resume_orders());
        let (mut retry, mut not_before) = (RETRY_AFTER, 0);
        // Not twice in a row, or a site that deploys often would keep the others ungraded.
        let mut gives_way = true;
        loop {
            let (mut order, turn) = self.next_order(not_before).await;
            let (started, mut overtaken) = (clock::now_in_millis(), order.overtaken.clone());
            let outcome = tokio::select! {
                biased;
                _ = overtaken.changed() => Err((State::Interrupted, "a deploy came while it ran".into())),
                () = turn.is_needed(), if gives_way => Err((State::Interrupted, "another site's deploy came while it ran".into())),
                graded = catch_panic(&self.metrics, self.grade(&order)) => {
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
            match (outcome.grade.state, self.all_settings.grade.every) {
                (State::Finished, _) => (retry, not_before) = (RETRY_AFTER, 0),
                (State::Interrupted, _) => order.disputes.clear(),
                (_, every) => {
                    let wait = every.map_or(RETRY_AFTER, |every| retry.min(every));
                    (retry, not_before) =
                        (wait * 2, clock::now_in_millis() + wait.as_millis() as u64);
                }
            }
            block_in_place(|| {
                if has_died {
                    self.grades.history.update_summary(Summary::note_death);
                }
                self.conclude(order, outcome, started)
            });
        }
    }

    /// When the next scheduled grade is due, in milliseconds. None while there is no schedule.
    pub fn next_grade_at(&self) -> Option<u64> {
        let summary = self.grades.history.summary();
        let every = self.all_settings.grade.every.filter(|_| !summary.is_paused)?;
        // A start that lies ahead comes of a clock that has been set back.
        let last = summary.last_started.filter(|last| *last <= clock::now_in_millis());
        let back_off = RETRY_AFTER * 2u32.pow(summary.deaths.saturating_sub(1).min(16));
        let died = summary.last_death.filter(|died| *died <= Time::now());
        let retry = died.map(|died| died.0 * 1000 + back_off.min(every).as_millis() as u64);
        Some(last.map(|last| last + every.as_millis() as u64).max(retry).unwrap_or(0))
    }

    /// Tells a successor that the grade under way has not died, though it is not over.
    pub(in crate::monitor) fn hand_over_grade(&self) {
        if let Some(grade) = &self.grades.slots.lock().active {
            let cause = Some("crawlsight was upgraded".into());
            self.grades.history.grades.put(&Grade { cause, ..grade.clone() });
        }
    }

    /// Records the grade that a stop or a reload has ended, which is then not taken to have died.
    pub(in crate::monitor) fn interrupt_grade(&self, cause: &str) {
        if let Some(grade) = self.grades.slots.lock().active.take() {
            self.record_end(&grade.stopped(State::Interrupted, cause), None);
        }
    }

    /// A reload or a restart ends the grade under way, and not what was waiting for it.
    fn resume_orders(&self) {
        self.interrupt_grade("the settings were reloaded");
        let (mut slots, history) = (self.grades.slots.lock(), &self.grades.history);
        let stale = |deploy: &Deploy| {
            deploy.marker.at.age() > STALE_DEPLOY || history.summary().deaths >= MAX_DEATHS
        };
        match (history.pending_deploy(), self.other_grader()) {
            (Some(deploy), Some(why)) => self.give_verdict(&deploy.unmeasured(&why), None),
            (Some(deploy), None) if stale(&deploy) => {
                self.give_verdict(&deploy.unmeasured("crawlsight stopped before its verdict"), None)
            }
            (Some(deploy), None) => {
                let grade = self.order(&mut slots, Trigger::Deploy, Some(deploy.marker.clone()));
                history.deploys.put(&Deploy { grade: Some(grade.id), ..deploy });
            }
            (None, _) => {}
        }
        if self.other_grader().is_none() && !history.pending_disputes().is_empty() {
            self.order(&mut slots, Trigger::Dispute, None);
        }
    }

    async fn next_order(&self, not_before: u64) -> (GradeJob, Turn<'_>) {
        let until_due = || {
            let due = self.next_grade_at()?.max(not_before);
            Some(Duration::from_millis(due.saturating_sub(clock::now_in_millis())))
        };
        let next = |slots: &GradeSlots| {
            let ordered = slots.waiting.as_ref().map(|grade| grade.started_by);
            ordered.or(until_due().filter(Duration::is_zero).map(|_| Trigger::Schedule))
        };
        loop {
            let Some(trigger) = block_in_place(|| next(&self.grades.slots.lock())) else {
                block_in_place(|| self.grades.history.prune(&self.all_settings.store));
                let wait = until_due().map_or(LONGEST_SLEEP, |wait| wait.min(LONGEST_SLEEP));
                tokio::time::timeout(wait, self.grades.wake.notified()).await.ok();
                continue;
            };
            let mut waiting = std::pin::pin!(self.grade_queue.turn(trigger));
            // It keeps its place in the queue for as long as the same grade is next.
            let turn = loop {
                tokio::select! {
                    turn = &mut waiting => break Some(turn),
                    () = self.grades.wake.notified() => {}
                }
                if block_in_place(|| next(&self.grades.slots.lock())) != Some(trigger) {
                    break None;
                }
            };
            let begun = block_in_place(|| {
                let mut slots = self.grades.slots.lock();
                let turn = turn.filter(|_| next(&slots) == Some(trigger))?;
                let grade = slots.waiting.take();
                let grade = grade.unwrap_or_else(|| Grade::waiting(self.name(), trigger));
                Some((self.begin(&mut slots, grade), turn))
            });
            if let Some(begun) = begun {
                return begun;
            }
        }
    }

    fn begin(&self, slots: &mut GradeSlots, grade: Grade) -> GradeJob {
        let history = &self.grades.history;
        let grade = Grade { state: State::Running, started_at: Time::now(), ..grade };
        history.grades.put(&grade);
        slots.active = Some(grade.clone());
        GradeJob {
            deploy: history.pending_deploy().filter(|deploy| deploy.grade == Some(grade.id)),
            disputes: history.pending_disputes(),
            overtaken: self.grades.deploys(),
            grade,
        }
    }

    fn conclude(
        &self,
        order: GradeJob,
        Outcome { grade, report, comparison }: Outcome,
        started: u64,
    ) {
        let (mut slots, history) = (self.grades.slots.lock(), &self.grades.history);
        slots.active = None;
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
        drop(slots);
        history.prune(&self.all_settings.store);
    }
}
