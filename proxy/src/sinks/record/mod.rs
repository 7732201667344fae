//! Adds requests up in memory, and hands the sums to the store once a second.

mod frequent;
mod metrics;
pub mod names;

use std::sync::Arc;
use std::time::SystemTime;

use crawlsight_config::Registry;
use crawlsight_facts::http::kind::BodyKind;
use crawlsight_facts::outcome::Outcome;
use http::Method;
use parking_lot::Mutex;

use super::Sink;
use crate::model::identity::Identity;
use crate::model::observation::AgentRequest;
use crate::model::referral::{Assistant, ReferralSink};
use crate::model::traffic::{Batch, Group, LastServed, Measure, Period};
use crate::store::{SiteStore, Ticket};
use crate::util::clock;
use crate::util::metrics::Metrics;
use frequent::FrequentPaths;
use metrics::RecordMetrics;
use names::{Named, SiteMap, name_of, section_of};

/// While the store takes nothing, paths past these count for their sections.
const MAX_GROUPS: usize = 50_000;

pub struct TrafficRecorder {
    /// Shared with the same site under earlier settings, whose last requests may still come.
    unsaved: Arc<Mutex<Unsaved>>,
    site: Arc<dyn SiteMap>,
    store: SiteStore,
    metrics: RecordMetrics,
}

#[derive(Default)]
struct Unsaved {
    batch: Batch,
    frequent: FrequentPaths,
    /// Of the batch before.
    ticket: Option<Ticket>,
}

impl TrafficRecorder {
    pub fn new(
        site: Arc<dyn SiteMap>,
        store: SiteStore,
        metrics: &Metrics,
        registry: &Registry,
        before: Option<&Self>,
    ) -> Self {
        let unsaved = before.map(|before| before.unsaved.clone()).unwrap_or_default();
        Self { unsaved, site, store, metrics: RecordMetrics::new(metrics, registry) }
    }

    /// One batch waits for the disk at a time, so an outage costs memory by the rows and not by its
    /// length.
    pub fn save_if_idle(&self) {
        let ticket = self.unsaved.lock().ticket;
        if !ticket.is_some_and(|ticket| self.store.is_pending(ticket)) {
            self.save();
        }
    }

    pub fn save(&self) {
        let unsaved = &mut *self.unsaved.lock();
        if !unsaved.batch.groups.is_empty() {
            unsaved.ticket = self.store.add_traffic(std::mem::take(&mut unsaved.batch));
        }
    }

    /// Whether a source that can wait should, so that no path is lost to its section.
    pub fn is_behind(&self) -> bool {
        self.unsaved.lock().batch.groups.len() > MAX_GROUPS / 2 && self.store.is_healthy()
    }
}

impl Sink for TrafficRecorder {
    fn request(&self, request: &AgentRequest) {
        let (head, at, outcome) = (&request.head, request.at(), request.answer.outcome());
        let (hour, is_impostor) =
            (Period::Hour.start_of(clock::seconds(at)), request.identity == Identity::Failed);
        let Named { path, is_listed } = name_of(request.path(), &*self.site);
        let section = section_of(path.as_deref().unwrap_or(request.path()), &self.site.sections());
        let is_personal = head.has_cookie || head.has_authorization || head.claim.on_users_machine;
        let path = path.filter(|_| is_listed || !(is_impostor || is_personal));

        let mut unsaved = self.unsaved.lock();
        let Unsaved { batch, frequent, .. } = &mut *unsaved;
        let is_rare = !is_listed
            && path.as_ref().is_some_and(|it| !frequent.keeps(it, Period::Day.start_of(hour)));
        let path = path.filter(|_| !is_rare && batch.groups.len() < MAX_GROUPS);
        let agent: Arc<str> = request.token().into();
        if let Some(path) = path
            .clone()
            .filter(|_| outcome == Outcome::Served && head.method == Method::GET && !is_impostor)
        {
            let at = clock::millis(at);
            let served = LastServed { at, verified_at: if request.is_verified() { at } else { 0 } };
            batch.served.entry((agent.clone(), path)).or_default().add(served);
        }
        let (identity, outcome) = (request.identity.label(), outcome.label());
        let path = path.unwrap_or_else(|| section.clone());
        let group = Group { hour, path, section: Some(section), agent, identity, outcome };
        measure(request, batch.groups.entry(group).or_default());
        drop(unsaved);
        if !is_impostor {
            self.metrics.count(request, is_rare);
        }
    }
}

impl ReferralSink for TrafficRecorder {
    /// Only a listed path is kept, since any other may be a person's own.
    fn referral(&self, assistant: &'static Assistant, target: &str, at: SystemTime) {
        let Named { path, is_listed } = name_of(target, &*self.site);
        let has_room = self.unsaved.lock().batch.groups.len() < MAX_GROUPS;
        let path = path
            .filter(|_| is_listed && has_room)
            .unwrap_or_else(|| section_of(target, &self.site.sections()));
        let (hour, agent) = (Period::Hour.start_of(clock::seconds(at)), assistant.name.into());
        let group = Group { hour, path, section: None, agent, identity: "", outcome: "" };
        self.unsaved.lock().batch.groups.entry(group).or_default().requests += 1;
        self.metrics.referrals.with(&[assistant.name]).inc();
    }
}

fn measure(AgentRequest { answer, cost, .. }: &AgentRequest, sum: &mut Measure) {
    let kind = answer.served().ok().map(|reply| reply.kind());
    sum.requests += 1;
    sum.bytes = sum.bytes.saturating_add(cost.bytes);
    sum.html += u64::from(kind == Some(BodyKind::Html));
    sum.markdown += u64::from(kind == Some(BodyKind::Markdown));
    if let Some(millis) = cost.waited.map(|waited| waited.as_secs_f64() * 1000.0) {
        sum.waited_ms = sum.waited_ms.saturating_add(millis.round() as u64);
        sum.times.note(millis);
    }
}
