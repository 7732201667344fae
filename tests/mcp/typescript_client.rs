//! A grade fails the servers that the official TypeScript client refuses, and no others.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::response::Response;
use serde_json::{Value, json};
use tokio::process::Command;

use super::{Graded, serve};
use crate::harness::reply;

const USE_CHECKS: [&str; 4] = ["mcp-server", "mcp-tools", "mcp-tool-schemas", "mcp-oauth-metadata"];
const RESOURCE: &str = ".well-known/oauth-protected-resource/mcp";
const ISSUER: &str = ".well-known/oauth-authorization-server";

fn tools() -> Value {
    json!([{"name": "find_lamps", "description": "Gives the lamps in stock.", "annotations": {},
        "inputSchema": {"type": "object", "properties": {"size": {"type": "integer", "description": "In cm."}}}}])
}

/// Each server is its answers, by method or by path. `ROOT` stands for its address.
fn stateless() -> Value {
    json!({"server/discover": {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}, "resultType": "complete"},
        "tools/list": {"tools": tools(), "resultType": "complete", "ttlMs": 0, "cacheScope": "public"}})
}

fn with_initialize() -> Value {
    json!({"tools/list": {"tools": tools()}, "initialize": {"protocolVersion": "2025-11-25",
        "capabilities": {"tools": {}}, "serverInfo": {"name": "lamps", "version": "1"}}})
}

fn guarded() -> Value {
    json!({RESOURCE: {"resource": "ROOT/mcp", "authorization_servers": ["ROOT"]},
        ISSUER: {"issuer": "ROOT", "authorization_endpoint": "ROOT/in", "token_endpoint": "ROOT/token",
            "response_types_supported": ["code"], "code_challenge_methods_supported": ["S256"],
            "client_id_metadata_document_supported": true}})
}

async fn answer(State(answers): State<Arc<Value>>, request: Request) -> Response {
    let root = format!("http://{}", request.headers()["host"].to_str().unwrap());
    let json = |body: &Value| {
        reply(200, &[("content-type", "application/json")], body.to_string().replace("ROOT", &root))
    };
    let path = request.uri().path()[1..].to_owned();
    if path != "mcp" {
        return answers.get(path).map_or_else(|| reply(404, &[], ""), json);
    } else if answers.get(RESOURCE).is_some() {
        let challenge = format!("Bearer resource_metadata=\"{root}/{RESOURCE}\"");
        return reply(401, &[("www-authenticate", &challenge)], "");
    }
    let body = axum::body::to_bytes(request.into_body(), 1 << 20).await.unwrap();
    let Ok(message) = serde_json::from_slice::<Value>(&body) else { return reply(405, &[], "") };
    let Some(id) = message.get("id") else { return reply(202, &[], "") };
    json(&match answers.get(message["method"].as_str().unwrap()) {
        Some(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
        None => json!({"jsonrpc": "2.0", "id": id, "error": {"code": -32601, "message": "No."}}),
    })
}

/// Sets a member of one answer. None takes it out.
fn changed(mut answers: Value, answer: &str, pointer: &str, value: Option<Value>) -> Value {
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    let parent = answers[answer].pointer_mut(parent).unwrap().as_object_mut().unwrap();
    match value {
        Some(value) => parent.insert(key.into(), value),
        None => parent.remove(key),
    };
    answers
}

#[tokio::test]
#[ignore = "needs node, and `npm ci` in tests/peers/mcp"]
async fn a_grade_and_the_client_agree_on_which_servers_can_be_used() {
    const HEADER: &str = "/tools/0/inputSchema/properties/size/x-mcp-header";
    let new = |pointer, value| changed(stateless(), "tools/list", pointer, value);
    let old = |pointer, value| changed(with_initialize(), "tools/list", pointer, Some(value));
    let greeting = |pointer, value| changed(with_initialize(), "initialize", pointer, Some(value));
    let issuing = |pointer, value| changed(guarded(), ISSUER, pointer, Some(value));
    let usable = [
        stateless(),
        with_initialize(),
        guarded(),
        changed(stateless(), "server/discover", "/resultType", None),
        new(HEADER, Some(json!("Size"))),
        new("/tools/0/outputSchema", Some(json!({"type": "array"}))),
        old(HEADER, json!("The Size")),
        changed(guarded(), RESOURCE, "/authorization_servers", Some(json!(["ROOT/"]))),
        changed(guarded(), RESOURCE, "/scopes_supported", Some(json!("read"))),
    ];
    let refused = [
        new("/resultType", None),
        new("/resultType", Some(json!("done"))),
        new("/ttlMs", None),
        new("/cacheScope", Some(json!("shared"))),
        new(HEADER, Some(json!("The Size"))),
        new("/tools/0/inputSchema/x-mcp-header", Some(json!("Size"))),
        changed(stateless(), "server/discover", "/capabilities", None),
        old("/nextCursor", Value::Null),
        old("/tools/0/title", Value::Null),
        old("/tools/0/annotations/readOnlyHint", json!("yes")),
        old("/tools/0/outputSchema", json!({"type": "array"})),
        greeting("/capabilities/tools", json!(true)),
        greeting("/instructions", Value::Null),
        issuing("/issuer", json!("ROOT/")),
        issuing("/registration_endpoint", Value::Null),
    ];
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/peers/mcp/client.js");
    for (answers, is_usable) in
        usable.iter().map(|it| (it, true)).chain(refused.iter().map(|it| (it, false)))
    {
        let url =
            serve(axum::Router::new().fallback(answer).with_state(Arc::new(answers.clone()))).await;
        let client =
            Command::new("node").args([script, &format!("{url}/mcp")]).output().await.unwrap();
        assert!(client.status.success(), "{}", String::from_utf8_lossy(&client.stderr));
        let verdict = String::from_utf8_lossy(&client.stdout);
        assert_eq!(verdict.trim() == "usable", is_usable, "{answers}: {verdict}");

        let report = Graded::with(&[&url]).await;
        let fails = USE_CHECKS.iter().any(|id| report.check(id)["result"] == "fail");
        assert_eq!(fails, !is_usable, "{answers}: {:#?}", USE_CHECKS.map(|id| report.check(id)));
    }
}
