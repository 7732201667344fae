//! Starts Chromium with no network of its own.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use crawlsight_facts::Gap;
use crawlsight_facts::text::excerpt;
use serde_json::json;
use tempfile::TempDir;
use tokio::process::{Child, Command};

use super::devtools::Devtools;

/// Chromium takes its commands on descriptors 3 and 4, so no port is opened.
const OVER_PIPES: &str = r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#;
const NOT_FOUND: [i32; 2] = [126, 127];
const CLOSING: Duration = Duration::from_secs(3);
const FLAGS: &[&str] = &[
    "--headless",
    "--remote-debugging-pipe",
    // What the fetcher does not answer, such as a WebSocket, finds no host, by name or by address.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-breakpad",
    "--disable-extensions",
    "--disable-sync",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-features=HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,MediaRouter,Prerender2,WebRtcHideLocalIpsWithMdns",
    "--block-new-web-contents",
    "--js-flags=--max-old-space-size=512",
    "--mute-audio",
    "--no-first-run",
    "--no-pings",
    "--no-startup-window",
];

pub struct Browser {
    pub devtools: Devtools,
    pub is_sandboxed: bool,
    /// A page is open in it, which after a fault may never yield.
    pub is_busy: bool,
    process: Child,
    profile: TempDir,
}

/// The sandbox does not start as root or in most containers. Only a site of the user's own is run
/// without it.
pub async fn start(program: &Path, is_own_site: bool) -> Result<Browser, Gap> {
    match Browser::start(program, true).await {
        Err(_) if is_own_site => Browser::start(program, false).await,
        started => started,
    }
}

impl Browser {
    async fn start(program: &Path, is_sandboxed: bool) -> Result<Self, Gap> {
        let name = excerpt(&program.to_string_lossy(), 200);
        let failed = |why: String| Gap::NotFetched(format!("the browser {name} {why}"));
        let profile = tempfile::Builder::new().prefix("crawlsight-").tempdir();
        let profile =
            profile.map_err(|error| failed(format!("has no folder to work in: {error}")))?;
        let mut command = Command::new("sh");
        command.args(["-c", OVER_PIPES]).arg(program).args(FLAGS);
        command.arg(format!("--user-data-dir={}", profile.path().display()));
        command.args((!is_sandboxed).then_some("--no-sandbox"));
        command.envs(
            ["XDG_CONFIG_HOME", "XDG_CACHE_HOME", "TMPDIR"].map(|name| (name, profile.path())),
        );
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .kill_on_drop(true);
        let mut process =
            command.spawn().map_err(|error| failed(format!("did not start: {error}")))?;
        let pipes = process.stdin.take().zip(process.stdout.take());
        let (commands, replies) = pipes.ok_or_else(|| failed("has no pipes".into()))?;
        let mut devtools = Devtools::new(commands, replies);
        if devtools.intercept_all().await.is_ok() {
            return Ok(Self { devtools, is_sandboxed, is_busy: false, process, profile });
        }
        let status = tokio::time::timeout(CLOSING, process.wait()).await;
        Err(failed(match status.ok().and_then(|status| status.ok()?.code()) {
            Some(code) if NOT_FOUND.contains(&code) => "was not found. Install Chromium, or give its path in --browser=PATH".into(),
            _ if is_sandboxed => "did not start in its sandbox, which a public site needs. Run as a user other than root".into(),
            _ => "did not start. Check that it is Chromium or Chrome".into(),
        }))
    }

    pub async fn close(mut self) {
        let closing = async {
            self.devtools.send("Browser.close", json!({}), None).await.ok();
            self.process.wait().await
        };
        if tokio::time::timeout(CLOSING, closing).await.is_err() {
            self.process.kill().await.ok();
        }
        self.profile.close().ok();
    }
}
