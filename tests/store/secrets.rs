//! Secrets in URLs reach nothing that crawlsight shows, keeps or sends.

use std::io::{Read, Write};

use serde_json::json;

use super::{defaults, stop, with_webhook};
use crate::harness::{
    GPTBOT, Origin, Proxy, Seen, Setup, article, eventually, html, page, reply, run, sitemap,
};

const TOKEN: &str = "Zk8sQ2x9LmN4pR7t";
/// A secret that only its place gives away.
const WORD: &str = "swordfish";
const LISTED: &str = "/private/B08N5WRWNW?size=9";

/// Each target under `/private`, with how it is shown.
fn targets() -> Vec<(String, String)> {
    let long = "/and-so-on".repeat(10);
    [
        (format!("/a?token={WORD}&b={WORD}"), "/a?token=…&b=…"),
        (format!("/b?{WORD}=="), "/b?…"),
        (format!("/c;jsessionid={WORD}"), "/c;jsessionid=…"),
        (format!("/d%3Ftoken={WORD}"), "/d%3Ftoken=…"),
        (format!("/e%253Ftoken%253D{WORD}"), "/e%253Ftoken%253D…"),
        (format!("/f%23{WORD}"), "/f%23…"),
        (format!("/g/it's;id={WORD}"), "/g/it's;id=…"),
        (format!("/reset/{TOKEN}/confirm"), "/reset/…/confirm"),
        (format!("/leave/{WORD}@shop.example"), "/leave/…"),
        (format!("{long}/abc/{TOKEN}"), &format!("{long}/abc/…")),
        ("/blog/2024/how-to-brew-tea".into(), "/blog/2024/how-to-brew-tea"),
        ("/products/12345".into(), "/products/12345"),
    ]
    .map(|(target, shown)| (format!("/private{target}"), format!("/private{shown}")))
    .into()
}

fn listing(seen: &Seen) -> Option<axum::response::Response> {
    let paths = ["/", "/pricing", "/p/1", "/p/2", LISTED].map(str::to_owned);
    (seen.path == "/sitemap.xml").then(|| sitemap(paths.into_iter()))
}

fn assert_clean(what: &str, text: &str) {
    for secret in [&TOKEN[..5], WORD] {
        let around = |at: usize| text.get(at.saturating_sub(200)..at + 20).unwrap_or_default();
        assert_eq!(text.find(secret).map(around), None, "in {what}");
    }
}

async fn assert_api_is_clean(proxy: &Proxy) {
    let mut routes =
        ["/", "/api/v1/findings", "/api/v1/grades", "/api/v1/agents", "/api/v1/prompt", "/metrics"]
            .map(str::to_owned)
            .to_vec();
    for (name, at) in [("findings", ""), ("grades", ""), ("deploys", "/api/v1")] {
        let ids = proxy.api(name).await.into_iter().map(|it| it["id"].to_string().replace('"', ""));
        routes.extend(ids.map(|id| format!("{at}/{name}/{id}")));
    }
    for route in routes {
        assert_clean(&route, &proxy.admin_text(&route).await);
    }
}

fn assert_files_are_clean(proxy: &Proxy) {
    for name in ["log", "agents.log", "data/crawlsight.db", "data/crawlsight.db-wal"] {
        let bytes = std::fs::read(proxy.file(name)).unwrap_or_default();
        assert_clean(name, &String::from_utf8_lossy(&bytes));
    }
    let store = rusqlite::Connection::open(proxy.file("data/crawlsight.db")).unwrap();
    let mut reports = store.prepare("SELECT gzip FROM attachments").unwrap();
    for gzip in reports.query_map([], |row| row.get::<_, Vec<u8>>(0)).unwrap() {
        assert_clean("a stored report", &inflated(&gzip.unwrap()));
    }
}

fn inflated(gzip: &[u8]) -> String {
    let mut text = String::new();
    flate2::read::GzDecoder::new(gzip).read_to_string(&mut text).unwrap();
    text
}

async fn reading_fails(proxy: &Proxy) {
    let store = rusqlite::Connection::open(proxy.file("data/crawlsight.db")).unwrap();
    let noted = "SELECT 1 FROM notes WHERE name = 'listings_unread_since'";
    eventually("the sitemap cannot be read", async || {
        store.query_row(noted, [], |_| Ok(())).is_ok()
    })
    .await;
}

async fn paths(proxy: &Proxy) -> Vec<String> {
    proxy.findings().await.into_iter().map(|finding| finding.path).collect()
}

#[tokio::test]
async fn no_secret_of_a_request_or_a_redirect_gets_out_and_other_urls_stay_readable() {
    let origin = Origin::with(|seen| {
        let to = |url: String| reply(302, &[("location", &url)], "");
        let terms = r#"{"x402Version": 1, "accepts": [{"scheme": "exact"}]}"#;
        listing(seen).or_else(|| match seen.path.as_str() {
            "/pricing" if seen.is_from("GPTBot") => Some(to(format!("/{TOKEN}/login;sid={WORD}"))),
            "/p/1" if seen.is_from("GPTBot") => {
                Some(to(format!("https://ann:{WORD}@other.example/{TOKEN}?k={WORD}#{WORD}")))
            }
            "/p/2" if seen.is_from("GPTBot") => Some(to(format!("myapp:cb#access_token={WORD}"))),
            path => path.starts_with("/pay/").then(|| reply(402, &[], terms)),
        })
    })
    .await;
    let (mut setup, hook) = with_webhook(defaults()).await;
    setup.top += "\nagent_log = \"agents.log\"";
    let mut proxy = Proxy::start(&origin.url(), setup).await;
    let (sent, mut shown): (Vec<_>, Vec<_>) = targets().into_iter().unzip();
    shown.extend([LISTED, "/pricing", "/p/1", "/p/2"].map(str::to_owned));
    let paid = format!("/pay/{TOKEN}");
    for target in sent.iter().map(String::as_str).chain([LISTED, "/pricing", "/p/1", "/p/2", &paid])
    {
        proxy.visit(GPTBOT, target).await;
    }
    let has_all = |found: &[String]| shown.iter().all(|path| found.contains(path));
    // One at a time, since the default budget takes most of a minute for them all.
    for path in &shown {
        eventually(path, async || paths(&proxy).await.contains(path)).await;
    }
    let posted = || hook.seen().into_iter().map(|post| post.message);
    eventually("each is posted", async || {
        let paths = posted().map(|post| post["finding"]["path"].as_str().unwrap().to_owned());
        has_all(&paths.collect::<Vec<_>>())
    })
    .await;
    assert_eq!(proxy.grade_now().await["state"], "finished");

    assert_api_is_clean(&proxy).await;
    posted().for_each(|post| assert_clean("a webhook", &post.to_string()));
    stop(&mut proxy).await;
    assert_files_are_clean(&proxy);
    let agent_log = std::fs::read_to_string(proxy.file("agents.log")).unwrap();
    assert!(shown.iter().all(|path| agent_log.contains(&format!("\"{path}\""))), "{agent_log}");
    proxy.restart().await;
    assert!(has_all(&paths(&proxy).await));
}

#[tokio::test]
async fn secrets_that_an_earlier_release_stored_are_masked_and_erased() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("crawlsight.db");
    std::fs::write(&file, include_bytes!("../fixtures/stores/3.db")).unwrap();
    let store = rusqlite::Connection::open(&file).unwrap();
    let (secret, listed) = (format!("/reset/{TOKEN};sid={WORD}"), "/p/B08N5WRWNW");
    let edit = "UPDATE findings SET json = replace(replace(json, '/kettle', ?1), '/pricing', ?2)";
    store.execute(edit, [&secret, listed]).unwrap();
    let closed = "INSERT INTO findings VALUES ('shop', 'closed', '', 0, 0, ?1)";
    store.execute(closed, [secret.repeat(1000)]).unwrap();
    store.execute("DELETE FROM findings WHERE check_id = 'closed'", []).unwrap();
    let newest = "SELECT id, gzip FROM attachments ORDER BY id DESC";
    let (id, gzip): (i64, Vec<u8>) =
        store.query_row(newest, [], |row| Ok((row.get(0)?, row.get(1)?))).unwrap();
    let report = inflated(&gzip).replace("for /kettle", &format!("for {secret}"));
    assert!(report.contains(TOKEN));
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(report.as_bytes()).unwrap();
    store
        .execute("REPLACE INTO attachments VALUES (?1, ?2)", (id, gzip.finish().unwrap()))
        .unwrap();
    drop(store);

    let list = move || sitemap([listed.to_owned()].into_iter());
    let origin =
        Origin::with(|seen| (seen.path == "/sitemap.xml").then(|| reply(503, &[], ""))).await;
    let setup = Setup {
        audit: "findings_expire = \"3650d\"".into(),
        rest: "[store]\nkeep = \"3650d\"".into(),
        launch: format!("mkdir data; cp {} data", file.display()),
        ..defaults()
    };
    let mut proxy = Proxy::start(&origin.url(), setup).await;
    // Nothing is masked for good while the sitemap cannot say what is listed.
    reading_fails(&proxy).await;
    stop(&mut proxy).await;
    origin.deploy(move |seen| (seen.path == "/sitemap.xml").then(list));
    proxy.restart().await;
    eventually("both are shown as they should be", async || {
        let report = proxy.json(&format!("grades/{id}")).await.to_string();
        report.contains("for /reset/…;sid=…") && paths(&proxy).await == ["/reset/…;sid=…", listed]
    })
    .await;
    assert_api_is_clean(&proxy).await;
    stop(&mut proxy).await;
    assert_files_are_clean(&proxy);
}

#[tokio::test]
async fn a_sitemap_that_stays_down_for_a_day_does_not_keep_old_secrets_stored() {
    let origin =
        Origin::with(|seen| (seen.path == "/sitemap.xml").then(|| reply(503, &[], ""))).await;
    let mut proxy = Proxy::start(&origin.url(), defaults()).await;
    super::open_findings(&proxy, 0..1).await;
    reading_fails(&proxy).await;
    stop(&mut proxy).await;
    let store = rusqlite::Connection::open(proxy.file("data/crawlsight.db")).unwrap();
    let unmask =
        "UPDATE findings SET json = json_set(json, '$.path', ?1, '$.is_masked', json('false'))";
    assert_eq!(store.execute(unmask, [format!("/private/{TOKEN}")]), Ok(1));
    let age = "UPDATE notes SET json = json - 86400 WHERE name = 'listings_unread_since'";
    assert_eq!(store.execute(age, []), Ok(1));
    proxy.restart().await;
    let is_masked = "SELECT json ->> 'is_masked' FROM findings";
    eventually("it is masked", async || {
        store.query_row(is_masked, [], |row| row.get(0)) == Ok(true)
    })
    .await;
    drop(store);
    stop(&mut proxy).await;
    assert_files_are_clean(&proxy);
}

#[tokio::test]
async fn a_grade_keeps_no_secret_of_a_link_and_a_healthy_deploy_passes() {
    let origin = Origin::with(|seen| match seen.path.as_str() {
        "/" => Some(reply(302, &[("location", &format!("/home;jsessionid={WORD}"))], "")),
        "/sitemap.xml" | "/llms.txt" => Some(reply(404, &[], "")),
        path if path.ends_with(".md") => Some(reply(404, &[], "")),
        path if path.contains(TOKEN) => Some(html(page("", "<p>Done.</p>"))),
        path if path.starts_with("/home;") || path.starts_with("/p/") => {
            let links = [format!("/about;jsessionid={WORD}"), format!("/p/{TOKEN}"), "/p/1".into()];
            let links = links.map(|to| format!("<a href=\"{to}\">More lamps</a>")).concat();
            Some(html(page("", &(article("$49.00") + &links))))
        }
        _ => None,
    })
    .await;
    let mut proxy = Proxy::start(&origin.url(), defaults()).await;
    assert_eq!(proxy.grade_now().await["state"], "finished");
    assert!(origin.count(|seen| seen.path.contains(TOKEN)) > 0, "the page is sampled");
    let deploy = run(&["deploy", "v2", "--wait", "--admin", &proxy.admin]).await;
    assert_eq!(deploy.status, 0, "{}{}", deploy.stdout, proxy.log());
    assert_eq!(origin.count(|seen| seen.path.contains("%E2%80%A6")), 0);
    assert_api_is_clean(&proxy).await;
    stop(&mut proxy).await;
    assert_files_are_clean(&proxy);
}

/// Refuses GPTBot a page with a token in its path, which the sitemap has if `is_listed`.
fn shop(seen: &Seen, refuses: bool, is_listed: bool) -> Option<axum::response::Response> {
    let path = format!("/p/{TOKEN}");
    match seen.path == path {
        true if refuses && seen.is_from("GPTBot") => Some(reply(403, &[], "Forbidden")),
        true => Some(html(page("", &article("$49.00")))),
        false => (is_listed && seen.path == "/sitemap.xml").then(|| sitemap([path].into_iter())),
    }
}

#[tokio::test]
async fn a_token_under_a_wildcard_is_masked_and_its_finding_is_rechecked() {
    let origin = Origin::with(|seen| shop(seen, true, false)).await;
    let mut proxy = Proxy::start(&origin.url(), Setup::site("public_paths = [\"/p/*\"]")).await;
    proxy.visit(GPTBOT, &format!("/p/{TOKEN}")).await;
    assert_eq!(proxy.finding("agent-access", "GPTBot", "confirmed").await.path, "/p/…");
    assert_api_is_clean(&proxy).await;
    origin.deploy(|seen| shop(seen, false, false));
    proxy.all_closed().await;
    stop(&mut proxy).await;
    assert_files_are_clean(&proxy);
}

#[tokio::test]
async fn stored_findings_with_masked_urls_are_waived_by_name_and_rechecked_once_listed() {
    let origin = Origin::with(|seen| shop(seen, true, false)).await;
    let mut proxy = Proxy::start(&origin.url(), Setup::site("public_paths = [\"/p/*\"]")).await;
    for target in [&format!("/p/{TOKEN}"), "/private/B08N5WRWNW", "/private/a/B08N5WRWNW"] {
        proxy.visit(GPTBOT, target).await;
    }
    eventually("each is a finding", async || paths(&proxy).await.len() == 3).await;
    stop(&mut proxy).await;

    let waiver = "[[site.waiver]]\ncheck = \"robots-obeyed\"\npath = \"/private/B08N5WRWNW\"\n\
        reason = \"It is known.\"\nexpires = 2090-01-01";
    std::fs::write(proxy.file("settings.toml"), Setup::site(waiver).text(&origin.url())).unwrap();
    origin.deploy(|seen| shop(seen, false, true));
    proxy.restart().await;
    eventually("one is left", async || paths(&proxy).await == ["/private/a/…"]).await;
}

#[tokio::test]
async fn the_report_on_a_log_holds_no_secret() {
    let folder = tempfile::tempdir().unwrap();
    let line = |target: &str| {
        let (address, agent) = (GPTBOT.address, GPTBOT.user_agent);
        format!(
            "{address} - - [10/Oct/2026:13:55:36 +0000] \"GET {target} HTTP/1.1\" 403 5 \"-\" \"{agent}\"\n"
        )
    };
    let mut log: String = targets().iter().map(|(target, _)| line(target)).collect();
    log += &line(&format!("http://ann:{WORD}@shop.example/private/h#{WORD}"));
    log += &format!("cut \"GET /reset/{TOKEN};id={WORD}\nGET\t/a\ttoken={WORD}\t{TOKEN}\n");
    let [file, robots] =
        ["access.log", "robots.txt"].map(|it| folder.path().join(it).display().to_string());
    std::fs::write(&file, log).unwrap();
    std::fs::write(&robots, "User-agent: *\nDisallow: /private\n").unwrap();
    let report = async |format| {
        run(&["logs", &file, "--robots", &robots, "--offline", "--format", format]).await.stdout
    };
    assert_clean("the text", &report("text").await);
    let json = report("json").await;
    assert_clean("the JSON", &json);
    let report: serde_json::Value = serde_json::from_str(&json).unwrap();
    let lists = json!([report["robots"], report["blocked"]]).to_string();
    for (_, shown) in targets() {
        assert_eq!(lists.matches(&json!(shown).to_string()).count(), 2, "{shown} in {lists}");
    }
}
