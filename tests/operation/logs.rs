//! What the process writes: its own log, and the agent log.

use serde_json::{Value, json};

use super::by_signal;
use crate::harness::{GPTBOT, IMPOSTOR, Origin, PERSON, Proxy, poll, run};

fn objects(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).expect(line)).collect()
}

async fn agent_log(proxy: &Proxy, lines: usize) -> Vec<Value> {
    let read = || std::fs::read_to_string(proxy.file("agents.log")).ok();
    objects(&poll(async || read().filter(|it| it.matches('\n').count() == lines)).await.unwrap())
}

#[tokio::test]
async fn the_agent_log_has_agents_alone_keeps_no_secret_and_follows_a_rotation() {
    let origin = Origin::healthy().await;
    let mut setup = by_signal();
    setup.top += "\nagent_log = \"agents.log\"";
    let proxy = Proxy::start(&origin.url(), setup).await;
    proxy.visit(PERSON, "/").await;
    proxy.visit(GPTBOT, "/p/1?token=s3cret,&b='x';").await;
    let mut line = agent_log(&proxy, 1).await.remove(0);
    humantime::parse_rfc3339(line["time"].take().as_str().unwrap()).unwrap();
    let expected = json!({
        "time": null, "site": "shop", "agent": "GPTBot", "purpose": "training",
        "identity": "verified", "outcome": "served", "status": 200, "method": "GET",
        "host": "127.0.0.1", "path": "/p/1?token=…&b=…", "address": GPTBOT.address,
        "user_agent": GPTBOT.user_agent,
    });
    assert_eq!(line, expected);

    std::fs::rename(proxy.file("agents.log"), proxy.file("agents.log.1")).unwrap();
    proxy.signal("USR1");
    proxy.visit(IMPOSTOR, "/missing").await;
    let line = agent_log(&proxy, 1).await.remove(0);
    let told = ["identity", "outcome", "address"].map(|field| line[field].as_str().unwrap());
    assert_eq!(told, ["failed", "not_found", "198.51.100.0"]);
}

#[tokio::test]
async fn every_line_of_a_json_log_is_json() {
    let origin = Origin::with(crate::incidents::refuse_ai).await;
    let mut setup = by_signal();
    setup.top += "\nlog_format = \"json\"";
    let mut proxy = Proxy::start(&origin.url(), setup).await;
    super::reload(&proxy, "lisen = \"\u{1b}[2J").await;
    super::logs(&proxy, "finding opened").await;
    proxy.signal("QUIT");
    assert_eq!(proxy.exit_status().await, Some(0));
    let lines = objects(&proxy.log());
    assert!(lines.iter().all(|line| line["timestamp"].is_string() && line["message"].is_string()));
    assert!(lines.iter().any(|line| line["level"] == "WARN" && line["check"] == "agent-access"));

    let refused = run(&["serve", "--log-format", "json"]).await;
    assert_eq!((refused.status, &objects(&refused.stderr)[0]["level"]), (2, &json!("ERROR")));
}
