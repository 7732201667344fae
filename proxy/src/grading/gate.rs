//! A grade of an earlier grade's pages, and whether it is worse.

use std::time::Duration;

use crawlsight_catalog::{Change, Comparison, Conclusion, Report, Run, Runner, Traffic, checks};
use crawlsight_config::FINDING_CHECKS;
use crawlsight_gather::crawl::{EarlierPage, Surveyor};
use crawlsight_gather::providers::Contact;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::survey::Visit;
use futures::future::join_all;
use url::Url;

use super::Grading;
use super::confirm::Confirming;
use super::evaluation::Evaluation;

/// For a site that is still starting.
const PAUSE_BEFORE_LAST_TRY: Duration = Duration::from_secs(5);
/// The start of a sample has every section.
const PAGES_GLANCED_AT: usize = 48;
const PAGES_AT_ONCE: usize = 4;

#[derive(Clone, Copy)]
pub struct Baseline<'a> {
    pub report: &'a Report,
    pub rubric: &'a str,
}

impl Baseline<'_> {
    pub(super) fn compare(&self, later: &Report) -> Comparison {
        Comparison::of(self.report, later, self.rubric)
    }

    fn pages(&self) -> impl Iterator<Item = EarlierPage<'_>> {
        self.report.resources.iter().map(|page| EarlierPage {
            path: &page.path,
            was_listed: page.listed,
            repeatable: page.repeatable.then(|| page.landed_on.as_deref().unwrap_or(&page.path)),
            agents: &page.agents,
        })
    }

    /// Whether agents meet a fault on a page that they did not meet there before.
    fn lacks_fault_of(&self, page: &Visit, evaluation: &Evaluation) -> bool {
        checks::all().filter(|check| matches!(check.run, Run::Trial(_))).any(|check| {
            let known = self.report.check(check.id).and_then(|it| it.findings.as_deref());
            let found = Runner::page_alone(
                check,
                page,
                &evaluation.survey.resources,
                &evaluation.context(),
            );
            found.iter().any(|it| it.result.is_fault() && !known.unwrap_or_default().contains(it))
        })
    }
}

impl Grading<'_> {
    /// As [`Grading::run`]. Each regression in the comparison has been seen again. `early` hears
    /// of one on a key page, or in what agents get on any other, as soon as it is proved.
    pub async fn against(
        &self,
        baseline: Baseline<'_>,
        url: &Url,
        early: Option<&(dyn Fn(Comparison) + Sync)>,
        visited: impl Fn(&Visit),
        traffic: impl Fn() -> Traffic,
    ) -> (Report, Comparison) {
        let wanted = self.wanted();
        let Report { pages, hosts, .. } = baseline.report;
        let surveyor = self.surveyor(&wanted).refetching(pages, hosts, baseline.pages());
        if let Some(early) = early
            && let Some(regressed) = self.glance(&surveyor, baseline, url).await
        {
            early(regressed);
        }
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

    /// Looks at robots.txt and the key pages, and then at the other pages as agents, until it has
    /// proved a regression.
    async fn glance(
        &self,
        surveyor: &Surveyor<'_>,
        baseline: Baseline<'_>,
        url: &Url,
    ) -> Option<Comparison> {
        let mut survey = surveyor.glance(true).await;
        let regressed = self.regression_in(&survey, surveyor, baseline, url).await;
        if regressed.is_some() || survey.outage().is_some() {
            return regressed;
        }
        let keys = survey.pages.len();
        let tried = baseline.pages().filter(|it| it.repeatable.is_some() && !it.agents.is_empty());
        let inner = tried.map(|page| page.path).filter(|path| {
            baseline.report.pages.iter().any(|page| page == path)
                && survey.pages.iter().all(|key| key.path != *path)
        });
        let inner: Vec<_> = inner.take(PAGES_GLANCED_AT).collect();
        for paths in inner.chunks(PAGES_AT_ONCE) {
            let mut pages = join_all(paths.iter().map(|it| surveyor.try_ahead(&survey, it))).await;
            {
                let evaluation = Evaluation::new(self, &survey, Vec::new());
                pages.retain(|page| baseline.lacks_fault_of(page, &evaluation));
            }
            if !pages.is_empty() {
                survey.pages.splice(keys.., pages);
                let regressed = self.regression_in(&survey, surveyor, baseline, url).await;
                if regressed.is_some() {
                    return regressed;
                }
            }
        }
        None
    }

    async fn regression_in(
        &self,
        survey: &Survey,
        surveyor: &Surveyor<'_>,
        baseline: Baseline<'_>,
        url: &Url,
    ) -> Option<Comparison> {
        let evaluation = &Evaluation::new(self, survey, beyond_a_glance());
        let mut whole =
            baseline.compare(&evaluation.judge(url, None, |_| {}, Traffic::default).await);
        Confirming { grading: self, surveyor, evaluation, baseline, url, is_glance: true }
            .settle(&mut whole)
            .await;
        whole.later.score = None;
        (whole.conclusion() == Conclusion::Regressed).then(|| Comparison {
            warnings: vec!["The regression was proved early, so only robots.txt and some pages have been compared so far.".into()],
            disappeared: Vec::new(),
            not_compared: Vec::new(),
            ..whole
        })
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
