//! Grades, their comparison, and disputes.

use axum::Json;
use axum::extract::{Path, Query};
use http::StatusCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::json::{JsonBody, JsonText};
use super::{MAX_ROWS, Paging};
use crate::admin::context::{AdminContext, MultiQuery};
use crate::admin::problem::ApiResult;
use crate::audit::SiteAudit;
use crate::grading::report::changes::Concluded;
use crate::model::history::{Dispute, Grade};

const MAX_WITH_REPORTS: usize = 100;

#[derive(Deserialize, JsonSchema)]
pub struct Brevity {
    /// Leaves the report out.
    #[serde(default)]
    brief: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GradeRequest {
    /// Which site, if there are several.
    site: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DisputeRequest {
    /// Which site, if there are several.
    site: Option<String>,
    /// By default the last finished one.
    grade: Option<u64>,
    /// The id of the check whose result is disputed.
    check: String,
    /// Why the result is wrong.
    #[schemars(length(min = 1, max = Dispute::MAX_REASON_CHARS))]
    reason: String,
}

#[derive(JsonSchema)]
#[schemars(inline)]
pub struct Grades {
    #[expect(dead_code, reason = "`list` writes it as text, to splice the reports in")]
    grades: Vec<Grade>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Disputes {
    disputes: Vec<Dispute>,
}

pub async fn list(
    context: AdminContext,
    Query(paging): Query<Paging>,
    Query(Brevity { brief }): Query<Brevity>,
) -> ApiResult<JsonText<Grades>> {
    let most = if brief { MAX_ROWS } else { MAX_WITH_REPORTS };
    let rows = paging.rows(&context, |history| &history.grades, most)?;
    let rows: Vec<_> = rows.iter().map(|(site, grade)| written(site, grade, brief)).collect();
    Ok(JsonText::new(format!("{{\"grades\":[{}]}}", rows.join(","))))
}

pub async fn one(
    context: AdminContext,
    Path(id): Path<u64>,
    Query(Brevity { brief }): Query<Brevity>,
) -> ApiResult<JsonText<Grade>> {
    let (site, grade) = context.grade(id)?;
    Ok(JsonText::new(written(site, &grade, brief)))
}

pub async fn start(
    context: AdminContext,
    JsonBody(GradeRequest { site }): JsonBody<GradeRequest>,
) -> ApiResult<(StatusCode, Json<Grade>)> {
    let (grade, is_new) = context.start_grade(context.site(site.as_deref())?)?;
    Ok((if is_new { StatusCode::ACCEPTED } else { StatusCode::OK }, Json(grade)))
}

pub async fn delete(context: AdminContext, Path(id): Path<u64>) -> ApiResult<StatusCode> {
    context.delete_grade(id).map(|_| StatusCode::NO_CONTENT)
}

pub async fn compare(context: AdminContext, query: MultiQuery) -> ApiResult<Json<Concluded>> {
    Ok(Json(Concluded::of(context.compare(&query)?.1)))
}

pub async fn disputes(
    context: AdminContext,
    Query(paging): Query<Paging>,
) -> ApiResult<Json<Disputes>> {
    let rows = paging.rows(&context, |history| &history.disputes, MAX_ROWS)?;
    let disputes = rows.into_iter().map(|(_, dispute)| dispute).collect();
    Ok(Json(Disputes { disputes }))
}

pub async fn dispute(
    context: AdminContext,
    JsonBody(DisputeRequest { site, grade, check, reason }): JsonBody<DisputeRequest>,
) -> ApiResult<(StatusCode, Json<Dispute>)> {
    let site = match (site, grade) {
        (None, Some(id)) => context.grade(id)?.0,
        (site, _) => context.site(site.as_deref())?,
    };
    Ok((StatusCode::ACCEPTED, Json(context.dispute(site, grade, &check, &reason)?)))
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
