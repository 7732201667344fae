//! Past a limit on the size of files, writes fail as they do on a full disk.

use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};
use serde_json::{Value, json};

use super::{count, defaults, open_findings, stop};
use crate::harness::{Origin, Proxy, Setup, eventually, reply};

fn set_full(proxy: &Proxy, is_full: bool) {
    let usual = getrlimit(Resource::Fsize);
    let limit = if is_full { Rlimit { current: Some(0), ..usual } } else { usual };
    prlimit(Pid::from_raw(proxy.id().cast_signed()), Resource::Fsize, limit).unwrap();
}

async fn fails(proxy: &Proxy) {
    eventually("the store fails", async || proxy.metric("store_healthy", &[]).await == 0.0).await;
}

/// All that the API gives from the store.
async fn everything(proxy: &Proxy) -> Value {
    let mut all = Vec::new();
    for route in ["findings", "grades", "deploys", "disputes", "stats"] {
        all.push(proxy.json(route).await);
    }
    all.into()
}

#[tokio::test]
async fn rows_of_every_kind_are_stored_by_the_time_the_store_is_healthy_again() {
    let origin = Origin::healthy().await;
    let mut proxy = Proxy::start(&origin.url(), defaults()).await;
    set_full(&proxy, true);
    open_findings(&proxy, 0..10).await;
    fails(&proxy).await;
    proxy.grade_now().await;
    let rules = "User-agent: *\nDisallow: /private\nDisallow: /cart\n";
    origin.deploy(move |seen| (seen.path == "/robots.txt").then(|| reply(200, &[], rules)));
    proxy.post("deploys?wait=60s", json!({"version": "v2"})).await;
    proxy.settled().await;
    proxy.post("disputes", json!({"check": "llms-txt", "reason": "it is there"})).await;
    eventually("it is regraded", async || proxy.api("disputes").await[0]["after"].is_object())
        .await;
    let before = everything(&proxy).await;
    assert_eq!(proxy.metric("store_healthy", &[]).await, 0.0);

    set_full(&proxy, false);
    proxy.reaches("store_healthy", &[], 1.0).await;
    proxy.restart().await;
    assert!(everything(&proxy).await == before);
    let store = proxy.file("data/crawlsight.db");
    assert_eq!(["findings", "activity", "robots_history"].map(|it| count(&store, it)), [10, 1, 2]);
}

#[tokio::test]
async fn a_stop_writes_what_waits_and_an_upgrade_does_not_leave_it_behind() {
    let origin = Origin::healthy().await;
    let mut proxy = Proxy::start(&origin.url(), defaults()).await;
    set_full(&proxy, true);
    open_findings(&proxy, 0..10).await;
    fails(&proxy).await;
    proxy.signal("USR2");
    proxy.reaches("upgrade_failures_total", &[], 1.0).await;
    set_full(&proxy, false);
    stop(&mut proxy).await;
    assert_eq!(count(&proxy.file("data/crawlsight.db"), "findings"), 10);
}

#[tokio::test]
async fn a_process_that_starts_on_a_full_disk_reads_the_store_and_catches_up() {
    let origin = Origin::healthy().await;
    let mut first = Proxy::start(&origin.url(), defaults()).await;
    open_findings(&first, 0..5).await;
    stop(&mut first).await;
    let copy = format!("cp -r {} data", first.file("data").display());
    for (before, kept) in [(copy.as_str(), 5), ("true", 0)] {
        // Room for the log's lines, and not for the index that SQLite keeps beside the store.
        let setup = Setup { launch: format!("{before}; ulimit -S -f 16"), ..defaults() };
        let mut proxy = Proxy::start(&origin.url(), setup).await;
        assert_eq!(proxy.metric("store_healthy", &[]).await, 0.0);
        assert_eq!(proxy.findings().await.len(), kept as usize, "{}", proxy.log());
        open_findings(&proxy, kept..10).await;
        set_full(&proxy, false);
        proxy.reaches("store_healthy", &[], 1.0).await;
        proxy.kill();
        let store = proxy.file("data/crawlsight.db");
        assert_eq!(["findings", "pins"].map(|it| count(&store, it)), [10, 1]);
    }
}
