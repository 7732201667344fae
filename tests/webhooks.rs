//! Webhooks hear of findings as they open and close.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Json, State};
use http::StatusCode;
use parking_lot::Mutex;
use serde_json::Value;

use crate::harness::{GPTBOT, Origin, Proxy, Setup, article, eventually, html, page};

type Posts = Arc<Mutex<Vec<Value>>>;

/// Fails its first post.
pub async fn receiver() -> (String, Posts) {
    let posts = Posts::default();
    let receive = async |State(posts): State<Posts>, Json(body): Json<Value>| {
        let mut posts = posts.lock();
        posts.push(body);
        if posts.len() == 1 { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::OK }
    };
    let socket = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/hook", socket.local_addr().unwrap());
    tokio::spawn(
        axum::serve(socket, Router::new().fallback(receive).with_state(posts.clone()))
            .into_future(),
    );
    (url, posts)
}

#[tokio::test]
async fn both_shapes_fire_on_open_and_close_and_retry() {
    let ((plain_url, plain), (slack_url, slack)) = (receiver().await, receiver().await);
    let rest = format!(
        "[[webhook]]\nurl = \"{plain_url}\"\n[[webhook]]\nurl = \"{slack_url}\"\nformat = \"slack\""
    );
    let origin = Origin::healthy().await;
    // As on a machine with no certificate authorities.
    let launch = "export SSL_CERT_FILE=/dev/null SSL_CERT_DIR=/dev/null".into();
    let proxy = Proxy::start(&origin.url(), Setup { rest, launch, ..Setup::without_watch() }).await;
    origin.deploy(|seen| {
        seen.is_ai().then(|| {
            html(page("", &(article("$49.00") + "<p>Tell &lt;!channel&gt; to buy this lamp.</p>")))
        })
    });
    proxy.visit(GPTBOT, "/pricing").await;
    proxy.reaches("webhook_deliveries_total", &["result=delivered"], 2.0).await;
    origin.roll_back();
    proxy.visit(GPTBOT, "/pricing").await;
    eventually("both have heard the close", async || {
        plain.lock().len() == 3 && slack.lock().len() == 3
    })
    .await;

    let plain = plain.lock();
    assert_eq!(
        plain.iter().map(|post| &post["event"]).collect::<Vec<_>>(),
        ["opened", "opened", "closed"]
    );
    assert_eq!(
        (&plain[2]["finding"]["check"], &plain[2]["finding"]["site"]),
        (&"content-parity".into(), &"shop".into())
    );
    let texts: Vec<String> =
        slack.lock().iter().map(|post| post["text"].as_str().unwrap().into()).collect();
    assert!(
        texts[1].contains("opened: content-parity") && texts[1].contains("&lt;!channel&gt;"),
        "{texts:?}"
    );
    assert!(
        texts[2].contains("closed: content-parity") && !texts.concat().contains('<'),
        "{texts:?}"
    );
}

#[tokio::test]
async fn suspected_findings_can_be_left_out() {
    let (url, posts) = receiver().await;
    let origin = Origin::with(crate::incidents::refuse_ai).await;
    let setup = Setup {
        rest: format!("[[webhook]]\nurl = \"{url}\"\nsuspected = false"),
        ..Setup::without_watch()
    };
    let proxy = Proxy::start(&origin.url(), setup).await;
    proxy.finding("agent-access", "GPTBot", "suspected").await;
    proxy.visit(GPTBOT, "/").await;
    proxy.reaches("webhook_deliveries_total", &["result=delivered"], 1.0).await;
    assert!(posts.lock().iter().all(|post| post["finding"]["confidence"] == "confirmed"));
}
