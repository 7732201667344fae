//! The admin listener: health, metrics and the JSON API.

use std::sync::Arc;

use arc_swap::ArcSwap;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use http::StatusCode;
use http::header::CONTENT_TYPE;
use serde_json::{Value, json};

use crate::gateway::Deployment;

type Current = State<Arc<ArcSwap<Deployment>>>;

const INDEX: &str = "crawlsight

/api/v1/findings  open findings
/api/v1/grades    recent grades
/metrics          Prometheus metrics
/healthz          the process is up
/readyz           the first watch round has ended
";

pub fn router(current: Arc<ArcSwap<Deployment>>) -> Router {
    Router::new()
        .route("/", get(INDEX))
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics))
        .route("/api/v1/findings", get(findings))
        .route("/api/v1/grades", get(grades))
        .with_state(current)
}

async fn ready(State(current): Current) -> (StatusCode, &'static str) {
    let deployment = current.load();
    match deployment.is_reloaded || deployment.monitor.is_ready() {
        true => (StatusCode::OK, "ready\n"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "the first watch round is running\n"),
    }
}

async fn metrics(State(current): Current) -> Response {
    match current.load().monitor.render_metrics() {
        Ok(text) => {
            ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text).into_response()
        }
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    }
}

async fn findings(State(current): Current) -> Json<Value> {
    let mut listed = Vec::new();
    for site in current.load().monitor.sites() {
        let mut open = site.findings.all();
        open.sort_by_key(|finding| (std::cmp::Reverse(finding.confidence), finding.first_seen));
        listed.extend(open.iter().map(|finding| finding.to_json(site.name())));
    }
    Json(json!({"findings": listed}))
}

async fn grades(State(current): Current) -> Json<Value> {
    let deployment = current.load();
    let mut grades: Vec<_> =
        deployment.monitor.sites().iter().flat_map(|site| site.grades.all()).collect();
    grades.sort_by_key(|grade| std::cmp::Reverse(grade.id));
    Json(json!({"grades": grades}))
}
