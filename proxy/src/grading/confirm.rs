//! Fetches again what seems to have regressed, and lets go of what does not last.

use std::time::Duration;

use crawlsight_catalog::{
    Change, Check, Comparison, Mark, Occurrence, Report, Run, Runner, Traffic, checks,
};
use crawlsight_config::FINDING_CHECKS;
use crawlsight_facts::Refusal;
use crawlsight_gather::crawl::{Beside, Surveyor};
use futures::future::join_all;
use url::Url;

use super::Grading;
use super::evaluation::Evaluation;
use super::gate::{Baseline, beyond_a_glance};

/// A fault on one side of an even split test lasts through this many readings once in 4,096 times.
const PAGE_READINGS: usize = 12;
/// For a check that has already been seen to come and go.
const UNSTEADY_PAGE_READINGS: usize = 20;
/// The first fetches everything, and the others only what the faults are about.
const SITE_READINGS: usize = 10;
/// For a fault that trials show, each of which has itself asked many times.
const SITE_READINGS_AS_AGENTS: usize = 2;
/// For a fault in the times of all pages. Each reading fetches them all, after a pause.
const TIMED_READINGS: usize = 3;
const PAUSE_BEFORE_TIMING: Duration = Duration::from_secs(2);
/// Of one check. After this many flukes, its other pages are taken for flukes too.
const MAX_PAGES_TRIED: usize = 12;
/// Between readings of a page that gives errors, as one does while a release warms up.
const PAUSE_AFTER_AN_ERROR: Duration = Duration::from_secs(1);
const FLUKE: &str = "it was gone when fetched again";
const UNSEEN: &str = "it could not be fetched again";
const UNSTEADY: &str = "it comes and goes, as it would during a rollout";

pub(super) struct Confirming<'a> {
    pub grading: &'a Grading<'a>,
    pub surveyor: &'a Surveyor<'a>,
    pub evaluation: &'a Evaluation<'a>,
    pub baseline: Baseline<'a>,
    pub url: &'a Url,
    pub is_glance: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Seen {
    Again,
    Gone,
    /// In some readings, of a fault too grave to be taken for noise.
    Sometimes,
    /// No further reading could be made.
    Not,
}

impl Confirming<'_> {
    /// Gives the faults that did not last.
    pub async fn settle(&self, comparison: &mut Comparison) -> Vec<Change> {
        let (mut of_pages, mut of_site) = (Vec::new(), Vec::new());
        for id in comparison.regressed_checks() {
            let Some(check) = checks::by_id(id) else { continue };
            let suspects = comparison.regressions().filter(|change| change.check == id).cloned();
            let (paged, whole): (Vec<_>, Vec<_>) = suspects
                .partition(|change| change.path.is_some() && !matches!(check.run, Run::Site(_)));
            let is_unsteady = comparison.disappeared.iter().any(|change| change.check == id);
            of_pages.push(self.on_pages(check, paged, is_unsteady));
            of_site.extend(whole);
        }
        let (of_pages, of_site) = futures::join!(join_all(of_pages), self.on_the_site(of_site));
        let mut dismissed = Vec::new();
        for (suspect, seen) in of_pages.into_iter().flatten().chain(of_site) {
            let note = match seen {
                Seen::Again => continue,
                Seen::Gone => FLUKE,
                Seen::Sometimes => UNSTEADY,
                Seen::Not => UNSEEN,
            };
            comparison.dismiss(note, |change| change.is_at(&suspect));
            let doubt = format!("{}: it seems worse, but {note}", suspect.check);
            if seen != Seen::Gone && !comparison.unmeasured.contains(&doubt) {
                comparison.unmeasured.push(doubt);
            }
            dismissed.push(suspect);
        }
        dismissed
    }

    /// One page on which the fault lasts speaks for the pages after it.
    async fn on_pages(
        &self,
        check: &'static Check,
        suspects: Vec<Change>,
        mut is_unsteady: bool,
    ) -> Vec<(Change, Seen)> {
        let (mut settled, mut last) = (Vec::new(), Seen::Not);
        for (nth, suspect) in suspects.into_iter().enumerate() {
            if !matches!(last, Seen::Again | Seen::Sometimes) && nth < MAX_PAGES_TRIED {
                let readings = match check.run {
                    // A trial has itself asked many times.
                    Run::Trial(_) => 1,
                    _ if is_unsteady => UNSTEADY_PAGE_READINGS,
                    _ => PAGE_READINGS,
                };
                last = self.on_a_page(check, &suspect, readings).await;
                is_unsteady |= last == Seen::Gone;
            }
            settled.push((suspect, last));
        }
        settled
    }

    async fn on_a_page(&self, check: &'static Check, suspect: &Change, readings: usize) -> Seen {
        let beside = match (&check.run, &suspect.agent) {
            (Run::Trial(_), Some(token)) => Beside::Agent(token),
            (Run::Pointer(..) | Run::PageWith(_), _) => Beside::Companions,
            // The order may be in the page's Markdown.
            _ if check.id == checks::business::no_ai_instructions::CHECK.id => Beside::Companions,
            _ => Beside::Nothing,
        };
        let (path, is_grave) =
            (suspect.path.as_deref().unwrap_or("/"), FINDING_CHECKS.contains(&check.id));
        let (mut bad, mut good) = (0, 0);
        for _ in 0..readings {
            let (page, resources) =
                self.surveyor.visit_again(self.evaluation.survey, path, beside).await;
            let found = Runner::page_alone(check, &page, &resources, &self.evaluation.context());
            let is_untried = matches!(beside, Beside::Agent(_)) && page.trials.is_empty();
            if found.iter().any(|found| is_as_bad(found, suspect)) {
                bad += 1;
            } else if !is_untried && !found.iter().any(|found| found.result == Mark::Unmeasured) {
                good += 1;
            }
            if good > 0 && !is_grave {
                return Seen::Gone;
            }
            if page.answer.refusal().is_some_and(Refusal::may_be_passing) {
                tokio::time::sleep(PAUSE_AFTER_AN_ERROR).await;
            }
        }
        match (bad, good) {
            (0, 0) => Seen::Not,
            (0, _) => Seen::Gone,
            (_, 0) => Seen::Again,
            _ => Seen::Sometimes,
        }
    }

    async fn on_the_site(&self, suspects: Vec<Change>) -> Vec<(Change, Seen)> {
        let runs = || suspects.iter().filter_map(|change| Some(&checks::by_id(&change.check)?.run));
        let rests_on_a_trial =
            |change: &Change| change.evidence.as_ref().is_some_and(|it| it.outcome.is_some());
        let as_agents =
            runs().any(|run| matches!(run, Run::Trial(_))) || suspects.iter().any(rests_on_a_trial);
        let is_of = |change: &Change, check: &Check| change.check == check.id;
        let is_timed = suspects.iter().any(|it| is_of(it, &checks::business::performance::CHECK));
        let needs_no_survey = suspects.iter().all(|it| is_of(it, &checks::robots::pages::CHECK));
        let sums_up_pages = runs().any(|run| !matches!(run, Run::Site(_)));
        let earlier =
            suspects.iter().filter_map(|change| self.baseline.report.check(&change.check));
        let evidence = suspects.iter().flat_map(|change| &change.evidence);
        let evidence = evidence.chain(earlier.flat_map(|check| &check.evidence));
        let urls: Vec<Url> = evidence.filter_map(|evidence| evidence.url.parse().ok()).collect();

        let mut settled: Vec<_> = suspects.into_iter().map(|change| (change, Seen::Not)).collect();
        let readings = match (sums_up_pages, is_timed, as_agents) {
            (true, false, _) => 1,
            (_, true, _) => TIMED_READINGS,
            (_, _, true) => SITE_READINGS_AS_AGENTS,
            _ => SITE_READINGS,
        };
        for nth in 0..readings {
            if settled.iter().all(|(_, seen)| *seen == Seen::Gone) {
                break;
            }
            if is_timed {
                tokio::time::sleep(PAUSE_BEFORE_TIMING).await;
            }
            let is_narrow = !is_timed && (nth > 0 || needs_no_survey);
            let report =
                self.grade_again(is_narrow.then_some(&urls), as_agents, sums_up_pages).await;
            let again = self.baseline.compare(&report);
            for (suspect, seen) in settled.iter_mut().filter(|(_, seen)| *seen != Seen::Gone) {
                let result = report.check(&suspect.check).map(|check| check.result);
                if again.regressions().any(|change| change.is_at(suspect)) {
                    *seen = Seen::Again;
                } else if result != Some(Mark::Unmeasured) {
                    *seen = Seen::Gone;
                }
            }
        }
        settled
    }

    async fn grade_again(&self, urls: Option<&[Url]>, as_agents: bool, in_full: bool) -> Report {
        let (survey, left_out) = match self.is_glance {
            true => (self.surveyor.glance(as_agents).await, beyond_a_glance()),
            false => {
                (self.surveyor.gather_again(urls, as_agents).await, self.grading.left_out.clone())
            }
        };
        let further = in_full.then_some(self.surveyor);
        Evaluation::new(self.grading, &survey, left_out)
            .judge(self.url, further, |_| {}, Traffic::default)
            .await
    }
}

fn is_as_bad(found: &Occurrence, suspect: &Change) -> bool {
    let is_worse = match (suspect.before, found.result) {
        // It was a fault before, and has come to shut agents out.
        (before, _) if before == suspect.after => found.shuts_out,
        (Some(Mark::Partial), result) => result == Mark::Fail,
        (_, result) => result.is_fault(),
    };
    is_worse && found.agent == suspect.agent
}
