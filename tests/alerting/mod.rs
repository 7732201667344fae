//! The shipped rules and dashboards, against the real binary. The ignored tests need `prometheus`,
//! `promtool` and `prometheus-alertmanager` on the path.

mod names;
mod paging;
mod panels;
mod stack;

use std::path::{Path, PathBuf};

use crate::harness::{GPTBOT, Origin, Proxy, Setup, reply};

const LOG: &str = "access.log";

/// A path under `dashboards/`.
fn shipped(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../dashboards").join(path)
}

/// The name and text of each file in a shipped folder.
fn shipped_files(folder: &str) -> Vec<(String, String)> {
    let entries = std::fs::read_dir(shipped(folder)).unwrap().map(|entry| entry.unwrap());
    let files: Vec<_> = entries
        .filter(|entry| entry.path().is_file())
        .map(|entry| {
            let text = std::fs::read_to_string(entry.path()).unwrap();
            (entry.file_name().into_string().unwrap(), text)
        })
        .collect();
    assert!(!files.is_empty(), "nothing in {folder}");
    files
}

/// A graded site with every option on that adds a family of metrics.
struct Everything {
    origin: Origin,
    proxy: Proxy,
    /// Publishes ClaudeBot's addresses and takes webhooks.
    _outside: Origin,
}

impl Everything {
    /// The site has no llms.txt, and GPTBot has been served once and refused once.
    async fn start() -> Self {
        let origin = Origin::with(|seen| match seen.path.as_str() {
            "/llms.txt" => Some(reply(404, &[], "Not found")),
            "/admin" => Some(reply(403, &[], "Forbidden")),
            _ => None,
        })
        .await;
        let feed = r#"{"prefixes": [{"ipv4Prefix": "203.0.113.64/28"}]}"#;
        let outside = Origin::with(move |_| Some(reply(200, &[], feed))).await;
        let (url, outside_url) = (origin.url(), outside.url());
        let setup = Setup {
            top: format!("{}\ningest = '127.0.0.1:0'", Setup::default().top),
            site: format!(
                "public_url = '{url}'\nedge = {{ probe = true, token = 'never-published-token' }}\n\
                 log = [{{ path = '{LOG}' }}]\npolicy = {{ training = 'allow' }}\n\
                 ingest = {{ token_file = 'ingest.token' }}"
            ),
            grade: "every = '1h'\nfetches_per_second = 500".into(),
            rest: format!(
                "ClaudeBot = '{outside_url}/feed'\n[[webhook]]\nurl = '{outside_url}/hook'"
            ),
            files: vec![
                (LOG.into(), String::new()),
                ("ingest.token".into(), "a-token-of-some-length-1".into()),
            ],
            ..Setup::default()
        };
        let proxy = Proxy::start(&url, setup).await;
        proxy.reaches("grades_total", &["state=finished"], 1.0).await;
        assert_eq!(proxy.visit(GPTBOT, "/p/1").await, 200);
        assert_eq!(proxy.visit(GPTBOT, "/admin").await, 403);
        proxy.audited(2).await;
        Self { origin, proxy, _outside: outside }
    }
}
