//! Without the database, requests are served, faults are found, and the record catches up.

use http::Method;
use serde_json::json;

use super::*;
use crate::harness::GPTBOT;
use crate::webhooks::receiver;

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_follower_finds_a_fault_by_itself_and_tells_the_leader_afterwards() {
    let (database, origin) = (Database::start(), Origin::healthy().await);
    let [a, b] = fleet(&database, &origin, Setup::without_watch()).await;
    database.stop();
    store_is(false, &b).await;
    origin.deploy(refuse_gptbot);
    let mut sent = 0;
    eventually("it is found", async || {
        sent += u64::from(b.visit(GPTBOT, "/pricing").await == 403);
        b.metric("findings_open", &["confidence=confirmed"]).await == 1.0
    })
    .await;
    let incidents = b.json("incidents").await;
    assert_eq!(
        (&incidents["partial"], &incidents["incidents"][0]["state"]),
        (&json!(true), &json!("open"))
    );
    assert_eq!(recorded(&b, "/pricing").await, None, "an empty record would be untrue");
    assert_eq!(b.ask(Method::POST, "deploys", json!({"version": "v1"})).await.0, 503);
    assert!(b.admin_text("/").await.contains("The database cannot be used"));

    database.resume();
    a.finding("agent-access", "GPTBot", "confirmed").await;
    all_record(&[&a, &b], "/pricing", sent).await;
    assert_eq!(agreed(&[&a, &b], "incidents").await["incidents"].as_array().unwrap().len(), 1);
    store_is(true, &b).await;
    assert_eq!(leader(&[&a, &b]).await, 0);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_replica_that_starts_without_it_watches_alerts_and_stores_that_later() {
    let (database, origin) = (Database::start(), Origin::with(refuse_gptbot).await);
    let (url, posts) = receiver().await;
    database.stop();
    let setup = Setup {
        rest: format!("[[webhook]]\nurl = '{url}'\nsuspected = false"),
        ..Setup::without_watch()
    };
    let [mut only] = fleet(&database, &origin, setup).await;
    only.visit(GPTBOT, "/pricing").await;
    only.reaches("webhook_deliveries_total", &["result=delivered"], 1.0).await;
    let (opened, heard) = (only.api("incidents").await.remove(0), posts.lock().len());

    database.resume();
    eventually("it has the lease", async || only.log().contains("leads the site")).await;
    all_record(&[&only], "/pricing", 1).await;
    only.signal("TERM");
    only.exit_status().await;
    only.restart().await;
    only.finding("agent-access", "GPTBot", "confirmed").await;
    assert_eq!(
        Vec::from_iter(only.api("incidents").await.iter().map(|it| &it["id"])),
        [&opened["id"]]
    );
    assert_eq!(posts.lock().len(), heard);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_database_that_never_answers_delays_no_request_and_no_finding() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("postgres://crawlsight@{}/postgres", silent.local_addr().unwrap());
    let origin = Origin::with(refuse_gptbot).await;
    let only = Proxy::start(&origin.url(), sharing(&url, "a", Setup::default())).await;
    assert_eq!(only.metric("store_healthy", &[]).await, 0.0);
    eventually("it is found", async || {
        assert_eq!(only.visit(GPTBOT, "/pricing").await, 403);
        only.metric("findings_open", &["confidence=confirmed"]).await == 1.0
    })
    .await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn while_writes_stall_a_follower_finds_faults_and_takes_over() {
    let (database, origin) = (Database::start(), Origin::healthy().await);
    database.configure("max_prepared_transactions = 1");
    database.stop();
    database.resume();
    let [mut a, b] = fleet(&database, &origin, Setup::without_watch()).await;
    store_is(true, &b).await;
    database.sql("BEGIN; LOCK crawlsight.traffic; PREPARE TRANSACTION 'stall'");
    b.visit(GPTBOT, "/pricing").await;
    store_is(false, &b).await;
    origin.deploy(refuse_gptbot);
    let mut sent = 1;
    eventually("it is found", async || {
        sent += u64::from(b.visit(GPTBOT, "/pricing").await == 403);
        b.metric("findings_open", &["confidence=confirmed"]).await == 1.0
    })
    .await;
    a.signal("TERM");
    a.exit_status().await;
    b.reaches("leader", &[], 1.0).await;

    database.sql("ROLLBACK PREPARED 'stall'");
    all_record(&[&b], "/pricing", sent).await;
    b.finding("agent-access", "GPTBot", "confirmed").await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn refusals_in_a_row_at_one_replica_are_only_suspected_while_the_others_are_unheard() {
    let (database, origin) = (Database::start(), Origin::healthy().await);
    let [_a, b] = fleet(&database, &origin, Setup::without_watch()).await;
    database.stop();
    store_is(false, &b).await;
    eventually("it judges", async || {
        b.visit(GPTBOT, "/pricing").await;
        b.metric("live_checks_total", &["check=agent-access", "result=pass"]).await > 0.0
    })
    .await;
    origin.deploy(refuse_real_gptbot);
    for _ in 0..3 {
        b.visit(GPTBOT, "/pricing").await;
    }
    b.reaches("findings_open", &["confidence=suspected"], 1.0).await;
    assert_eq!(b.metric("findings_open", &["confidence=confirmed"]).await, 0.0);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_logged_request_that_another_replica_proxied_meanwhile_counts_once() {
    let (database, origin) = (Database::start(), Origin::healthy().await);
    let [a] = fleet(&database, &origin, Setup::without_watch()).await;
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("access.log");
    std::fs::write(&log, "").unwrap();
    let site = format!("log = [{{ path = '{}' }}]", log.display());
    let setup = sharing(&database.url(), "b", Setup { site, ..Setup::without_watch() });
    let b = Proxy::start(&origin.url(), setup).await;
    b.visit(GPTBOT, "/p/1").await;
    all_record(&[&a, &b], "/p/1", 1).await;

    database.stop();
    store_is(false, &b).await;
    a.visit(GPTBOT, "/pricing").await;
    std::fs::write(&log, crate::logs::caddy(GPTBOT, "/pricing", 200)).unwrap();
    b.reaches("log_lines_total", &["result=agent"], 1.0).await;
    database.resume();
    store_is(true, &a).await;
    store_is(true, &b).await;
    for replica in [&a, &b] {
        replica.visit(GPTBOT, "/").await;
    }
    all_record(&[&a], "/", 2).await;
    all_record(&[&a], "/pricing", 1).await;
}
