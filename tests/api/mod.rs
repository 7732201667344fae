//! APIs, graded through the binary.

mod harmless;
mod limits;
mod servers;

use serde_json::Value;

use crate::harness::run;

async fn grade(url: &str, flags: &[&str]) -> Value {
    let ran = run(&[&["grade", url, "--offline", "--format", "json"], flags].concat()).await;
    serde_json::from_str(&ran.stdout).expect(&ran.stderr)
}

fn by_id<'a>(list: &'a Value, id: &str) -> &'a Value {
    list.as_array().unwrap().iter().find(|entry| entry["id"] == id).expect(id)
}

/// Each line is a result and the ids of the checks that must have it.
#[track_caller]
fn assert_results(report: &Value, expected: &[(&str, &str)]) {
    let wrong = expected.iter().flat_map(|(result, ids)| {
        let checks = ids.split_whitespace().map(|id| by_id(&report["checks"], id));
        let wrong = checks.filter(move |check| check["result"] != *result);
        wrong.map(move |it| {
            format!("{} is {}, not {result}: {}", it["id"], it["result"], it["reason"])
        })
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
