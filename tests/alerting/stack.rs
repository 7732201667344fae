//! Prometheus and Alertmanager on loopback, with the shipped files.
//!
//! Only addresses and waits are rewritten. No expression, range, label or route is.

use std::path::Path;
use std::process::{Child, Command};

use serde_json::Value;
use tempfile::TempDir;
use url::Url;

use super::{shipped, shipped_files};
use crate::harness::{Proxy, client, eventually, poll};

const WAITS: [(&str, &str); 7] = [
    ("scrape_interval", "500ms"),
    ("evaluation_interval", "500ms"),
    ("interval", "500ms"),
    ("for", "2s"),
    ("keep_firing_for", "1s"),
    ("group_wait", "1s"),
    ("group_interval", "1s"),
];

pub struct Server {
    pub address: String,
    child: Child,
    folder: TempDir,
    client: reqwest::Client,
}

/// Its receivers post to `/page` and `/ticket` under `hooks`.
pub async fn alertmanager(hooks: &str) -> Server {
    let folder = tempfile::tempdir().unwrap();
    let settings = std::fs::read_to_string(shipped("alertmanager.yml")).unwrap();
    let settings = replaced(&settings, "# webhook_configs", "webhook_configs");
    write_hurried(
        folder.path(),
        "settings.yml",
        &replaced(&settings, "https://hooks.example", hooks),
    );
    let flags = ["--storage.path=data", "--cluster.listen-address="];
    Server::start("prometheus-alertmanager", &flags, folder).await
}

/// Ends when it has scraped the proxy. Its job has a name that the rules cannot know.
pub async fn prometheus(proxy: &Proxy, alertmanager: Option<&Server>) -> Server {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("rules")).unwrap();
    for (name, text) in shipped_files("rules") {
        write_hurried(&folder.path().join("rules"), &name, &text);
    }
    let mut settings = std::fs::read_to_string(shipped("prometheus.yml")).unwrap();
    let receiver = alertmanager.map(|server| format!("{:?}", server.address)).unwrap_or_default();
    for (old, new) in [
        ("127.0.0.1:9464", proxy.admin.trim_start_matches("http://")),
        ("\"127.0.0.1:9093\"", &receiver),
        ("job_name: crawlsight", "job_name: web"),
    ] {
        settings = replaced(&settings, old, new);
    }
    write_hurried(folder.path(), "settings.yml", &settings);
    let flags = ["--storage.tsdb.path=data", "--rules.alert.resend-delay=1s"];
    let server = Server::start("prometheus", &flags, folder).await;
    server.await_series("count_over_time(crawlsight_build_info[1m]) > 1").await;
    server
}

fn replaced(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "the shipped file no longer has {old}");
    text.replace(old, new)
}

fn write_hurried(folder: &Path, name: &str, text: &str) {
    let hurry = |line: &str| {
        let key = line.split(':').next().unwrap();
        match WAITS.iter().find(|(wait, _)| *wait == key.trim()) {
            Some((_, short)) => format!("{key}: {short}\n"),
            None => format!("{line}\n"),
        }
    };
    std::fs::write(folder.join(name), text.lines().map(hurry).collect::<String>()).unwrap();
}

impl Server {
    async fn start(program: &str, flags: &[&str], folder: TempDir) -> Self {
        let log = std::fs::File::create(folder.path().join("log")).unwrap();
        let mut command = Command::new(program);
        command.args(["--config.file=settings.yml", "--web.listen-address=127.0.0.1:0"]);
        let child = command.args(flags).current_dir(&folder).stderr(log).spawn();
        let child = child.unwrap_or_else(|error| panic!("install Debian's {program}: {error}"));
        let mut server = Self { address: String::new(), child, folder, client: client() };
        let address = poll(async || {
            assert!(server.child.try_wait().unwrap().is_none(), "it ended:\n{}", server.log());
            let log = server.log();
            let (line, _) = log.split_once("\"Listening on\"")?.1.split_once('\n')?;
            Some(line.split_once("address=")?.1.split_whitespace().next()?.to_owned())
        });
        server.address = address.await.unwrap();
        let ready = format!("http://{}/-/ready", server.address);
        eventually("it is ready", async || {
            server.client.get(&ready).send().await.is_ok_and(|reply| reply.status().is_success())
        })
        .await;
        server
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.folder.path().join("log")).unwrap()
    }

    /// The `data` of a Prometheus API call, which must succeed.
    pub async fn api(&self, path: &str, parameters: &[(&str, &str)]) -> Value {
        let url = format!("http://{}/api/v1/{path}", self.address);
        let reply = self.client.get(Url::parse_with_params(&url, parameters).unwrap()).send();
        let text = reply.await.unwrap().text().await.unwrap();
        let mut reply: Value = serde_json::from_str(&text).unwrap();
        assert_eq!(reply["status"], "success", "{parameters:?}: {text}");
        reply["data"].take()
    }

    pub async fn query(&self, expression: &str) -> Vec<Value> {
        let mut data = self.api("query", &[("query", expression)]).await;
        serde_json::from_value(data["result"].take()).unwrap()
    }

    pub async fn await_series(&self, expression: &str) {
        eventually(expression, async || !self.query(expression).await.is_empty()).await;
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}
