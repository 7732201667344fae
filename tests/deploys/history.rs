//! Grades in the store.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::body::Body;
use http::Method;
use rand::prelude::*;
use serde_json::{Value, json};

use crate::harness::{Origin, Proxy, Setup, eventually, reply};

fn in_state<'a>(history: &'a [Value], state: &str) -> Vec<&'a Value> {
    history.iter().filter(|grade| grade["state"] == state).collect()
}

async fn score_ratio(proxy: &Proxy) -> f64 {
    proxy.metric("grade_score_ratio", &["rubric=readiness"]).await
}

/// From the request with this number on, replies never end.
async fn stalling_origin() -> (Origin, Arc<[AtomicUsize; 2]>) {
    let counts = Arc::new([0, usize::MAX].map(AtomicUsize::new));
    let origin = Origin::with({
        let counts = counts.clone();
        move |_| {
            let is_stalled =
                counts[0].fetch_add(1, Ordering::Relaxed) >= counts[1].load(Ordering::Relaxed);
            let endless = futures::stream::pending::<Result<String, std::io::Error>>();
            is_stalled.then(|| reply(200, &[], Body::from_stream(endless)))
        }
    });
    (origin.await, counts)
}

#[tokio::test]
async fn a_kill_at_any_point_of_a_grade_loses_no_finished_one() {
    let (origin, counts) = stalling_origin().await;
    let [asked, stall_at] = &*counts;
    let mut proxy = Proxy::start(&origin.url(), Setup::graded()).await;
    proxy.settled().await;
    let before = asked.load(Ordering::Relaxed);
    proxy.grade_now().await;
    let fetches = asked.load(Ordering::Relaxed) - before;
    let mut random = StdRng::seed_from_u64(20);
    for round in 0..20 {
        if round % 5 == 0 {
            proxy.grade_now().await;
        }
        let (history, ratio) = (proxy.history().await, score_ratio(&proxy).await);
        let point = asked.load(Ordering::Relaxed) + random.random_range(0..fetches);
        stall_at.store(point, Ordering::Relaxed);
        let doomed = proxy.post("grades", json!({})).await;
        eventually("the grade is at the point", async || asked.load(Ordering::Relaxed) > point)
            .await;
        proxy.kill();
        stall_at.store(usize::MAX, Ordering::Relaxed);
        proxy.restart().await;

        let after = proxy.history().await;
        assert_eq!((&after[0]["id"], &after[0]["state"]), (&doomed["id"], &json!("interrupted")));
        assert_eq!(after[1..], history, "the schedule must start no grade of its own");
        assert_eq!(score_ratio(&proxy).await, ratio);
    }
    let grades = proxy.json("grades?limit=100").await;
    let finished = in_state(grades["grades"].as_array().unwrap(), "finished");
    assert_eq!(finished.len(), 6);
    assert!(finished.iter().all(|grade| grade["rubrics"][0]["score"] == grade["score"]));
}

#[tokio::test]
async fn one_grade_runs_at_a_time_and_cannot_be_deleted_until_it_ends() {
    let (origin, counts) = stalling_origin().await;
    let proxy = Proxy::start(&origin.url(), Setup::graded()).await;
    let first = proxy.settled().await;
    assert_eq!(
        (&first["started_by"], &first["coverage"]),
        (&json!("schedule"), &json!("complete"))
    );
    counts[1].store(0, Ordering::Relaxed);
    let (status, asked) = proxy.ask(Method::POST, "grades", Value::Null).await;
    assert_eq!((status, &asked["started_by"]), (202, &json!("request")));
    let (status, again) = proxy.ask(Method::POST, "grades", Value::Null).await;
    assert_eq!((status, &again["id"]), (200, &asked["id"]));

    let delete = async |grade: &Value| {
        proxy.ask(Method::DELETE, &format!("grades/{}", grade["id"]), Value::Null).await.0
    };
    assert_eq!([delete(&asked).await, delete(&first).await, delete(&first).await], [409, 204, 404]);
    assert!(!proxy.admin_text("/metrics").await.contains("crawlsight_grade_score_ratio{"));
}

#[tokio::test]
async fn the_last_finished_score_outlasts_failures_retention_and_a_restart() {
    let origin = Origin::healthy().await;
    let setup = Setup::graded();
    let setup = Setup { rest: format!("{}\n[store]\nkeep_grades = 2", setup.rest), ..setup };
    let mut proxy = Proxy::start(&origin.url(), setup).await;
    let (finished, ratio) = (proxy.settled().await, score_ratio(&proxy).await);
    for (status, state) in [(500, "failed"), (401, "sign_in_required"), (404, "failed")] {
        origin.deploy(move |_| Some(reply(status, &[], "No")));
        let grade = proxy.grade_now().await;
        assert_eq!((&grade["state"], &grade["score"]), (&json!(state), &Value::Null));
        assert!(grade["cause"].as_str().unwrap().contains(&status.to_string()), "{grade}");
    }
    eventually("the oldest failure is pruned", async || proxy.history().await.len() == 3).await;
    proxy.restart().await;
    assert!(ratio > 0.0 && score_ratio(&proxy).await == ratio);
    assert_eq!(proxy.history().await[2], finished);
    assert_eq!(proxy.json("stats").await["grades"], 4);
}

#[tokio::test]
async fn old_grades_go_by_their_age() {
    let origin = Origin::healthy().await;
    let setup = Setup::graded();
    let setup = Setup { rest: format!("{}\n[store]\nkeep = \"1s\"", setup.rest), ..setup };
    let proxy = Proxy::start(&origin.url(), setup).await;
    let baseline = proxy.settled().await;
    origin.deploy(|_| Some(reply(500, &[], "No")));
    // Known by its id, since a slow grade is old enough to go as soon as it ends.
    let failed = proxy.post("grades", json!({})).await["id"].take();
    assert!(!failed.is_null());
    proxy.settled().await;
    eventually("the first failure is gone", async || {
        proxy.grade_now().await;
        proxy.history().await.iter().all(|grade| grade["id"] != failed)
    })
    .await;
    assert!(proxy.history().await.contains(&baseline));
}

#[tokio::test]
async fn a_pause_holds_the_schedule_over_a_restart() {
    let origin = Origin::healthy().await;
    let setup = Setup::graded();
    let setup =
        Setup { grade: setup.grade.replace("1h", "100ms"), audit: Setup::default().audit, ..setup };
    let mut proxy = Proxy::start(&origin.url(), setup).await;
    let set = async |proxy: &Proxy, paused: bool| {
        proxy.ask(Method::PUT, "sites/shop/schedule", json!({"paused": paused})).await
    };
    assert_eq!(set(&proxy, true).await.1["next_grade_at"], Value::Null);
    proxy.restart().await;
    let held = proxy.history().await;
    proxy.rounds(3).await;
    assert_eq!(proxy.history().await, held);
    assert_eq!(proxy.metric("grade_paused", &[]).await, 1.0);
    assert!(!proxy.admin_text("/metrics").await.contains("crawlsight_grade_age_seconds{"));
    set(&proxy, false).await;
    proxy.reaches("grades_total", &["state=finished"], 1.0).await;
}

#[tokio::test]
async fn a_dispute_regrades_at_once_and_keeps_both_scores() {
    let origin =
        Origin::with(|seen| (seen.path == "/llms.txt").then(|| reply(404, &[], "None"))).await;
    let proxy = Proxy::start(&origin.url(), Setup::graded()).await;
    let before = proxy.settled().await;
    for wrong in [
        json!({"check": "llms-txt", "reason": "é".repeat(501)}),
        json!({"check": "llms-txt", "reason": " "}),
        json!({"check": "llms", "reason": "It is there"}),
    ] {
        assert_eq!(proxy.ask(Method::POST, "disputes", wrong).await.0, 400);
    }
    origin.roll_back();
    proxy.post("disputes", json!({"check": "llms-txt", "reason": "é".repeat(500)})).await;
    eventually("it is regraded", async || proxy.api("disputes").await[0]["after"].is_object())
        .await;
    let (after, dispute) = (proxy.settled().await, proxy.api("disputes").await.remove(0));
    assert_eq!(after["started_by"], "dispute");
    assert_eq!(dispute["reason"], "é".repeat(500));
    assert_eq!(
        dispute["before"],
        json!({"grade": before["id"], "score": before["score"], "result": "fail"})
    );
    assert_eq!(
        dispute["after"],
        json!({"grade": after["id"], "score": after["score"], "result": "pass"})
    );
    let stats = proxy.json("stats").await;
    assert_eq!([&stats["grades"], &stats["regrades"], &stats["disputes"]], [2, 1, 1]);
}
