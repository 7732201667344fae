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
use crate::store::SiteStore;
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
    /// A checksum of `origin_ca` as the fetchers have it.
    pub authorities: Option<u64>,
    pub tasks: Tasks,
}

impl SiteAudit {
    pub fn name(&self) -> &str {
        self.state.name()
    }

    pub fn start(&self, runtime: &Handle) {
        self.prober.start(&self.tasks, runtime, self.grades.deploys());
        self.intake.workers.start(&self.tasks, runtime);
        self.tasks.spawn(runtime, self.scheduler.clone().run());
        self.tasks.spawn(runtime, self.grader.clone().follow_the_host());
    }

    pub fn store(&self) -> &SiteStore {
        &self.intake.outputs.store
    }

    /// Sets the metrics that are taken at the moment of a scrape.
    pub fn export(&self) {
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
        self.findings.submit(Event::BrowserLogged { path, outcome });
    }

    async fn send(&self, lines: Vec<Logged>) {
        while self.record.is_behind() {
            tokio::time::sleep(WAIT_FOR_THE_RECORD).await;
            self.record.save_if_idle();
        }
        self.intake.read_log(lines).await;
    }
}
