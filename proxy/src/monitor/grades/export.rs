//! Makes the end of a grade or of a deploy known: in the store, the log and the metrics.

use crawlsight_catalog::{Comparison, Conclusion, Report};

use crate::history::{Deploy, Grade, Marker, ROLLOUT, State, Trigger, Verdict, masked_json};
use crate::monitor::{AgentStatus, SiteMonitor};

impl SiteMonitor {
    /// Exports again what the store knows, before any new grade has run.
    pub(in crate::monitor) fn restore_grade_series(&self) {
        let (site, history) = (self.name(), &self.grades.history);
        for verdict in Verdict::GIVEN {
            self.metrics.deploys.with_label_values(&[site, verdict.label()]);
        }
        history.deploys.newest(None, 1).iter().for_each(|deploy| self.note_deploy(&deploy.marker));
        if self.other_grader().is_some() {
            return;
        }
        for state in State::ENDED {
            self.metrics.grades.with_label_values(&[site, state.label()]);
        }
        if let Some(every) = self.all_settings.grade.every {
            self.metrics.grade_interval.with_label_values(&[site]).set(every.as_secs_f64());
        }
        self.export_last_finished();
    }

    pub(super) fn export_last_finished(&self) {
        let history = &self.grades.history;
        match history.finished(1).pop().and_then(|grade| history.report(grade.id)) {
            Some(report) => self.export(&report),
            None => self.metrics.forget(self.name(), |family| {
                ["check_score", "grade_score_ratio", "grade_coverage_ratio", "grade_points_lost"]
                    .contains(&family)
            }),
        }
    }

    /// A paused schedule has no age, so that it raises no alert.
    pub(in crate::monitor) fn export_grade_age(&self) {
        let (site, summary) = ([self.name()], self.grades.history.summary());
        if self.all_settings.grade.every.is_none() {
            return;
        }
        self.metrics.grade_paused.with_label_values(&site).set(summary.is_paused.into());
        // The time that crawlsight was down or paused is nobody's fault.
        let last = summary.last_finished.max(summary.resumed_at).unwrap_or(self.grades.since);
        let age = last
            .age()
            .min(self.grades.since.age() + self.all_settings.grade.every.unwrap_or_default());
        match summary.is_paused {
            true => self.metrics.grade_age.remove_label_values(&site).unwrap_or_default(),
            false => self.metrics.grade_age.with_label_values(&site).set(age.as_secs_f64()),
        }
    }

    pub(super) fn note_deploy(&self, marker: &Marker) {
        self.findings.follow(marker);
        self.metrics.deployed_at.with_label_values(&[self.name()]).set(marker.at.0.cast_signed());
    }

    /// The report comes with when the grade started, in milliseconds.
    pub(super) fn record_end(&self, grade: &Grade, report: Option<(&Report, u64)>) {
        let history = &self.grades.history;
        let finished = report.filter(|_| grade.state == State::Finished);
        finished.iter().for_each(|(report, _)| self.export(report));
        match report {
            Some((report, _)) => history.grades.put_with(grade, &masked_json(report, self)),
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

        self.metrics.grades.with_label_values(&[self.name(), grade.state.label()]).inc();
        let (site, why) = (self.name(), grade.cause.as_deref().unwrap_or_default());
        match (grade.score, grade.state) {
            (Some(score), _) => tracing::info!(%site, "graded: readiness {score} of 100"),
            (None, State::Interrupted) => tracing::info!(%site, "a grade was interrupted: {why}"),
            (None, _) => tracing::warn!(%site, "no grade: {why}"),
        }
    }

    /// A regression that has been announced stands, and a fuller account of it takes its place.
    pub(super) fn judge_deploy(&self, deploy: Deploy, comparison: &Comparison) {
        let is_regression = comparison.conclusion() == Conclusion::Regressed;
        let before = self.grades.history.deploys.page(deploy.marker.id, None, 1).pop();
        if is_regression && before.as_ref().is_none_or(|it| it.verdict != Verdict::Regressed) {
            let rolled_out = deploy.marker.at.0.saturating_sub(ROLLOUT.as_secs());
            let since = before.map_or(0, |before| before.marker.at.0).max(rolled_out);
            self.findings.blame(&deploy.marker, &comparison.regressed_checks(), since);
        }
        match deploy.verdict {
            Verdict::Pending => self.give_verdict(&deploy.judged(comparison), Some(comparison)),
            Verdict::Regressed if is_regression => {
                let history = &self.grades.history;
                let json = history.masked_comparison(&deploy, comparison, self);
                history.deploys.put_with(&deploy.judged(comparison), &json)
            }
            _ => {}
        }
    }

    pub(super) fn give_verdict(&self, deploy: &Deploy, comparison: Option<&Comparison>) {
        let (site, version, verdict) =
            (self.name(), &deploy.marker.version, deploy.verdict.label());
        self.metrics.deploys.with_label_values(&[site, verdict]).inc();
        match comparison {
            Some(comparison) => {
                let json = self.grades.history.masked_comparison(deploy, comparison, self);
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
        let set = |family: &prometheus::GaugeVec, label: &str, value: Option<f64>| match value {
            Some(value) => family.with_label_values(&[self.name(), label]).set(value),
            None => family.remove_label_values(&[self.name(), label]).unwrap_or_default(),
        };
        for check in &report.checks {
            set(&self.metrics.check_score, &check.id, check.result.credit());
            set(&self.metrics.points_lost, &check.id, points_lost(report, &check.id));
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

/// An optional file that a site lacks fails its check too, and is no loss.
fn points_lost(report: &Report, check: &str) -> Option<f64> {
    let items = report.rubrics.first()?.items.iter();
    let own = items.filter(|item| !item.bonus && item.checks.iter().any(|id| id == check));
    own.filter_map(|item| item.gain).reduce(f64::max)
}
