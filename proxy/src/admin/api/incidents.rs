//! Incidents, open and closed.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::{Path, Query};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::MAX_ROWS;
use crate::admin::context::AdminContext;
use crate::admin::problem::{ApiResult, Problem};
use crate::admin::traffic::exposure::{self, Exposure};
use crate::model::incident::{IncidentJson, Member};
use crate::store::excusing_reads;

const USUAL_LIMIT: usize = 100;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    /// Which site, if there are several.
    site: Option<String>,
    /// By default both.
    #[schemars(extend("enum" = ["open", "closed"]))]
    state: Option<String>,
    /// Gives only the rows that are older than the one with this id.
    before: Option<u64>,
    /// The most rows for each site.
    #[schemars(range(min = 1, max = MAX_ROWS), extend("default" = USUAL_LIMIT))]
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Incidents {
    incidents: Vec<IncidentJson>,
    /// The store cannot be read, so closed incidents are missing.
    partial: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct IncidentDetail {
    #[serde(flatten)]
    incident: IncidentJson,
    /// By id.
    findings: BTreeMap<String, Member>,
    exposure: Vec<Exposure>,
}

pub async fn list(
    context: AdminContext,
    Query(filter): Query<Filter>,
) -> ApiResult<Json<Incidents>> {
    let (state, limit) = (filter.state.as_deref(), filter.limit.unwrap_or(USUAL_LIMIT));
    if !matches!(state, None | Some("open" | "closed")) {
        return Err(Problem::bad_request("`state` must be open or closed"));
    }
    if !(1..=MAX_ROWS).contains(&limit) {
        return Err(Problem::bad_request(format!("`limit` must be 1 to {MAX_ROWS}")));
    }
    let (mut incidents, mut partial) = (Vec::new(), false);
    for site in context.sites(filter.site.as_deref())? {
        let before = filter.before.unwrap_or(u64::MAX);
        let (mut page, is_whole) =
            excusing_reads(|| site.incidents.table().page(before, state, limit));
        if !is_whole {
            partial |= state != Some("open");
            page.retain(|incident| incident.closed.is_some());
            let open = site
                .incidents
                .open()
                .into_iter()
                .filter(|it| it.id < before && state != Some("closed"));
            page.extend(open.take(limit - page.len()));
        }
        incidents.extend(page.iter().map(|incident| incident.to_json(site.name())));
    }
    incidents.sort_by_key(|incident| std::cmp::Reverse(incident.id));
    Ok(Json(Incidents { incidents, partial }))
}

pub async fn one(context: AdminContext, Path(id): Path<u64>) -> ApiResult<Json<IncidentDetail>> {
    let (site, incident) = context.find(id, |site| site.incidents.table().get(id))?;
    let exposure = exposure::of(site, &incident);
    Ok(Json(IncidentDetail {
        incident: incident.to_json(site.name()),
        findings: incident.members,
        exposure,
    }))
}
