//! Stores of every released format, and stores that cannot be used.

use serde_json::json;

use super::refuse_gptbot;
use crate::harness::{Origin, PERSON, Proxy, Setup};

/// Each was written in front of a site that refused GPTBot. The first is the second less its last
/// migration, since no release stopped at it.
const STORES: [&[u8]; 3] = [
    include_bytes!("../fixtures/stores/1.db"),
    include_bytes!("../fixtures/stores/2.db"),
    include_bytes!("../fixtures/stores/3.db"),
];

async fn started_on(store: &[u8], origin: &Origin, setup: Setup) -> Proxy {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("store"), store).unwrap();
    let launch = format!("mkdir data; cp {}/store data/crawlsight.db", folder.path().display());
    Proxy::start(&origin.url(), Setup { launch, ..setup }).await
}

#[tokio::test]
async fn a_store_of_each_format_opens_whole() {
    let origin = Origin::with(refuse_gptbot).await;
    let schemas = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/store")).unwrap();
    let schemas = schemas
        .filter(|file| file.as_ref().unwrap().file_name().to_string_lossy().ends_with(".sql"));
    assert_eq!(schemas.count(), STORES.len(), "each format needs a fixture");
    for (version, store) in (1..).zip(STORES) {
        assert_eq!(store[63], version, "the header's user_version");
        let audit =
            "fetches_per_second = 500\nwatch_every = \"1h\"\nfindings_expire = \"3650d\"".into();
        let setup = Setup { audit, rest: "[store]\nkeep = \"3650d\"".into(), ..Setup::default() };
        let proxy = started_on(store, &origin, setup).await;
        assert_eq!(proxy.metric("store_healthy", &[]).await, 1.0, "{}", proxy.log());
        // No crawler has come to this process, and its robots.txt says nothing of CCBot.
        proxy.finding("agent-access", "GPTBot", "confirmed").await;
        assert!(proxy.metric("agent_last_block_timestamp_seconds", &["agent=GPTBot"]).await > 1e9);
        assert_eq!(proxy.json("agents/CCBot").await["sites"][0]["intent"], "deny");
        if version >= 3 {
            let deploy = proxy.api("deploys").await.remove(0);
            let comparison = &proxy.json(&format!("deploys/{}", deploy["id"])).await["comparison"];
            assert_eq!(
                (&deploy["checks"], &comparison["verdict"]),
                (&json!(["agent-access"]), &json!("regressed"))
            );
            assert_eq!(proxy.api("disputes").await[0]["after"]["score"], 39);
            assert_eq!(proxy.metric("grade_score_ratio", &["rubric=readiness"]).await, 0.39);
            let page = proxy.admin_text(&format!("/grades/{}", deploy["grade"])).await;
            assert!(page.contains("GPTBot gets a refusal"));
        }
        assert_eq!(proxy.grade_now().await["state"], "finished");
    }
}

#[tokio::test]
async fn a_newer_or_damaged_store_is_named_and_left_as_it_is() {
    let origin = Origin::healthy().await;
    let mut newer = STORES[2].to_vec();
    newer[63] = 99;
    let mut torn = STORES[1].to_vec();
    let middle = torn.len() / 2;
    torn[middle..].fill(0xa5);
    let cut = STORES[2][..STORES[2].len() / 2].to_vec();
    for (store, words) in [
        (newer, "crawlsight.db was written by a newer crawlsight"),
        (torn, "crawlsight.db is damaged"),
        (cut, "crawlsight.db is damaged"),
        (b"not a database at all".repeat(100), "crawlsight.db is damaged"),
    ] {
        let mut proxy = started_on(&store, &origin, Setup::graded()).await;
        assert!(proxy.log().contains(words), "{}", proxy.log());
        assert_eq!(proxy.visit(PERSON, "/").await, 200);
        proxy.settled().await;
        let marked = proxy.post("deploys?wait=60s", json!({"version": "v2"})).await;
        assert_eq!(marked["verdict"], "passed", "history goes on in memory");
        proxy.signal("TERM");
        proxy.exit_status().await;
        assert!(std::fs::read(proxy.file("data/crawlsight.db")).unwrap() == store, "{words}");
    }
}

#[tokio::test]
async fn a_full_disk_stops_history_and_not_traffic() {
    let origin = Origin::healthy().await;
    // Writes past this size fail, as on a full disk.
    let setup = Setup { launch: "trap '' XFSZ; ulimit -f 600".into(), ..Setup::graded() };
    let proxy = Proxy::start(&origin.url(), setup).await;
    proxy.settled().await;
    crate::harness::eventually("the store is full", async || {
        assert_eq!(proxy.grade_now().await["state"], "finished");
        proxy.metric("store_healthy", &[]).await == 0.0
    })
    .await;
    assert_eq!(proxy.visit(PERSON, "/").await, 200);
    assert_eq!(proxy.grade_now().await["state"], "finished");
    assert!(proxy.admin_text("/").await.contains("history is not being kept"));
}
