//! What is known of the sites now.

use axum::Json;
use axum::body::Bytes;
use axum::extract::Path;
use serde::Deserialize;
use serde_json::{Value, json};

use super::json_body;
use crate::admin::agents;
use crate::admin::context::{AdminContext, MultiQuery};
use crate::admin::problem::ApiResult;
use crate::admin::ranking::Ranking;
use crate::audit::SiteAudit;
use crate::grading::history::Counts;
use crate::util::clock::{self, Time};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Schedule {
    paused: bool,
}

pub async fn list(context: AdminContext) -> Json<Value> {
    let sites: Vec<_> = context.audit().sites.iter().map(|site| written(site)).collect();
    Json(json!({ "sites": sites }))
}

pub async fn set_schedule(
    context: AdminContext,
    Path(site): Path<String>,
    body: Bytes,
) -> ApiResult<Json<Value>> {
    let (site, Schedule { paused }) = (context.site(Some(&site))?, json_body(&body)?);
    site.grades.set_paused(paused);
    Ok(Json(written(site)))
}

pub async fn findings(context: AdminContext, query: MultiQuery) -> ApiResult<Json<Value>> {
    let mut listed = Vec::new();
    for site in context.sites(query.one("site"))? {
        listed
            .extend(site.findings.by_severity().iter().map(|finding| finding.to_json(site.name())));
    }
    Ok(Json(json!({ "findings": listed })))
}

pub async fn agents(context: AdminContext, query: MultiQuery) -> ApiResult<Json<Value>> {
    let agents: Vec<_> =
        context.sites(query.one("site"))?.into_iter().flat_map(agents::summaries).collect();
    Ok(Json(json!({ "agents": agents })))
}

pub async fn agent(context: AdminContext, Path(token): Path<String>) -> ApiResult<Json<Value>> {
    let agent = context.agent(&token)?;
    let sites: Vec<_> =
        context.audit().sites.iter().map(|site| agents::summary(site, agent)).collect();
    Ok(Json(json!({
        "agent": agent.token,
        "operator": agent.operator,
        "purpose": agent.purpose.label(),
        "user_agent": agent.user_agent,
        "obeys_robots": agent.obeys.label(),
        "robots_only": agent.robots_only,
        "robots_fallback": agent.robots_fallback,
        "verification": {"feeds": agent.feeds, "reverse_dns": agent.reverse_dns, "signer": agent.signer},
        "sites": sites,
    })))
}

pub async fn prompt(context: AdminContext, query: MultiQuery) -> ApiResult<Json<Value>> {
    Ok(Json(json!({ "prompt": context.prompt(&query)?.1 })))
}

pub async fn peers(context: AdminContext) -> Json<Ranking> {
    Json(Ranking::of(context.audit()))
}

pub async fn settings(context: AdminContext) -> Json<Value> {
    Json(context.settings())
}

pub async fn stats(context: AdminContext) -> Json<Value> {
    let sites = &context.audit().sites;
    let counts: Vec<Counts> =
        sites.iter().map(|site| site.grades.history.summary().counts).collect();
    let mut stats = json!(counts.iter().copied().sum::<Counts>());
    stats["claimed"] = json!(sites.iter().filter(|site| site.prober.is_claimed()).count());
    stats["sites"] =
        sites.iter().zip(counts).map(|(site, its)| (site.name(), json!(its))).collect();
    Json(stats)
}

fn written(site: &SiteAudit) -> Value {
    let history = &site.grades.history;
    json!({
        "name": site.name(),
        "url": site.state.route().root(),
        "claimed": site.prober.is_claimed(),
        "paused": history.summary().is_paused,
        "next_grade_at": site.grader.next_grade_at().map(|millis| Time(clock::now().max(millis / 1000))),
        "findings": site.findings.all().len(),
        "last_finished": history.finished(1).pop(),
        "baseline": history.baseline().map(|grade| grade.id),
    })
}
