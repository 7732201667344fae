//! The pages in a real Chromium, driven over WebDriver.

use std::os::unix::fs::MetadataExt;
use std::process::Stdio;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use super::Eventful;
use crate::harness::{client, poll};

/// A session's URL.
struct Browser(String);

impl Browser {
    async fn start(driver: &str) -> Self {
        let mut flags = vec![
            "--headless",
            "--disable-gpu",
            "--window-size=1200,1600",
            "--disable-quic",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-dev-shm-usage",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ];
        // Chromium has no sandbox for root.
        if tempfile::tempfile().unwrap().metadata().unwrap().uid() == 0 {
            flags.push("--no-sandbox");
        }
        let wanted = json!({"goog:chromeOptions": {"args": flags}, "goog:loggingPrefs": {"browser": "WARNING"}, "timeouts": {"implicit": 30_000}});
        let session = Self(driver.to_owned())
            .send("session", json!({"capabilities": {"alwaysMatch": wanted}}))
            .await;
        Self(format!("{driver}/session/{}", session["sessionId"].as_str().unwrap()))
    }

    async fn send(&self, command: &str, body: Value) -> Value {
        let reply = client()
            .post(format!("{}/{command}", self.0))
            .body(body.to_string())
            .send()
            .await
            .unwrap();
        let (status, text) = (reply.status(), reply.text().await.unwrap());
        assert!(status.is_success(), "{command} {body}: {text}");
        serde_json::from_str::<Value>(&text).unwrap()["value"].take()
    }

    async fn click(&self, xpath: &str) {
        let found = self.send("element", json!({"using": "xpath", "value": xpath})).await;
        let id = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.send(&format!("element/{id}/click"), json!({})).await;
    }

    /// Waits until the elements that `selector` picks hold `words`.
    async fn shows(&self, selector: &str, words: &str) {
        let script =
            "return [...document.querySelectorAll(arguments[0])].map(it => it.innerText).join(' ')";
        let read =
            async || self.send("execute/sync", json!({"script": script, "args": [selector]})).await;
        let shown = poll(async || read().await.as_str()?.contains(words).then_some(())).await;
        assert!(shown.is_some(), "no {words:?} in {selector}: {}", read().await);
    }
}

async fn walk(browser: &Browser, admin: &str) {
    browser.send("url", json!({"url": admin})).await;
    browser.shows("tr", "Other content").await;
    browser.click("//a[contains(., \"GPTBot's copy of / differs\")]").await;
    browser.shows("td.agent mark", "$39.00").await;
    browser.shows("td.browser mark", "$49.00").await;
    browser.shows("td.agent", "<script>alert(1)</script>").await;
    browser.shows("pre", "curl ").await;

    browser.click("//a[.='Write a fix prompt']").await;
    browser.shows("#prompt", "## 1. content-parity").await;
    browser.click("//button[.='Copy']").await;
    browser.shows("button", "Copied").await;

    browser.click("//nav/a[.='History']").await;
    browser.click("(//input[@name='grade'])[1]").await;
    browser.click("(//input[@name='grade'])[last()]").await;
    browser.click("//button[.='Compare (2)']").await;
    browser.shows(".note", "Regressed: content-parity").await;
    browser.shows(".steps", "pass → fail").await;

    browser.click("//nav/a[.='Overview']").await;
    browser.click("//button[.='Grade now']").await;
    browser.shows(".facts", "Finished").await;
    browser.click("//option[.='Passed']").await;
    browser.shows(".check .pill", "pass").await;
    let query =
        browser.send("execute/sync", json!({"script": "return location.search", "args": []})).await;
    assert!(query.as_str().unwrap().contains("result=pass"));
    assert_eq!(
        browser.send("se/log", json!({"type": "browser"})).await,
        json!([]),
        "the console must stay empty"
    );
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn from_the_overview_to_a_finding_its_prompt_and_a_comparison() {
    let Eventful { proxy, _origin, .. } = Eventful::start().await;
    let mut driver = Command::new("chromedriver")
        .arg("--port=0")
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(driver.stdout.take().unwrap()).lines();
    let port = loop {
        let line = lines.next_line().await.unwrap().unwrap();
        if let Some((_, port)) = line.split_once("successfully on port ") {
            break port.trim_end_matches('.').to_owned();
        }
    };
    let browser = Browser::start(&format!("http://127.0.0.1:{port}")).await;
    let walked = futures::FutureExt::catch_unwind(std::panic::AssertUnwindSafe(walk(
        &browser,
        &proxy.admin,
    )))
    .await;
    client().delete(&browser.0).send().await.unwrap();
    walked.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
}
