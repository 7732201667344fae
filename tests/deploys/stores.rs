//! Stores of every released format, and stores that cannot be used.

use serde_json::{Value, json};

use super::refuse_gptbot;
use crate::harness::{Origin, PERSON, Proxy, Setup};

/// Formats 2 to 4, each as crawlsight wrote it in front of a site that refused GPTBot. The first and
/// the last have been compacted. No release stopped at format 1.
const STORES: [&[u8]; 3] = [
    include_bytes!("../fixtures/stores/2.db"),
    include_bytes!("../fixtures/stores/3.db"),
    include_bytes!("../fixtures/stores/4.db"),
];

async fn started_on(store: &[u8], origin: &Origin, setup: Setup) -> Proxy {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("store"), store).unwrap();
    let launch = format!("mkdir data; cp {}/store data/crawlsight.db", folder.path().display());
    Proxy::start(&origin.url(), Setup { launch, ..setup }).await
}

/// The rows of a fixture grow older each day.
fn keeping_all() -> Setup {
    let audit =
        "fetches_per_second = 500\nwatch_every = \"1h\"\nfindings_expire = \"3650d\"".into();
    Setup { audit, rest: "[store]\nkeep = \"3650d\"".into(), ..Setup::default() }
}

#[tokio::test]
async fn a_store_of_each_released_format_opens_whole() {
    let origin = Origin::with(refuse_gptbot).await;
    let schemas =
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/store/sqlite")).unwrap();
    let schemas = schemas
        .filter(|file| file.as_ref().unwrap().file_name().to_string_lossy().ends_with(".sql"));
    assert_eq!(schemas.count(), 1 + STORES.len(), "each released format needs a fixture");
    for ((version, store), pinned) in
        (2..).zip(STORES).zip(["Disallow: /\n", "Disallow: /admin", "Disallow: /admin"])
    {
        assert_eq!(store[63], version, "the header's user_version");
        let proxy = started_on(store, &origin, keeping_all()).await;
        assert_eq!(proxy.metric("store_healthy", &[]).await, 1.0, "{}", proxy.log());
        // No crawler has come to this process, and its robots.txt has neither rule.
        proxy.finding("agent-access", "GPTBot", "confirmed").await;
        assert!(proxy.metric("agent_last_block_timestamp_seconds", &["agent=GPTBot"]).await > 1e9);
        assert_eq!(proxy.grade_now().await["state"], "finished");
        let file = rusqlite::Connection::open(proxy.file("data/crawlsight.db")).unwrap();
        let pin: String = file.query_row("SELECT robots FROM pins", [], |row| row.get(0)).unwrap();
        assert!(pin.contains(pinned), "{pin}");
        let intent = if version == 2 { "deny" } else { "allow" };
        assert_eq!(proxy.json("agents/CCBot").await["sites"][0]["intent"], intent);
    }
}

#[tokio::test]
async fn the_api_gives_all_that_the_last_release_stored() {
    let holds: serde_json::Map<String, Value> =
        serde_json::from_str(include_str!("../fixtures/stores/3-holds.json")).unwrap();
    let origin = Origin::healthy().await;
    let mut proxy = started_on(STORES[1], &origin, keeping_all()).await;
    // The second start reads what the first has rewritten.
    for _ in 0..2 {
        for (kind, held) in &holds {
            let given = proxy.api(kind).await;
            for one in held.as_array().unwrap() {
                let fields = one.as_object().unwrap();
                let is_same = |it: &Value| fields.iter().all(|(name, value)| it[name] == *value);
                assert!(given.iter().any(is_same), "{one} is not among the {kind}");
            }
        }
        let deploy = proxy.api("deploys").await.remove(0);
        let comparison = &proxy.json(&format!("deploys/{}", deploy["id"])).await["comparison"];
        assert_eq!(comparison["verdict"], "regressed");
        assert_eq!(proxy.api("disputes").await[0]["after"]["score"], 39);
        assert_eq!(proxy.metric("grade_score_ratio", &["rubric=readiness"]).await, 0.39);
        assert_eq!(proxy.metric("grade_method", &[]).await, 1.0);
        let page = proxy.admin_text(&format!("/grades/{}", deploy["grade"])).await;
        assert!(page.contains("gets a refusal (status 403) for /kettle"));
        proxy.signal("TERM");
        proxy.exit_status().await;
        proxy.restart().await;
    }
}

#[tokio::test]
async fn a_newer_or_damaged_store_is_named_and_left_as_it_is() {
    let origin = Origin::healthy().await;
    let mut newer = STORES[1].to_vec();
    newer[63] = 99;
    let mut torn = STORES[0].to_vec();
    let middle = torn.len() / 2;
    torn[middle..].fill(0xa5);
    let cut = STORES[1][..STORES[1].len() / 2].to_vec();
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
