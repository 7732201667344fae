//! One grade of a site's origin, with what the monitor knows.

use crawlsight_catalog::checks::access::{agent_access, content_parity};
use crawlsight_catalog::{Comparison, Conclusion, Judgement, Report, Traffic};
use crawlsight_gather::providers::Cache;
use crawlsight_survey::crawl::hints::EndpointRecord;
use tokio::task::block_in_place;

use super::GradeJob;
use crate::clock::Time;
use crate::findings::{CloseCondition, Confidence, Finding};
use crate::grading::ran_out_of_time;
use crate::history::{Coverage, Grade, State};
use crate::monitor::SiteMonitor;
use crate::worker::{self, Graded, Listener, SiteJob, Task};

pub(super) struct Outcome {
    pub grade: Grade,
    pub report: Option<Report>,
    pub comparison: Option<Comparison>,
}

/// A grade that is under way in a worker.
struct Running<'a> {
    site: &'a SiteMonitor,
    order: &'a GradeJob,
}

impl Listener for Running<'_> {
    /// A regression on a key page need not wait for the rest of the grade.
    fn glanced(&self, glance: &Comparison) {
        let grades = &self.site.grades;
        let _slots = grades.slots.lock();
        let pending = grades.history.pending_deploy();
        let deploy = pending.filter(|deploy| deploy.grade == Some(self.order.grade.id));
        if let Some(deploy) = deploy.filter(|_| glance.conclusion() == Conclusion::Regressed) {
            self.site.judge_deploy(deploy, glance);
        }
    }

    fn traffic(&self) -> Traffic {
        let scoring = Grade { state: State::Scoring, ..self.order.grade.clone() };
        self.site.grades.history.grades.put(&scoring);
        self.site.grades.slots.lock().active = Some(scoring);
        self.site.traffic(self.order.grade.deploy.as_ref().map(|marker| marker.at))
    }

    fn cache(&self) -> &dyn Cache {
        self.site.sources.cache()
    }
}

impl SiteMonitor {
    /// The error says why the grade died.
    pub(super) async fn grade(&self, order: &GradeJob) -> Result<Outcome, String> {
        let task = Task::Site(Box::new(block_in_place(|| self.job_for(order))));
        let running = Running { site: self, order };
        let Graded { report, comparison, visited, source_pauses } =
            *worker::grade(&self.all_settings, task, Some(&running)).await?;
        self.sources.pause(&source_pauses);
        visited.links.iter().for_each(|path| self.public.add_link(path));
        visited.repeatable.iter().for_each(|(path, is_page)| self.public.set_page(path, *is_page));
        let coverage =
            if ran_out_of_time(&report) { Coverage::OutOfTime } else { Coverage::Complete };
        let needs_sign_in = visited.met_sign_in && report.unmeasured.is_some();
        let failure = if needs_sign_in { State::SignInRequired } else { State::Failed };
        let grade = order.grade.clone().scored(&report, coverage, failure);
        Ok(Outcome { grade, report: Some(report), comparison })
    }

    fn job_for(&self, order: &GradeJob) -> SiteJob {
        let mut probes = self.probes();
        let doubted = [agent_access::CHECK.id, content_parity::CHECK.id];
        probes.retain(|probe| {
            !doubted.iter().any(|check| self.distrusted.contains(check, &probe.agent.token))
        });
        SiteJob {
            name: self.name().to_owned(),
            mark_secret: self.fetchers.none.mark_key().secret(),
            preferred_servers: self.route().preferred(),
            pinned_robots: self
                .snapshot
                .load()
                .pin
                .as_ref()
                .map(|pin| pin.robots.source().to_owned()),
            probes: probes.into_iter().map(Into::into).collect(),
            records: self.endpoint_records().unwrap_or_default(),
            baseline: self.baseline_for(order),
            may_ask_sources: order.deploy.is_none(),
            source_pauses: self.sources.pauses(),
        }
    }

    fn endpoint_records(&self) -> Option<Vec<EndpointRecord>> {
        let history = &self.grades.history;
        Some(history.report(history.finished(1).pop()?.id)?.endpoints)
    }

    fn baseline_for(&self, order: &GradeJob) -> Option<Report> {
        let deploy = order.deploy.as_ref().filter(|deploy| !deploy.accept)?;
        self.grades.history.report(deploy.baseline?)
    }

    /// What a replay can show, the grade after a deploy has just seen for itself.
    fn traffic(&self, deployed_at: Option<Time>) -> Traffic {
        // The grade has just judged robots.txt and the key pages for itself.
        let from_traffic = |open: &Finding| {
            let is_from_before = deployed_at.is_some_and(|at| open.last_seen <= at.0);
            let is_seen_afresh = ["robots-policy", "robots-health", "indexable"]
                .contains(&&*open.key.check)
                || (is_from_before
                    && !matches!(
                        open.closer,
                        CloseCondition::Traffic | CloseCondition::AnyTraffic
                    ));
            !is_seen_afresh
        };
        let failures = self.findings.all().into_iter().filter(from_traffic).map(|open| {
            let failure = Judgement { evidence: open.evidence, ..Judgement::fail(open.reason) };
            (
                open.key.check,
                failure
                    .shutting_out(open.shuts_out)
                    .suspected_if(open.confidence == Confidence::Suspected),
            )
        });
        Traffic {
            judged: self.counts.judged_checks().map(str::to_owned).collect(),
            failures: failures.chain(self.live_payments.failures()).collect(),
        }
    }
}
