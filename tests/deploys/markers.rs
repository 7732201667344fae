//! Deploy markers, behind the running binary.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use super::refuse_gptbot;
use crate::harness::{GPTBOT, Origin, Proxy, Ran, Setup, eventually, reply, run};

pub async fn deploy(proxy: &Proxy, version: &str, flags: &[&str]) -> Ran {
    run(&[&["deploy", version, "--wait", "--admin", &proxy.admin], flags].concat()).await
}

pub async fn graded(origin: &Origin, setup: Setup) -> Proxy {
    let proxy = Proxy::start(&origin.url(), setup).await;
    assert_eq!(proxy.settled().await["state"], "finished");
    proxy
}

/// At the default pace, at which the whole grade takes longer than the verdict may.
#[tokio::test]
async fn a_bad_deploy_exits_1_naming_the_check_and_its_rollback_exits_0() {
    let origin = Origin::healthy().await;
    let setup = Setup { grade: "pages = 4".into(), audit: String::new(), ..Setup::default() };
    let proxy = graded(&origin, setup).await;

    origin.deploy(refuse_gptbot);
    let bad = deploy(&proxy, "v2", &["--timeout", "10s"]).await;
    assert_eq!(bad.status, 1, "{}{}", bad.stdout, proxy.log());
    assert!(
        bad.stdout.contains("Regressed: agent-access") && bad.stdout.contains("curl "),
        "{}",
        bad.stdout
    );

    origin.roll_back();
    let good = deploy(&proxy, "v1", &[]).await;
    assert_eq!(good.status, 0, "{}{}", good.stdout, proxy.log());
    for verdict in ["verdict=regressed", "verdict=passed"] {
        assert_eq!(proxy.metric("deploys_total", &[verdict]).await, 1.0);
    }
    assert!(proxy.metric("deploy_timestamp_seconds", &["site=shop"]).await > 1e9);
}

#[tokio::test]
async fn a_regression_stands_until_it_is_fixed_or_accepted() {
    let origin = Origin::healthy().await;
    let proxy = graded(&origin, Setup::graded()).await;
    origin.deploy(|seen| (seen.path == "/llms.txt").then(|| reply(404, &[], "Gone")));
    for (flags, status) in [(&[][..], 1), (&[], 1), (&["--accept"], 0), (&[], 0)] {
        let ran = deploy(&proxy, "v2", flags).await;
        assert_eq!(ran.status, status, "{}", ran.stdout);
        assert_eq!(ran.stdout.contains("llms-txt"), status == 1);
    }
    origin.deploy(|_| Some(reply(503, &[], "Down")));
    assert_eq!(deploy(&proxy, "v3", &[]).await.status, 3);
}

#[tokio::test]
async fn a_grade_between_the_release_and_its_marker_hides_nothing() {
    let origin = Origin::healthy().await;
    let setup = Setup::graded();
    let proxy = graded(&origin, Setup { grade: setup.grade.replace("1h", "1s"), ..setup }).await;
    origin.deploy(refuse_gptbot);
    eventually("a grade has seen it", async || {
        proxy.history().await.iter().any(|it| it["score"] == 39)
    })
    .await;
    proxy.post("grades", json!({})).await;
    let marked = proxy.post("deploys?wait=60s", json!({"version": "v2"})).await;
    assert_eq!(marked["verdict"], "regressed");
    let baseline = format!("grades/{}", marked["baseline"]);
    assert_eq!(proxy.ask(http::Method::DELETE, &baseline, json!(null)).await.0, 409);
}

#[tokio::test]
async fn a_block_that_only_a_grade_meets_shows_in_the_agents_row_and_the_prompt() {
    let origin = Origin::healthy().await;
    let setup = Setup::graded();
    let proxy = graded(&origin, Setup { grade: setup.grade.replace("= 5", "= 8"), ..setup }).await;
    origin.deploy(|seen| refuse_gptbot(seen).filter(|_| seen.path != "/"));
    proxy.grade_now().await;
    assert!(proxy.findings().await.is_empty(), "the watch's next round is an hour away");
    assert_eq!(proxy.json("agents/GPTBot").await["sites"][0]["reality"], "blocked");
    assert!(run(&["prompt", "--admin", &proxy.admin]).await.stdout.contains("## 1. agent-access"));
}

#[tokio::test]
async fn a_marker_runs_the_watch_and_findings_name_their_deploy() {
    let origin = Origin::healthy().await;
    let proxy = graded(&origin, Setup::graded()).await;
    let closed = "User-agent: OAI-SearchBot\nDisallow: /\n";
    origin.deploy(move |seen| {
        (seen.path == "/robots.txt").then(|| reply(200, &[], closed)).or(refuse_gptbot(seen))
    });
    // This one is found before the marker comes.
    proxy.visit(GPTBOT, "/").await;
    proxy.finding("agent-access", "GPTBot", "confirmed").await;
    let marked = proxy.post("deploys?wait=60s", json!({"version": "v2"})).await;
    assert_eq!((&marked["verdict"], &marked["exit_code"]), (&json!("regressed"), &json!(1)));
    proxy.finding("robots-policy", "OAI-SearchBot", "confirmed").await;
    for finding in proxy.api("findings").await {
        assert_eq!(finding["deploy"]["version"], "v2", "{finding}");
    }

    origin.roll_back();
    assert_eq!(deploy(&proxy, "v1", &[]).await.status, 0);
    assert!(proxy.settled().await["score"].as_u64() > Some(39));
    proxy.all_closed().await;
}

#[tokio::test]
async fn the_first_deploy_has_nothing_to_be_compared_with() {
    let origin = Origin::healthy().await;
    let setup = Setup::graded();
    let proxy =
        Proxy::start(&origin.url(), Setup { grade: setup.grade.replace("1h", "never"), ..setup })
            .await;
    let first = deploy(&proxy, "v1", &[]).await;
    assert!(first.status == 3 && first.stdout.contains("no earlier grade"), "{}", first.stdout);
    assert_eq!(deploy(&proxy, "v2", &[]).await.status, 0);
}

#[tokio::test]
async fn a_deploy_overtakes_the_last_one_and_outlives_a_restart() {
    let is_busy = Arc::new(AtomicBool::new(false));
    let origin = Origin::with({
        let is_busy = is_busy.clone();
        move |_| {
            is_busy.load(Ordering::Relaxed).then(|| reply(429, &[("retry-after", "20")], "Wait"))
        }
    })
    .await;
    let mut proxy = graded(&origin, Setup::graded()).await;
    is_busy.store(true, Ordering::Relaxed);
    let first = proxy.post("deploys", json!({"version": "v2"})).await;
    eventually("its grade runs", async || proxy.history().await[0]["state"] == "running").await;
    let second = proxy.post("deploys", json!({"version": "v3"})).await;
    assert_eq!(proxy.json(&format!("deploys/{}", first["id"])).await["verdict"], "superseded");

    proxy.kill();
    is_busy.store(false, Ordering::Relaxed);
    proxy.restart().await;
    assert_eq!(
        proxy.json(&format!("deploys/{}?wait=60s", second["id"])).await["verdict"],
        "passed"
    );
    assert_eq!(proxy.json(&format!("grades/{}", first["grade"])).await["state"], "interrupted");
}
