//! Holds one site's rules, and carries out what they ask for.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::{RwLock, RwLockReadGuard};

use super::live_checks::CheckCounts;
use super::rules::{Effect, Event, Job, MAX_OPEN, Rules};
use super::site_state::SiteState;
use crate::model::finding::{Confidence, Finding};
use crate::model::observation::{Drops, Skips};
use crate::sinks::Sink;
use crate::store::SiteStore;

pub const DISTRUSTED_NOTE: &str = "overruled";
pub const GOOD_PAGES_NOTE: &str = "good_pages";

pub struct Findings {
    /// Shared with the same site under earlier settings, whose last requests may still come.
    rules: Arc<RwLock<Rules>>,
    state: Arc<SiteState>,
    outputs: Outputs,
}

/// Where effects go.
#[derive(Clone)]
pub struct Outputs {
    pub sinks: Vec<Arc<dyn Sink>>,
    pub store: SiteStore,
    pub checks: CheckCounts,
    pub skips: Skips,
    pub drops: Drops,
}

impl Findings {
    /// From `before` after a reload, and else from the store.
    pub fn restore(state: Arc<SiteState>, outputs: Outputs, before: Option<&Self>) -> Self {
        let new = || {
            let good: String = outputs.store.note(GOOD_PAGES_NOTE).unwrap_or_default();
            Rules::new(outputs.store.note(DISTRUSTED_NOTE).unwrap_or_default(), &good)
        };
        let rules = before.map_or_else(|| Arc::new(new().into()), |before| before.rules.clone());
        let findings = Self { rules, state, outputs };
        let stored = if before.is_none() { findings.stored() } else { Vec::new() };
        findings.submit(Event::SettingsLoaded { stored });
        findings
    }

    /// Gives the comparisons that the event calls for.
    pub fn submit(&self, event: Event) -> Vec<Job> {
        let Outputs { sinks, store, checks, skips, drops } = &self.outputs;
        // It is held through the effects, so that no sink hears of a close before its open.
        let (mut rules, mut jobs) = (self.rules.write(), Vec::new());
        for effect in rules.apply(event, &self.state, SystemTime::now()) {
            match effect {
                Effect::Publish(change) => sinks.iter().for_each(|sink| sink.finding(&change)),
                Effect::Compare(job) => jobs.push(*job),
                Effect::WakeProber => self.state.wake_prober.notify_one(),
                Effect::SaveDistrusted(all) => store.queue_note(DISTRUSTED_NOTE, &all),
                Effect::Count(check, result) => checks.count(check, result),
                Effect::Skip(reason) => skips.count(reason),
                Effect::Drop(reason) => drops.count(reason),
            }
        }
        jobs
    }

    /// Let go of it before the next [`Findings::submit`].
    pub fn read(&self) -> RwLockReadGuard<'_, Rules> {
        self.rules.read()
    }

    pub fn all(&self) -> Vec<Finding> {
        self.read().open.all().cloned().collect()
    }

    /// The same on every replica. Confirmed first, and then the oldest.
    pub fn by_severity(&self) -> Vec<Finding> {
        let mut open = self.all();
        if self.outputs.store.lease().is_some() {
            open = open.iter().map(Finding::as_shared).collect();
        }
        open.sort_by_key(|finding| (Reverse(finding.confidence), finding.first_seen));
        open
    }

    /// For each check, the largest share of the listed pages on which one agent has open findings.
    /// A key page counts as all of them.
    pub fn shares(&self) -> BTreeMap<String, f64> {
        let listed = self.state.public.listed().watched.page_count().max(1) as f64;
        let (rules, mut by_agent) = (self.read(), BTreeMap::<_, f64>::new());
        for open in rules.open.all().filter(|open| open.confidence == Confidence::Confirmed) {
            let pages = open.scope.as_ref().map_or(1, |scope| scope.pages) as f64;
            let share = if self.state.is_watched(open.target()) { 1.0 } else { pages / listed };
            *by_agent.entry((&open.key.check, &open.key.agent)).or_default() += share;
        }
        let mut shares = BTreeMap::<_, f64>::new();
        for ((check, _), share) in by_agent {
            let largest = shares.entry(check.clone()).or_default();
            *largest = largest.max(share.min(1.0));
        }
        shares
    }

    /// Masks what an earlier release stored, and gives whether there was any.
    pub fn mask_stored(&self) -> bool {
        let is_due = self.read().open.all().any(|finding| !finding.is_masked);
        if is_due {
            self.submit(Event::StoredReread(self.stored()));
        }
        is_due
    }

    pub fn stored(&self) -> Vec<Finding> {
        self.outputs.store.findings(2 * MAX_OPEN)
    }
}
