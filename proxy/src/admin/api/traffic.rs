//! The record of traffic.

use axum::Json;
use axum::extract::Query;
use axum::response::IntoResponse;
use schemars::JsonSchema;
use serde::Serialize;

use super::csv::{self, cell};
use super::json::JsonBody;
use crate::admin::context::AdminContext;
use crate::admin::problem::ApiResult;
use crate::admin::traffic::coverage;
use crate::admin::traffic::dead_ends::{self, DeadEnd};
use crate::admin::traffic::patience::{self, Patience};
use crate::admin::traffic::policy_trial::{PolicyTrial, Proposal};
use crate::admin::traffic::referrals::{self, Referrals};
use crate::admin::traffic::table::{self, TrafficRow};
use crate::admin::traffic::{Format, Range};

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Rows<T> {
    rows: Vec<T>,
}

pub async fn table(context: AdminContext, Query(question): Query<table::Question>) -> ApiResult {
    let rows = question.answer(context.site(question.site.as_deref())?)?;
    if question.format != Some(Format::Csv) {
        return Ok(Json(Rows { rows }).into_response());
    }
    let key = question.by.unwrap_or_default().label();
    let mut names =
        vec![key, "requests", "bytes", "p50_ms", "p95_ms", "total_ms", "html", "markdown"];
    names.extend((question.compare == Some(true)).then_some("previous_requests"));
    let cells = |row: &TrafficRow| {
        [
            row.name().to_owned(),
            row.requests.to_string(),
            row.bytes.to_string(),
            cell(row.p50_ms),
            cell(row.p95_ms),
            row.total_ms.to_string(),
            row.html.to_string(),
            row.markdown.to_string(),
            cell(row.previous_requests),
        ]
    };
    csv::reply(&names, rows.iter().map(cells))
}

pub async fn coverage(
    context: AdminContext,
    Query(question): Query<coverage::Question>,
) -> ApiResult {
    let coverage = question.answer(context.site(question.site.as_deref())?)?;
    match question.format {
        Some(Format::Csv) => csv::reply(&["never"], coverage.never.into_iter().map(|path| [path])),
        _ => Ok(Json(coverage).into_response()),
    }
}

pub async fn referrals(
    context: AdminContext,
    Query(question): Query<referrals::Question>,
) -> ApiResult {
    let rows = question.answer(context.site(question.site.as_deref())?)?;
    let cells = |it: &Referrals| {
        [
            it.assistant.into(),
            it.visits.to_string(),
            it.crawls.to_string(),
            it.crawls_per_visit.to_string(),
        ]
    };
    match question.format {
        Some(Format::Csv) => csv::reply(
            &["assistant", "visits", "crawls", "crawls_per_visit"],
            rows.iter().map(cells),
        ),
        _ => Ok(Json(Rows { rows }).into_response()),
    }
}

pub async fn dead_ends(
    context: AdminContext,
    Query(question): Query<dead_ends::Question>,
) -> ApiResult {
    let rows = question.answer(context.site(question.site.as_deref())?)?;
    let cells = |it: &DeadEnd| [it.path.clone(), it.requests.to_string(), cell(it.likely.as_ref())];
    match question.format {
        Some(Format::Csv) => csv::reply(&["path", "requests", "likely"], rows.iter().map(cells)),
        _ => Ok(Json(Rows { rows }).into_response()),
    }
}

pub async fn patience(
    context: AdminContext,
    Query(question): Query<referrals::Question>,
) -> ApiResult {
    let range = Range::parse(question.since.as_deref(), question.until.as_deref())?;
    let rows = patience::of(context.site(question.site.as_deref())?, range);
    let cells = |it: &Patience| [it.agent.clone(), it.abandoned.to_string(), cell(it.waits_ms)];
    match question.format {
        Some(Format::Csv) => {
            csv::reply(&["agent", "abandoned", "waits_ms"], rows.iter().map(cells))
        }
        _ => Ok(Json(Rows { rows }).into_response()),
    }
}

pub async fn try_policy(
    context: AdminContext,
    JsonBody(proposal): JsonBody<Proposal>,
) -> ApiResult<Json<PolicyTrial>> {
    Ok(Json(proposal.try_on(context.site(proposal.site.as_deref())?)?))
}
