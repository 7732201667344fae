//! A site at a glance: what is wrong now, its traffic, each agent, and its score.

use askama::Template;
use axum::extract::Path;

use super::figures::Figure;
use super::frame::{Frame, Tab};
use super::incidents::Listed;
use super::traffic::{self, Glance};
use super::trend::{self, Point};
use super::words::{self, Worded};
use super::{caveats, next_grade, site_or_first, written};
use crate::admin::agents::{self, AgentSummary};
use crate::admin::context::{AdminContext, MultiQuery};
use crate::admin::log_sources::{self, LogSourceSummary};
use crate::admin::problem::ApiResult;
use crate::audit::SiteAudit;
use crate::grading::report::escape;
use crate::grading::report::score::Tone;
use crate::model::agent_status::AgentStatus;
use crate::model::finding::{Confidence, Finding};
use crate::model::history::{Deploy, Grade, State};
use crate::model::incident::Incident;
use crate::util::clock::Time;

const TREND_GRADES: usize = 60;
const MAX_FINDINGS: usize = 100;
const MAX_INCIDENTS: usize = 20;
/// The newest, among which the last to close is sought.
const CLOSED_READ: usize = 10;

#[derive(Template)]
#[template(path = "admin/overview.html")]
struct Page {
    frame: Frame,
    url: String,
    is_claimed: bool,
    now: Now,
    findings: Findings,
    traffic: Glance,
    visitors: Vec<AgentSummary>,
    /// The agents that have never come, with a known fault and with none.
    shut_out: Vec<AgentSummary>,
    absent: Vec<AgentSummary>,
    logs: Vec<LogSourceSummary>,
    readiness: Readiness,
}

struct Now {
    headline: String,
    tone: Tone,
    is_unreachable: bool,
    open: Vec<Listed<'static>>,
    last_closed: Option<Incident>,
    caveats: Vec<String>,
}

struct Findings {
    listed: Vec<Finding>,
    matching: usize,
    open: usize,
    /// As an alert's labels say it.
    narrowed_to: Vec<String>,
}

struct Readiness {
    finished: Option<Grade>,
    /// The newest grade, if it did not finish or has not yet.
    newer: Option<Grade>,
    /// Against the grade before.
    change: i64,
    /// What has happened since the grade, that its score does not know of.
    outdated_by: Option<&'static str>,
    trend: Vec<Point>,
    next: Option<Time>,
    is_paused: bool,
    deploy: Option<Deploy>,
}

pub async fn first(context: AdminContext, query: MultiQuery) -> ApiResult {
    overview(&context, site_or_first(&context, "")?, &query)
}

pub async fn page(context: AdminContext, Path(site): Path<String>, query: MultiQuery) -> ApiResult {
    overview(&context, context.site(Some(&site))?, &query)
}

fn overview(context: &AdminContext, site: &SiteAudit, query: &MultiQuery) -> ApiResult {
    let now = Now::of(site);
    let (visitors, absent): (_, Vec<_>) =
        agents::summaries(site).into_iter().partition(|it| it.last_seen.is_some());
    let (absent, shut_out) = absent
        .into_iter()
        .partition(|it| matches!(it.reality, AgentStatus::Unseen | AgentStatus::Disallowed));
    written(&Page {
        frame: Frame::new(context, site, Tab::Overview, "Overview").live(),
        url: site.state.route().root().to_string(),
        is_claimed: site.prober.is_claimed(),
        findings: Findings::of(site, query),
        traffic: traffic::glance(site, None)?,
        visitors,
        shut_out,
        absent,
        logs: log_sources::of_site(&context.backend, site),
        readiness: Readiness::of(site, &now),
        now,
    })
}

impl Now {
    fn of(site: &SiteAudit) -> Self {
        let (open, is_unreachable) = (site.incidents.open(), site.state.is_unreachable());
        let is_confirmed = open.iter().any(|it| it.confidence == Confidence::Confirmed);
        let (headline, tone) = match open.len() {
            _ if is_unreachable => ("The site does not answer".into(), Tone::Bad),
            0 => ("No incident is open".into(), Tone::Good),
            count if is_confirmed => (count.of("open incident"), Tone::Bad),
            count => (count.of("suspected incident"), Tone::Middling),
        };
        let closed = site.incidents.table().newest(Some("closed"), CLOSED_READ);
        let open = open.into_iter().take(MAX_INCIDENTS);
        Self {
            headline,
            tone,
            is_unreachable,
            open: open.map(|incident| Listed { site: None, incident }).collect(),
            last_closed: closed.into_iter().max_by_key(|it| it.closed),
            caveats: caveats::of_audit(site),
        }
    }
}

impl Findings {
    fn of(site: &SiteAudit, query: &MultiQuery) -> Self {
        let (check, agent) = (query.one("check"), query.one("agent"));
        let is =
            |asked: Option<&str>, own: &str| asked.is_none_or(|it| it.eq_ignore_ascii_case(own));
        let mut listed = site.findings.by_severity();
        let open = listed.len();
        listed.retain(|Finding { key, .. }| is(check, &key.check) && is(agent, &key.agent));
        let matching = listed.len();
        listed.truncate(MAX_FINDINGS);
        let narrowed_to = check.into_iter().chain(agent).map(escape::line).collect();
        Self { listed, matching, open, narrowed_to }
    }
}

impl Readiness {
    fn of(site: &SiteAudit, now: &Now) -> Self {
        let history = &site.grades.history;
        let finished = history.finished(TREND_GRADES);
        let change =
            finished.first().zip(finished.get(1)).and_then(|(it, last)| it.gain_over(last));
        let outdated_by = finished.first().and_then(|grade| {
            let closed = now.last_closed.as_ref().and_then(|it| it.closed);
            match now.open.iter().any(|it| Some(it.incident.proved) > grade.ended_at) {
                true => Some("An incident has opened"),
                false => (closed >= grade.ended_at).then_some("An incident has closed"),
            }
        });
        Self {
            newer: history.grades.newest(None, 1).pop().filter(|it| it.state != State::Finished),
            change: change.unwrap_or_default(),
            outdated_by,
            trend: trend::points(&finished),
            finished: finished.into_iter().next(),
            next: next_grade(site),
            is_paused: history.summary().is_paused,
            deploy: history.deploys.newest(None, 1).pop(),
        }
    }

    fn tone(&self) -> &'static str {
        let current = self.finished.as_ref().filter(|_| self.outdated_by.is_none());
        words::tone_of(&current.and_then(|grade| grade.score))
    }
}
