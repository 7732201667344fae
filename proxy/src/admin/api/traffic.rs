//! The record of traffic.

use axum::Json;
use axum::extract::Query;
use axum::response::IntoResponse;
use http::StatusCode;
use http::header::CONTENT_TYPE;
use schemars::JsonSchema;
use serde::Serialize;

use super::json::JsonBody;
use crate::admin::context::AdminContext;
use crate::admin::problem::{ApiResult, Problem};
use crate::admin::traffic::Range;
use crate::admin::traffic::coverage::{self, Coverage};
use crate::admin::traffic::dead_ends::{self, DeadEnd};
use crate::admin::traffic::patience::{self, Patience};
use crate::admin::traffic::policy_trial::{PolicyTrial, Proposal};
use crate::admin::traffic::referrals::{self, Referrals};
use crate::admin::traffic::table::{self, Format};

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
    let csv = table::to_csv(question.by.unwrap_or_default(), &rows);
    let csv = csv.map_err(|error| Problem::new(StatusCode::INTERNAL_SERVER_ERROR, error))?;
    Ok(([(CONTENT_TYPE, "text/csv; charset=utf-8")], csv).into_response())
}

pub async fn coverage(
    context: AdminContext,
    Query(question): Query<coverage::Question>,
) -> ApiResult<Json<Coverage>> {
    Ok(Json(question.answer(context.site(question.site.as_deref())?)?))
}

pub async fn referrals(
    context: AdminContext,
    Query(question): Query<referrals::Question>,
) -> ApiResult<Json<Rows<Referrals>>> {
    Ok(Json(Rows { rows: question.answer(context.site(question.site.as_deref())?)? }))
}

pub async fn dead_ends(
    context: AdminContext,
    Query(question): Query<dead_ends::Question>,
) -> ApiResult<Json<Rows<DeadEnd>>> {
    Ok(Json(Rows { rows: question.answer(context.site(question.site.as_deref())?)? }))
}

pub async fn patience(
    context: AdminContext,
    Query(question): Query<referrals::Question>,
) -> ApiResult<Json<Rows<Patience>>> {
    let range = Range::parse(question.since.as_deref(), question.until.as_deref())?;
    Ok(Json(Rows { rows: patience::of(context.site(question.site.as_deref())?, range) }))
}

pub async fn try_policy(
    context: AdminContext,
    JsonBody(proposal): JsonBody<Proposal>,
) -> ApiResult<Json<PolicyTrial>> {
    Ok(Json(proposal.try_on(context.site(proposal.site.as_deref())?)?))
}
