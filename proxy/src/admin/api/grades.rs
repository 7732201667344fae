//! Grades, their comparison, and disputes.

use axum::Json;
use axum::body::Bytes;
use axum::extract::{Path, Query};
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use http::header::CONTENT_TYPE;
use serde::Deserialize;
use serde_json::json;

use super::{Paging, json_body};
use crate::admin::context::{AdminContext, MultiQuery};
use crate::admin::problem::ApiResult;
use crate::audit::SiteAudit;
use crate::grading::report::changes::Concluded;
use crate::model::history::Grade;

const MAX_WITH_REPORTS: usize = 100;
pub const MAX_ROWS: usize = 1000;

#[derive(Deserialize)]
pub struct Brevity {
    #[serde(default)]
    brief: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct GradeRequest {
    site: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DisputeRequest {
    site: Option<String>,
    grade: Option<u64>,
    check: String,
    reason: String,
}

pub async fn list(
    context: AdminContext,
    Query(paging): Query<Paging>,
    Query(Brevity { brief }): Query<Brevity>,
) -> ApiResult {
    let most = if brief { MAX_ROWS } else { MAX_WITH_REPORTS };
    let rows = paging.rows(&context, |history| &history.grades, most)?;
    let rows: Vec<_> = rows.iter().map(|(site, grade)| written(site, grade, brief)).collect();
    Ok(json_text(format!("{{\"grades\":[{}]}}", rows.join(","))))
}

pub async fn one(
    context: AdminContext,
    Path(id): Path<u64>,
    Query(Brevity { brief }): Query<Brevity>,
) -> ApiResult {
    let (site, grade) = context.grade(id)?;
    Ok(json_text(written(site, &grade, brief)))
}

pub async fn start(context: AdminContext, body: Bytes) -> ApiResult {
    let GradeRequest { site } = json_body(&body)?;
    let (grade, is_new) = context.start_grade(context.site(site.as_deref())?)?;
    Ok((if is_new { StatusCode::ACCEPTED } else { StatusCode::OK }, Json(grade)).into_response())
}

pub async fn delete(context: AdminContext, Path(id): Path<u64>) -> ApiResult<StatusCode> {
    context.delete_grade(id).map(|_| StatusCode::NO_CONTENT)
}

pub async fn compare(context: AdminContext, query: MultiQuery) -> ApiResult {
    Ok(Json(Concluded::of(&context.compare(&query)?.1)).into_response())
}

pub async fn disputes(context: AdminContext, Query(paging): Query<Paging>) -> ApiResult {
    let rows = paging.rows(&context, |history| &history.disputes, MAX_ROWS)?;
    let disputes: Vec<_> = rows.into_iter().map(|(_, dispute)| dispute).collect();
    Ok(Json(json!({ "disputes": disputes })).into_response())
}

pub async fn dispute(context: AdminContext, body: Bytes) -> ApiResult {
    let DisputeRequest { site, grade, check, reason } = json_body(&body)?;
    let site = match (site, grade) {
        (None, Some(id)) => context.grade(id)?.0,
        (site, _) => context.site(site.as_deref())?,
    };
    Ok((StatusCode::ACCEPTED, Json(context.dispute(site, grade, &check, &reason)?)).into_response())
}

/// One object with the record's fields and the report's. The report is spliced in unparsed, since
/// it is a thousand times the larger.
fn written(site: &SiteAudit, grade: &Grade, brief: bool) -> String {
    let record = json!(grade).to_string();
    let report = (!brief).then(|| site.grades.history.grades.attachment(grade.id)).flatten();
    match record.strip_suffix('}').zip(report.as_deref().and_then(|json| json.strip_prefix('{'))) {
        Some((record, report)) => format!("{record},{report}"),
        None => record,
    }
}

fn json_text(json: String) -> Response {
    ([(CONTENT_TYPE, "application/json")], json).into_response()
}
