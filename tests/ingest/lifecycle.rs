//! Batches across stops and reloads, and over TLS.

use super::{TOKEN, address, answer, counted, gzip, logpush, post, push, receiving, start};
use crate::harness::{GPTBOT, Origin, Proxy, eventually, poll};
use crate::proxying::pki::Authority;

async fn recorded(proxy: &Proxy) -> u64 {
    proxy.json("traffic?by=agent").await["rows"][0]["requests"].as_u64().unwrap_or(0)
}

#[tokio::test]
async fn every_batch_counts_once_though_a_stop_comes_between_its_tries() {
    let (_origin, mut proxy) = start("").await;
    let batches: Vec<_> = (0..6).map(|_| logpush(GPTBOT, "/p/1", 200).repeat(500)).collect();
    let send =
        |batch: &String| tokio::spawn(post(&proxy).bearer_auth(TOKEN).body(batch.clone()).send());
    let sending: Vec<_> = batches.iter().map(send).collect();
    proxy.reaches("ingest_batches_total", &["result=taken"], 1.0).await;
    proxy.signal("TERM");
    let mut were_taken = Vec::new();
    for reply in sending {
        were_taken.push(reply.await.unwrap().is_ok_and(|reply| reply.status() == 200));
    }
    assert_eq!(proxy.exit_status().await, Some(0));

    proxy.restart().await;
    for (batch, was_taken) in batches.iter().zip(were_taken) {
        let (status, taken) = push(&proxy, gzip(batch)).await;
        assert!(status == 200 && (!was_taken || taken["repeated"] == true), "{taken}");
    }
    let total = poll(async || Some(recorded(&proxy).await).filter(|total| *total >= 3000)).await;
    assert_eq!(total, Some(3000));
}

#[tokio::test]
async fn a_reload_takes_a_new_token_and_remembers_the_batches() {
    let (_origin, proxy) = start("").await;
    let (batch, new) = (logpush(GPTBOT, "/p/1", 200), "the-senders-next-token");
    assert_eq!(push(&proxy, batch.clone()).await.0, 200);
    std::fs::write(proxy.file("ingest.token"), new).unwrap();
    proxy.signal("HUP");
    eventually("it has reloaded", async || proxy.log().contains("settings reloaded")).await;
    assert_eq!(push(&proxy, batch.clone()).await.0, 401);
    for body in [batch, logpush(GPTBOT, "/p/2", 200)] {
        assert_eq!(answer(post(&proxy).bearer_auth(new).body(body)).await.0, 200);
    }
    assert_eq!(counted(&proxy).await, 2.0);
}

#[tokio::test]
async fn the_listener_speaks_tls_with_no_proxy_listener() {
    let (origin, authority, mut setup) = (Origin::healthy().await, Authority::new(), receiving(""));
    setup.rest = "[[tls.certificate]]\nchain = 'own.pem'".into();
    setup.files.push(("own.pem".into(), authority.issue("127.0.0.1", 2090).pem()));
    let proxy = Proxy::start(&origin.url(), setup).await;
    let root = reqwest::Certificate::from_pem(authority.pem().as_bytes()).unwrap();
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([root]).build().unwrap();
    let request =
        client.post(format!("https://{}/ingest/shop", address(&proxy))).bearer_auth(TOKEN);
    assert_eq!(answer(request.body(logpush(GPTBOT, "/", 200))).await.0, 200);
    assert_eq!(counted(&proxy).await, 1.0);
}
