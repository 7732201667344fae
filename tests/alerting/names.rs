//! A misspelt name in PromQL matches nothing and raises no error, so the names are checked here.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Stdio};

use super::{Everything, shipped, shipped_files};

/// Labels that Prometheus adds.
const NOT_EXPORTED: [&str; 2] = ["job", "instance"];
/// The external label that holds the web page's address. It only looks like a metric.
const ADDRESS_LABEL: &str = "crawlsight_url";
/// It has a series only with PostgreSQL, where the tests of replicas read it.
const LEADER: &str = "crawlsight_leader";

fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || ['_', ':'].contains(&letter)
}

/// Both exported and recorded ones.
fn metrics_in(text: &str) -> BTreeSet<&str> {
    let words = text.split(|letter| !is_in_name(letter)).map(|word| word.trim_end_matches(':'));
    words.filter(|word| word.contains("crawlsight_")).collect()
}

/// Each metric with a label and a literal value that a selector matches it by.
fn matchers_in(text: &str) -> Vec<(&str, &str, &str)> {
    let mut found = Vec::new();
    for (brace, _) in text.match_indices('{') {
        let metric = text[..brace].rsplit(|letter| !is_in_name(letter)).next().unwrap();
        if !metric.contains("crawlsight_") {
            continue;
        }
        for matcher in text[brace + 1..].split('}').next().unwrap().split(',') {
            let (label, values) = matcher.trim().trim_end_matches('"').split_once('"').unwrap();
            let label = label.trim_end_matches(['=', '!', '~']);
            let literals = values.split('|').filter(|value| !value.starts_with('$'));
            found.extend(literals.map(|value| (metric, label, value)));
        }
    }
    found.retain(|(_, label, _)| !NOT_EXPORTED.contains(label));
    found
}

#[tokio::test]
async fn every_metric_and_label_value_that_is_named_is_exported() {
    let everything = Everything::start().await;
    everything.proxy.post("deploys", serde_json::json!({"version": "v2"})).await;
    everything.proxy.reaches("deploys_total", &[], 1.0).await;
    let exported = everything.proxy.admin_text("/metrics").await;
    let (rules, dashboards) = (shipped_files("rules"), shipped_files("grafana"));
    let lines = rules.iter().flat_map(|(_, text)| text.lines());
    let mut known: BTreeSet<_> =
        lines.filter_map(|line| line.trim().strip_prefix("- record: ")).collect();
    known.extend(metrics_in(&exported));
    known.extend([ADDRESS_LABEL, LEADER]);

    let docs = ["../docs/alerts.md", "../docs/reference/web.md"]
        .map(|path| (path.to_owned(), std::fs::read_to_string(shipped(path)).unwrap()));
    for (file, text) in [&rules[..], &dashboards, &shipped_files("rules/tests"), &docs].concat() {
        let unknown: Vec<_> = metrics_in(&text).difference(&known).copied().collect();
        assert!(unknown.is_empty(), "{file} names {unknown:?}");
    }

    let mut checks = BTreeSet::new();
    for (file, text) in rules.iter().chain(&dashboards) {
        for (metric, label, value) in matchers_in(&text.replace("\\\"", "\"")) {
            // A recorded name is level:metric:operation.
            let family = format!("{}{{", metric.split(':').nth(1).unwrap_or(metric));
            let pair = format!("{label}=\"{value}\"");
            let has_it = |line: &str| line.starts_with(&family) && line.contains(&pair);
            assert!(exported.lines().any(has_it), "{file}: no {metric} has {pair}");
            if label == "check" && file == "findings.yml" {
                checks.insert(value.to_owned());
            }
        }
    }
    let with_findings = crawlsight_config::FINDING_CHECKS.map(str::to_owned);
    assert_eq!(checks, with_findings.into(), "each check that opens findings needs an alert");
}

#[tokio::test]
#[ignore = "needs promtool"]
async fn promtool_accepts_the_metrics() {
    let exported = Everything::start().await.proxy.admin_text("/metrics").await;
    let mut command = Command::new("promtool");
    command.args(["check", "metrics"]).stdin(Stdio::piped()).stderr(Stdio::piped());
    let mut promtool = command.spawn().expect("promtool is in Debian's prometheus package");
    promtool.stdin.take().unwrap().write_all(exported.as_bytes()).unwrap();
    let output = promtool.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
