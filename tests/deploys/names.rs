//! The metrics, flags, check ids and routes of the last release are all still there.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::refuse_gptbot;
use crate::harness::{GPTBOT, Origin, Proxy, Setup, poll, run};

#[derive(Deserialize)]
struct Names {
    /// With their labels.
    metrics: BTreeMap<String, Vec<String>>,
    /// By command.
    flags: BTreeMap<String, Vec<String>>,
    checks: Vec<String>,
    routes: Vec<String>,
}

fn released() -> Names {
    serde_json::from_str(include_str!("../fixtures/names.json")).unwrap()
}

#[tokio::test]
async fn released_flags_and_checks_still_exist() {
    let Names { flags, checks, .. } = released();
    for (command, flags) in flags {
        let help = run(&[&command, "--help"]).await.stdout;
        for flag in flags {
            assert!(help.split([' ', '\n', ',', '[']).any(|word| word == flag), "{command} {flag}");
        }
    }
    let listed: Value =
        serde_json::from_str(&run(&["checks", "--format", "json"]).await.stdout).unwrap();
    for id in checks {
        assert!(listed["checks"].as_array().unwrap().iter().any(|it| it["id"] == *id), "{id}");
    }
}

#[tokio::test]
async fn released_metrics_and_routes_still_exist() {
    let Names { metrics, routes, .. } = released();
    let origin = Origin::healthy().await;
    let proxy = Proxy::start(&origin.url(), Setup::graded()).await;
    let grade = proxy.settled().await["id"].to_string();
    proxy.visit(GPTBOT, "/").await;
    origin.deploy(refuse_gptbot);
    proxy.visit(GPTBOT, "/").await;
    let deploy = proxy.post("deploys?wait=60s", json!({"version": "v2"})).await["id"].to_string();

    let missing = async || -> Vec<&String> {
        let text = proxy.admin_text("/metrics").await;
        let has = |name: &str, labels: &[String]| {
            text.lines().any(|line| {
                let mut words = line.split(['{', ',', ' ']);
                words.next() == Some(name)
                    && words.filter_map(|it| Some(it.split_once("=\"")?.0)).eq(labels)
            })
        };
        metrics.iter().filter(|(name, labels)| !has(name, labels)).map(|(name, _)| name).collect()
    };
    poll(async || missing().await.is_empty().then_some(())).await;
    assert_eq!(missing().await, [""; 0]);

    for route in routes {
        let id = if route.contains("deploys") { &deploy } else { &grade };
        let path = route.replace("{id}", id).replace("{token}", "GPTBot").replace("{site}", "shop");
        let reply = crate::harness::client().get(format!("{}{path}", proxy.admin)).send().await;
        // A route that wants a query or another method says so.
        let status = reply.unwrap().status().as_u16();
        assert!([200, 400, 405].contains(&status), "{route} answers {status}");
    }
}
