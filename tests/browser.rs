//! WebMCP tools, as an installed Chromium sees them.

use http::Method;
use serde_json::Value;

use crate::harness::{Origin, article, html, page, reply, run};

/// Its name is put together as it runs, so no reading of its text finds it.
const REGISTERS: &str = "document['model' + 'Context'].registerTool({name: ['search', 'lamps'].join('_'), \
    description: 'Searches the lamps that are in stock.', execute() { fetch('/called') }});";

async fn running(script: &str) -> Origin {
    let script = script.to_owned();
    Origin::with(move |seen| match seen.path.as_str() {
        "/" => Some(html(page("<script src=/assets/app.js></script>", &article("$49.00")))),
        "/assets/app.js" => {
            Some(reply(200, &[("content-type", "text/javascript")], script.clone()))
        }
        "/settings.json" => Some(reply(200, &[("content-type", "application/json")], "{}")),
        _ => None,
    })
    .await
}

async fn graded(arguments: &[&str]) -> (String, String) {
    let ran =
        run(&[&["grade", "--format", "json", "--site-type", "shop"], arguments].concat()).await;
    let report: Value = serde_json::from_str(&ran.stdout).expect(&ran.stderr);
    let check =
        report["checks"].as_array().unwrap().iter().find(|it| it["id"] == "webmcp-tools").unwrap();
    (check["result"].as_str().unwrap().into(), check["reason"].as_str().unwrap().into())
}

async fn tools(origin: &Origin, flags: &[&str]) -> (String, String) {
    graded(&[&[origin.url().as_str(), "--pages", "1", "--offline"], flags].concat()).await
}

#[tokio::test]
async fn a_browser_that_is_not_installed_leaves_the_tools_unmeasured() {
    let origin = running(REGISTERS).await;
    let (result, reason) = tools(&origin, &["--browser=no-such-browser"]).await;
    assert!(result == "unmeasured" && reason.contains("Install Chromium"), "{reason}");
    let (result, reason) = tools(&origin, &[]).await;
    assert!(result == "fail" && reason.contains("a guess"), "{reason}");
}

#[tokio::test]
#[ignore = "needs chromium"]
async fn a_tool_that_only_running_shows_is_found_not_called_and_found_again_in_a_replay() {
    let late = format!(
        "alert('Hello'); fetch('/settings.json').then(() => setTimeout(() => {{ {REGISTERS} }}, 3000))"
    );
    let (origin, folder) = (running(&late).await, tempfile::tempdir().unwrap());
    let recording = folder.path().join("grade.jsonl");
    let recording = recording.to_str().unwrap();
    let (result, reason) = tools(&origin, &["--browser", "--record", recording]).await;
    assert!(
        result == "pass" && reason.contains("in a browser: 1; among them search_lamps"),
        "{reason}"
    );
    assert_eq!(origin.count(|seen| seen.path == "/called"), 0);
    drop(origin);
    assert_eq!(graded(&["--replay", recording, "--browser"]).await, (result, reason));
}

#[tokio::test]
#[ignore = "needs chromium"]
async fn the_browser_overrules_the_text_and_knows_the_retired_entry_point() {
    let tool = "modelContext.registerTool({name: 'find_lamp', description: 'Finds a lamp.', execute() {}})";
    let origin = Origin::healthy().await;
    let scripts = [
        (format!("function never() {{ document.{tool} }}"), "fail"),
        (format!("if ('modelContext' in navigator) navigator.{tool}"), "partial"),
    ];
    for (script, expected) in scripts {
        let body = page(&format!("<script>{script}</script>"), &article("$49.00"));
        origin.deploy(move |seen| (seen.path == "/").then(|| html(body.clone())));
        let (result, reason) = tools(&origin, &["--browser"]).await;
        assert_eq!(result, expected, "{reason}");
    }
}

#[tokio::test]
#[ignore = "needs chromium"]
async fn a_page_reaches_no_other_server_and_changes_nothing() {
    let other = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let datagrams = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let [port, udp_port] =
        [other.local_addr(), datagrams.local_addr()].map(|it| it.unwrap().port());
    let script = format!(
        "for (const host of ['127.0.0.1:{port}', 'localhost:{port}']) {{
          fetch(`http://${{host}}/a`).catch(() => {{}});
          new Image().src = `http://${{host}}/b`;
          new WebSocket(`ws://${{host}}/c`);
          new Worker(URL.createObjectURL(new Blob([`fetch('http://${{host}}/d')`])));
          const [link, script, frame] = ['link', 'script', 'iframe'].map((it) => document.createElement(it));
          link.rel = 'preconnect';
          link.href = script.src = frame.src = `http://${{host}}/e`;
          document.head.append(link, script, frame);
        }}
        const peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:127.0.0.1:{udp_port}'}},
          {{urls: 'turn:127.0.0.1:{port}?transport=tcp', username: 'a', credential: 'b'}}]}});
        peer.createDataChannel('a');
        peer.setLocalDescription();
        fetch('/orders', {{method: 'POST', body: '1'}}).catch(() => {{}});
        fetch('/orders/delete').catch(() => {{}});
        navigator.sendBeacon('/orders', '1');
        {REGISTERS}"
    );
    let origin = running(&script).await;
    let (result, reason) = graded(&[&origin.url(), "--pages", "1", "--browser"]).await;
    assert_eq!(result, "pass", "{reason}");
    assert_eq!(origin.count(|seen| seen.path.starts_with("/orders") || !seen.is_own()), 0);
    assert_eq!(origin.count(|seen| seen.method != Method::GET), 0);
    other.set_nonblocking(true).and(datagrams.set_nonblocking(true)).unwrap();
    assert!(other.accept().is_err() && datagrams.recv(&mut [0; 64]).is_err());
}

#[tokio::test]
#[ignore = "needs chromium"]
async fn a_script_that_is_not_fetched_or_never_ends_leaves_the_tools_unmeasured() {
    let foreign = "const it = document.createElement('script'); it.src = 'https://cdn.example/a.js'; document.head.append(it)";
    let (result, reason) = tools(&running(foreign).await, &["--browser"]).await;
    assert!(result == "unmeasured" && reason.contains("cdn.example/a.js was not run"), "{reason}");
    let (result, reason) =
        tools(&running("for (;;);").await, &["--browser", "--time-budget", "8s"]).await;
    assert!(result == "unmeasured" && reason.contains("did not settle"), "{reason}");
}
