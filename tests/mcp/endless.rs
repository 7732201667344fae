use std::convert::Infallible;

use axum::body::Body;
use axum::routing::post;
use axum::{Json, Router};
use futures::{StreamExt, stream};
use serde_json::{Value, json};

use super::{Graded, serve};
use crate::harness::reply;

const NOTICE: &str = "data: {\"jsonrpc\": \"2.0\", \"method\": \"notifications/message\"}\n\n";

/// No stream of this server ever ends. That of `tools/list` has no reply in it.
fn server(floods: bool) -> Router {
    let answer = move |Json(message): Json<Value>| async move {
        let outcome = |key: &str, value: Value| {
            format!("data: {}\n\n", json!({"jsonrpc": "2.0", "id": message["id"], key: value}))
        };
        let first = match message["method"].as_str() {
            Some("server/discover") => outcome(
                "result",
                json!({"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}),
            ),
            Some("tools/list") => NOTICE.to_owned(),
            _ => outcome("error", json!({"code": -32601, "message": "No such method."})),
        };
        let rest = if floods {
            stream::repeat(NOTICE.repeat(100)).boxed()
        } else {
            stream::pending().boxed()
        };
        let events = stream::iter([first]).chain(rest).map(Ok::<_, Infallible>);
        reply(200, &[("content-type", "text/event-stream")], Body::from_stream(events))
    };
    Router::new().route("/mcp", post(answer))
}

#[tokio::test]
async fn a_stream_that_never_ends_costs_only_the_checks_that_wait_for_it() {
    for floods in [false, true] {
        let report = Graded::with(&[&serve(server(floods)).await]).await;
        report.assert("pass", &["mcp-server", "mcp-errors", "page-lang"]);
        report.assert("unmeasured", &["mcp-tools", "mcp-tool-names"]);
        report.assert_says("mcp-tools", "went on without a reply");
    }
}
