//! Outside sources, through the real program: the store's cache, recordings, and the gate.

use std::path::PathBuf;

use axum::response::Response;
use serde_json::{Value, json};

use crate::harness::{Origin, Proxy, Seen, Setup, eventually, reply, run};

const KEY: &str = "key-of-the-test-5f2a9c";
const BRAND: &str = "brand = { domain = 'shop.example', name = 'Acme', category = 'desk lamps' }";
const ASKING: [&str; 3] = ["tranco-rank", "knowledge-recall", "live-discovery"];

/// Tranco and a chat model, which repeats the key.
fn knowing(seen: &Seen) -> Option<Response> {
    let content = format!("Acme makes lamps. You sent {}", seen.header("authorization"));
    let body = json!({"ranks": [{"rank": 1}], "choices": [{"message": {"content": content}}]});
    Some(reply(200, &[], body.to_string()))
}

fn ignorant(_: &Seen) -> Option<Response> {
    let body = json!({"ranks": [], "choices": [{"message": {"content": "No idea."}}]});
    Some(reply(200, &[], body.to_string()))
}

fn tables(service: &Origin) -> String {
    let common = format!("url = '{}'\nkey_file = 'key'\nper_minute = 1000000", service.url());
    let model = format!("{common}\nmodel = 'small'");
    format!("[sources.tranco]\n{common}\n[sources.recall]\n{model}\n[sources.discovery]\n{model}\n")
}

struct Fixture {
    site: Origin,
    service: Origin,
    folder: tempfile::TempDir,
}

impl Fixture {
    async fn new(top: &str) -> Self {
        let (site, service) = (Origin::healthy().await, Origin::with(knowing).await);
        let fixture = Self { site, service, folder: tempfile::tempdir().unwrap() };
        let site = format!("[[site]]\norigin = '{}'\n{BRAND}", fixture.site.url());
        let settings = format!("{top}\n{site}\n[grade]\npages = 1\n{}", tables(&fixture.service));
        std::fs::write(fixture.file("settings.toml"), settings).unwrap();
        std::fs::write(fixture.file("key"), KEY).unwrap();
        fixture
    }

    fn file(&self, name: &str) -> String {
        self.folder.path().join(name).to_str().unwrap().to_owned()
    }

    /// Gives the exit status and the report.
    async fn grade(&self, flags: &[&str]) -> (i32, Value) {
        let (url, settings) = (self.site.url(), self.file("settings.toml"));
        let start = ["grade", &url, "--config", &settings, "--format=json", "--rubric=agentlayers"];
        let ran = run(&[&start, flags].concat()).await;
        assert!(!ran.stdout.contains(KEY) && !ran.stderr.contains(KEY));
        (ran.status, serde_json::from_str(&ran.stdout).expect(&ran.stderr))
    }
}

fn results(report: &Value) -> [&str; 3] {
    let checks = report["checks"].as_array().unwrap();
    ASKING.map(|id| checks.iter().find(|it| it["id"] == id).unwrap()["result"].as_str().unwrap())
}

fn assert_keyless(files: impl IntoIterator<Item = PathBuf>) {
    for file in files {
        assert!(!String::from_utf8_lossy(&std::fs::read(&file).unwrap()).contains(KEY), "{file:?}");
    }
}

fn files_in(folder: impl AsRef<std::path::Path>) -> impl Iterator<Item = PathBuf> {
    std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

#[tokio::test]
async fn a_grade_asks_once_and_then_uses_the_store_or_its_recording() {
    let fixture = Fixture::new("data_dir = 'kept'").await;
    let (_, offline) = fixture.grade(&["--offline"]).await;
    assert_eq!((results(&offline), fixture.service.seen().len()), (["unmeasured"; 3], 0));
    let (_, selected) = fixture.grade(&["--skip", &ASKING.join(",")]).await;
    assert_eq!((results(&selected), fixture.service.seen().len()), (["not_applicable"; 3], 0));

    let recording = fixture.file("recording");
    let (_, first) = fixture.grade(&["--record", &recording]).await;
    assert_eq!((results(&first), fixture.service.seen().len()), (["pass"; 3], 1 + 4 + 2));
    let (_, second) = fixture.grade(&[]).await;
    let replayed = run(&["grade", "--replay", &recording, "--format=json"]).await.stdout;
    assert!(replayed.contains("You sent Bearer [key]") && !replayed.contains(KEY));
    for later in [second, serde_json::from_str(&replayed).unwrap()] {
        assert_eq!((results(&later), fixture.service.seen().len()), (["pass"; 3], 7));
    }
    assert_keyless(files_in(fixture.file("kept")).chain([recording.into()]));
}

#[tokio::test]
async fn the_gate_contacts_no_source_and_is_decided_by_none() {
    let fixture = Fixture::new("").await;
    let [good, bad] = ["good.json", "bad.json"].map(|name| fixture.file(name));
    fixture.grade(&["--save", &good]).await;
    fixture.service.deploy(ignorant);
    assert_eq!(results(&fixture.grade(&["--save", &bad]).await.1), ["fail"; 3]);
    let compared = run(&["diff", &good, &bad]).await;
    assert!(compared.status == 0 && compared.stdout.contains("tranco-rank"), "{}", compared.stdout);

    let asked = fixture.service.seen().len();
    assert_eq!(fixture.grade(&["--baseline", &good]).await.0, 0);
    // A regression of the whole site is surveyed again and again.
    fixture.site.deploy(|seen| (seen.path == "/sitemap.xml").then(|| reply(404, &[], "Gone")));
    assert_eq!(fixture.grade(&["--baseline", &good]).await.0, 1);
    assert_eq!(fixture.service.seen().len(), asked);
}

#[tokio::test]
async fn a_threshold_is_held_against_the_score_without_sources() {
    let fixture = Fixture::new("data_dir = 'kept'").await;
    let raised = fixture.grade(&[]).await.1["rubrics"][0]["score"].to_string();
    let (status, report) = fixture.grade(&["--fail-under", &raised]).await;
    assert_eq!((status, results(&report)), (1, ["unmeasured"; 3]));
}

#[tokio::test]
async fn the_sites_own_grades_ask_and_those_of_a_deploy_or_a_peer_do_not() {
    let (site, peer) = (Origin::healthy().await, Origin::healthy().await);
    let service = Origin::with(knowing).await;
    let sources = format!("[sources]\ncache_for = '0s'\n{}", tables(&service));
    let peers = format!("[peers]\nfetches_per_second = 100\n[[peer]]\nurl = '{}'", peer.url());
    let (rest, files) = (format!("{sources}{peers}"), vec![("key".into(), KEY.into())]);
    let setup =
        Setup { site: BRAND.into(), grade: "pages = 2".into(), rest, files, ..Setup::graded() };
    let proxy = Proxy::start(&site.url(), setup.online()).await;
    proxy.reaches("check_score", &["check=tranco-rank"], 1.0).await;
    eventually("the peer is graded", async || {
        proxy.json("peers").await["categories"][0]["sites"][1]["score"].is_number()
    })
    .await;

    service.deploy(ignorant);
    for flags in [&[][..], &["--accept"]] {
        let ran =
            run(&[&["deploy", "v2", "--wait", "--admin", &proxy.admin], flags].concat()).await;
        assert_eq!(ran.status, 0, "{}", ran.stdout);
        proxy.settled().await;
    }
    assert_eq!(service.seen().len(), 7);
    proxy.grade_now().await;
    assert_eq!(service.seen().len(), 14);
    assert!(!proxy.admin_text("/settings").await.contains(KEY));
    assert_keyless(
        files_in(proxy.file("data")).filter(|it| it.is_file()).chain([proxy.file("log")]),
    );
}
