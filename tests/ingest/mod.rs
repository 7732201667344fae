//! Logs that are pushed: each sender's ways, bad input, and sites that have nothing else.

mod bad_input;
mod lifecycle;
mod no_origin;
mod senders;
mod servers;

use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering};

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::harness::{Origin, Proxy, Setup, Visitor, client};

const TOKEN: &str = "the-senders-s3cret-token";

/// `more` is further keys of `[site.ingest]`.
pub fn receiving(more: &str) -> Setup {
    Setup {
        top: "listen = \"none\"\ningest = \"127.0.0.1:0\"".into(),
        site: format!("[site.ingest]\ntoken_file = \"ingest.token\"\n{more}"),
        files: vec![("ingest.token".into(), format!("{TOKEN}\n"))],
        ..Setup::default()
    }
}

async fn start(more: &str) -> (Origin, Proxy) {
    let origin = Origin::healthy().await;
    let proxy = Proxy::start(&origin.url(), receiving(more)).await;
    (origin, proxy)
}

/// Of the listener.
fn address(proxy: &Proxy) -> String {
    let log = proxy.log();
    log.rsplit_once("pushed logs at http://").unwrap().1.split('/').next().unwrap().to_owned()
}

/// With no token.
fn post(proxy: &Proxy) -> reqwest::RequestBuilder {
    client().post(format!("http://{}/ingest/shop", address(proxy)))
}

async fn answer(request: reqwest::RequestBuilder) -> (u16, Value) {
    let reply = request.send().await.unwrap();
    let status = reply.status().as_u16();
    (status, serde_json::from_slice(&reply.bytes().await.unwrap()).unwrap_or_default())
}

pub async fn push(proxy: &Proxy, body: impl Into<reqwest::Body>) -> (u16, Value) {
    answer(post(proxy).bearer_auth(TOKEN).body(body)).await
}

/// The reply to a batch comes after its lines have been counted.
async fn counted(proxy: &Proxy) -> f64 {
    proxy.metric("agent_requests_total", &["agent=GPTBot", "identity=verified"]).await
}

async fn source(proxy: &Proxy) -> Value {
    proxy.json("log-sources").await["sources"][0].take()
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn now() -> u64 {
    std::time::UNIX_EPOCH.elapsed().unwrap().as_secs()
}

/// A line of Logpush with an id of its own. A 403 is a rule's.
pub fn logpush(who: Visitor, target: &str, status: u16) -> String {
    static IDS: AtomicU64 = AtomicU64::new(0);
    let mut line = json!({
        "RayID": format!("{:016x}", IDS.fetch_add(1, Ordering::Relaxed)),
        "EdgeStartTimestamp": now(),
        "ClientIP": who.address,
        "ClientRequestMethod": "GET",
        "ClientRequestURI": target,
        "ClientRequestUserAgent": who.user_agent,
        "EdgeResponseStatus": status,
        "OriginResponseStatus": if status == 403 { 0 } else { status },
    });
    if status == 403 {
        line["SecurityAction"] = "block".into();
        line["SecurityRuleID"] = "7bd01eeccb6b420fa0be30264603a5cb".into();
        line["SecurityRuleDescription"] = "Block AI bots".into();
        line["SecuritySources"] = json!(["firewallCustom"]);
    }
    format!("{line}\n")
}

/// Waits for an open, confirmed incident of GPTBot's access.
async fn incident(proxy: &Proxy) -> Value {
    proxy.finding("agent-access", "GPTBot", "confirmed").await;
    let all = proxy.api("incidents").await;
    let found =
        all.iter().find(|it| it["check"] == "agent-access" && it["confidence"] == "confirmed");
    found.unwrap_or_else(|| panic!("{all:#?}")).clone()
}
