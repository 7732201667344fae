//! A site's grades, one at a time. This file takes the orders; every method may wait for the disk.

mod command;
mod queue;
mod recorder;
mod run;
mod schedule;
mod standing;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use crawlsight_catalog::Report;
use parking_lot::Mutex;
use tokio::sync::{Notify, watch};
use tokio::task::block_in_place;

pub use command::{Command, Declined};
pub use queue::GradeQueue;
pub use recorder::Recorder;
pub use run::Runner;
pub use schedule::Scheduler;

use super::comparer::Comparer;
use super::site_state::SiteState;
use crate::grading::history::{History, Summary};
use crate::model::agent_status::AgentStatus;
use crate::model::history::{
    Deploy, Dispute, Grade, Marker, Reading, State, Trigger, Verdict, new_id,
};
use crate::store::SiteStore;
use crate::util::clock::{self, Time};

/// An origin that was down at start should not leave the site ungraded for an hour.
const RETRY_AFTER: Duration = Duration::from_secs(60);

pub struct Grader {
    pub state: Arc<SiteState>,
    pub grades: Arc<Grades>,
    pub recorder: Recorder,
    pub comparer: Arc<Comparer>,
    pub store: SiteStore,
}

/// One for a site, whatever reloads come.
pub struct Grades {
    pub history: Arc<History>,
    /// What each agent got in the last finished grade.
    pub trials: Mutex<BTreeMap<String, AgentStatus>>,
    slots: Mutex<GradeSlots>,
    /// Notified when there is an order, or the schedule has changed.
    wake: Notify,
    /// Changes at each deploy.
    deployed: watch::Sender<()>,
    since: Time,
}

#[derive(Default)]
struct GradeSlots {
    waiting: Option<Grade>,
    active: Option<Grade>,
}

/// A grade, with the deploy and the disputes that wait for it.
struct GradeJob {
    grade: Grade,
    deploy: Option<Deploy>,
    disputes: Vec<Dispute>,
    /// Changes if a deploy comes while it runs.
    overtaken: watch::Receiver<()>,
}

impl Grades {
    pub fn open(site_store: &SiteStore) -> Arc<Self> {
        let history = Arc::new(History::open(site_store));
        let (slots, wake, deployed) = (Mutex::default(), Notify::new(), watch::Sender::new(()));
        let grades =
            Self { history, trials: Mutex::default(), slots, wake, deployed, since: Time::now() };
        if site_store.leads() {
            grades.take_over();
        }
        Arc::new(grades)
    }

    /// Ends the grades that an earlier process, or another replica, has left under way.
    pub fn take_over(&self) {
        *self.slots.lock() = GradeSlots::default();
        let history = &self.history;
        for grade in history.abandoned() {
            if grade.state != State::Waiting && grade.cause.is_none() {
                history.update_summary(Summary::note_death);
            }
            let stopped = grade.stopped(State::Interrupted, "crawlsight stopped");
            history.grades.put(&Grade { ended_at: None, ..stopped });
            history.update_summary(|summary| summary.counts.grades += 1);
        }
    }

    pub fn deploys(&self) -> watch::Receiver<()> {
        self.deployed.subscribe()
    }

    fn set_paused(&self, is_paused: bool) {
        self.history.update_summary(|summary| {
            if std::mem::replace(&mut summary.is_paused, is_paused) && !is_paused {
                summary.resumed_at = Some(Time::now());
            }
        });
        self.wake.notify_one();
    }
}

impl Grader {
    /// The grade that will serve, and whether it is a new one.
    fn request_grade(&self) -> (Grade, bool) {
        let mut slots = self.grades.slots.lock();
        if let Some(under_way) = slots.active.as_ref().or(slots.waiting.as_ref()) {
            return (under_way.clone(), false);
        }
        self.grades.history.update_summary(|summary| summary.counts.regrades += 1);
        (self.order(&mut slots, Trigger::Request, None), true)
    }

    /// A scheduled grade that was made under another Host is made again.
    pub async fn follow_the_host(self: Arc<Self>) {
        loop {
            self.state.host.has_moved.notified().await;
            block_in_place(|| {
                if self.next_grade_at().is_some() && self.other_grader().is_none() {
                    self.order(&mut self.grades.slots.lock(), Trigger::Schedule, None);
                }
            });
        }
    }

    /// A grade that is already running began before the dispute, so another follows it.
    fn dispute(&self, check: &str, reason: &str, (grade, report): (&Grade, &Report)) -> Dispute {
        let dispute = Dispute {
            id: new_id(),
            site: self.state.name().to_owned(),
            at: Time::now(),
            check: check.to_owned(),
            reason: reason.to_owned(),
            before: Reading::of(check, grade, Some(report)),
            after: None,
        };
        let mut slots = self.grades.slots.lock();
        self.grades.history.disputes.put(&dispute);
        let is_new = slots.waiting.is_none();
        self.grades.history.update_summary(|summary| {
            summary.counts.disputes += 1;
            summary.counts.regrades += u64::from(is_new);
        });
        self.order(&mut slots, Trigger::Dispute, None);
        dispute
    }

    pub fn mark_deploy(&self, version: &str, accept: bool) -> Deploy {
        let (mut slots, history) = (self.grades.slots.lock(), &self.grades.history);
        if let Some(earlier) = history.pending_deploy() {
            self.recorder.give_verdict(&Deploy { verdict: Verdict::Superseded, ..earlier }, None);
        }
        let marker = Marker { id: new_id(), version: version.to_owned(), at: Time::now() };
        let mut deploy = Deploy {
            marker: marker.clone(),
            site: self.state.name().to_owned(),
            verdict: Verdict::Pending,
            checks: Vec::new(),
            cause: None,
            grade: None,
            baseline: history.baseline().map(|grade| grade.id),
            accept,
        };
        tracing::info!(site = %self.state.name(), %version, "deploy marked");
        self.comparer.baselines.forget();
        self.recorder.note_deploy(&marker);
        match self.other_grader() {
            Some(why) => {
                deploy = deploy.unmeasured(&why);
                self.recorder.give_verdict(&deploy, None);
            }
            None => {
                deploy.grade = Some(self.order(&mut slots, Trigger::Deploy, Some(marker)).id);
                history.deploys.put(&deploy);
            }
        }
        history.update_summary(|summary| summary.counts.deploys += 1);
        self.grades.deployed.send_replace(());
        deploy
    }

    /// Gives whether it is gone. Its scores leave the metrics with it.
    fn delete_grade(&self, id: u64) -> bool {
        let _slots = self.grades.slots.lock();
        let is_gone = self.grades.history.grades.remove(id);
        self.recorder.export_last_finished();
        is_gone
    }

    /// Why this replica makes no grades, if it makes none.
    pub fn other_grader(&self) -> Option<String> {
        let settings = &self.state.all_settings;
        let grader = settings.grader.as_ref().filter(|_| settings.leaves_grades_to_another())?;
        Some(match self.store.lease() {
            Some(_) => format!(
                "grades are left to {grader}, which is not running. Start it, or change `grader`"
            ),
            None => format!("this replica leaves grades to {grader}. Ask that one"),
        })
    }

    /// When the next scheduled grade is due, in milliseconds. None while there is no schedule.
    pub fn next_grade_at(&self) -> Option<u64> {
        let summary = self.grades.history.summary();
        let every = self.state.all_settings.grade.every.filter(|_| !summary.is_paused)?;
        // A start that lies ahead comes of a clock that has been set back.
        let last = summary.last_started.filter(|last| *last <= clock::now_in_millis());
        let back_off = RETRY_AFTER * 2u32.pow(summary.deaths.saturating_sub(1).min(16));
        let died = summary.last_death.filter(|died| *died <= Time::now());
        let retry = died.map(|died| died.0 * 1000 + back_off.min(every).as_millis() as u64);
        Some(last.map(|last| last + every.as_millis() as u64).max(retry).unwrap_or(0))
    }

    /// Tells a successor that the grade under way has not died, though it is not over.
    pub fn hand_over_grade(&self) {
        if let Some(grade) = &self.grades.slots.lock().active {
            let cause = Some("crawlsight was upgraded".into());
            self.grades.history.grades.put(&Grade { cause, ..grade.clone() });
        }
    }

    /// Records the grade that a stop or a reload has ended, which is then not taken to have died.
    pub fn interrupt_grade(&self, cause: &str) {
        if let Some(grade) = self.grades.slots.lock().active.take() {
            self.recorder.record_end(&grade.stopped(State::Interrupted, cause), None);
        }
    }

    /// Orders share the grade that is waiting, and a deploy's takes it over.
    fn order(&self, slots: &mut GradeSlots, trigger: Trigger, deploy: Option<Marker>) -> Grade {
        let grade = slots.waiting.get_or_insert_with(|| Grade::waiting(self.state.name(), trigger));
        if deploy.is_some() {
            (grade.started_by, grade.deploy) = (trigger, deploy);
        }
        self.grades.history.grades.put(grade);
        self.grades.wake.notify_one();
        grade.clone()
    }
}
