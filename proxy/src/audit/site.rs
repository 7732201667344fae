//! One site's components. They are wired in `app/site.rs`.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use crawlsight_facts::outcome::Outcome;
use tokio::runtime::Handle;

use super::comparer::Comparer;
use super::findings::Findings;
use super::grader::{Grader, Grades, Scheduler};
use super::intake::Intake;
use super::prober::Prober;
use super::rules::Event;
use super::site_state::SiteState;
use crate::model::observation::{LogIntake, Logged};
use crate::sinks::activity::Activities;
use crate::sinks::incidents::Incidents;
use crate::sinks::record::TrafficRecorder;
use crate::sinks::request_counts::RequestCounts;
use crate::sinks::webhook::Webhooks;
use crate::store::SiteStore;
use crate::util::metrics::IntGauges;
use crate::util::tasks::Tasks;

const WAIT_FOR_THE_RECORD: Duration = Duration::from_millis(20);

pub struct SiteAudit {
    pub state: Arc<SiteState>,
    pub intake: Intake,
    pub comparer: Arc<Comparer>,
    pub prober: Prober,
    pub findings: Arc<Findings>,
    pub grader: Arc<Grader>,
    pub grades: Arc<Grades>,
    pub scheduler: Arc<Scheduler>,
    pub requests: Arc<RequestCounts>,
    pub record: Arc<TrafficRecorder>,
    pub incidents: Arc<Incidents>,
    pub activity: Arc<Activities>,
    pub webhooks: Arc<Webhooks>,
    /// 1 on the replica that leads the site. Empty where there is only one.
    pub leader: IntGauges,
    /// A checksum of `origin_ca` as the fetchers have it.
    pub authorities: Option<u64>,
    pub tasks: Tasks,
}

impl SiteAudit {
    pub fn name(&self) -> &str {
        self.state.name()
    }

    /// Starts what only one replica does: the watch and the grades.
    pub fn start_leading(&self, tasks: &Tasks, runtime: &Handle) {
        self.prober.start(tasks, runtime, self.grades.deploys());
        tasks.spawn(runtime, self.scheduler.clone().run());
        tasks.spawn(runtime, self.grader.clone().follow_the_host());
    }

    /// Call once those tasks have stopped. It leaves all in the store for the next leader.
    pub fn resign(&self, cause: &str) {
        self.grader.interrupt_grade(cause);
        if let Some(channel) = self.store().channel() {
            self.activity.save();
            self.incidents.save();
            channel.resign();
        }
    }

    pub fn store(&self) -> &SiteStore {
        &self.intake.outputs.store
    }

    /// Sets the metrics that are taken at the moment of a scrape.
    pub fn export(&self) {
        if self.store().lease().is_some() {
            self.leader.with(&[]).set(self.store().leads().into());
        }
        self.requests.export();
        self.incidents.export();
        self.prober.export();
        self.comparer.fetchers.export();
        self.grader.recorder.export_age();
    }
}

#[async_trait]
impl LogIntake for SiteAudit {
    fn is_ready(&self) -> bool {
        self.prober.is_ready()
    }

    fn note_browser(&self, path: &str, outcome: Outcome) {
        if self.store().judges() {
            self.findings.submit(Event::BrowserLogged { path, outcome });
        }
    }

    async fn send(&self, lines: Vec<Logged>) {
        while self.record.is_behind() {
            tokio::time::sleep(WAIT_FOR_THE_RECORD).await;
            self.record.save_if_idle();
        }
        self.intake.read_log(lines).await;
    }
}
