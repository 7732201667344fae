//! The verifier by itself. `tests/identity.rs` drives it through the binary, with the same mocks.

mod feeds;
mod mocks;
mod names;
mod signatures;
mod warnings;

use std::net::IpAddr;
use std::sync::Arc;
use std::time::SystemTime;

use crawlsight_config::{Claim, Overrides, Settings};
use tempfile::TempDir;

use super::{Credentials, Identity, Verifier};

const CLAUDE_CODE: &str = "Claude-User (claude-code/2.1.86; +https://support.anthropic.com/)";

/// A verifier that is offline, so that it reaches nothing but the mocks.
struct Rig {
    folder: TempDir,
    settings: Settings,
    metrics: prometheus::Registry,
    verifier: Arc<Verifier>,
}

impl Rig {
    fn new(settings: &str, files: &[(&str, &str)]) -> Self {
        Self::try_new(settings, files).unwrap()
    }

    fn try_new(settings: &str, files: &[(&str, &str)]) -> Result<Self, String> {
        let folder = TempDir::new().unwrap();
        for (name, text) in files {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let flags = Overrides {
            origin: Some("http://127.0.0.1:3000".into()),
            data_dir: Some(folder.path().join("data")),
            offline: true,
            ..Overrides::default()
        };
        let settings = Settings::parse(settings, &folder.path().join("s.toml"), &flags).unwrap();
        Self::start(folder, settings)
    }

    fn start(folder: TempDir, settings: Settings) -> Result<Self, String> {
        let metrics = prometheus::Registry::new();
        let verifier = Verifier::new(&settings, &metrics)?;
        Ok(Self { folder, settings, metrics, verifier })
    }

    fn restart(self) -> Self {
        Self::start(self.folder, self.settings).unwrap()
    }

    fn claim(&self, user_agent: &str) -> Claim {
        self.settings.registry.by_user_agent(user_agent.as_bytes()).expect(user_agent)
    }

    fn now(&self, user_agent: &str, address: &str) -> Option<Identity> {
        self.verifier.verify_now(&self.claim(user_agent), &from(address))
    }

    async fn verify(&self, user_agent: &str, address: &str) -> Identity {
        self.verifier.verify(&self.claim(user_agent), &from(address)).await
    }

    /// `series` is written as it is exported, without `crawlsight_identity_`.
    fn metric(&self, series: &str) -> Option<f64> {
        let text = prometheus::TextEncoder.encode_to_string(&self.metrics.gather()).unwrap();
        let start = format!("crawlsight_identity_{series} ");
        text.lines().find_map(|line| line.strip_prefix(&start)?.parse().ok())
    }
}

fn ip(address: &str) -> IpAddr {
    address.parse().unwrap()
}

fn from(address: &str) -> Credentials {
    Credentials { address: Some(ip(address)), at: SystemTime::now(), signed: None }
}
