//! A grade of an earlier grade's pages, and whether it is worse.

use std::time::Duration;

use crawlsight_catalog::{Change, Comparison, Report, Traffic, checks};
use crawlsight_config::FINDING_CHECKS;
use crawlsight_gather::providers::Contact;
use crawlsight_survey::crawl::survey::Visit;
use url::Url;

use super::Grading;
use super::confirm::Confirming;
use super::evaluation::Evaluation;

/// For a site that is still starting.
const PAUSE_BEFORE_LAST_TRY: Duration = Duration::from_secs(5);

#[derive(Clone, Copy)]
pub struct Baseline<'a> {
    pub report: &'a Report,
    pub rubric: &'a str,
}

impl Baseline<'_> {
    pub(super) fn compare(&self, later: &Report) -> Comparison {
        Comparison::of(self.report, later, self.rubric)
    }
}

impl Grading<'_> {
    /// As [`Grading::run`]. Each regression in the comparison has been seen again.
    pub async fn against(
        &self,
        baseline: Baseline<'_>,
        url: &Url,
        visited: impl Fn(&Visit),
        traffic: impl Fn() -> Traffic,
    ) -> (Report, Comparison) {
        let wanted = self.wanted();
        let repeatable = baseline.report.resources.iter().filter(|page| page.repeatable);
        let repeatable = repeatable.map(|page| page.landed_on.as_deref().unwrap_or(&page.path));
        let surveyor = self.surveyor(&wanted).refetching(&baseline.report.pages, repeatable);
        let cached = self.sources.map(|(sources, contact)| match contact {
            Contact::Allowed => (sources, Contact::CacheOnly),
            less => (sources, less),
        });
        let mut is_last_try = false;
        loop {
            let survey = surveyor.gather().await;
            let evaluation =
                Evaluation::new(self, &survey, self.left_out.clone()).consulting(cached);
            let mut report = evaluation.judge(url, Some(&surveyor), &visited, &traffic).await;
            report.rubrics.sort_by_key(|rubric| rubric.id != baseline.rubric);
            let mut comparison = baseline.compare(&report);
            if self.fetcher.is_out_of_time() {
                comparison.unmeasured.insert(0, "the time budget ran out".into());
            } else if !comparison.unmeasured.is_empty() && !is_last_try {
                is_last_try = true;
                tokio::time::sleep(PAUSE_BEFORE_LAST_TRY).await;
                continue;
            }
            let (surveyor, evaluation) = (&surveyor, &evaluation);
            let confirming =
                Confirming { grading: self, surveyor, evaluation, baseline, url, is_glance: false };
            forget(&mut report, &confirming.settle(&mut comparison).await);
            return (report, comparison);
        }
    }

    /// Compares only robots.txt and the key pages, which takes a second or two.
    pub async fn glance(&self, baseline: Baseline<'_>, url: &Url) -> Comparison {
        let wanted = self.wanted();
        let surveyor = &self.surveyor(&wanted);
        let survey = surveyor.glance(true).await;
        let evaluation = &Evaluation::new(self, &survey, beyond_a_glance());
        let mut whole =
            baseline.compare(&evaluation.judge(url, None, |_| {}, Traffic::default).await);
        Confirming { grading: self, surveyor, evaluation, baseline, url, is_glance: true }
            .settle(&mut whole)
            .await;
        whole.later.score = None;
        Comparison {
            warnings: vec!["So far only robots.txt and the key pages have been compared.".into()],
            disappeared: Vec::new(),
            not_compared: Vec::new(),
            ..whole
        }
    }
}

/// The report may be the next baseline, in which a fluke would excuse the same fault for good.
fn forget(report: &mut Report, flukes: &[Change]) {
    for fluke in flukes {
        let check = report.checks.iter_mut().find(|check| check.id == fluke.check);
        let Some(findings) = check.and_then(|check| check.findings.as_mut()) else { continue };
        findings.retain_mut(|found| {
            let is_the_fluke = (&found.agent, &found.path) == (&fluke.agent, &fluke.path);
            let before = fluke.before.filter(|before| is_the_fluke && before.is_fault());
            if let Some(before) = before {
                (found.result, found.shuts_out) = (before, false);
            }
            !is_the_fluke || before.is_some()
        });
    }
}

pub(super) fn beyond_a_glance() -> Vec<&'static str> {
    checks::all().map(|check| check.id).filter(|id| !FINDING_CHECKS.contains(id)).collect()
}
