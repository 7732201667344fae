//! Real FastAPI and Strawberry servers, from tests/peers/api.

use std::process::Stdio;

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use super::{assert_results, by_id, grade};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const GRAPHQL: &str = "graphql-error-model graphql-deprecation graphql-pagination \
    graphql-async-jobs graphql-descriptions graphql-batch";
const REST: &str = "api-rate-limit-headers api-idempotency api-schema-complexity \
    api-function-calling rest-error-model rest-versioning rest-pagination rest-async-jobs \
    rest-response-schemas rest-batch api-json-errors oauth-support oauth-scopes api-onboarding \
    api-sandbox";

async fn graded(kind: &str, version: &str) -> Value {
    let mut server = Command::new(format!("{ROOT}/target/peers/bin/python"))
        .args([&format!("{ROOT}/tests/peers/api/serve.py"), kind, version])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .expect("`.ci/run` installs tests/peers/requirements.txt into target/peers");
    let port = BufReader::new(server.stdout.take().unwrap()).lines().next_line().await;
    grade(&format!("http://127.0.0.1:{}", port.unwrap().expect("the server started")), &[]).await
}

#[tokio::test]
#[ignore = "needs FastAPI"]
async fn a_careful_fastapi_app_passes() {
    let report = graded("rest", "good").await;
    let more = "openapi api-reachable sign-in-hint oauth-resource oauth-server";
    assert_results(&report, &[("pass", REST), ("pass", more), ("not_applicable", GRAPHQL)]);
}

#[tokio::test]
#[ignore = "needs FastAPI"]
async fn a_careless_fastapi_app_fails() {
    let report = graded("rest", "poor").await;
    assert_results(&report, &[("fail", REST), ("partial", "api-reachable"), ("pass", "openapi")]);
}

#[tokio::test]
#[ignore = "needs Strawberry"]
async fn a_careful_graphql_server_passes_by_introspection_and_by_sdl_alike() {
    let (open, closed) = tokio::join!(graded("graphql", "good"), graded("graphql", "closed"));
    for report in [&open, &closed] {
        let live = "api-reachable api-json-errors";
        assert_results(
            report,
            &[("pass", GRAPHQL), ("pass", live), ("not_applicable", "openapi rest-batch")],
        );
    }
    for id in GRAPHQL.split_whitespace() {
        let [open, closed] = [&open, &closed].map(|report| by_id(&report["checks"], id));
        assert_eq!(open["reason"], closed["reason"]);
        assert!(closed["evidence"][0]["url"].as_str().unwrap().ends_with("/schema.graphql"));
    }
}

#[tokio::test]
#[ignore = "needs Strawberry"]
async fn a_careless_graphql_server_fails() {
    assert_results(&graded("graphql", "poor").await, &[("fail", GRAPHQL)]);
}
