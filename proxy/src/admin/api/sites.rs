//! What is known of the sites now.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::Path;
use crawlsight_config::Obeys;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::json::{JsonBody, Object};
use crate::admin::agents;
use crate::admin::agents::AgentSummary;
use crate::admin::context::{AdminContext, MultiQuery};
use crate::admin::fix_prompt::FixPrompt;
use crate::admin::log_sources::{self, LogSourceSummary};
use crate::admin::problem::ApiResult;
use crate::admin::ranking::Ranking;
use crate::audit::SiteAudit;
use crate::grading::history::Counts;
use crate::model::finding::FindingJson;
use crate::model::history::Grade;
use crate::util::clock::{self, Time};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Schedule {
    /// Whether scheduled grades are paused.
    paused: bool,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Sites {
    sites: Vec<Site>,
}

#[derive(Serialize, JsonSchema)]
pub struct Site {
    name: String,
    url: String,
    claimed: bool,
    paused: bool,
    next_grade_at: Option<Time>,
    findings: usize,
    last_finished: Option<Grade>,
    /// The grade that the next deploy is compared with.
    baseline: Option<u64>,
    /// The name of the replica that leads it. Null with SQLite, and while none does.
    leader: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Findings {
    findings: Vec<FindingJson>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Agents {
    agents: Vec<AgentSummary>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct LogSources {
    sources: Vec<LogSourceSummary>,
}

#[derive(Serialize, JsonSchema)]
pub struct Agent {
    agent: String,
    operator: String,
    purpose: &'static str,
    user_agent: Option<String>,
    #[schemars(extend("enum" = Obeys::ALL.map(Obeys::label)))]
    obeys_robots: &'static str,
    robots_only: bool,
    robots_fallback: Option<String>,
    verification: Verification,
    sites: Vec<AgentSummary>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
struct Verification {
    addresses: Vec<String>,
    feeds: Vec<String>,
    reverse_dns: Vec<String>,
    signer: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Prompt {
    /// Null if there is nothing to fix.
    prompt: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Stats {
    #[serde(flatten)]
    total: Counts,
    claimed: usize,
    sites: BTreeMap<String, Counts>,
}

pub async fn list(context: AdminContext) -> Json<Sites> {
    Json(Sites { sites: context.audit().sites.iter().map(|site| Site::of(site)).collect() })
}

pub async fn set_schedule(
    context: AdminContext,
    Path(site): Path<String>,
    body: ApiResult<JsonBody<Schedule>>,
) -> ApiResult<Json<Site>> {
    let (site, JsonBody(Schedule { paused })) = (context.site(Some(&site))?, body?);
    context.set_paused(site, paused)?;
    Ok(Json(Site::of(site)))
}

pub async fn findings(context: AdminContext, query: MultiQuery) -> ApiResult<Json<Findings>> {
    let mut findings = Vec::new();
    for site in context.sites(query.one("site"))? {
        findings.extend(
            site.findings
                .by_severity()
                .iter()
                .map(|it| it.to_json(site.name(), site.incidents.of_finding(it))),
        );
    }
    Ok(Json(Findings { findings }))
}

pub async fn agents(context: AdminContext, query: MultiQuery) -> ApiResult<Json<Agents>> {
    let agents =
        context.sites(query.one("site"))?.into_iter().flat_map(agents::summaries).collect();
    Ok(Json(Agents { agents }))
}

pub async fn agent(context: AdminContext, Path(token): Path<String>) -> ApiResult<Json<Agent>> {
    let agent = context.agent(&token)?;
    Ok(Json(Agent {
        agent: agent.token.clone(),
        operator: agent.operator.clone(),
        purpose: agent.purpose.label(),
        user_agent: agent.user_agent.clone(),
        obeys_robots: agent.obeys.label(),
        robots_only: agent.robots_only,
        robots_fallback: agent.robots_fallback.clone(),
        verification: Verification {
            addresses: agent.addresses.iter().map(ToString::to_string).collect(),
            feeds: agent.feeds.iter().map(ToString::to_string).collect(),
            reverse_dns: agent.reverse_dns.clone(),
            signer: agent.signer.as_ref().map(ToString::to_string),
        },
        sites: context.audit().sites.iter().map(|site| agents::summary(site, agent)).collect(),
    }))
}

pub async fn log_sources(context: AdminContext, query: MultiQuery) -> ApiResult<Json<LogSources>> {
    let sites = context.sites(query.one("site"))?.into_iter();
    let sources = sites.flat_map(|site| log_sources::of_site(&context.backend, site)).collect();
    Ok(Json(LogSources { sources }))
}

pub async fn prompt(context: AdminContext, query: MultiQuery) -> ApiResult<Json<Prompt>> {
    Ok(Json(Prompt { prompt: FixPrompt::of(&context, &query)?.text }))
}

pub async fn peers(context: AdminContext) -> Json<Ranking> {
    Json(Ranking::of(context.audit()))
}

pub async fn settings(context: AdminContext) -> Json<Object> {
    Json(Object(context.settings()))
}

pub async fn stats(context: AdminContext) -> Json<Stats> {
    let all = &context.audit().sites;
    let counts = all.iter().map(|site| (site.name().into(), site.grades.history.summary().counts));
    let sites: BTreeMap<_, _> = counts.collect();
    let claimed = all.iter().filter(|site| site.prober.is_claimed()).count();
    Json(Stats { total: sites.values().copied().sum(), claimed, sites })
}

impl Site {
    fn of(site: &SiteAudit) -> Self {
        let history = &site.grades.history;
        Self {
            name: site.name().to_owned(),
            url: site.state.route().root().to_string(),
            claimed: site.prober.is_claimed(),
            paused: history.summary().is_paused,
            next_grade_at: site
                .grader
                .next_grade_at()
                .map(|millis| Time(clock::now().max(millis / 1000))),
            findings: site.findings.all().len(),
            last_finished: history.finished(1).pop(),
            baseline: history.baseline().map(|grade| grade.id),
            leader: site.store().lease().and_then(|lease| lease.standing().leader),
        }
    }
}
