//! `crawlsight serve`, running.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::{Child, Command};

use serde::Deserialize;
use serde_json::Value;
use tempfile::TempDir;

use super::{Origin, Visitor, client, poll};

const GPTBOT_RANGES: &str = r#"{"prefixes": [{"ipv4Prefix": "203.0.113.0/28"}]}"#;

/// Lines for each table of the settings. The site is named "shop".
#[derive(Clone)]
pub struct Setup {
    pub top: String,
    pub site: String,
    pub audit: String,
    pub grade: String,
    /// Follows `[identity.ranges]` and its line for GPTBot, and may open further tables.
    pub rest: String,
    /// Written beside the settings.
    pub files: Vec<(String, String)>,
    /// Shell commands that run first, in the folder. `$program` is what runs next.
    pub launch: String,
}

pub struct Proxy {
    /// Holds `settings.toml`, `data` and `log`.
    pub folder: TempDir,
    /// Empty with `listen = "none"`.
    pub url: String,
    pub admin: String,
    child: Child,
    client: reqwest::Client,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Finding {
    pub site: String,
    pub check: String,
    pub agent: String,
    pub path: String,
    pub confidence: String,
    pub reason: String,
    pub evidence: Vec<Value>,
    pub first_seen: String,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            top: "listen = \"127.0.0.1:0\"\ntrusted_proxies = [\"127.0.0.1/32\"]".into(),
            site: String::new(),
            audit: "fetches_per_second = 500\nwatch_every = \"200ms\"".into(),
            grade: "every = \"never\"".into(),
            rest: String::new(),
            files: Vec::new(),
            launch: String::new(),
        }
    }
}

impl Setup {
    pub fn site(lines: &str) -> Self {
        Self { site: lines.into(), ..Self::default() }
    }

    /// After the first round, only traffic causes fetches.
    pub fn without_watch() -> Self {
        Self { audit: "fetches_per_second = 500\nwatch_every = \"1h\"".into(), ..Self::default() }
    }

    /// Not offline. With every feed and key directory a file, it still contacts only what the test names.
    pub fn online(self) -> Self {
        let registry = crawlsight_config::Registry::built_in();
        let fed =
            registry.agents().iter().filter(|it| !it.feeds.is_empty() && it.token != "GPTBot");
        let feeds: String =
            fed.map(|agent| format!("\"{}\" = \"gptbot.json\"\n", agent.token)).collect();
        let launch = "sed -i '/^offline/d' settings.toml".into();
        let signers: BTreeSet<_> = registry.agents().iter().flat_map(|it| &it.signer).collect();
        let table = |url| format!("[[identity.signer]]\nurl = '{url}'\nkeys = 'keys.json'\n");
        let rest = feeds + &signers.into_iter().map(table).collect::<String>() + &self.rest;
        let key = serde_json::json!({"kty": "OKP", "crv": "Ed25519", "x": "A".repeat(43)});
        let files = [self.files, vec![("keys.json".into(), key.to_string())]].concat();
        Self { rest, launch, files, ..self }
    }

    pub fn text(&self, origin: &str) -> String {
        let Self { top, site, audit, grade, rest, .. } = self;
        format!(
            "admin = \"127.0.0.1:0\"\ndata_dir = \"data\"\nthreads = 1\noffline = true\n{top}\n\
             [[site]]\nname = \"shop\"\norigin = \"{origin}\"\n{site}\n[audit]\n{audit}\n[grade]\n{grade}\n\
             [identity.ranges]\nGPTBot = \"gptbot.json\"\n{rest}\n"
        )
    }
}

impl Proxy {
    pub async fn before(origin: &Origin) -> Self {
        Self::start(&origin.url(), Setup::default()).await
    }

    /// Ends when the proxy is ready.
    pub async fn start(origin: &str, setup: Setup) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let own = [
            ("settings.toml".into(), setup.text(origin)),
            ("gptbot.json".into(), GPTBOT_RANGES.into()),
        ];
        for (name, text) in own.into_iter().chain(setup.files) {
            std::fs::write(folder.path().join::<String>(name), text).unwrap();
        }
        let child = spawn(&folder, &setup.launch);
        let mut proxy =
            Self { folder, url: String::new(), admin: String::new(), child, client: client() };
        proxy.await_ready().await;
        proxy
    }

    /// As `kill -9` does.
    pub fn kill(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }

    /// Starts again on the same settings and data, with new ports.
    pub async fn restart(&mut self) {
        self.kill();
        self.child = spawn(&self.folder, "");
        self.await_ready().await;
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, name: &str) {
        let script = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
    }

    pub async fn exit_status(&mut self) -> Option<i32> {
        poll(async || self.child.try_wait().unwrap()).await?.code()
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.file("log")).unwrap()
    }

    pub fn request(
        &self,
        method: http::Method,
        who: Visitor,
        path: &str,
    ) -> reqwest::RequestBuilder {
        let request = self.client.request(method, format!("{}{path}", self.url));
        request.header("user-agent", who.user_agent).header("x-forwarded-for", who.address)
    }

    pub fn get(&self, who: Visitor, path: &str) -> reqwest::RequestBuilder {
        self.request(http::Method::GET, who, path)
    }

    /// Reads the whole reply, and gives its status.
    pub async fn visit(&self, who: Visitor, path: &str) -> u16 {
        let reply = self.get(who, path).send().await.unwrap();
        let status = reply.status().as_u16();
        reply.bytes().await.unwrap();
        status
    }

    pub async fn admin_text(&self, path: &str) -> String {
        self.client.get(format!("{}{path}", self.admin)).send().await.unwrap().text().await.unwrap()
    }

    pub async fn api(&self, name: &str) -> Vec<Value> {
        let mut reply: Value =
            serde_json::from_str(&self.admin_text(&format!("/api/v1/{name}")).await).unwrap();
        serde_json::from_value(reply[name].take()).unwrap()
    }

    pub async fn findings(&self) -> Vec<Finding> {
        serde_json::from_value(self.api("findings").await.into()).unwrap()
    }

    /// Waits for a finding.
    pub async fn finding(&self, check: &str, agent: &str, confidence: &str) -> Finding {
        let wanted = |finding: &Finding| {
            (&*finding.check, &*finding.agent, &*finding.confidence) == (check, agent, confidence)
        };
        let found = poll(async || self.findings().await.into_iter().find(wanted)).await;
        found.unwrap_or_else(|| panic!("no {confidence} {check} for {agent}:\n{}", self.log()))
    }

    /// Waits until no finding is open.
    pub async fn all_closed(&self) {
        let closed = poll(async || self.findings().await.is_empty().then_some(())).await;
        assert!(closed.is_some(), "still open: {:#?}\n{}", self.findings().await, self.log());
    }

    /// The sum of a family's series that have all of `labels`, each written as `name=value`.
    pub async fn metric(&self, family: &str, labels: &[&str]) -> f64 {
        let has = |series: &str, label: &str| {
            let (name, value) = label.split_once('=').unwrap();
            ['{', ','].iter().any(|before| series.contains(&format!("{before}{name}=\"{value}\"")))
        };
        let text = self.admin_text("/metrics").await;
        let samples =
            text.lines().filter_map(|line| line.strip_prefix("crawlsight_")?.rsplit_once(' '));
        samples
            .filter(|(series, _)| {
                series.split('{').next() == Some(family)
                    && labels.iter().all(|label| has(series, label))
            })
            .map(|(_, value)| value.parse::<f64>().unwrap())
            .sum()
    }

    /// Waits until a metric's sum is at least `least`.
    pub async fn reaches(&self, family: &str, labels: &[&str], least: f64) {
        let reached =
            poll(async || (self.metric(family, labels).await >= least).then_some(())).await;
        let value = self.metric(family, labels).await;
        assert!(reached.is_some(), "{family}{labels:?} is {value}, not {least}:\n{}", self.log());
    }

    /// Waits for so many more watch rounds to begin.
    pub async fn rounds(&self, more: u32) {
        let begun = self.metric("live_checks_total", &["check=robots-health"]).await;
        // One at a time, since the watch backs off in an outage and a round is then slow.
        for nth in 1..=more {
            self.reaches("live_checks_total", &["check=robots-health"], begun + f64::from(nth))
                .await;
        }
    }

    /// Waits until every agent request so far has had its last word from the audit.
    pub async fn audited(&self, requests: u32) {
        self.reaches("agent_requests_total", &[], requests.into()).await;
        super::eventually("the audit is idle", async || {
            self.metric("audit_held_bytes", &[]).await == 0.0
        })
        .await;
    }

    /// Lets the watch go through every agent, and asserts that no finding has ever opened.
    pub async fn assert_quiet(&self) {
        self.rounds(4).await;
        self.audited(0).await;
        assert!(!self.log().contains("finding opened"), "{}", self.log());
    }

    async fn await_ready(&mut self) {
        let address_after = |log: &str, words: &str| {
            Some(log.split_once(words)?.1.split([' ', '\n', '"']).next()?.to_owned())
        };
        let admin = poll(async || {
            assert!(self.child.try_wait().unwrap().is_none(), "it ended:\n{}", self.log());
            address_after(&self.log(), "metrics are at ")
        });
        self.admin = admin.await.unwrap();
        self.url = address_after(&self.log(), "proxying ").unwrap_or_default();
        super::eventually("it is ready", async || self.admin_text("/readyz").await == "ready\n")
            .await;
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.kill();
    }
}

fn spawn(folder: &TempDir, launch: &str) -> Child {
    let log = std::fs::File::create(folder.path().join("log")).unwrap();
    let mut command = Command::new("sh");
    command
        .args(["-c", &format!("program=$0\n{launch}\nexec \"$program\" \"$@\"")])
        .arg(env!("CARGO_BIN_EXE_crawlsight"))
        .args(["serve", "--config", "settings.toml"])
        .current_dir(folder)
        .env_remove("CRAWLSIGHT_LOG");
    command.stderr(log).spawn().unwrap()
}
