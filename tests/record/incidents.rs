use serde_json::{Value, json};

use super::{counts, rows};
use crate::harness::{GPTBOT, Origin, Proxy, Seen, Setup, article, eventually, html, page, reply};
use crate::webhooks::receiver;

async fn of_check(proxy: &Proxy, check: &str) -> Value {
    let mut all = proxy.api("incidents").await;
    all.retain(|incident| incident["check"] == check);
    assert_eq!(all.len(), 1, "{all:#?}");
    proxy.json(&format!("incidents/{}", all[0]["id"])).await
}

#[tokio::test]
async fn one_rule_is_one_incident_that_outlasts_its_findings_and_a_restart() {
    let ((slack_url, slack), (plain_url, plain)) = (receiver().await, receiver().await);
    let rest = format!(
        "[access]\npage_url = 'https://ops.example/sight/'\n\
         [[webhook]]\nurl = '{slack_url}'\nformat = 'slack'\n[[webhook]]\nurl = '{plain_url}'"
    );
    let origin = Origin::healthy().await;
    let mut proxy = Proxy::start(&origin.url(), Setup { rest, ..Setup::without_watch() }).await;
    origin.deploy(|seen| match (&*seen.path, seen.is_ai()) {
        ("/pricing", true) => Some(html(page("", &article("$39.00")))),
        (path, is_ai) => (is_ai && path.starts_with("/p/")).then(|| reply(403, &[], "No")),
    });
    let paths: Vec<_> = (1..=6).map(|nth| format!("/p/{nth}")).collect();
    for path in paths.iter().map(String::as_str).chain(["/pricing"]) {
        proxy.visit(GPTBOT, path).await;
    }
    proxy.reaches("findings_open", &["confidence=confirmed"], 7.0).await;
    assert_eq!(proxy.metric("incidents_open", &["confidence=confirmed"]).await, 2.0);
    proxy.reaches("webhook_deliveries_total", &["result=delivered"], 8.0).await;
    eventually("both are told", async || {
        slack
            .lock()
            .iter()
            .skip(1)
            .map(Value::to_string)
            .collect::<String>()
            .matches("opened:")
            .count()
            == 2
    })
    .await;

    let block = of_check(&proxy, "agent-access").await;
    let fields = ["state", "agents", "scope", "pages", "confidence", "closed"].map(|it| &block[it]);
    assert_eq!(json!(fields), json!(["open", ["GPTBot"], "/p/*", 6, "confirmed", null]));
    let link = format!("https://ops.example/sight/incidents/{}", block["id"]);
    assert!(slack.lock().iter().any(|it| it.to_string().contains(&link)));
    assert!(plain.lock().iter().any(|it| it["url"] == link));
    let findings = proxy.api("findings").await;
    assert_eq!(findings.iter().filter(|it| it["incident"] == block["id"]).count(), 6);
    assert!(plain.lock().iter().all(
        |it| it["incident"]["id"].as_u64() == Some(it["finding"]["incident"].as_u64().unwrap())
    ));

    proxy.signal("TERM");
    assert_eq!(proxy.exit_status().await, Some(0));
    proxy.restart().await;
    assert_eq!(of_check(&proxy, "agent-access").await["id"], block["id"]);
    origin.roll_back();
    for path in ["/p/1", "/p/2"] {
        proxy.visit(GPTBOT, path).await;
    }
    rows(&proxy, "agent", "", 9).await;
    // A marker has the rest fetched again.
    proxy.post("deploys", json!({"version": "fix"})).await;
    proxy.all_closed().await;
    let block = of_check(&proxy, "agent-access").await;
    assert_eq!(
        block["exposure"],
        json!([{"agent": "GPTBot", "pages": paths, "not_refetched": paths[2..]}])
    );
    assert!(block["state"] == "closed" && block["opened"].as_str() <= block["closed"].as_str());
    assert_eq!(
        of_check(&proxy, "content-parity").await["exposure"][0]["not_refetched"],
        json!(["/pricing"])
    );
    proxy.visit(GPTBOT, "/pricing").await;
    rows(&proxy, "agent", "", 10).await;
    assert_eq!(of_check(&proxy, "content-parity").await["exposure"][0]["not_refetched"], json!([]));

    assert_eq!(proxy.json("incidents?state=open").await["incidents"], json!([]));
    assert_eq!(proxy.metric("incidents_open", &[]).await, 0.0);
    let told = |word| {
        slack.lock().iter().skip(1).map(Value::to_string).collect::<String>().matches(word).count()
    };
    eventually("both closes are told", async || told("closed:") == 2).await;
    assert_eq!(told("opened:"), 2);
}

#[tokio::test]
async fn an_incident_starts_at_the_first_bad_reply() {
    let origin = Origin::healthy().await;
    let site = "log = [{ path = \"edge.log\", written_by = \"edge\" }]".into();
    let files = vec![("edge.log".into(), String::new())];
    let proxy = Proxy::start(&origin.url(), Setup { site, files, ..Setup::without_watch() }).await;
    let began = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() - 900;
    let line = |nth: u64| {
        let headers = json!({"User-Agent": [GPTBOT.user_agent]});
        let request = json!({"client_ip": GPTBOT.address, "method": "GET", "uri": format!("/p/{nth}"), "headers": headers});
        format!("{}\n", json!({"ts": began + 60 * nth, "request": request, "status": 403}))
    };
    let mut log = std::fs::OpenOptions::new().append(true).open(proxy.file("edge.log")).unwrap();
    std::io::Write::write_all(&mut log, (0..12).map(line).collect::<String>().as_bytes()).unwrap();
    proxy.finding("agent-access", "GPTBot", "confirmed").await;
    let incident = of_check(&proxy, "agent-access").await;
    let opened = humantime::parse_rfc3339(incident["opened"].as_str().unwrap()).unwrap();
    assert_eq!(opened.duration_since(std::time::UNIX_EPOCH).unwrap().as_secs(), began);
    assert_eq!(incident["scope"], "/p/*");
}

#[tokio::test]
async fn a_standing_suspicion_hides_no_block_and_a_second_block_has_its_own_start() {
    fn refuse(seen: &Seen, name: &str) -> Option<axum::response::Response> {
        (seen.path == "/" && seen.header("user-agent").contains(name))
            .then(|| reply(403, &[], "No"))
    }
    let origin = Origin::with(|seen| refuse(seen, "PerplexityBot")).await;
    let proxy = Proxy::before(&origin).await;
    proxy.finding("agent-access", "PerplexityBot", "suspected").await;
    for round in 1..=2 {
        origin.deploy(|seen| refuse(seen, "PerplexityBot").or_else(|| refuse(seen, "GPTBot")));
        proxy.visit(GPTBOT, "/").await;
        proxy.reaches("incidents_open", &["confidence=confirmed"], 1.0).await;
        origin.deploy(|seen| refuse(seen, "PerplexityBot"));
        proxy.post("deploys", json!({"version": format!("fix-{round}")})).await;
        proxy.reaches("incidents_open", &["confidence=confirmed"], 0.0).await;
    }
    let mut all = proxy.api("incidents").await;
    all.retain(|it| it["confidence"] == "confirmed");
    assert!(all.len() == 2 && all[0]["opened"].as_str() >= all[1]["closed"].as_str(), "{all:#?}");
    assert_eq!(proxy.metric("incidents_open", &["confidence=suspected"]).await, 1.0);
}

#[tokio::test]
async fn exposure_has_only_the_copies_that_had_the_fault() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::before(&origin).await;
    proxy.rounds(3).await;
    origin.deploy(|seen| {
        let noindex = page("<meta name=robots content=noindex>", &article("$49.00"));
        (seen.path.starts_with("/p/") && seen.path != "/p/2").then(|| html(noindex))
    });
    proxy.visit(GPTBOT, "/p/1").await;
    proxy.finding("indexable", "all", "confirmed").await;
    for path in ["/p/2", "/pricing", "/p/3"] {
        proxy.visit(GPTBOT, path).await;
    }
    eventually("both bad copies are known", async || {
        of_check(&proxy, "indexable").await["exposure"][0]["pages"] == json!(["/p/1", "/p/3"])
    })
    .await;
}

#[tokio::test]
async fn a_path_that_may_be_a_persons_own_is_kept_nowhere() {
    let origin = Origin::healthy().await;
    let site = "public_paths = ['/p/*']".into();
    let proxy = Proxy::start(&origin.url(), Setup { site, ..Setup::without_watch() }).await;
    origin.deploy(|seen| {
        (seen.is_ai() && seen.path.starts_with("/p/")).then(|| reply(403, &[], "No"))
    });
    proxy.visit(GPTBOT, "/p/1").await;
    proxy.finding("agent-access", "GPTBot", "confirmed").await;
    proxy.get(GPTBOT, "/p/ada/taxes").header("cookie", "a=1").send().await.unwrap();
    assert_eq!(rows(&proxy, "path", "", 2).await, counts(&[("/p/*", 1), ("/p/1", 1)]));
    assert_eq!(of_check(&proxy, "agent-access").await["exposure"][0]["pages"], json!(["/p/1"]));
}

#[tokio::test]
async fn exposure_has_the_listed_pages_that_were_gone_before_that_was_proved() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::before(&origin).await;
    proxy.rounds(3).await;
    origin.deploy(|seen| seen.path.starts_with("/p/").then(|| reply(404, &[], "Gone")));
    for path in ["/p/1", "/p/invented"] {
        proxy.visit(GPTBOT, path).await;
    }
    proxy.finding("page-status", "all", "confirmed").await;
    eventually("the bad reply is known", async || {
        of_check(&proxy, "page-status").await["exposure"][0]["pages"] == json!(["/p/1"])
    })
    .await;
}
