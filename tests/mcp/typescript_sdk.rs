use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

use super::{Graded, SERVER_CHECKS, TOOL_CHECKS};

const APP_CHECKS: [&str; 4] = ["mcp-app", "mcp-app-reachable", "mcp-app-fields", "mcp-app-csp"];
const SIGN_IN_CHECKS: [&str; 3] = ["mcp-sign-in", "mcp-oauth-metadata", "mcp-pkce"];
const HARMLESS: &str = "GET HEAD OPTIONS server/discover initialize notifications/initialized tools/list resources/list resources/read crawlsight/no-such-method";

struct Peer {
    url: String,
    child: Child,
    log: Lines<BufReader<ChildStdout>>,
}

impl Peer {
    async fn start(kind: &str) -> Self {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/peers/mcp/server.js");
        let mut child = Command::new("node")
            .args([script, kind])
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .expect("node is installed");
        let mut log = BufReader::new(child.stdout.take().unwrap()).lines();
        let url = log.next_line().await.unwrap().expect("`npm ci` has run in tests/peers/mcp");
        Self { url, child, log }
    }

    /// Ends it, and gives the methods that it was sent.
    async fn stop(mut self) -> Vec<String> {
        self.child.kill().await.unwrap();
        let mut methods = Vec::new();
        while let Some(method) = self.log.next_line().await.unwrap() {
            methods.push(method);
        }
        methods
    }
}

#[tokio::test]
#[ignore = "needs node, and `npm ci` in tests/peers/mcp"]
async fn a_good_server_passes_over_each_transport_and_again_from_a_recording() {
    for (kind, transport) in [("good", "pass"), ("json", "pass"), ("legacy", "fail")] {
        let (peer, file) = (Peer::start(kind).await, tempfile::NamedTempFile::new().unwrap());
        let recording = file.path().to_str().unwrap();
        let report = Graded::with(&[&peer.url, "--record", recording]).await;
        report.assert("pass", &[&SERVER_CHECKS[..], &TOOL_CHECKS, &APP_CHECKS].concat());
        report.assert("pass", &["mcp-resource-quality", "mcp-coverage"]);
        report.assert(transport, &["mcp-transport"]);
        assert_eq!(
            report.of_mcp(),
            Graded::with(&[&peer.url]).await.of_mcp(),
            "a new session changes nothing"
        );

        let methods = peer.stop().await;
        assert!(methods.iter().any(|method| method == "tools/list"));
        assert!(
            methods.iter().all(|method| HARMLESS.split(' ').any(|it| it == method)),
            "{methods:?}"
        );
        assert_eq!(report.of_mcp(), Graded::with(&["--replay", recording]).await.of_mcp());
    }
}

#[tokio::test]
#[ignore = "needs node, and `npm ci` in tests/peers/mcp"]
async fn a_poor_server_fails_where_it_is_poor() {
    let peer = Peer::start("poor").await;
    let report = Graded::with(&[&peer.url]).await;
    report
        .assert("pass", &["mcp-server", "mcp-tools", "mcp-errors", "mcp-app", "mcp-app-reachable"]);
    report.assert("fail", &TOOL_CHECKS);
    report
        .assert("fail", &["mcp-identity", "mcp-resource-quality", "mcp-app-fields", "mcp-app-csp"]);
}

#[tokio::test]
#[ignore = "needs node, and `npm ci` in tests/peers/mcp"]
async fn a_server_behind_oauth_is_judged_by_its_metadata() {
    let peer = Peer::start("guarded").await;
    let report = Graded::with(&[&peer.url]).await;
    report.assert("pass", &SIGN_IN_CHECKS);
    report.assert("pass", &["mcp-server"]);
    report.assert("unmeasured", &TOOL_CHECKS);
}
