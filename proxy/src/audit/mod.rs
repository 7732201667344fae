//! The audit: all that happens off the request path. `docs/architecture.md` shows its parts.

pub mod comparer;
pub mod cpu_throttle;
pub mod dispatcher;
#[cfg(debug_assertions)]
mod failpoints;
pub mod fetch;
pub mod findings;
pub mod grader;
pub mod handover;
pub mod intake;
pub mod live_checks;
mod overload;
pub mod peers;
pub mod prober;
mod replica;
pub mod rules;
mod site;
pub mod site_state;

use std::sync::Arc;
use std::time::Duration;

use crawlsight_config::Settings;
use tokio::runtime::Handle;

pub use site::SiteAudit;

use crate::sinks::record::TrafficRecorder;
use crate::store::StoreHandle;
use crate::util::clock;
use crate::util::tasks::Tasks;
use fetch::OriginBudgets;
use peers::Peers;

const HOUSEKEEPING: Duration = Duration::from_secs(1);
const PRUNE_EVERY: u64 = 3600;

/// Every site's audit, under one version of the settings.
pub struct Audit {
    pub settings: Arc<Settings>,
    /// In the order of the settings.
    pub sites: Vec<Arc<SiteAudit>>,
    pub peers: Arc<Peers>,
    pub store: Arc<StoreHandle>,
    pub budgets: Arc<OriginBudgets>,
    pub tasks: Tasks,
}

impl Audit {
    /// A site that a reload has kept is running already.
    pub fn start(self: &Arc<Self>, runtime: &Handle) {
        self.tasks.spawn(runtime, self.clone().keep_house());
        self.tasks.spawn(runtime, self.peers.clone().grade_when_due());
        for site in self.sites.iter().filter(|site| !site.tasks.are_running()) {
            site.intake.workers.start(&site.tasks, runtime);
            match site.store().channel() {
                Some(channel) => site.tasks.spawn(runtime, replica::run(site.clone(), channel)),
                None => site.start_leading(&site.tasks, runtime),
            }
        }
        if let Some(fleet) = self.store.fleet() {
            fleet.join(
                &self.settings,
                &Vec::from_iter(self.sites.iter().map(|site| site.store().key())),
            );
        }
    }

    pub fn is_ready(&self) -> bool {
        self.sites.iter().all(|site| site.prober.is_ready())
    }

    /// Waits until all that is known has been stored. Gives false if the disk has refused some.
    pub fn flush(&self) -> bool {
        self.save(TrafficRecorder::save);
        self.store.flush()
    }

    /// Call before the process ends.
    pub fn close(&self) {
        self.save(TrafficRecorder::save);
        self.sites.iter().flat_map(|site| &site.intake.handover).for_each(|it| it.send());
        self.store.close();
    }

    fn save(&self, save_record: fn(&TrafficRecorder)) {
        for site in &self.sites {
            site.activity.save();
            site.incidents.save();
            save_record(&site.record);
        }
    }

    async fn keep_house(self: Arc<Self>) {
        let (is_shared, mut next_pruning) = (self.store.fleet().is_some(), 0);
        for tick in 0u64.. {
            if tick >= next_pruning && self.sites.iter().any(|site| site.store().leads()) {
                next_pruning = tick + PRUNE_EVERY;
                let oldest = clock::now().saturating_sub(self.settings.store.keep.as_secs());
                let in_use: Vec<_> = self.sites.iter().map(|it| it.store()).collect();
                self.store.prune(oldest);
                self.store.prune_other_sites(oldest, &in_use);
                self.sites.iter().for_each(|site| site.incidents.prune());
            }
            self.save(TrafficRecorder::save_if_due);
            if is_shared {
                self.store.check_for_a_stall();
                let leases = self.sites.iter().filter_map(|site| site.store().lease());
                self.budgets.share(&self.settings, leases.map(|lease| lease.share_of_budget()));
            }
            tokio::time::sleep(HOUSEKEEPING).await;
        }
    }
}
