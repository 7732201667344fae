//! Grades a site's origin on a schedule.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crawlsight_catalog::checks::access::{agent_access, content_parity};
use crawlsight_catalog::{Judgement, Mark, Report, Traffic, Vantage};
use crawlsight_config::FINDING_CHECKS;
use crawlsight_gather::Steady;
use crawlsight_gather::survey::plain_links;
use parking_lot::Mutex;
use serde::Serialize;
use tokio::time::Instant;

use super::{SiteMonitor, contained};
use crate::clock;
use crate::findings::Confidence;
use crate::grading::Grading;

const KEPT: usize = 24;
/// An origin that was down at start should not leave the site ungraded for an hour.
const RETRY_AFTER: Duration = Duration::from_secs(60);

static LAST_ID: AtomicU64 = AtomicU64::new(0);

#[derive(Clone, Serialize)]
pub struct Grade {
    pub id: u64,
    site: String,
    state: State,
    started_at: String,
    ended_at: Option<String>,
    /// Of the default rubric.
    pub score: Option<u32>,
    #[serde(flatten)]
    report: Option<Arc<Report>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Running,
    Finished,
    /// The site gave too little to score.
    Failed,
}

pub struct Grades {
    /// Newest first.
    recent: Mutex<VecDeque<Grade>>,
    last_finished: Mutex<Instant>,
}

impl Grades {
    pub(super) fn new() -> Self {
        Self { recent: Mutex::default(), last_finished: Mutex::new(Instant::now()) }
    }

    pub fn all(&self) -> Vec<Grade> {
        self.recent.lock().iter().cloned().collect()
    }

    pub(super) fn age(&self) -> Duration {
        self.last_finished.lock().elapsed()
    }

    fn begin(&self, site: &str) {
        // Milliseconds since 1970, so that ids go on rising after a restart.
        let now =
            SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64;
        LAST_ID.fetch_max(now, Ordering::Relaxed);
        let mut recent = self.recent.lock();
        recent.push_front(Grade {
            id: LAST_ID.fetch_add(1, Ordering::Relaxed),
            site: site.to_owned(),
            state: State::Running,
            started_at: clock::rfc3339(clock::now()),
            ended_at: None,
            score: None,
            report: None,
        });
        recent.truncate(KEPT);
    }

    fn end(&self, score: Option<u32>, report: Option<Report>) {
        if let Some(grade) = self.recent.lock().front_mut() {
            grade.state = if score.is_some() { State::Finished } else { State::Failed };
            (grade.score, grade.report) = (score, report.map(Arc::new));
            grade.ended_at = Some(clock::rfc3339(clock::now()));
        }
        if score.is_some() {
            *self.last_finished.lock() = Instant::now();
        }
    }
}

impl SiteMonitor {
    pub(super) async fn grade_on_schedule(self: Arc<Self>) {
        let Some(every) = self.all_settings.grade.every else { return };
        self.metrics.grade_interval.with_label_values(&[self.name()]).set(every.as_secs_f64());
        let [finished, failed] = ["finished", "failed"]
            .map(|state| self.metrics.grades.with_label_values(&[self.name(), state]));
        let mut retry = RETRY_AFTER;
        loop {
            let started = Instant::now();
            self.grades.begin(self.name());
            let report = contained(&self.metrics, self.grade()).await;
            let score = report.as_ref().and_then(|report| report.rubrics.first()?.score);
            let wait = match (score, &report) {
                (Some(score), Some(report)) => {
                    self.export(report);
                    finished.inc();
                    tracing::info!(site = %self.name(), "graded: readiness {score} of 100");
                    retry = RETRY_AFTER;
                    every
                }
                _ => {
                    failed.inc();
                    let why = report.as_ref().and_then(|report| report.unmeasured.as_deref());
                    tracing::warn!(site = %self.name(), "no grade: {}", why.unwrap_or("too little could be measured"));
                    retry = (retry * 2).min(every * 2);
                    retry / 2
                }
            };
            self.grades.end(score, report);
            tokio::time::sleep_until(started + wait).await;
        }
    }

    async fn grade(&self) -> Report {
        let pace = Steady::new(
            Some(self.all_settings.grade.fetches_per_second),
            self.all_settings.grade.time_budget,
        );
        let fetcher = self.fetchers.none.paced(Arc::new(pace));
        let pin = self.view.load().pin.clone();
        let mut probes = self.probes();
        let doubted = [agent_access::CHECK.id, content_parity::CHECK.id];
        probes.retain(|probe| {
            !doubted.iter().any(|check| self.memory.is_overruled(check, &probe.agent.token))
        });
        let grading = Grading {
            settings: &self.all_settings,
            site: self.settings(),
            pinned: pin.as_ref().map(|pin| &*pin.robots),
            vantage: Vantage::Origin,
            left_out: Vec::new(),
            fetcher: &fetcher,
            probes,
        };
        let learn_links =
            |page: &_| plain_links(&fetcher, page).for_each(|link| self.public.add_link(&link));
        grading.run(self.route().root(), learn_links, || self.traffic()).await
    }

    fn traffic(&self) -> Traffic {
        let was_judged = |check: &&str| {
            [Mark::Pass, Mark::Fail].iter().any(|result| self.live_checks(check, *result).get() > 0)
        };
        // The grade has just judged robots.txt and the key pages for itself.
        let from_traffic =
            |check: &str| !["robots-policy", "robots-health", "indexable"].contains(&check);
        let failures =
            self.findings.all().into_iter().filter(|open| from_traffic(&open.key.check)).map(
                |open| {
                    let failure =
                        Judgement { evidence: open.evidence, ..Judgement::fail(open.reason) };
                    (
                        open.key.check,
                        failure
                            .shutting_out(open.shuts_out)
                            .suspected_if(open.confidence == Confidence::Suspected),
                    )
                },
            );
        Traffic {
            judged: FINDING_CHECKS.into_iter().filter(was_judged).map(str::to_owned).collect(),
            failures: failures.chain(self.live_payments.failures()).collect(),
        }
    }

    fn export(&self, report: &Report) {
        let set = |family: &prometheus::GaugeVec, label: &str, value: Option<f64>| match value {
            Some(value) => family.with_label_values(&[self.name(), label]).set(value),
            None => family.remove_label_values(&[self.name(), label]).unwrap_or_default(),
        };
        for check in &report.checks {
            set(&self.metrics.check_score, &check.id, check.result.credit());
        }
        for rubric in &report.rubrics {
            set(
                &self.metrics.grade_score,
                &rubric.id,
                rubric.score.map(|score| f64::from(score) / f64::from(rubric.max)),
            );
            set(&self.metrics.grade_coverage, &rubric.id, Some(rubric.coverage));
        }
    }
}
