//! `checks`, `explain` and `completions`.

use serde_json::Value;

use super::{assert_says, json, list};
use crate::harness::{Origin, run};

async fn listed(flags: &[&str]) -> Value {
    serde_json::from_str(&run(&[&["checks", "--format", "json"], flags].concat()).await.stdout)
        .unwrap()
}

#[tokio::test]
async fn the_list_has_the_checks_of_a_grade() {
    let (report, listed) = (json(&Origin::healthy().await, &[]).await, listed(&[]).await);
    let text = run(&["checks"]).await.stdout;
    assert_eq!(list(&listed["checks"]).len(), list(&report["checks"]).len());
    for (listed, graded) in list(&listed["checks"]).iter().zip(list(&report["checks"])) {
        for key in ["id", "revision", "title", "fix", "spec"] {
            assert_eq!(listed[key], graded[key]);
        }
        assert_eq!(listed["rubrics"][0], "readiness");
        let start = format!("{} ", listed["id"].as_str().unwrap());
        let line = text.lines().find(|line| line.starts_with(&start)).unwrap();
        assert_says(line, &[listed["title"].as_str().unwrap()]);
        assert_eq!(listed["draft"], line.ends_with("[draft]"));
    }
}

#[tokio::test]
async fn explain_takes_a_check_or_an_item_of_any_rubric() {
    let ran = run(&["explain", "Robots-Health"]).await;
    assert_says(&ran.stdout, &["robots-health", "fix: ", "spec: https://", "readiness"]);
    let report = json(&Origin::healthy().await, &[]).await;
    for rubric in list(&report["rubrics"]) {
        let (id, items) = (rubric["id"].as_str().unwrap(), list(&rubric["items"]));
        for item in [&items[0], &items[items.len() - 1]] {
            let name = item["name"].as_str().unwrap();
            let ran = run(&["explain", &name.to_lowercase()]).await;
            assert_says(&ran.stdout, &[name, id]);
            list(&item["checks"])
                .iter()
                .for_each(|it| assert_says(&ran.stdout, &[it.as_str().unwrap()]));
        }
        let used = listed(&["--rubric", id]).await;
        assert!(list(&used["checks"]).iter().all(|it| list(&it["rubrics"]).contains(&id.into())));
    }
    let unknown = run(&["explain", "agent-acess"]).await;
    assert_eq!(unknown.status, 2);
    assert_says(&unknown.stderr, &["Did you mean agent-access?"]);
}

#[tokio::test]
async fn completions_offer_commands_flags_and_ids() {
    for shell in ["bash", "zsh", "fish"] {
        let ran = run(&["completions", shell]).await;
        assert_says(
            &ran.stdout,
            &["explain", "fail-under", "junit", "content-parity", "readiness"],
        );
    }
    assert_eq!(run(&["completions", "cmd"]).await.status, 2);
}
