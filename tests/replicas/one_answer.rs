//! Whichever replica gets a request, there is one record, one set of findings and one history.

use http::Method;
use serde_json::{Value, json};

use super::*;
use crate::harness::{GPTBOT, article, html, page, run};
use crate::ingest::{logpush, push, receiving};

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn evidence_adds_up_and_every_replica_shows_it() {
    let (database, origin) = (Database::start(), Origin::healthy().await);
    let [a, b, c] = fleet(&database, &origin, Setup::without_watch()).await;
    let all = [&a, &b, &c];
    b.visit(GPTBOT, "/pricing").await;
    a.reaches("live_checks_total", &["check=content-parity", "result=pass"], 1.0).await;

    origin.deploy(refuse_real_gptbot);
    for replica in all {
        assert_eq!(replica.visit(GPTBOT, "/pricing").await, 403);
    }
    for replica in all {
        let finding = replica.finding("agent-access", "GPTBot", "confirmed").await;
        assert!(finding.reason.contains("3 times in a row"), "{}", finding.reason);
        assert_eq!(replica.metric("findings_open", &[]).await, 1.0);
        replica.reaches("incidents_open", &["confidence=confirmed"], 1.0).await;
    }
    all_record(&all, "/pricing", 4).await;
    for path in [
        "findings",
        "incidents",
        "agents",
        "sites",
        "coverage?since=2020-01-01",
        "traffic?by=section",
        "stats",
    ] {
        agreed(&all, path).await;
    }
    assert_eq!(c.api("incidents").await[0]["exposed_agents"], json!(["GPTBot"]));
    assert_eq!(c.json("coverage").await["listed"], 32);
    assert_eq!(c.json("agents/GPTBot").await["sites"][0]["requests"]["verified"]["blocked"], 3);

    origin.roll_back();
    c.visit(GPTBOT, "/pricing").await;
    for replica in all {
        replica.all_closed().await;
        assert_eq!(replica.metric("findings_open", &[]).await, 0.0);
    }
    assert_eq!(b.metric("fetches_total", &[]).await + c.metric("fetches_total", &[]).await, 0.0);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_followers_copy_of_a_page_is_compared() {
    let (database, origin) = (Database::start(), Origin::healthy().await);
    let [_a, b] = fleet(&database, &origin, Setup::without_watch()).await;
    origin.deploy(|seen| {
        (seen.is_ai() && seen.path == "/p/3").then(|| html(page("", &article("$99.00"))))
    });
    b.visit(GPTBOT, "/p/3").await;
    assert_eq!(b.finding("content-parity", "GPTBot", "confirmed").await.path, "/p/3");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_cookie_that_comes_back_through_another_replica_is_no_loop() {
    let (database, origin) = (Database::start(), Origin::healthy().await);
    let [a, b] = fleet(&database, &origin, Setup::without_watch()).await;
    origin.deploy(|seen| {
        let headers = [("location", &*seen.path), ("set-cookie", "seen=1")];
        (seen.path.starts_with("/p/") && seen.header("cookie").is_empty())
            .then(|| reply(302, &headers, ""))
    });
    for (path, first, second) in [("/p/1", &a, &b), ("/p/2", &b, &a)] {
        assert_eq!(first.visit(GPTBOT, path).await, 302);
        second.get(GPTBOT, path).header("cookie", "seen=1").send().await.unwrap();
    }
    // A real loop, which is heard of after those.
    eventually("the loop is found", async || {
        b.visit(GPTBOT, "/p/3").await;
        !a.findings().await.is_empty()
    })
    .await;
    assert_eq!(Vec::from_iter(a.findings().await.into_iter().map(|it| it.path)), ["/p/3"]);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn any_replica_marks_a_deploy_and_takes_commands() {
    let (database, origin) = (Database::start(), Origin::healthy().await);
    let [a, b] = fleet(&database, &origin, Setup::graded()).await;
    let first = b.settled().await;
    let deploy =
        async |version, at: &Proxy| run(&["deploy", version, "--wait", "--admin", &at.admin]).await;
    assert_eq!(deploy("v1", &b).await.status, 0);
    origin.deploy(refuse_gptbot);
    let ran = deploy("v2", &b).await;
    assert_eq!(ran.status, 1, "{}{}", ran.stdout, ran.stderr);
    b.settled().await;
    assert_eq!(agreed(&[&a, &b], "deploys").await["deploys"].as_array().unwrap().len(), 2);

    let (_, site) = b.ask(Method::PUT, "sites/shop/schedule", json!({"paused": true})).await;
    assert_eq!((&site["paused"], &site["leader"]), (&json!(true), &json!("a")));
    b.post("disputes", json!({"check": "agent-access", "reason": "It is meant."})).await;
    b.settled().await;
    assert_eq!(b.ask(Method::DELETE, &format!("grades/{}", first["id"]), Value::Null).await.0, 204);
    for path in ["sites", "grades", "disputes", "stats"] {
        agreed(&[&a, &b], path).await;
    }
    let score = a.metric("grade_score_ratio", &["rubric=readiness"]).await;
    eventually("both export the score", async || {
        b.metric("grade_score_ratio", &["rubric=readiness"]).await == score
    })
    .await;
    assert_eq!((a.metric("grader", &[]).await, b.metric("grader", &[]).await), (1.0, 0.0));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_replica_that_grader_names_leads_and_no_other_grades() {
    let (database, origin) = (Database::start(), Origin::healthy().await);
    let setup = Setup { top: format!("grader = 'b'\n{}", Setup::default().top), ..Setup::graded() };
    let [a, b] = fleet(&database, &origin, setup).await;
    b.reaches("grader", &[], 1.0).await;
    assert_eq!(a.settled().await["state"], "finished");
    assert_eq!(a.post("deploys?wait=60s", json!({"version": "v1"})).await["verdict"], "passed");

    b.signal("TERM");
    leader(&[&a]).await;
    let (status, refusal) = a.ask(Method::POST, "grades", json!({})).await;
    assert!(status == 409 && refusal["error"].as_str().unwrap().contains("left to b"), "{refusal}");
    assert_eq!(a.metric("grader", &[]).await + a.metric("grades_total", &[]).await, 0.0);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_request_counts_once_whoever_proxies_it_and_whoever_gets_its_batch() {
    let (database, origin) = (Database::start(), Origin::healthy().await);
    let setup =
        Setup { top: format!("ingest = '127.0.0.1:0'\n{}", Setup::default().top), ..receiving("") };
    let [a, b, c] = fleet(&database, &origin, setup).await;
    c.visit(GPTBOT, "/p/1").await;
    let batch = [("/p/1", 200), ("/p/2", 200), ("/p/2", 200)]
        .map(|(path, status)| logpush(GPTBOT, path, status))
        .concat();
    let replies = futures::future::join_all([&b, &a, &b].map(|it| push(it, batch.clone()))).await;
    assert!(replies.iter().all(|(status, _)| *status == 200), "{replies:?}");
    all_record(&[&a, &c], "/p/2", 2).await;
    all_record(&[&a, &c], "/p/1", 1).await;
    assert_eq!(agreed(&[&a, &b, &c], "log-sources").await["sources"][0]["requests"], 3);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn there_is_one_pin() {
    let (database, origin) = (Database::start(), Origin::healthy().await);
    let [a, b] = fleet(&database, &origin, Setup::default()).await;
    origin.deploy(|seen| {
        (seen.path == "/robots.txt").then(|| reply(200, &[], "User-agent: CCBot\nDisallow: /\n"))
    });
    b.finding("robots-policy", "CCBot", "confirmed").await;
    let accepted =
        run(&["policy", "accept", "--config", b.file("settings.toml").to_str().unwrap()]).await;
    assert_eq!(accepted.status, 0, "{}", accepted.stderr);
    b.all_closed().await;
    assert_eq!(agreed(&[&a, &b], "agents/CCBot").await["sites"][0]["intent"], "deny");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn refusals_at_the_leader_are_not_in_a_row_if_the_agent_is_served_elsewhere_between_them() {
    let (database, origin) = (Database::start(), Origin::healthy().await);
    let [a, b] = fleet(&database, &origin, Setup::without_watch()).await;
    a.visit(GPTBOT, "/pricing").await;
    b.visit(GPTBOT, "/pricing").await;
    all_record(&[&a], "/pricing", 2).await;
    for _ in 0..4 {
        origin.deploy(refuse_real_gptbot);
        assert_eq!(a.visit(GPTBOT, "/pricing").await, 403);
        origin.deploy(|_| None);
        assert_eq!(b.visit(GPTBOT, "/pricing").await, 200);
    }
    a.reaches("audit_skipped_total", &["reason=superseded"], 4.0).await;
    assert_eq!(a.api("incidents").await, Vec::<Value>::new());
}
