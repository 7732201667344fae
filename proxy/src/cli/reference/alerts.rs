//! `docs/alerts.md`, from the rule files. An alert's runbook is the `#>` comment inside its rule.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::cli::monitoring::FILES;
use crate::util::reference::{assert_current, table};

/// Each part of the page, and its files.
const PARTS: [(&str, &[&str]); 2] = [
    ("the site", &["findings", "silence", "load", "grades"]),
    ("the monitor", &["monitor", "replicas"]),
];

#[derive(Deserialize)]
struct RuleFile {
    groups: Vec<Group>,
}

#[derive(Deserialize)]
struct Group {
    rules: Vec<Rule>,
}

#[derive(Deserialize)]
struct Rule {
    alert: Option<String>,
    #[serde(rename = "for")]
    wait: Option<String>,
    #[serde(default)]
    labels: BTreeMap<String, String>,
}

struct Alert {
    name: String,
    /// "critical after 2m", for each of its rules.
    firings: Vec<String>,
    runbook: String,
}

#[test]
fn the_alert_reference_is_current() {
    let mut files: BTreeMap<_, _> = FILES
        .iter()
        .filter_map(|(path, text)| {
            Some((path.strip_prefix("rules/")?.strip_suffix(".yml")?, *text))
        })
        .collect();
    let (mut rows, mut sections) = (Vec::new(), String::new());
    for (subject, names) in PARTS {
        sections += &format!("\n## Runbook: {subject}\n");
        for file in names {
            for Alert { name, firings, runbook } in alerts_in(files.remove(file).unwrap()) {
                assert!(!runbook.is_empty(), "{name} has no runbook");
                sections += &format!("\n### {name}\n\n{runbook}");
                let link = format!("[{name}](#{})", name.to_lowercase());
                rows.push([link, firings.join(", "), format!("`{file}.yml`")]);
            }
        }
    }
    assert!(files.is_empty(), "add {:?} to PARTS", files.keys());
    let index = table(["Alert", "Fires as", "Rule file"], rows);
    assert_current("alerts.md", &format!("\n## The alerts\n{index}{sections}"));
}

fn alerts_in(text: &str) -> Vec<Alert> {
    let file: RuleFile = serde_saphyr::from_str(text).unwrap();
    let mut alerts: Vec<Alert> = Vec::new();
    for rule in file.groups.into_iter().flat_map(|group| group.rules) {
        let Some(name) = rule.alert else { continue };
        let wait = rule.wait.as_deref().unwrap_or("0s");
        let firing = format!("{} after {wait}", rule.labels["severity"]);
        match alerts.iter_mut().find(|alert| alert.name == name) {
            Some(alert) => alert.firings.push(firing),
            None => {
                alerts.push(Alert { runbook: runbook(text, &name), firings: vec![firing], name })
            }
        }
    }
    alerts
}

fn runbook(text: &str, alert: &str) -> String {
    let (_, rule) = text.split_once(&format!("- alert: {alert}\n")).unwrap();
    let lines = rule.lines().map_while(|line| line.trim_start().strip_prefix("#>"));
    lines.map(|line| format!("{}\n", line.strip_prefix(' ').unwrap_or(line))).collect()
}
