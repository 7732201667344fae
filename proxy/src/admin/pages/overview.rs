//! A site at a glance: its score, its open findings, and each agent.

use askama::Template;
use axum::extract::Path;

use super::trend::{self, Point};
use super::words::{self, Worded};
use super::{Frame, next_grade, written};
use crate::admin::agents;
use crate::admin::agents::AgentSummary;
use crate::admin::context::{AdminContext, MultiQuery};
use crate::admin::problem::{ApiResult, Problem};
use crate::audit::SiteAudit;
use crate::model::finding::Finding;
use crate::model::history::{Deploy, Grade, State};
use crate::util::clock::Time;

const TREND_GRADES: usize = 60;
const MAX_FINDINGS: usize = 100;

#[derive(Template)]
#[template(path = "admin/overview.html")]
struct Page {
    frame: Frame,
    url: String,
    is_claimed: bool,
    finished: Option<Grade>,
    /// The newest grade, if it did not finish or has not yet.
    newer: Option<Grade>,
    /// Against the grade before.
    change: i64,
    trend: Vec<Point>,
    next_grade: Option<Time>,
    is_paused: bool,
    deploy: Option<Deploy>,
    findings: Vec<Finding>,
    open: usize,
    /// What the findings are narrowed to, as an alert's labels say it.
    narrowed_to: Vec<String>,
    agents: Vec<AgentSummary>,
    is_store_healthy: bool,
}

pub async fn first(context: AdminContext, query: MultiQuery) -> ApiResult {
    let site =
        context.audit().sites.first().ok_or_else(|| Problem::not_found("there is no site"))?;
    overview(&context, site, &query)
}

pub async fn page(context: AdminContext, Path(site): Path<String>, query: MultiQuery) -> ApiResult {
    overview(&context, context.site(Some(&site))?, &query)
}

fn overview(context: &AdminContext, site: &SiteAudit, query: &MultiQuery) -> ApiResult {
    let history = &site.grades.history;
    let (finished, newest) = (history.finished(TREND_GRADES), history.grades.newest(None, 1).pop());
    let change = finished.first().zip(finished.get(1)).and_then(|(now, last)| now.gain_over(last));
    let (check, agent) = (query.one("check"), query.one("agent"));
    let mut findings = site.findings.by_severity();
    findings.retain(|Finding { key, .. }| {
        check.is_none_or(|check| key.check == check) && agent.is_none_or(|agent| key.agent == agent)
    });
    let open = findings.len();
    findings.truncate(MAX_FINDINGS);
    written(&Page {
        frame: Frame::new(context, site, "Overview", "Overview"),
        url: site.state.route().root().to_string(),
        is_claimed: site.prober.is_claimed(),
        newer: newest.filter(|grade| grade.state != State::Finished),
        change: change.unwrap_or_default(),
        trend: trend::points(&finished),
        finished: finished.first().cloned(),
        next_grade: next_grade(site),
        is_paused: history.summary().is_paused,
        deploy: history.deploys.newest(None, 1).pop(),
        findings,
        open,
        narrowed_to: check
            .into_iter()
            .chain(agent)
            .map(crate::grading::report::escape::line)
            .collect(),
        agents: agents::summaries(site),
        is_store_healthy: context.audit().store.is_healthy(),
    })
}
