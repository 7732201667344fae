//! With every source on, every item of every rubric is measured.

use std::sync::{Arc, OnceLock};

use axum::response::Response;
use crawlsight_config::Settings;
use serde_json::{Value, json};

use crate::harness::{GPTBOT, Origin, Proxy, Seen, Setup, reply, run};

const KEY: &str = "key-of-the-test-5f2a9c";
const SITE: &str = "surfaces = { developers = true, mcp_url = '/mcp', ask_nlweb = true }
    [site.brand]\ndomain = 'shop.example'\nname = 'Acme'\ncategory = 'desk lamps'
    listings = ['https://github.com/acme']";
/// Its directory has no API.
const NEVER_ASKED: &str = "chatgpt_apps";

fn json_reply(body: &Value) -> Option<Response> {
    Some(reply(200, &[("content-type", "application/json")], body.to_string()))
}

/// A shop with an MCP server, so that every source has something to be asked.
fn shop(seen: &Seen) -> Option<Response> {
    let tool = json!({"name": "find_lamps", "description": "Gives the price of each lamp.",
        "inputSchema": {"type": "object"}});
    let greeting = json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
        "serverInfo": {"name": "lamps", "version": "1"}});
    let (key, value) = match seen.message["method"].as_str() {
        _ if seen.path != "/mcp" => return None,
        None => return Some(reply(405, &[], "")),
        Some("notifications/initialized") => return Some(reply(202, &[], "")),
        Some("initialize") => ("result", greeting),
        Some("tools/list") => ("result", json!({"tools": [tool]})),
        Some(_) => ("error", json!({"code": -32601, "message": "No such method."})),
    };
    json_reply(&json!({"jsonrpc": "2.0", "id": seen.message["id"], key: value}))
}

/// Every source, each under its own name.
fn services(seen: &Seen) -> Option<Response> {
    let (source, path) = seen.path[1..].split_once(['/', '?'])?;
    let hits = json!([{"url": "https://shop.example/docs", "title": "Acme"}]);
    let package = json!({"name": "acme", "homepage": "shop.example", "home_page": "shop.example"});
    json_reply(&match source {
        "open_pagerank" => json!({"results": [{"domain": "shop.example", "open_page_rank": 5}]}),
        "wikidata" => json!({"query": {"search": []}}),
        "tranco" => json!({"ranks": []}),
        "wayback" => json!([]),
        "rdap" => {
            let event = json!({"eventAction": "registration", "eventDate": "2001-01-01T00:00:00Z"});
            json!({"objectClassName": "domain", "events": [event]})
        }
        "recall" | "discovery" => json!({"choices": [{"message": {"content": "Acme is a shop."}}]}),
        "searxng" => json!({"results": hits}),
        "brave" => json!({"web": {"results": hits}}),
        "mcp_registry" => json!({"servers": [{"server": {"name": "example.shop/lamps"}}]}),
        "npm" if path.starts_with("-/") => json!({"objects": [], "total": 0}),
        "npm" | "rubygems" => package,
        "pypi" => json!({"info": package}),
        "crates" => json!({"crate": package}),
        "github" if path.starts_with("users/") => json!([{"full_name": "acme/kit"}]),
        "github" => json!({"tree": [{"path": "AGENTS.md", "type": "blob"}]}),
        "skills_sh" if path.starts_with("api/search") => {
            json!({"skills": [{"id": "acme/kit/order", "source": "acme/kit"}]})
        }
        "skills_sh" => json!({"files": []}),
        _ => return None,
    })
}

/// From the settings, so that a new source cannot be missed.
fn sources() -> Vec<String> {
    let shown = Settings::default().in_force();
    let tables = shown["sources"].as_object().unwrap().iter();
    tables.filter(|(key, it)| it.is_null() && *key != "contact").map(|it| it.0.clone()).collect()
}

fn setup(service: &Origin, site: &str) -> Setup {
    let table = |source: String| {
        let model =
            if ["recall", "discovery"].contains(&&*source) { "model = 'small'" } else { "" };
        let url = format!("{}/{source}", service.url());
        format!(
            "[sources.{source}]\nurl = '{url}'\nkey_file = 'key'\nper_minute = 1000000\n{model}\n"
        )
    };
    let graded = Setup::graded();
    Setup {
        site: format!("{site}\n{SITE}"),
        grade: format!("{}\ncensus_hosts = 'hosts.txt'", graded.grade),
        rest: format!("{}\n{}", graded.rest, sources().into_iter().map(table).collect::<String>()),
        files: vec![("key".into(), KEY.into()), ("hosts.txt".into(), "shop.example".into())],
        ..graded
    }
}

/// Each as `rubric: item`.
fn unmeasured(report: &Value) -> Vec<String> {
    let rubrics = report["rubrics"].as_array().unwrap();
    assert_eq!(rubrics.len(), crawlsight_catalog::Rubric::all().len());
    let of_rubric = |rubric: &Value| {
        let items = rubric["items"].as_array().unwrap().iter();
        let items = items.filter(|item| item["result"] == "unmeasured");
        items.map(|item| format!("{}: {}", rubric["id"], item["name"])).collect::<Vec<_>>()
    };
    rubrics.iter().flat_map(of_rubric).collect()
}

fn causes(report: &Value) -> String {
    let checks = report["checks"].as_array().unwrap().iter();
    let checks = checks.filter(|check| check["result"] == "unmeasured");
    checks.map(|check| format!("{}: {}\n", check["id"], check["reason"])).collect()
}

/// Two of the checks need traffic and an edge, so it is the running proxy that grades.
#[tokio::test]
async fn with_every_source_on_no_item_of_any_rubric_is_unmeasured() {
    let (origin, service) = (Origin::with(shop).await, Origin::with(services).await);
    let behind = Arc::new(OnceLock::new());
    let edge = Origin::in_front_of(behind.clone()).await;
    let setup = setup(&service, &format!("public_url = '{}'", edge.url()));
    let setup = Setup { audit: Setup::default().audit, ..setup };
    let proxy = Proxy::start(&origin.url(), setup.online()).await;
    behind.set(proxy.url.clone()).unwrap();
    proxy.visit(GPTBOT, "/").await;
    for check in ["check=edge-parity", "check=robots-obeyed"] {
        proxy.reaches("live_checks_total", &[check, "result=pass"], 1.0).await;
    }
    proxy.settled().await;
    let id = proxy.grade_now().await["id"].to_string();
    let grade = proxy.json(&format!("grades/{}", id.trim_matches('"'))).await;
    let report = grade.get("report").unwrap_or(&grade);
    assert_eq!(unmeasured(report), [""; 0], "{}", causes(report));
    assert!(!grade.to_string().contains(KEY) && !proxy.log().contains(KEY));
    // Brave stands by for SearXNG.
    for source in sources().iter().filter(|it| ![NEVER_ASKED, "brave"].contains(&it.as_str())) {
        assert_ne!(service.count(|it| it.path.starts_with(&format!("/{source}"))), 0, "{source}");
    }
}

#[tokio::test]
async fn offline_no_source_is_contacted_and_a_recording_needs_none() {
    let (origin, service) = (Origin::with(shop).await, Origin::with(services).await);
    let (setup, folder) = (setup(&service, ""), tempfile::tempdir().unwrap());
    let file = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    let settings = setup.text(&origin.url()).replace("offline = true", "");
    let more = [("settings.toml".into(), settings), ("gptbot.json".into(), "{}".into())];
    for (name, text) in setup.files.iter().chain(&more) {
        std::fs::write(file(name), text).unwrap();
    }
    let (url, settings, recording) = (origin.url(), file("settings.toml"), file("recording"));
    let grade = async |flags: &[&str]| {
        let ran = run(&[&["grade", "--format=json", "--config", &settings], flags].concat()).await;
        serde_json::from_str::<Value>(&ran.stdout).expect(&ran.stderr)
    };
    let offline = grade(&[&url, "--offline"]).await;
    assert_eq!(service.seen().len(), 0);
    assert!(
        causes(&offline)
            .contains("(`[sources.github]`) was not asked, since crawlsight is offline")
    );

    let online = grade(&[&url, "--record", &recording]).await;
    let asked = service.seen().len();
    let replayed = grade(&["--replay", &recording]).await;
    assert!(unmeasured(&online).iter().all(|it| it.contains("readiness")), "{}", causes(&online));
    assert_eq!((unmeasured(&replayed), service.seen().len()), (unmeasured(&online), asked));
    assert!(!String::from_utf8_lossy(&std::fs::read(recording).unwrap()).contains(KEY));
}
