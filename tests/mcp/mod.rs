//! Grades of MCP servers built with the official SDKs, and of servers that never finish.

mod endless;
#[cfg(feature = "rmcp-peer")]
mod rust_sdk;
mod trust;
mod typescript_client;
mod typescript_sdk;

use serde_json::Value;

use crate::harness::run;

const TOOL_CHECKS: [&str; 4] =
    ["mcp-tool-descriptions", "mcp-tool-schemas", "mcp-tool-names", "mcp-tool-annotations"];
const SERVER_CHECKS: [&str; 5] =
    ["mcp-server", "mcp-identity", "mcp-errors", "mcp-tools", "mcp-resources"];

struct Graded(Value);

impl Graded {
    async fn with(arguments: &[&str]) -> Self {
        let ran = run(&[&["grade", "--offline", "--format", "json"], arguments].concat()).await;
        Self(serde_json::from_str(&ran.stdout).expect(&ran.stderr))
    }

    fn check(&self, id: &str) -> &Value {
        self.0["checks"].as_array().unwrap().iter().find(|check| check["id"] == id).unwrap()
    }

    fn assert(&self, result: &str, ids: &[&str]) {
        for id in ids {
            assert_eq!(self.check(id)["result"], result, "{:#}", self.check(id));
        }
    }

    fn assert_says(&self, id: &str, words: &str) {
        assert!(self.check(id)["reason"].as_str().unwrap().contains(words), "{:#}", self.check(id));
    }

    fn of_mcp(&self) -> Vec<&Value> {
        let checks = self.0["checks"].as_array().unwrap().iter();
        checks.filter(|check| check["id"].as_str().unwrap().starts_with("mcp-")).collect()
    }
}

/// A site with a home page beside `routes`, for as long as the test runs.
async fn serve(routes: axum::Router) -> String {
    let home = async || crate::harness::html(crate::harness::page("", "<h1>Lamps</h1>"));
    let site = routes.route("/", axum::routing::get(home));
    let socket = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    tokio::spawn(async { axum::serve(socket, site).await.unwrap() });
    url
}
