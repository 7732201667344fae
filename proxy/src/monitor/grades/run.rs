//! One grade of a site's origin, with what the monitor knows.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crawlsight_catalog::checks::access::{agent_access, content_parity};
use crawlsight_catalog::{Comparison, Conclusion, Judgement, Mark, Report, Traffic, Vantage};
use crawlsight_config::FINDING_CHECKS;
use crawlsight_facts::outcome::Outcome as Answered;
use crawlsight_facts::survey::Visit;
use crawlsight_facts::trust::EndpointRecord;
use crawlsight_gather::Steady;
use crawlsight_gather::sources::Contact;
use crawlsight_gather::survey::plain_links;
use tokio::task::block_in_place;

use super::Order;
use crate::clock::Time;
use crate::findings::{Closer, Confidence, Finding};
use crate::grading::{Baseline, Grading, ran_out_of_time};
use crate::history::{Coverage, Grade, State};
use crate::monitor::SiteMonitor;

pub(super) struct Outcome {
    pub grade: Grade,
    pub report: Option<Report>,
    pub comparison: Option<Comparison>,
}

impl SiteMonitor {
    pub(super) async fn grade(&self, order: &Order) -> Outcome {
        let pace = Steady::new(
            Some(self.all_settings.grade.fetches_per_second),
            self.all_settings.grade.time_budget,
        );
        let fetcher = self.fetchers.none.paced(Arc::new(pace));
        let pin = self.view.load().pin.clone();
        let mut probes = self.probes();
        let doubted = [agent_access::CHECK.id, content_parity::CHECK.id];
        probes.retain(|probe| {
            !doubted.iter().any(|check| self.overruled.contains(check, &probe.agent.token))
        });
        let contact = if order.deploy.is_some() { Contact::CacheOnly } else { Contact::Allowed };
        let grading = Grading {
            settings: &self.all_settings,
            site: self.settings(),
            pinned: pin.as_ref().map(|pin| &*pin.robots),
            vantage: Vantage::Origin,
            left_out: Vec::new(),
            fetcher: &fetcher,
            probes,
            sources: Some((&self.sources, contact)),
            records: block_in_place(|| self.endpoint_records()).unwrap_or_default(),
        };
        let met_sign_in = AtomicBool::new(false);
        let visited = |page: &Visit| {
            met_sign_in.fetch_or(page.is_key && asks_to_sign_in(page), Ordering::Relaxed);
            plain_links(&fetcher, page).for_each(|link| self.public.add_link(&link));
        };
        let traffic = || {
            let scoring = Grade { state: State::Scoring, ..order.grade.clone() };
            block_in_place(|| {
                self.grades.history.grades.put(&scoring);
                self.grades.desk.lock().active = Some(scoring);
            });
            self.traffic(order.grade.deploy.as_ref().map(|marker| marker.at))
        };
        let (url, earlier) = (self.route().root(), block_in_place(|| self.baseline_for(order)));
        let (report, comparison) = match &earlier {
            Some(report) => {
                let rubric = report.rubrics.first().map_or("", |first| &first.id);
                let baseline = Baseline { report, rubric };
                self.announce_early(order, &grading.glance(baseline, url).await);
                let (report, comparison) = grading.against(baseline, url, visited, traffic).await;
                (report, Some(comparison))
            }
            None => (grading.run(url, visited, traffic).await, None),
        };
        let coverage =
            if ran_out_of_time(&report) { Coverage::OutOfTime } else { Coverage::Complete };
        let needs_sign_in = met_sign_in.into_inner() && report.unmeasured.is_some();
        let failure = if needs_sign_in { State::SignInRequired } else { State::Failed };
        let grade = order.grade.clone().scored(&report, coverage, failure);
        Outcome { grade, report: Some(report), comparison }
    }

    fn endpoint_records(&self) -> Option<Vec<EndpointRecord>> {
        let history = &self.grades.history;
        Some(history.report(history.finished(1).pop()?.id)?.endpoints)
    }

    fn baseline_for(&self, order: &Order) -> Option<Report> {
        let deploy = order.deploy.as_ref().filter(|deploy| !deploy.accept)?;
        self.grades.history.report(deploy.baseline?)
    }

    /// A regression on a key page need not wait for the rest of the grade.
    fn announce_early(&self, order: &Order, glance: &Comparison) {
        block_in_place(|| {
            let _desk = self.grades.desk.lock();
            let pending = self.grades.history.pending_deploy();
            let deploy = pending.filter(|deploy| deploy.grade == Some(order.grade.id));
            if let Some(deploy) = deploy.filter(|_| glance.conclusion() == Conclusion::Regressed) {
                self.judge_deploy(deploy, glance);
            }
        });
    }

    /// What a replay can show, the grade after a deploy has just seen for itself.
    fn traffic(&self, deployed_at: Option<Time>) -> Traffic {
        let was_judged = |check: &&str| {
            [Mark::Pass, Mark::Fail].iter().any(|result| self.live_checks(check, *result).get() > 0)
        };
        // The grade has just judged robots.txt and the key pages for itself.
        let from_traffic = |open: &Finding| {
            let is_from_before = deployed_at.is_some_and(|at| open.last_seen <= at.0);
            let is_seen_afresh = ["robots-policy", "robots-health", "indexable"]
                .contains(&&*open.key.check)
                || (is_from_before && !matches!(open.closer, Closer::Traffic | Closer::AnyTraffic));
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
            judged: FINDING_CHECKS.into_iter().filter(was_judged).map(str::to_owned).collect(),
            failures: failures.chain(self.live_payments.failures()).collect(),
        }
    }
}

fn asks_to_sign_in(page: &Visit) -> bool {
    let refusal = page.answer.refusal();
    refusal.is_some_and(|refusal| {
        refusal.status == Some(401) || refusal.outcome == Answered::Redirected
    })
}
