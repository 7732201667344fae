//! Adds requests up in memory, and hands the sums to the store.

pub mod counter;
mod frequent;
mod metrics;
pub mod names;

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use crawlsight_config::Registry;
use http::Method;
use parking_lot::Mutex;

use super::Sink;
use crate::model::finding::is_incidental;
use crate::model::identity::Identity;
use crate::model::observation::{AgentRequest, Via};
use crate::model::referral::{Assistant, ReferralSink};
use crate::store::{SiteStore, Ticket};
use crate::util::metrics::Metrics;
use counter::{Counter, Fetch};
use metrics::RecordMetrics;
use names::{Named, SiteMap};

/// While the store takes nothing, paths past these count for their sections.
const MAX_GROUPS: usize = 50_000;
/// Between writes to a shared store. A `kill -9` loses the counts of that time.
const LEAST_WAIT: Duration = Duration::from_secs(5);
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// Of all replicas together. They write less often to stay under it, and more requests share a row.
const GROUPS_A_SECOND: u32 = 300;

pub struct TrafficRecorder {
    /// Shared with the same site under earlier settings, whose last requests may still come.
    unsaved: Arc<Mutex<Unsaved>>,
    site: Arc<dyn SiteMap>,
    store: SiteStore,
    metrics: RecordMetrics,
}

struct Unsaved {
    counter: Counter,
    /// Of the batch before.
    ticket: Option<Ticket>,
    since: Instant,
}

impl TrafficRecorder {
    pub fn new(
        site: Arc<dyn SiteMap>,
        store: SiteStore,
        metrics: &Metrics,
        registry: &Registry,
        before: Option<&Self>,
    ) -> Self {
        let new = || {
            Mutex::new(Unsaved {
                counter: Counter::by_hour(MAX_GROUPS),
                ticket: None,
                since: Instant::now(),
            })
        };
        let unsaved = before.map_or_else(|| Arc::new(new()), |before| before.unsaved.clone());
        Self { unsaved, site, store, metrics: RecordMetrics::new(metrics, registry) }
    }

    /// Call every second.
    pub fn save_if_due(&self) {
        let is_due = self.store.lease().is_none_or(|lease| {
            let Unsaved { counter, since, .. } = &*self.unsaved.lock();
            let (own, replicas) = (counter.batch.groups.len(), lease.others() + 1);
            let wait = Duration::from_secs((own * replicas) as u64) / GROUPS_A_SECOND;
            own > MAX_GROUPS / 2 || since.elapsed() >= wait.clamp(LEAST_WAIT, LONGEST_WAIT)
        });
        if is_due {
            self.save_if_idle();
        }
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
        let Unsaved { counter, ticket, since } = &mut *self.unsaved.lock();
        *since = Instant::now();
        if !counter.batch.groups.is_empty() {
            *ticket = self.store.add_traffic(std::mem::take(&mut counter.batch));
        }
    }

    /// Whether a source that can wait should, so that no path is lost to its section.
    pub fn is_behind(&self) -> bool {
        self.unsaved.lock().counter.batch.groups.len() > MAX_GROUPS / 2 && self.store.is_healthy()
    }
}

impl Sink for TrafficRecorder {
    fn request(&self, request: &AgentRequest, named: &Named) {
        let AgentRequest { head, via, identity, answer, cost, .. } = request;
        let fetch = Fetch {
            at: request.at(),
            target: request.path(),
            agent: request.token(),
            identity: *identity,
            outcome: answer.outcome(),
            is_get: head.method == Method::GET,
            is_personal: head.is_personal(),
            kind: match via {
                Via::Proxy => answer.served().ok().map(|reply| reply.kind()),
                Via::Log(line) => line.kind,
            },
            cost: *cost,
        };
        let is_rare = self.unsaved.lock().counter.count(&fetch, named.clone(), &*self.site);
        if *identity != Identity::Failed {
            let may_be_a_trap = is_rare && !is_incidental(fetch.target) && !self.site.is_partial();
            self.metrics.count(request, may_be_a_trap);
        }
    }
}

impl ReferralSink for TrafficRecorder {
    fn referral(&self, assistant: &'static Assistant, target: &str, at: SystemTime) {
        self.unsaved.lock().counter.refer(assistant, target, at, &*self.site);
        self.metrics.referrals.with(&[assistant.name]).inc();
    }
}
