//! Only crawlsight's own fetches leave the audit.

use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use serde_json::{Value, json};

use super::defaults;
use crate::harness::{GPTBOT, Origin, Proxy, Seen, Setup, client, poll, run};

const EDGE_TOKEN: &str = "a-token-of-our-own";

/// Waits for a fetch under an agent's name.
async fn a_probe(origin: &Origin) -> Seen {
    let is_probe = |seen: &Seen| seen.is_own() && seen.is_ai() && seen.is_page();
    poll(async || origin.seen().into_iter().find(is_probe)).await.unwrap()
}

async fn repeat(proxy: &Proxy, seen: &Seen, path: &str) {
    let request = client().get(format!("{}{path}", proxy.url)).headers(seen.headers.clone());
    request.send().await.unwrap().bytes().await.unwrap();
}

/// A line of Caddy's, from GPTBot's address.
fn line(user_agent: &str, mark: Option<&str>, path: &str, seconds_later: u64) -> String {
    let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap().as_secs();
    let mut headers = json!({"User-Agent": [user_agent]});
    mark.inspect(|mark| headers["X-Crawlsight"] = json!([mark]));
    let request =
        json!({"remote_ip": GPTBOT.address, "method": "GET", "uri": path, "headers": headers});
    format!("{}\n", json!({"ts": now + seconds_later, "request": request, "status": 200}))
}

/// How many lines `crawlsight logs` skips, and how many it counts as agents'.
async fn reported(proxy: &Proxy, log: &str) -> [Value; 2] {
    let [file, settings] = ["report.log", "settings.toml"].map(|name| proxy.file(name));
    std::fs::write(&file, log).unwrap();
    let [file, settings] = [&file, &settings].map(|path| path.to_str().unwrap());
    let ran = run(&["logs", file, "--config", settings, "--format", "json"]).await;
    let report: Value = serde_json::from_str(&ran.stdout).unwrap();
    ["skipped", "agent"].map(|kind| report["lines"][kind].clone())
}

#[tokio::test]
async fn a_made_up_or_copied_mark_hides_no_request() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::start(&origin.url(), defaults()).await;
    let probe = a_probe(&origin).await;
    let copied = probe.header("x-crawlsight");
    for mark in ["x", "0.1.0", copied, &format!("0{}", &copied[1..])] {
        let request = proxy.get(GPTBOT, "/private/a").header("x-crawlsight", mark);
        request.send().await.unwrap();
    }
    repeat(&proxy, &probe, &probe.path).await;
    proxy.finding("robots-obeyed", "GPTBot", "confirmed").await;
    proxy.reaches("agent_requests_total", &[], 5.0).await;
    assert_eq!(proxy.metric("requests_total", &[]).await, 5.0);
    assert_eq!(proxy.metric("audit_skipped_total", &["reason=own_fetch"]).await, 0.0);
}

#[tokio::test]
async fn a_line_is_skipped_once_for_its_own_path_and_time_even_after_a_restart() {
    let origin = Origin::healthy().await;
    let setup = Setup { site: "log = [{ path = \"access.log\" }]".into(), ..defaults() };
    let mut proxy = Proxy::start(&origin.url(), setup).await;
    let probe = a_probe(&origin).await;
    proxy.restart().await;
    let (marked, header) = (probe.header("user-agent"), probe.header("x-crawlsight"));
    let log = [
        line(marked, None, "/private/a", 0),
        line(marked, None, &probe.path, 3600),
        line(marked, None, &probe.path, 0),
        line(marked, None, &probe.path, 0),
        line(GPTBOT.user_agent, Some(header), &probe.path, 0),
        line(GPTBOT.user_agent, Some("1"), "/private/b", 0),
        line(&format!("{} csight/1", GPTBOT.user_agent), None, "/private/c", 0),
    ];
    assert_eq!(reported(&proxy, &log[2]).await, [1, 0]);
    assert_eq!(reported(&proxy, &log.concat()).await, [1, 6]);
    std::fs::write(proxy.file("access.log"), log.concat()).unwrap();
    proxy.reaches("agent_requests_total", &["agent=GPTBot"], 2.0).await;
    proxy.reaches("log_lines_total", &[], 6.0).await;
    assert_eq!(proxy.metric("log_lines_total", &[]).await, 6.0);
}

#[tokio::test]
async fn replicas_with_one_admin_token_know_each_other_s_probes_once() {
    let (origin, behind) = (Origin::healthy().await, Arc::new(OnceLock::new()));
    let edge = Origin::in_front_of(behind.clone()).await;
    let replica = |probes: bool| Setup {
        site: format!(
            "public_url = \"{}\"\nedge = {{ probe = {probes}, token = \"{EDGE_TOKEN}\" }}",
            edge.url()
        ),
        rest: "[access]\nadmin_token_file = \"token\"".into(),
        files: vec![("token".into(), "the-token-of-all-replicas".into())],
        ..Setup::default()
    };
    let serving = Proxy::start(&origin.url(), replica(false)).await;
    behind.set(serving.url.clone()).unwrap();
    let mut probing = Proxy::start(&origin.url(), replica(true)).await;
    serving.reaches("audit_skipped_total", &["reason=own_fetch"], 3.0).await;
    probing.kill();
    assert_eq!(serving.metric("agent_requests_total", &[]).await, 0.0);
    let probe = a_probe(&edge).await;
    repeat(&serving, &probe, &probe.path).await;
    serving.reaches("agent_requests_total", &[], 1.0).await;
}
