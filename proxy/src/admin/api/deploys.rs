//! Deploy markers, and waiting for their verdicts.

use std::time::{Duration, Instant};

use axum::Json;
use axum::extract::{Path, Query};
use http::StatusCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::json::JsonBody;
use super::{MAX_ROWS, Paging};
use crate::admin::actions::MAX_VERSION_CHARS;
use crate::admin::context::AdminContext;
use crate::admin::problem::{ApiResult, Problem};
use crate::grading::report::changes::Concluded;
use crate::model::history::{Deploy, Verdict};

const LONGEST_WAIT: Duration = Duration::from_mins(10);
const POLL: Duration = Duration::from_millis(50);

#[derive(Deserialize, JsonSchema)]
pub struct Waiting {
    /// How long to wait for the verdict: `true`, or a time of up to 10m such as `60s`.
    wait: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeployRequest {
    /// Which site, if there are several.
    site: Option<String>,
    /// What was deployed, such as a tag or a commit.
    #[schemars(length(min = 1, max = MAX_VERSION_CHARS))]
    version: String,
    /// Accepts whatever the deploy changes, so that later deploys are compared with it.
    #[serde(default)]
    accept: bool,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Deploys {
    deploys: Vec<DeployReply>,
}

/// A deploy, and the verdict on it.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Deploy")]
pub struct DeployReply {
    #[serde(flatten)]
    deploy: Deploy,
    /// The gate's: 0, 1 or 3. Null while pending.
    exit_code: Option<u8>,
    /// A list leaves it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    comparison: Option<Option<Concluded>>,
}

pub async fn list(context: AdminContext, Query(paging): Query<Paging>) -> ApiResult<Json<Deploys>> {
    let rows = paging.rows(&context, |history| &history.deploys, MAX_ROWS)?;
    let deploys = rows.into_iter().map(|(_, deploy)| DeployReply::of(deploy)).collect();
    Ok(Json(Deploys { deploys }))
}

pub async fn mark(
    context: AdminContext,
    Query(waiting): Query<Waiting>,
    JsonBody(DeployRequest { site, version, accept }): JsonBody<DeployRequest>,
) -> ApiResult<(StatusCode, Json<DeployReply>)> {
    let wait = waiting.time()?;
    let deploy = context.mark_deploy(context.site(site.as_deref())?, &version, accept)?;
    let judged = verdict_on(context, deploy.marker.id, wait).await?;
    let status = if judged.exit_code.is_none() { StatusCode::ACCEPTED } else { StatusCode::OK };
    Ok((status, Json(judged)))
}

pub async fn one(
    context: AdminContext,
    Path(id): Path<u64>,
    Query(waiting): Query<Waiting>,
) -> ApiResult<Json<DeployReply>> {
    verdict_on(context, id, waiting.time()?).await.map(Json)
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

async fn verdict_on(mut context: AdminContext, id: u64, wait: Duration) -> ApiResult<DeployReply> {
    let deadline = Instant::now() + wait;
    loop {
        let (site, deploy) = context.find(id, |site| site.grades.history.deploys.get(id))?;
        if deploy.verdict != Verdict::Pending || Instant::now() >= deadline {
            let comparison = Some(site.grades.history.comparison(id).map(Concluded::of));
            return Ok(DeployReply { comparison, ..DeployReply::of(deploy) });
        }
        tokio::time::sleep(POLL).await;
        context.backend = context.admin.current.load_full();
    }
}

impl DeployReply {
    fn of(deploy: Deploy) -> Self {
        Self { exit_code: deploy.verdict.exit().map(|exit| exit as u8), deploy, comparison: None }
    }
}
