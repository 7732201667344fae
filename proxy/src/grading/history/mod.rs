//! A site's grades, deploys and disputes. Every method here may wait for the disk.

mod masking;

use std::time::Duration;

use crawlsight_catalog::{Comparison, Report};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::model::history::{Deploy, Dispute, Grade, State, Verdict};
use crate::store::{HistoryTable, SiteStore, checking_reads};
use crate::util::clock::{self, Time};
use crate::util::mask::Inventory;

pub const SUMMARY: &str = "grading";
/// Noted once no report is left as an earlier release stored it.
const MASKED: &str = "masked";
/// A grade or a finding this close before a marker may have seen the release itself.
pub const ROLLOUT: Duration = Duration::from_mins(10);
const MAX_SEARCHED: usize = 200;

pub struct History {
    pub grades: HistoryTable<Grade>,
    pub deploys: HistoryTable<Deploy>,
    pub disputes: HistoryTable<Dispute>,
    site_store: SiteStore,
    summary: Mutex<Summary>,
    /// Held while the summary is stored, so that reading it never waits for the disk.
    saving: Mutex<()>,
}

/// What outlasts the rows that it is about.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub is_paused: bool,
    /// In milliseconds, of the last finished grade that drew a sample of its own.
    pub last_started: Option<u64>,
    pub last_finished: Option<Time>,
    pub resumed_at: Option<Time>,
    /// How many grades in a row have died, by themselves or with crawlsight.
    pub deaths: u32,
    pub last_death: Option<Time>,
    pub counts: Counts,
}

impl Summary {
    pub fn note_death(&mut self) {
        (self.deaths, self.last_death) = (self.deaths.saturating_add(1), Some(Time::now()));
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct Counts {
    /// All that have ended.
    pub grades: u64,
    pub finished: u64,
    /// The grades that a person asked for, by itself or with a dispute.
    pub regrades: u64,
    pub disputes: u64,
    pub deploys: u64,
}

impl std::iter::Sum for Counts {
    fn sum<All: Iterator<Item = Self>>(all: All) -> Self {
        all.fold(Self::default(), |sum, next| Self {
            grades: sum.grades + next.grades,
            finished: sum.finished + next.finished,
            regrades: sum.regrades + next.regrades,
            disputes: sum.disputes + next.disputes,
            deploys: sum.deploys + next.deploys,
        })
    }
}

/// A report or a comparison as it is stored and shown.
pub fn masked_json(document: &impl Serialize, inventory: &dyn Inventory) -> String {
    let json = serde_json::to_string(document).unwrap_or_default();
    masking::masked(&json, inventory).unwrap_or(json)
}

impl History {
    pub fn open(site_store: &SiteStore) -> Self {
        Self {
            grades: HistoryTable::new(site_store),
            deploys: HistoryTable::new(site_store),
            disputes: HistoryTable::new(site_store),
            summary: Mutex::new(site_store.note(SUMMARY).unwrap_or_default()),
            saving: Mutex::default(),
            site_store: site_store.clone(),
        }
    }

    /// For a history that another replica has been writing.
    pub fn reopen(&self) {
        self.grades.reopen();
        self.deploys.reopen();
        self.disputes.reopen();
        self.read_summary_again();
    }

    pub fn read_summary_again(&self) {
        let _saving = self.saving.lock();
        if let Some(stored) = self.site_store.note(SUMMARY) {
            *self.summary.lock() = stored;
        }
    }

    pub fn summary(&self) -> Summary {
        self.summary.lock().clone()
    }

    pub fn update_summary(&self, change: impl FnOnce(&mut Summary)) {
        let _saving = self.saving.lock();
        change(&mut self.summary.lock());
        self.site_store.save_note(SUMMARY, &self.summary());
    }

    pub fn finished(&self, most: usize) -> Vec<Grade> {
        self.grades.newest(Some(State::Finished.label()), most)
    }

    pub fn report(&self, grade: u64) -> Option<Report> {
        serde_json::from_str(&self.grades.attachment(grade)?).ok()
    }

    /// As [`masked_json`]. A comparison is about its baseline's pages, and shows the public ones.
    pub fn masked_comparison(
        &self,
        deploy: &Deploy,
        comparison: &Comparison,
        inventory: &dyn Inventory,
    ) -> String {
        let baseline = deploy.baseline.and_then(|grade| self.grades.attachment(grade));
        let baseline = baseline.and_then(|json| serde_json::from_str(&json).ok());
        let public = masking::public_pages(&baseline.unwrap_or_default());
        masked_json(comparison, &|target: &str| public.contains(target) || inventory.lists(target))
    }

    pub fn comparison(&self, deploy: u64) -> Option<Comparison> {
        serde_json::from_str(&self.deploys.attachment(deploy)?).ok()
    }

    /// Masks the reports and comparisons of earlier releases. Gives whether this call did it.
    pub fn mask_stored(&self, inventory: &dyn Inventory) -> bool {
        let mask = |json: &str| masking::masked(json, inventory);
        let is_done = checking_reads(|| {
            self.site_store.note::<bool>(MASKED).is_none()
                && self.grades.rewrite_attachments(mask)
                && self.deploys.rewrite_attachments(mask)
        }) == (true, true);
        if is_done {
            self.site_store.queue_note(MASKED, &true);
        }
        is_done
    }

    /// The grades that were under way when their process or their settings went.
    pub fn abandoned(&self) -> Vec<Grade> {
        let each =
            State::UNDER_WAY.map(|state| self.grades.newest(Some(state.label()), MAX_SEARCHED));
        each.concat()
    }

    pub fn pending_deploy(&self) -> Option<Deploy> {
        self.deploys.newest(None, 1).pop().filter(|deploy| deploy.verdict == Verdict::Pending)
    }

    pub fn pending_disputes(&self) -> Vec<Dispute> {
        self.disputes.newest(Some(Dispute::PENDING), MAX_SEARCHED)
    }

    /// The last deploy that was judged.
    pub fn last_verdict(&self) -> Option<Deploy> {
        self.deploys
            .newest(None, MAX_SEARCHED)
            .into_iter()
            .find(|it| !matches!(it.verdict, Verdict::Pending | Verdict::Superseded))
    }

    /// After a deploy that did not pass its baseline stays, so that the same job cannot pass by
    /// being run again.
    pub fn held_baseline(&self) -> Option<Grade> {
        let has_failed =
            |it: &Deploy| matches!(it.verdict, Verdict::Regressed | Verdict::Unmeasured);
        self.grades.get(self.last_verdict().filter(has_failed)?.baseline?)
    }

    /// Without such a grade, running a failed deploy again would compare it with its own fault.
    pub fn is_needed_as_baseline(&self, grade: u64) -> bool {
        self.pending_deploy().is_some_and(|deploy| deploy.baseline == Some(grade) && !deploy.accept)
            || self.held_baseline().is_some_and(|held| held.id == grade)
    }

    /// The grade that the next deploy is compared with. One that may have seen the release itself
    /// is taken only if it is better than the one before.
    pub fn baseline(&self) -> Option<Grade> {
        if let Some(held) = self.held_baseline() {
            return Some(held);
        }
        let floor = self.last_verdict().and_then(|last| last.grade).unwrap_or(0);
        let finished = self.finished(MAX_SEARCHED);
        let since = finished.iter().take_while(|grade| grade.id >= floor).count().max(1);
        let recent = finished.iter().take_while(|grade| grade.started_at.age() < ROLLOUT).count();
        let oldest_first = finished.into_iter().take(since.min(recent + 1)).rev();
        oldest_first.reduce(|best, next| if next.gain_over(&best) > Some(0) { next } else { best })
    }

    /// The last finished grade and the next baseline stay, however old.
    pub fn prune(&self, store: &crawlsight_config::Store) {
        let oldest = clock::now().saturating_sub(store.keep.as_secs());
        let ((grades, deploys), are_known) = checking_reads(|| {
            let grades = [self.finished(1).pop(), self.baseline()].map(|it| Some(it?.id));
            (grades, [self.last_verdict(), self.pending_deploy()].map(|it| Some(it?.marker.id)))
        });
        if !are_known {
            return;
        }
        self.grades.prune(store.keep_grades, oldest, grades);
        self.deploys.prune(store.keep_grades, oldest, deploys);
        self.disputes.prune(store.keep_grades.max(MAX_SEARCHED), oldest, []);
        self.grades.flush();
    }
}
