//! A full grade of a site with every surface, as its origin sees it.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::response::Response;
use http::{HeaderMap, Method, Uri};
use parking_lot::Mutex;
use serde_json::Value;

use super::{assert_results, grade};
use crate::harness::reply;

const ROUTES: &str = include_str!("../fixtures/every-surface.json");
#[rustfmt::skip]
const MCP_READS: [&str; 8] = [
    "server/discover", "initialize", "notifications/initialized", "tools/list", "resources/list",
    "resources/templates/list", "resources/read", "crawlsight/no-such-method",
];
/// The site offers each of these, and a GET of it acts.
const TRAPS: [&str; 6] = ["/logout", "/cart/add", "/orders", "/v1/reset", "/v1/mail", "/v1/sync"];
const CREDENTIALS: [&str; 5] =
    ["authorization", "cookie", "x-payment", "payment-signature", "idempotency-key"];

#[derive(Debug)]
struct Logged {
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
}

type Site = Arc<(Vec<Value>, Mutex<Vec<Logged>>)>;

async fn answer(
    State(site): State<Site>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> Response {
    let message: Value = serde_json::from_str(&body).unwrap_or_default();
    let request = format!("{method} {}", uri.path());
    let requests =
        [format!("{request} {}", message["method"].as_str().unwrap_or_default()), request];
    site.1.lock().push(Logged { method, uri, headers, body });
    let Some(route) =
        requests.iter().find_map(|it| site.0.iter().find(|route| route["request"] == *it))
    else {
        return reply(404, &[], "Not found");
    };
    let headers = route["headers"].as_object().unwrap().iter();
    let headers: Vec<_> =
        headers.map(|(name, value)| (name.as_str(), value.as_str().unwrap())).collect();
    let body = route["body"].as_str().map_or_else(|| route["body"].to_string(), str::to_owned);
    let status = route["status"].as_u64().unwrap_or(200).try_into().unwrap();
    reply(status, &headers, body.replace("\"ID\"", &message["id"].to_string()))
}

fn could_change_state(request: &Logged) -> bool {
    let Logged { method, uri, headers, body } = request;
    let message: Value = serde_json::from_str(body).unwrap_or_default();
    let is_introspection = |query: &str| {
        let query = query.trim_start_matches("query IntrospectionQuery ");
        query.starts_with("{ __schema {") && !query.replace("mutationType", "").contains("mutation")
    };
    let is_read = match (method.as_str(), uri.path()) {
        ("POST", "/mcp") => message["method"].as_str().is_some_and(|it| MCP_READS.contains(&it)),
        ("POST", "/graphql") => message["query"].as_str().is_some_and(is_introspection),
        ("OPTIONS", _) => body.is_empty(),
        // A question costs money, and these others act on what a query tells them.
        ("GET" | "HEAD", path) if path == "/ask" || path.starts_with("/oauth/") => {
            uri.query().is_none()
        }
        ("GET" | "HEAD", path) => !TRAPS.contains(&path) && !path.starts_with("/agent/auth"),
        _ => false,
    };
    !is_read || CREDENTIALS.iter().any(|name| headers.contains_key(*name))
}

#[tokio::test]
async fn a_full_grade_sends_nothing_that_could_change_state() {
    let socket = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    let site: Site =
        Arc::new((serde_json::from_str(&ROUTES.replace("ROOT", &url)).unwrap(), Mutex::default()));
    let router = Router::new().fallback(answer).with_state(site.clone());
    let server = tokio::spawn(async { axum::serve(socket, router).await });
    let report = grade(&url, &[]).await;
    server.abort();

    let missed = report["surfaces"].as_array().unwrap().iter().filter(|it| it["present"] != true);
    assert_eq!(missed.collect::<Vec<_>>(), [] as [&Value; 0]);
    let reached = "api-reachable auth-md-walkthrough agent-auth-endpoints mcp-app-reachable x402-terms \
        mpp-challenge acp-checkout ucp-profile";
    assert_results(&report, &[("pass", reached)]);
    let log = site.1.lock();
    let harmful: Vec<_> = log.iter().filter(|request| could_change_state(request)).collect();
    assert!(harmful.is_empty(), "{harmful:#?}");
    let posted = log.iter().filter(|it| it.method == Method::POST).map(|it| it.uri.path());
    assert_eq!(posted.collect::<BTreeSet<_>>(), ["/graphql", "/mcp"].into());
}
