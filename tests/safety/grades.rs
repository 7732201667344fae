//! A grade can harm neither the proxy nor an origin that many sites share.

use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Instant, SystemTime};

use axum::body::{Body, Bytes};
use serde_json::{Value, json};

use super::defaults;
use crate::bodies::encoded;
use crate::harness::{
    Origin, PERSON, Proxy, Seen, Setup, article, eventually, html, page, poll, reply, run,
};

const GZIPPED: [(&str, &str); 2] = [("content-type", "text/html"), ("content-encoding", "gzip")];

fn large_page(mebibytes: usize, head: &str) -> String {
    page(head, &format!("{}<!--{}-->", article("$49.00"), " ".repeat(mebibytes << 20)))
}

async fn report_of(origin: &Origin) -> Value {
    let ran = run(&["grade", &origin.url(), "--offline", "--format", "json"]).await;
    serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{}", ran.stderr))
}

fn check<'a>(report: &'a Value, id: &str) -> &'a Value {
    report["checks"].as_array().unwrap().iter().find(|check| check["id"] == id).unwrap()
}

/// Only a grade asks for this, and the reply does not end while `is_stalled` holds.
async fn origin_that_stalls_grades() -> (Origin, Arc<AtomicBool>) {
    let is_stalled = Arc::new(AtomicBool::new(true));
    let origin = Origin::with({
        let is_stalled = is_stalled.clone();
        move |seen| {
            let endless = futures::stream::pending::<Result<String, std::io::Error>>();
            (is_graded(seen) && is_stalled.load(Ordering::Relaxed))
                .then(|| reply(200, &[], Body::from_stream(endless)))
        }
    });
    (origin.await, is_stalled)
}

fn is_graded(seen: &Seen) -> bool {
    seen.path == "/ai.txt"
}

fn workers_of(proxy: &Proxy) -> Vec<String> {
    let threads = std::fs::read_dir(format!("/proc/{}/task", proxy.id())).unwrap();
    let children =
        threads.filter_map(|it| std::fs::read_to_string(it.ok()?.path().join("children")).ok());
    children.collect::<String>().split_whitespace().map(str::to_owned).collect()
}

async fn seconds_until_next_grade(proxy: &Proxy) -> u64 {
    let sites = proxy.json("sites").await;
    let next = humantime::parse_rfc3339(sites["sites"][0]["next_grade_at"].as_str().unwrap());
    next.unwrap().duration_since(SystemTime::now()).unwrap_or_default().as_secs()
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_grade_that_dies_leaves_the_proxy_serving_and_waits_longer_each_time() {
    let (origin, is_stalled) = origin_that_stalls_grades().await;
    let mut proxy = Proxy::start(&origin.url(), defaults()).await;
    eventually("it is grading", async || origin.count(is_graded) > 0).await;
    let script = format!("kill -KILL {}", workers_of(&proxy).join(" "));
    assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
    let died = proxy.settled().await;
    assert_eq!(died["state"], "failed");
    assert!(died["cause"].as_str().unwrap().contains("SIGKILL"), "{died}");
    assert_eq!(proxy.visit(PERSON, "/").await, 200);
    assert!((1..=60).contains(&seconds_until_next_grade(&proxy).await));

    // This one dies with the proxy, and takes its worker along.
    let asked = origin.count(is_graded);
    proxy.post("grades", json!({})).await;
    eventually("it is grading again", async || origin.count(is_graded) > asked).await;
    let worker = workers_of(&proxy).pop().unwrap();
    proxy.restart().await;
    assert!((61..=120).contains(&seconds_until_next_grade(&proxy).await));
    assert_eq!(proxy.history().await.len(), 2);
    eventually("the worker has gone", async || {
        std::fs::read(format!("/proc/{worker}/cmdline")).unwrap_or_default().is_empty()
    })
    .await;

    is_stalled.store(false, Ordering::Relaxed);
    assert_eq!(proxy.grade_now().await["state"], "finished");
}

#[tokio::test]
async fn a_grade_that_a_clean_stop_ended_runs_again_at_once() {
    let (origin, _) = origin_that_stalls_grades().await;
    let mut proxy = Proxy::start(&origin.url(), defaults()).await;
    eventually("it is grading", async || origin.count(is_graded) > 0).await;
    proxy.signal("TERM");
    assert_eq!(proxy.exit_status().await, Some(0));
    proxy.restart().await;
    assert_eq!(seconds_until_next_grade(&proxy).await, 0);
    assert_eq!(proxy.history().await.last().unwrap()["state"], "interrupted");
}

#[tokio::test]
async fn a_grade_that_an_upgrade_ended_runs_again_at_once() {
    let (origin, _) = origin_that_stalls_grades().await;
    let mut proxy = Proxy::start(&origin.url(), defaults()).await;
    eventually("it is grading", async || origin.count(is_graded) > 0).await;
    proxy.signal("USR2");
    assert_eq!(proxy.exit_status().await, Some(0));
    let wait = seconds_until_next_grade(&proxy).await;
    let log = proxy.log();
    let successor = log.split_once("upgraded: process ").unwrap().1.split(' ').next().unwrap();
    Command::new("sh").args(["-c", &format!("kill -KILL {successor}")]).status().unwrap();
    assert_eq!(wait, 0);
}

fn further_sites(origin: &Origin, count: usize) -> String {
    let site = |nth| {
        format!(
            "[[site]]\nname = 's{nth}'\nhosts = ['s{nth}.example']\norigin = '{}'\n",
            origin.url()
        )
    };
    (0..count).map(site).collect()
}

#[tokio::test]
async fn a_hundred_sites_on_one_origin_share_its_budgets() {
    let origin = Origin::healthy().await;
    let started = Instant::now();
    let setup = Setup { rest: further_sites(&origin, 99), ..defaults() };
    let proxy = Proxy::start(&origin.url(), setup).await;
    proxy.reaches("grades_total", &["state=finished"], 1.0).await;
    // A slow machine only widens what the budgets allow: 20 a second for grades, and 2 for the rest.
    let fetches = origin.count(Seen::is_own) as f64;
    assert!(fetches <= 22.0 * started.elapsed().as_secs_f64() + 4.0, "{fetches}");
}

#[tokio::test]
async fn a_deploy_does_not_wait_for_another_site_s_scheduled_grade() {
    let (stalling, _) = origin_that_stalls_grades().await;
    let origin = Origin::healthy().await;
    let mut setup = Setup::graded();
    setup.rest += &format!("\n[timeouts]\nfetch = '10m'\n{}", further_sites(&stalling, 1));
    let proxy = Proxy::start(&origin.url(), setup).await;
    eventually("the other is being graded", async || stalling.count(is_graded) > 0).await;
    let deploy = json!({"version": "v1", "site": "shop", "accept": true});
    assert_eq!(proxy.post("deploys?wait=1m", deploy).await["verdict"], "accepted");
    let states = poll(async || {
        let grades = proxy.json("grades?brief=true&site=s0").await["grades"].take();
        (grades[0]["state"] == "running").then(|| grades[1]["state"].clone())
    });
    assert_eq!(states.await.unwrap(), "interrupted");
}

#[tokio::test]
async fn a_large_page_on_every_path_is_graded_in_full() {
    let body = Bytes::from(encoded("gzip", large_page(3, "").as_bytes()));
    let origin = Origin::with(move |seen| {
        (seen.path != "/sitemap.xml").then(|| reply(200, &GZIPPED, body.clone()))
    });
    let origin = origin.await;
    let setup = Setup { grade: "fetches_per_second = 1000".into(), ..defaults() };
    let proxy = Proxy::start(&origin.url(), setup).await;
    let grade = proxy.settled().await;
    let report = proxy.json(&format!("grades/{}", grade["id"])).await;
    assert_eq!(
        (&grade["state"], report["pages"].as_array().unwrap().len()),
        (&json!("finished"), 25)
    );
    assert_eq!(check(&report, "content-parity")["result"], "pass");
    assert!(!report.to_string().contains("does not fit"));
}

#[tokio::test]
async fn pages_that_outweigh_the_budget_together_are_judged_one_by_one() {
    let origin = Origin::with(|seen| {
        let head = format!("<meta name=description content='{}'>", seen.path);
        seen.is_page().then(|| html(large_page(3, &head)))
    });
    let report = report_of(&origin.await).await;
    let pages = report["resources"].as_array().unwrap().iter();
    let pages = pages.filter(|it| it["kind"] == "page" || it["kind"] == "key_page");
    assert_eq!(pages.filter(|page| page["agents"].is_array()).count(), 25);
    assert!(!report.to_string().contains("does not fit"));
}

#[tokio::test]
async fn an_endless_or_inflating_reply_is_unmeasured_with_its_cause() {
    let bomb = Bytes::from(encoded("gzip", large_page(20, "").as_bytes()));
    let inflating =
        Origin::with(move |seen| seen.is_page().then(|| reply(200, &GZIPPED, bomb.clone())));
    let endless = Origin::with(|seen| {
        let chunk = Bytes::from(page("", &article("$49.00")).repeat(100));
        let chunks = std::iter::repeat(chunk).map(Ok::<_, std::io::Error>);
        seen.is_page().then(|| html(Body::from_stream(futures::stream::iter(chunks))))
    });
    for (origin, cause) in [(inflating.await, "inflates past"), (endless.await, "larger than")] {
        let ran =
            run(&["grade", &origin.url(), "--offline", "--format", "json", "--pages", "2"]).await;
        let report: Value = serde_json::from_str(&ran.stdout).unwrap();
        let parity = check(&report, "content-parity");
        assert_eq!(parity["result"], "unmeasured");
        assert!(parity["reason"].as_str().unwrap().contains(cause), "{parity}");
    }
}
