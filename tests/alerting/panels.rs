//! Runs every query of the dashboards, and holds it to `panels.txt`.

use std::collections::BTreeMap;
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use super::stack::{self, Server};
use super::{Everything, LOG, shipped_files};
use crate::harness::{GPTBOT, IMPOSTOR, MISTRAL, PERSON, Visitor, poll, reply};

/// What Grafana would put in. The ranges reach back past the start of the test.
const VARIABLES: [(&str, &str); 5] = [
    ("$job", "web"),
    ("$site", "(shop|blog)"),
    ("$__range", "10m"),
    ("$__rate_interval", "10m"),
    ("$__interval", "10m"),
];

/// One series of a query's result.
#[derive(Debug)]
struct Expected {
    labels: Vec<(&'static str, &'static str)>,
    least: f64,
    most: f64,
}

fn expectations() -> BTreeMap<String, Expected> {
    let lines = include_str!("panels.txt").lines();
    let parse = |line: &'static str| {
        let cells: Vec<_> = line.split('|').map(str::trim).collect();
        let [query, labels, value] = cells[..] else { panic!("not three cells: {line}") };
        let (least, most) = value.split_once("..").unwrap_or((value, value));
        let labels =
            labels.split_whitespace().map(|label| label.split_once('=').unwrap()).collect();
        let expected =
            Expected { labels, least: least.parse().unwrap(), most: most.parse().unwrap() };
        (query.to_owned(), expected)
    };
    lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(parse).collect()
}

fn filled(query: &Value) -> String {
    let query = query.as_str().unwrap().to_owned();
    VARIABLES.iter().fold(query, |query, (name, value)| query.replace(name, value))
}

/// The labels and latest value of each series, asked for as the panel would.
async fn run(prometheus: &Server, target: &Value) -> Vec<(Value, f64)> {
    let query = filled(&target["expr"]);
    let result = if target["instant"] == true {
        prometheus.query(&query).await
    } else {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs();
        let (start, end) = ((now - 5).to_string(), now.to_string());
        let parameters = [("query", &*query), ("start", &start), ("end", &end), ("step", "1")];
        let mut data = prometheus.api("query_range", &parameters).await;
        serde_json::from_value(data["result"].take()).unwrap()
    };
    let latest = |series: &Value| {
        let sample =
            series["values"].as_array().map_or(&series["value"], |all| all.last().unwrap());
        (series["metric"].clone(), sample[1].as_str().unwrap().parse().unwrap())
    };
    result.iter().map(latest).collect()
}

async fn complaint(prometheus: &Server, target: &Value, expected: &Expected) -> Option<String> {
    let result = run(prometheus, target).await;
    let is_expected = |(labels, value): &(Value, f64)| {
        let legend = target["legendFormat"].as_str().unwrap().split("{{").skip(1);
        let mut in_legend = legend.map(|rest| rest.split_once("}}").unwrap().0);
        expected.labels.iter().all(|(name, value)| labels[name] == *value)
            && in_legend.all(|name| labels[name].is_string())
            && (expected.least..=expected.most).contains(value)
    };
    (!result.iter().any(is_expected)).then(|| format!("{expected:?} is not in {result:?}"))
}

async fn assert_variables(prometheus: &Server, dashboard: &Value) {
    let mut found = BTreeMap::new();
    for variable in dashboard["templating"]["list"].as_array().unwrap() {
        let query = filled(&variable["query"]);
        let values = match query.strip_prefix("label_values(") {
            Some(arguments) => {
                let (series, label) = arguments.trim_end_matches(')').rsplit_once(", ").unwrap();
                prometheus.api(&format!("label/{label}/values"), &[("match[]", series)]).await
            }
            None => query.into(),
        };
        found.insert(variable["name"].as_str().unwrap(), values);
    }
    assert_eq!(json!(found), json!({"datasource": "prometheus", "job": ["web"], "site": ["shop"]}));
}

/// No path is rare until a day has had a thousand unlisted ones.
async fn crawl_unlisted_paths(Everything { proxy, .. }: &Everything) {
    let crawler = Visitor { user_agent: "CCBot/2.0", address: "192.0.2.45" };
    for nth in 0..1001 {
        assert_eq!(proxy.visit(crawler, &format!("/old/{nth}")).await, 404);
    }
    proxy.audited(1003).await;
}

/// The traffic that `panels.txt` describes.
async fn play_an_incident(Everything { origin, proxy, .. }: &Everything) {
    origin.deploy(|seen| {
        let is_refused = (seen.is_from("GPTBot") && seen.path == "/pricing")
            || (seen.is_from("Mistral") && ["/p/2", "/p/3"].contains(&seen.path.as_str()));
        is_refused.then(|| reply(403, &[], "Forbidden"))
    });
    // The watch may come first in any case, and its suspicion is a message.
    proxy.finding("agent-access", "GPTBot", "suspected").await;
    for (who, path, times) in [
        (GPTBOT, "/", 5),
        (GPTBOT, "/pricing", 2),
        (GPTBOT, "/gone", 1),
        (IMPOSTOR, "/", 10),
        (MISTRAL, "/p/2", 1),
        (MISTRAL, "/p/3", 1),
        (PERSON, "/", 1),
        (PERSON, "/?utm_source=chatgpt.com", 2),
    ] {
        for _ in 0..times {
            proxy.visit(who, path).await;
        }
    }
    let line =
        "192.0.2.200 - - [10/Oct/2020:13:55:36 +0000] \"GET / HTTP/1.1\" 200 9 \"-\" \"curl\"\n";
    std::fs::write(proxy.file(LOG), line).unwrap();
}

#[tokio::test]
#[ignore = "needs prometheus"]
async fn every_panel_and_variable_shows_what_happened() {
    let site = Everything::start().await;
    crawl_unlisted_paths(&site).await;
    let prometheus = stack::prometheus(&site.proxy, None).await;
    play_an_incident(&site).await;

    let mut targets = BTreeMap::new();
    for (file, text) in shipped_files("grafana") {
        let dashboard: Value = serde_json::from_str(&text).unwrap();
        assert_variables(&prometheus, &dashboard).await;
        for panel in dashboard["panels"].as_array().unwrap() {
            for target in panel["targets"].as_array().into_iter().flatten() {
                let [title, id] =
                    [&panel["title"], &target["refId"]].map(|one| one.as_str().unwrap());
                let name = format!("{} / {title} / {id}", file.trim_end_matches(".json"));
                assert!(targets.insert(name, target.clone()).is_none(), "two are named {title}");
            }
        }
    }
    let expectations = expectations();
    assert_eq!(Vec::from_iter(targets.keys()), Vec::from_iter(expectations.keys()));

    let mut complaints = Vec::new();
    poll(async || {
        complaints.clear();
        for (name, target) in &targets {
            let complaint = complaint(&prometheus, target, &expectations[name]).await;
            complaints.extend(complaint.map(|complaint| format!("{name}: {complaint}")));
        }
        complaints.is_empty().then_some(())
    })
    .await;
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}
