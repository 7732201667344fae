//! Deploy markers, and waiting for their verdicts.

use std::time::{Duration, Instant};

use axum::Json;
use axum::body::Bytes;
use axum::extract::{Path, Query};
use axum::response::IntoResponse;
use http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};

use super::grades::MAX_ROWS;
use super::{Paging, json_body};
use crate::admin::context::AdminContext;
use crate::admin::problem::{ApiResult, Problem};
use crate::grading::report::changes::Concluded;
use crate::model::history::{Deploy, Verdict};

const LONGEST_WAIT: Duration = Duration::from_mins(10);
const POLL: Duration = Duration::from_millis(50);

#[derive(Deserialize)]
pub struct Waiting {
    wait: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DeployRequest {
    site: Option<String>,
    version: String,
    #[serde(default)]
    accept: bool,
}

pub async fn list(context: AdminContext, Query(paging): Query<Paging>) -> ApiResult {
    let rows = paging.rows(&context, |history| &history.deploys, MAX_ROWS)?;
    let deploys: Vec<_> = rows.iter().map(|(_, deploy)| written(deploy)).collect();
    Ok(Json(json!({ "deploys": deploys })).into_response())
}

pub async fn mark(context: AdminContext, Query(waiting): Query<Waiting>, body: Bytes) -> ApiResult {
    let (DeployRequest { site, version, accept }, wait) = (json_body(&body)?, waiting.time()?);
    let deploy = context.mark_deploy(context.site(site.as_deref())?, &version, accept)?;
    let judged = verdict_on(context, deploy.marker.id, wait).await?;
    let status = if judged["exit_code"].is_null() { StatusCode::ACCEPTED } else { StatusCode::OK };
    Ok((status, Json(judged)).into_response())
}

pub async fn one(
    context: AdminContext,
    Path(id): Path<u64>,
    Query(waiting): Query<Waiting>,
) -> ApiResult {
    Ok(Json(verdict_on(context, id, waiting.time()?).await?).into_response())
}

impl Waiting {
    fn time(&self) -> ApiResult<Duration> {
        let time = match self.wait.as_deref() {
            None | Some("false") => Some(Duration::ZERO),
            Some("true") => Some(LONGEST_WAIT),
            Some(text) => {
                text.parse().map(Duration::from_secs).or(humantime::parse_duration(text)).ok()
            }
        };
        time.filter(|time| *time <= LONGEST_WAIT).ok_or_else(|| {
            Problem::bad_request("`wait` takes `true`, or a time of up to 10m, such as 60s")
        })
    }
}

async fn verdict_on(mut context: AdminContext, id: u64, wait: Duration) -> ApiResult<Value> {
    let deadline = Instant::now() + wait;
    loop {
        let (site, deploy) = context.find(id, |site| site.grades.history.deploys.get(id))?;
        if deploy.verdict != Verdict::Pending || Instant::now() >= deadline {
            let mut judged = written(&deploy);
            judged["comparison"] =
                json!(site.grades.history.comparison(id).as_ref().map(Concluded::of));
            return Ok(judged);
        }
        tokio::time::sleep(POLL).await;
        context.backend = context.admin.current.load_full();
    }
}

fn written(deploy: &Deploy) -> Value {
    let mut json = json!(deploy);
    json["exit_code"] = json!(deploy.verdict.exit().map(|exit| exit as u8));
    json
}
