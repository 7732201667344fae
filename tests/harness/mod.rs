//! A mock origin, the running binary, and ways to wait on both.

mod api;
mod origin;
mod proxy;

use std::process::{Output, Stdio};
use std::time::Duration;

pub use origin::{Origin, Seen, article, html, page, reply, sitemap};
pub use proxy::{Finding, Proxy, Setup};

const PATIENCE: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(25);

/// Who makes a request.
#[derive(Clone, Copy)]
pub struct Visitor {
    pub user_agent: &'static str,
    pub address: &'static str,
}

/// Verified: [`Setup`] gives GPTBot the range 203.0.113.0/28.
pub const GPTBOT: Visitor = Visitor {
    user_agent: "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; GPTBot/1.2; +https://openai.com/gptbot)",
    address: "203.0.113.7",
};
pub const IMPOSTOR: Visitor = Visitor { address: "198.51.100.66", ..GPTBOT };
/// Unverifiable, and never probed as.
pub const MISTRAL: Visitor = Visitor {
    user_agent: "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; MistralAI-User/1.0; +https://docs.mistral.ai/robots)",
    address: "192.0.2.44",
};
pub const PERSON: Visitor = Visitor {
    user_agent: "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0",
    address: "192.0.2.200",
};

/// Polls until `look` gives a value. None if it never does.
pub async fn poll<T>(mut look: impl AsyncFnMut() -> Option<T>) -> Option<T> {
    let deadline = tokio::time::Instant::now() + PATIENCE;
    loop {
        let found = look().await;
        if found.is_some() || tokio::time::Instant::now() > deadline {
            return found;
        }
        tokio::time::sleep(POLL).await;
    }
}

pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    assert!(
        poll(async || holds().await.then_some(())).await.is_some(),
        "gave up waiting until {what}"
    );
}

pub fn client() -> reqwest::Client {
    pingora::tls::install_default_crypto_provider();
    let builder = reqwest::Client::builder().no_proxy().timeout(PATIENCE).tls_certs_only([]);
    builder.redirect(reqwest::redirect::Policy::none()).build().unwrap()
}

/// A command that has ended.
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub async fn run(arguments: &[&str]) -> Ran {
    let mut command = tokio::process::Command::new(env!("CARGO_BIN_EXE_crawlsight"));
    let running = command.args(arguments).stdin(Stdio::null()).kill_on_drop(true).output();
    let Output { status, stdout, stderr } =
        tokio::time::timeout(2 * PATIENCE, running).await.unwrap().unwrap();
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    // Whether a grade lasts long enough to tell its progress depends on the machine.
    let lines = stderr.split_inclusive('\n').filter(|line| !line.starts_with("Grading: "));
    let stderr = lines.collect();
    Ran { status: status.code().unwrap(), stdout, stderr }
}
