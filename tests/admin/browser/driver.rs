//! Chromium, driven over WebDriver.

use std::os::unix::fs::MetadataExt;
use std::panic::{AssertUnwindSafe, resume_unwind};
use std::process::Stdio;

use futures::FutureExt;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use crate::harness::{client, poll};

pub const TAB: &str = "\u{e004}";
pub const ENTER: &str = "\u{e007}";
pub const ESCAPE: &str = "\u{e00c}";
pub const DOWN: &str = "\u{e015}";

pub struct Browser {
    session: String,
    client: reqwest::Client,
}

impl Browser {
    /// Chromium ends with `walk`, also if that panics.
    pub async fn run(walk: impl AsyncFnOnce(&Self)) {
        let mut command = Command::new("chromedriver");
        let mut driver =
            command.arg("--port=0").stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
        let mut lines = BufReader::new(driver.stdout.take().unwrap()).lines();
        let port = loop {
            let line = lines.next_line().await.unwrap().unwrap();
            if let Some((_, port)) = line.split_once("successfully on port ") {
                break port.trim_end_matches('.').to_owned();
            }
        };
        let browser = Self::start(format!("http://127.0.0.1:{port}")).await;
        let walked = AssertUnwindSafe(walk(&browser)).catch_unwind().await;
        browser.client.delete(&browser.session).send().await.unwrap();
        walked.unwrap_or_else(|panic| resume_unwind(panic));
    }

    async fn start(driver: String) -> Self {
        let mut flags = vec![
            "--headless",
            "--disable-gpu",
            "--window-size=1200,1000",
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
        let driver = Self { session: driver, client: client() };
        let made = driver.send("session", json!({"capabilities": {"alwaysMatch": wanted}})).await;
        let session = format!("{}/session/{}", driver.session, made["sessionId"].as_str().unwrap());
        Self { session, ..driver }
    }

    pub async fn send(&self, command: &str, body: Value) -> Value {
        let request = self.client.post(format!("{}/{command}", self.session));
        let reply = request.body(body.to_string()).send().await.unwrap();
        let (status, text) = (reply.status(), reply.text().await.unwrap());
        assert!(status.is_success(), "{command} {body}: {text}");
        serde_json::from_str::<Value>(&text).unwrap()["value"].take()
    }

    pub async fn open(&self, url: &str) {
        self.send("url", json!({"url": url})).await;
    }

    pub async fn script(&self, script: &str) -> Value {
        self.send("execute/sync", json!({"script": script, "args": []})).await
    }

    pub async fn emulate(&self, width: u32, scheme: &str) {
        let metrics =
            json!({"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false});
        let media = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
        for (command, params) in
            [("setDeviceMetricsOverride", metrics), ("setEmulatedMedia", media)]
        {
            let body = json!({"cmd": format!("Emulation.{command}"), "params": params});
            self.send("goog/cdp/execute", body).await;
        }
    }

    async fn element(&self, xpath: &str) -> String {
        let found = self.send("element", json!({"using": "xpath", "value": xpath})).await;
        format!("element/{}", found.as_object().unwrap().values().next().unwrap().as_str().unwrap())
    }

    pub async fn click(&self, xpath: &str) {
        self.send(&format!("{}/click", self.element(xpath).await), json!({})).await;
    }

    pub async fn type_in(&self, xpath: &str, text: &str) {
        self.send(&format!("{}/value", self.element(xpath).await), json!({"text": text})).await;
    }

    pub async fn press(&self, key: &str) {
        let actions = ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key}));
        self.send(
            "actions",
            json!({"actions": [{"type": "key", "id": "keys", "actions": actions}]}),
        )
        .await;
    }

    pub async fn has_focus(&self, selector: &str) -> bool {
        self.script(&format!("return document.activeElement.matches({})", json!(selector))).await
            == true
    }

    pub async fn tab_to(&self, selector: &str) {
        for _ in 0..100 {
            if self.has_focus(selector).await {
                return;
            }
            self.press(TAB).await;
        }
        panic!("the keyboard does not reach {selector}");
    }

    pub async fn text(&self, selector: &str) -> String {
        let all = format!("[...document.querySelectorAll({})]", json!(selector));
        let text = self.script(&format!("return {all}.map(it => it.innerText).join(' ')")).await;
        text.as_str().unwrap().to_owned()
    }

    /// Waits until the elements that `selector` picks hold `words`.
    pub async fn shows(&self, selector: &str, words: &str) {
        let shown = poll(async || self.text(selector).await.contains(words).then_some(())).await;
        assert!(shown.is_some(), "no {words:?} in {selector}: {}", self.text(selector).await);
    }

    /// As [`Self::shows`], but sooner: a page updates at once when its tab comes back.
    pub async fn comes_to_show(&self, selector: &str, words: &str) {
        poll(async || {
            self.script("document.dispatchEvent(new Event('visibilitychange'))").await;
            self.text(selector).await.contains(words).then_some(())
        })
        .await;
        let text = self.text(selector).await;
        assert!(text.contains(words), "no {words:?} in {selector}: {text}");
    }

    pub async fn assert_quiet_console(&self) {
        assert_eq!(self.send("se/log", json!({"type": "browser"})).await, json!([]));
    }
}
