//! One grade of a site's origin, with what the audit knows.

use std::sync::Arc;

use crawlsight_catalog::checks::robots::{health, policy};
use crawlsight_catalog::{Comparison, Conclusion, Judgement, Report, Traffic};
use crawlsight_config::FINDING_CHECKS;
use crawlsight_gather::providers::{Cache, Providers};
use crawlsight_survey::crawl::hints::EndpointRecord;
use tokio::task::block_in_place;

use super::{GradeJob, Grader, standing};
use crate::audit::comparer::Comparer;
use crate::audit::intake::live_payments::LivePayments;
use crate::audit::live_checks::{self, CheckCounts};
use crate::audit::rules::{ACCESS, PARITY};
use crate::audit::site_state::SiteState;
use crate::grading::ran_out_of_time;
use crate::grading::worker::{self, Graded, Listener, SiteJob, Task};
use crate::model::finding::{Confidence, Finding};
use crate::model::history::{Coverage, Grade, State};
use crate::util::clock::{self, Time};

pub struct Runner {
    pub grader: Arc<Grader>,
    pub sources: Arc<Providers>,
    pub checks: CheckCounts,
    pub payments: Arc<LivePayments>,
}

pub(super) struct Outcome {
    pub grade: Grade,
    pub report: Option<Report>,
    pub comparison: Option<Comparison>,
}

/// A grade that is under way in a worker.
struct Running<'a> {
    runner: &'a Runner,
    order: &'a GradeJob,
}

impl Listener for Running<'_> {
    /// A regression that is proved need not wait for the rest of the grade.
    fn glanced(&self, glance: &Comparison) {
        let glance = &self.runner.weighed(glance.clone());
        let grades = &self.runner.grader.grades;
        let _slots = grades.slots.lock();
        let pending = grades.history.pending_deploy();
        let deploy = pending.filter(|deploy| deploy.grade == Some(self.order.grade.id));
        if let Some(deploy) = deploy.filter(|_| glance.conclusion() == Conclusion::Regressed) {
            self.runner.grader.recorder.judge_deploy(deploy, glance);
        }
    }

    fn traffic(&self) -> Traffic {
        let scoring = Grade { state: State::Scoring, ..self.order.grade.clone() };
        self.runner.grader.grades.history.grades.put(&scoring);
        self.runner.grader.grades.slots.lock().active = Some(scoring);
        self.runner.traffic(self.order.grade.deploy.as_ref().map(|marker| marker.at))
    }

    fn cache(&self) -> &dyn Cache {
        self.runner.sources.cache()
    }
}

impl Runner {
    /// The error says why the grade died.
    pub(super) async fn grade(&self, order: &GradeJob) -> Result<Outcome, String> {
        let task = Task::Site(Box::new(block_in_place(|| self.job_for(order))));
        let running = Running { runner: self, order };
        let Graded { report, comparison, visited, source_pauses } =
            *worker::grade(&self.grader.state.all_settings, task, Some(&running)).await?;
        self.sources.pause(&source_pauses);
        let mut comparison = comparison.map(|it| self.weighed(it));
        if let Some((comparison, deploy)) = comparison.as_mut().zip(order.deploy.as_ref()) {
            standing::add_to(comparison, &self.grader.comparer.findings, deploy.marker.at).await;
        }
        let public = &self.grader.state.public;
        visited.links.iter().for_each(|path| public.add_link(path));
        visited.repeatable.iter().for_each(|(path, is_page)| public.set_page(path, *is_page));
        pass_on_faults(&report, &self.grader.state);
        let coverage =
            if ran_out_of_time(&report) { Coverage::OutOfTime } else { Coverage::Complete };
        let needs_sign_in = visited.met_sign_in && report.unmeasured.is_some();
        let failure = if needs_sign_in { State::SignInRequired } else { State::Failed };
        let grade = order.grade.clone().scored(&report, coverage, failure);
        Ok(Outcome { grade, report: Some(report), comparison })
    }

    fn weighed(&self, mut comparison: Comparison) -> Comparison {
        if !self.grader.state.settings().has_origin() {
            standing::doubt_refused_probes(&mut comparison, &self.grader.comparer.findings);
        }
        comparison
    }

    fn job_for(&self, order: &GradeJob) -> SiteJob {
        let Comparer { state, fetchers, findings, .. } = &*self.grader.comparer;
        let mut probes = fetchers.probes();
        probes.retain(|probe| {
            let (rules, token) = (findings.read(), &probe.agent.token);
            ![ACCESS, PARITY]
                .iter()
                .any(|check| rules.distrusted.contains(check, token, clock::now()))
        });
        SiteJob {
            name: state.name().to_owned(),
            root: state.route().root(),
            mark_secret: fetchers.none.mark_key().secret(),
            preferred_servers: state.route().preferred(),
            pinned_robots: state.snapshot().pin.as_ref().map(|pin| pin.robots.source().to_owned()),
            probes: probes.into_iter().map(Into::into).collect(),
            records: self.endpoint_records().unwrap_or_default(),
            baseline: self.baseline_for(order),
            may_ask_sources: order.deploy.is_none(),
            source_pauses: self.sources.pauses(),
        }
    }

    fn endpoint_records(&self) -> Option<Vec<EndpointRecord>> {
        let history = &self.grader.grades.history;
        Some(history.report(history.finished(1).pop()?.id)?.endpoints)
    }

    fn baseline_for(&self, order: &GradeJob) -> Option<Report> {
        let deploy = order.deploy.as_ref().filter(|deploy| !deploy.accept)?;
        self.grader.grades.history.report(deploy.baseline?)
    }

    /// What a replay can show, the grade after a deploy has just seen for itself.
    fn traffic(&self, deployed_at: Option<Time>) -> Traffic {
        let from_traffic = |open: &Finding| {
            // The grade has just judged robots.txt and the key pages for itself.
            let on_key_pages = live_checks::on_key_pages().map(|(id, _)| id);
            let mut graded = on_key_pages.chain([policy::CHECK.id, health::CHECK.id]);
            let is_from_before = deployed_at.is_some_and(|at| open.last_seen <= at.0);
            !graded.any(|id| id == open.key.check) && (!is_from_before || open.is_from_traffic())
        };
        let failures =
            self.grader.comparer.findings.all().into_iter().filter(from_traffic).map(|open| {
                let failure = Judgement { evidence: open.evidence, ..Judgement::fail(open.reason) };
                (
                    open.key.check,
                    failure
                        .shutting_out(open.shuts_out)
                        .suspected_if(open.confidence == Confidence::Suspected),
                )
            });
        Traffic {
            judged: self.checks.judged().map(str::to_owned).collect(),
            failures: failures.chain(self.payments.failures()).collect(),
        }
    }
}

/// What a grade has found on a page, the watch looks into. So it opens a finding by the same rules.
fn pass_on_faults(report: &Report, state: &SiteState) {
    let checks = report.checks.iter().filter(|check| FINDING_CHECKS.contains(&&*check.id));
    for found in checks.flat_map(|check| check.findings.iter().flatten()) {
        if let Some(path) = found.path.as_deref().filter(|_| found.result.is_fault()) {
            state.leads.suspect(path, found.agent.as_deref());
        }
    }
}
