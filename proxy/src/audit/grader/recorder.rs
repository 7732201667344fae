//! Makes the end of a grade or of a deploy known: in the store, the log and the metrics.

use std::sync::Arc;
use std::time::Duration;

use crawlsight_catalog::{Comparison, Conclusion, ItemReport, Report};

use super::Grades;
use crate::audit::findings::Findings;
use crate::audit::rules::Event;
use crate::audit::site_state::SiteState;
use crate::grading::history::{ROLLOUT, masked_json};
use crate::model::agent_status::AgentStatus;
use crate::model::history::{Deploy, Grade, Marker, State, Trigger, Verdict};
use crate::store::checking_reads;
use crate::util::metrics::{Counters, Gauges, IntGauges, Metrics};

pub struct Recorder {
    state: Arc<SiteState>,
    grades: Arc<Grades>,
    findings: Arc<Findings>,
    check_score: Gauges,
    score: Gauges,
    coverage: Gauges,
    points_lost: Gauges,
    method: Gauges,
    age: Gauges,
    paused: IntGauges,
    grader: IntGauges,
    ended: Counters,
    deploys: Counters,
    deployed_at: IntGauges,
}

impl Recorder {
    /// Exports again what the store knows, before any new grade has run.
    #[rustfmt::skip]
    pub fn new(state: Arc<SiteState>, grades: Arc<Grades>, findings: Arc<Findings>, metrics: &Metrics) -> Self {
        let interval = metrics.gauge("grade_interval_seconds", "The configured time between grades. Absent when grades are off.", &[]);
        let grader = metrics.int_gauge("grader", "1 on a replica that grades, 0 on one that leaves it to another. Absent when grades are off and no `grader` is set.", &[]);
        let new = Self {
            check_score: metrics.gauge("check_score", "The check's result in the latest finished grade: 1 pass, 0.5 partial, 0 fail. Absent when it was not judged.", &["check"]),
            score: metrics.gauge("grade_score_ratio", "The latest grade's score divided by its maximum.", &["rubric"]),
            coverage: metrics.gauge("grade_coverage_ratio", "The share of the applicable weight that the latest grade measured.", &["rubric"]),
            points_lost: metrics.gauge("grade_points_lost", "The points of readiness that a check costs in the latest grade. Absent for one that costs none, or is a bonus.", &["check"]),
            method: metrics.gauge("grade_method", "The version of the scoring method that made the latest grade. Compare only scores of the same version.", &[]),
            age: metrics.gauge("grade_age_seconds", "Time since a grade finished, or since the start. At most one interval from before a start counts. Absent when grades are off or paused.", &[]),
            paused: metrics.int_gauge("grade_paused", "1 while an admin has paused scheduled grades.", &[]),
            ended: metrics.counter("grades_total", "Grades that have ended, by the state in which they ended.", &["state"]),
            deploys: metrics.counter("deploys_total", "Deploys that have their verdict.", &["verdict"]),
            deployed_at: metrics.int_gauge("deploy_timestamp_seconds", "When the last deploy was marked.", &[]),
            state, grades, findings, grader,
        };
        new.restore(&interval);
        new
    }

    fn restore(&self, interval: &Gauges) {
        let settings = &self.state.all_settings;
        let (every, is_shared) = (self.every(), settings.store.url.is_some());
        if every.is_none() {
            self.forget_scores();
            [interval, &self.age].into_iter().for_each(Gauges::clear);
            self.paused.clear();
        }
        self.export_role(!is_shared);
        self.deploys.start(Verdict::GIVEN.map(Verdict::label));
        self.note_last_deploy();
        if is_shared || !settings.leaves_grades_to_another() {
            self.ended.start(State::ENDED.map(State::label));
            every.inspect(|every| interval.with(&[]).set(every.as_secs_f64()));
            self.export_last_finished();
        }
    }

    /// A replica with a store of its own always leads.
    pub fn export_role(&self, leads: bool) {
        let may_grade = !self.state.all_settings.leaves_grades_to_another();
        match may_grade && self.every().is_none() {
            true => self.grader.clear(),
            false => self.grader.with(&[]).set((leads && may_grade).into()),
        }
    }

    pub fn note_last_deploy(&self) {
        self.grades
            .history
            .deploys
            .newest(None, 1)
            .iter()
            .for_each(|it| self.note_deploy(&it.marker));
    }

    fn every(&self) -> Option<Duration> {
        self.state.all_settings.grade.every
    }

    fn forget_scores(&self) {
        let scores = [&self.check_score, &self.score, &self.coverage, &self.points_lost];
        scores.into_iter().chain([&self.method]).for_each(Gauges::clear);
    }

    pub fn export_last_finished(&self) {
        let history = &self.grades.history;
        match checking_reads(|| {
            history.finished(1).pop().and_then(|grade| history.report(grade.id))
        }) {
            (Some(report), _) => self.export(&report),
            (None, true) => self.forget_scores(),
            (None, false) => {}
        }
    }

    /// A paused schedule has no age, so that it raises no alert.
    pub fn export_age(&self) {
        let (Some(every), summary) = (self.every(), self.grades.history.summary()) else { return };
        self.paused.with(&[]).set(summary.is_paused.into());
        // The time that crawlsight was down or paused is nobody's fault.
        let last = summary.last_finished.max(summary.resumed_at).unwrap_or(self.grades.since);
        let age = last.age().min(self.grades.since.age() + every);
        match summary.is_paused {
            true => self.age.remove(&[]),
            false => self.age.with(&[]).set(age.as_secs_f64()),
        }
    }

    pub fn note_deploy(&self, marker: &Marker) {
        self.findings.submit(Event::Deployed(marker));
        self.deployed_at.with(&[]).set(marker.at.0.cast_signed());
    }

    /// The report comes with when the grade started, in milliseconds.
    pub fn record_end(&self, grade: &Grade, report: Option<(&Report, u64)>) {
        let history = &self.grades.history;
        let finished = report.filter(|_| grade.state == State::Finished);
        finished.iter().for_each(|(report, _)| self.export(report));
        match report {
            Some((report, _)) => history.grades.put_with(grade, &masked_json(report, &*self.state)),
            None => history.grades.put(grade),
        }

        history.update_summary(|summary| {
            summary.counts.grades += 1;
            if report.is_some() {
                (summary.deaths, summary.last_death) = (0, None);
            }
            if let Some((_, started)) = finished {
                summary.counts.finished += 1;
                summary.last_finished = grade.ended_at;
                // A deploy's grade reads old pages again, and only the schedule finds new ones.
                if grade.started_by != Trigger::Deploy {
                    summary.last_started = Some(started);
                }
            }
        });

        self.ended.with(&[grade.state.label()]).inc();
        let (site, why) = (self.state.name(), grade.cause.as_deref().unwrap_or_default());
        match (grade.score, grade.state) {
            (Some(score), _) => tracing::info!(%site, "graded: readiness {score} of 100"),
            (None, State::Interrupted) => tracing::info!(%site, "a grade was interrupted: {why}"),
            (None, _) => tracing::warn!(%site, "no grade: {why}"),
        }
    }

    /// A regression that has been announced stands, and a fuller account of it takes its place.
    pub fn judge_deploy(&self, deploy: Deploy, comparison: &Comparison) {
        let is_regression = comparison.conclusion() == Conclusion::Regressed;
        let before = self.grades.history.deploys.page(deploy.marker.id, None, 1).pop();
        if is_regression && before.as_ref().is_none_or(|it| it.verdict != Verdict::Regressed) {
            let rolled_out = deploy.marker.at.0.saturating_sub(ROLLOUT.as_secs());
            let since = before.map_or(0, |before| before.marker.at.0).max(rolled_out);
            let (marker, checks) = (&deploy.marker, &comparison.regressed_checks());
            self.findings.submit(Event::DeployRegressed { marker, checks, since });
        }
        match deploy.verdict {
            Verdict::Pending => self.give_verdict(&deploy.judged(comparison), Some(comparison)),
            Verdict::Regressed if is_regression => {
                let history = &self.grades.history;
                let json = history.masked_comparison(&deploy, comparison, &*self.state);
                history.deploys.put_with(&deploy.judged(comparison), &json)
            }
            _ => {}
        }
    }

    pub fn give_verdict(&self, deploy: &Deploy, comparison: Option<&Comparison>) {
        let (site, version, verdict) =
            (self.state.name(), &deploy.marker.version, deploy.verdict.label());
        self.deploys.with(&[verdict]).inc();
        match comparison {
            Some(comparison) => {
                let json = self.grades.history.masked_comparison(deploy, comparison, &*self.state);
                self.grades.history.deploys.put_with(deploy, &json)
            }
            None => self.grades.history.deploys.put(deploy),
        }
        match (deploy.verdict, &deploy.cause) {
            (Verdict::Regressed, _) => {
                tracing::warn!(%site, %version, "deploy regressed: {}", deploy.checks.join(", "))
            }
            (_, Some(cause)) => tracing::warn!(%site, %version, "deploy {verdict}: {cause}"),
            (_, None) => tracing::info!(%site, %version, "deploy {verdict}"),
        }
    }

    fn export(&self, report: &Report) {
        *self.grades.trials.lock() = AgentStatus::all_in(report);
        let set = |family: &Gauges, label: &str, value: Option<f64>| match value {
            Some(value) => family.with(&[label]).set(value),
            None => family.remove(&[label]),
        };
        for check in &report.checks {
            set(&self.check_score, &check.id, check.result.credit());
            set(&self.points_lost, &check.id, points_lost(report, &check.id));
        }
        for rubric in &report.rubrics {
            let ratio = rubric.score.map(|score| f64::from(score) / f64::from(rubric.max));
            set(&self.score, &rubric.id, ratio);
            set(&self.coverage, &rubric.id, Some(rubric.coverage));
        }
        // Last, so that no scrape takes an earlier method's scores for this one's.
        self.method.with(&[]).set(report.method.into());
    }
}

/// An optional file that a site lacks fails its check too, and is no loss.
fn points_lost(report: &Report, check: &str) -> Option<f64> {
    let items = report.rubrics.first()?.items.iter();
    let own = items.filter(|item| !item.bonus && item.checks.iter().any(|id| id == check));
    own.filter_map(ItemReport::at_stake).reduce(f64::max)
}
