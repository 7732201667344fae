//! Access logs: the report, following, and the findings that a log can and cannot open.

mod findings;
mod following;
mod report;

use std::io::Write;
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::json;

use crate::harness::{Origin, Proxy, Setup, Visitor};

const EDGE: &str = "edge.log";
const ORIGIN: &str = "origin.log";

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs()
}

fn combined(who: Visitor, target: &str, status: u16) -> String {
    let Visitor { address, user_agent } = who;
    format!(
        "{address} - - [10/Oct/2020:13:55:36 +0000] \"GET {target} HTTP/1.1\" {status} 9 \"-\" \"{user_agent}\"\n"
    )
}

pub fn caddy(who: Visitor, target: &str, status: u16) -> String {
    let headers = json!({"User-Agent": [who.user_agent]});
    let request = json!({"remote_ip": who.address, "method": "GET", "host": "shop.example", "uri": target, "headers": headers});
    format!("{}\n", json!({"ts": now(), "request": request, "status": status}))
}

/// An `origin_status` of 0 is a reply that the edge made by itself.
fn logpush_at(time: u64, who: Visitor, target: &str, status: u16, origin_status: u16) -> String {
    let line = json!({
        "EdgeStartTimestamp": time,
        "ClientIP": who.address,
        "ClientRequestHost": "shop.example",
        "ClientRequestMethod": "GET",
        "ClientRequestURI": target,
        "ClientRequestUserAgent": who.user_agent,
        "EdgeResponseStatus": status,
        "OriginResponseStatus": origin_status,
    });
    format!("{line}\n")
}

fn logpush(who: Visitor, target: &str, status: u16, origin_status: u16) -> String {
    logpush_at(now(), who, target, status, origin_status)
}

/// Follows [`EDGE`] and [`ORIGIN`]. Only the first exists, and it has a history.
async fn following(origin: &Origin, listen: &str) -> Proxy {
    let setup = Setup {
        top: format!("listen = \"{listen}\"\ntrusted_proxies = [\"127.0.0.1/32\"]"),
        site: format!(
            "hosts = [\"shop.example\", \"127.0.0.1\"]\n\
             log = [{{ path = \"{EDGE}\", written_by = \"edge\" }}, {{ path = \"{ORIGIN}\" }}]"
        ),
        files: vec![(EDGE.into(), logpush(crate::harness::GPTBOT, "/history", 403, 0))],
        ..Setup::default()
    };
    Proxy::start(&origin.url(), setup).await
}

fn append(proxy: &Proxy, log: &str, text: &str) {
    let mut file =
        std::fs::File::options().create(true).append(true).open(proxy.file(log)).unwrap();
    file.write_all(text.as_bytes()).unwrap();
}

/// Appends lines that all count in the metric, and waits until they have been dealt with.
async fn feed(proxy: &Proxy, log: &str, text: &str) {
    let before = proxy.metric("log_lines_total", &[]).await;
    append(proxy, log, text);
    proxy.reaches("log_lines_total", &[], before + text.lines().count() as f64).await;
}
