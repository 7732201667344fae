//! Takes the proxy's observations off their queue, verifies each, and hands it to its site.

use std::sync::{Arc, Weak};
use std::time::Duration;

use crawlsight_config::Settings;
use parking_lot::RwLock;
use tokio::sync::{Semaphore, mpsc};

use super::comparer::workers::{UNVERIFIED, VERIFIED};
use super::overload::{Allowances, has_room, is_behind};
use super::{Audit, SiteAudit};
use crate::model::identity::Identity;
use crate::model::observation::Observation;
use crate::util::metrics::Metrics;

const READY_POLL: Duration = Duration::from_millis(10);
const GATHER_FOR: Duration = Duration::from_millis(1);
/// More than the verifier lets wait, so that it is the one to answer from what it knows.
const MAX_IDENTITY_LOOKUPS: usize = 2048;

/// One for the life of the process.
pub struct Dispatcher {
    /// The audit in force. A reload holds the lock while it changes the metrics.
    pub latest: RwLock<Weak<Audit>>,
    lookups: Arc<Semaphore>,
}

impl Default for Dispatcher {
    fn default() -> Self {
        Self { latest: RwLock::default(), lookups: Arc::new(Semaphore::new(MAX_IDENTITY_LOOKUPS)) }
    }
}

impl Dispatcher {
    /// Reads the requests that began under `settings`, until the last has ended. The newest
    /// settings judge them.
    pub async fn run(
        self: Arc<Self>,
        mut queue: mpsc::Receiver<Observation>,
        settings: Arc<Settings>,
    ) {
        while self.audit().is_some_and(|audit| !audit.is_ready()) {
            tokio::time::sleep(READY_POLL).await;
        }
        let mut allowances = Allowances::default();
        while let Some(observation) = next_in_batches(&mut queue).await {
            let Some(site) = self.site_of(&observation, &settings) else { continue };
            let (head, verifier) = (&observation.head, &site.comparer.fetchers.verifier);
            let known = verifier.verify_now(&head.claim, &head.credentials);
            if known.is_none()
                && let Ok(permit) = self.lookups.clone().try_acquire_owned()
            {
                let (dispatcher, settings, verifier) =
                    (self.clone(), settings.clone(), verifier.clone());
                tokio::spawn(async move {
                    let head = &observation.head;
                    let identity = verifier.verify(&head.claim, &head.credentials).await;
                    if let Some(site) = dispatcher.site_of(&observation, &settings) {
                        site.intake.observe(observation, identity).await;
                    }
                    drop(permit);
                });
                continue;
            }
            let identity = known.unwrap_or(Identity::Unverifiable);
            let agent = (observation.site, &*head.claim.agent.token);
            let verified = (identity == Identity::Verified).then_some(agent);
            if is_behind(&queue, &observation) && !allowances.take(verified) {
                let has_room = has_room(&queue, &observation);
                site.intake.only_count(observation, identity, has_room).await;
            } else {
                site.intake.observe(observation, identity).await;
            }
        }
    }

    fn audit(&self) -> Option<Arc<Audit>> {
        self.latest.read().upgrade()
    }

    /// The site is most likely where the older `settings` had it.
    fn site_of(&self, observation: &Observation, settings: &Settings) -> Option<Arc<SiteAudit>> {
        let (audit, name) = (self.audit()?, &settings.sites[observation.site].name);
        let mut sites = audit.sites.get(observation.site).into_iter().chain(&audit.sites);
        sites.find(|site| site.name() == name).cloned()
    }
}

/// Sets the lengths of the audit's queues, at a scrape.
pub fn export(queue: &mpsc::Sender<Observation>, audit: &Audit, metrics: &Metrics) {
    let help = "The most requests that the intake queue holds.";
    metrics.int_gauge("audit_queue_capacity", help, &[]).with(&[]).set(queue.max_capacity() as i64);
    let help = "Requests waiting to be read (intake), or to be compared with a browser's copy (verified for verified agents, stranger for the rest).";
    let lengths = metrics.int_gauge("audit_queue_length", help, &["queue"]);
    lengths.with(&["intake"]).set((queue.max_capacity() - queue.capacity()) as i64);
    for (label, queue) in [("verified", VERIFIED), ("stranger", UNVERIFIED)] {
        let waiting = audit.sites.iter().map(|site| site.intake.workers.waiting(queue) as i64);
        lengths.with(&[label]).set(waiting.sum());
    }
}

/// Lets a few gather when none waits, so that the proxy need not wake a thread for each.
async fn next_in_batches(queue: &mut mpsc::Receiver<Observation>) -> Option<Observation> {
    if queue.is_empty() {
        tokio::time::sleep(GATHER_FOR).await;
    }
    queue.recv().await
}
