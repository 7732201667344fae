//! Bodies in every coding are read, and those that cannot be read still reach the client.

use std::io::Write;

use crate::harness::{GPTBOT, Origin, Proxy, Setup, article, page, reply};

pub fn encoded(coding: &str, bytes: &[u8]) -> Vec<u8> {
    match coding {
        "gzip" => {
            let mut encoder =
                flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
            encoder.write_all(bytes).unwrap();
            encoder.finish().unwrap()
        }
        "br" => {
            let mut encoder = brotli::CompressorWriter::new(Vec::new(), 4096, 1, 20);
            encoder.write_all(bytes).unwrap();
            encoder.into_inner()
        }
        "zstd" => zstd::encode_all(bytes, 1).unwrap(),
        _ => bytes.to_vec(),
    }
}

#[tokio::test]
async fn a_difference_is_found_under_every_coding_and_charset() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::start(&origin.url(), Setup::without_watch()).await;
    for (nth, coding) in ["gzip", "br", "zstd", "identity"].into_iter().enumerate() {
        origin.deploy(move |seen| {
            let text = page("", &article(if seen.is_ai() { "&pound;39" } else { "£49" }));
            let latin1: Vec<u8> = text.chars().map(|character| character as u8).collect();
            Some(reply(
                200,
                &[("content-type", "text/html; charset=ISO-8859-1"), ("content-encoding", coding)],
                encoded(coding, &latin1),
            ))
        });
        let path = format!("/p/{nth}");
        proxy.visit(GPTBOT, &path).await;
        proxy.audited(nth as u32 + 1).await;
        let finding =
            proxy.findings().await.into_iter().find(|finding| finding.path == path).unwrap();
        assert!(finding.reason.contains("£39") && finding.reason.contains("£49"), "{finding:?}");
    }
}

#[tokio::test]
async fn a_body_that_cannot_be_read_passes_and_is_unmeasured() {
    let whole = encoded("gzip", page("", &article("$49.00")).as_bytes());
    let bodies = [
        ("gzip", whole[..whole.len() / 2].to_vec()),
        ("gzip", b"<p>Not compressed at all.</p>".to_vec()),
        ("identity", whole),
        ("identity", b"<p>Long.</p>".repeat(500_000)),
        ("zstd", encoded("zstd", &vec![b' '; 64 * 1024 * 1024])),
    ];
    let origin = Origin::healthy().await;
    let proxy = Proxy::start(&origin.url(), Setup::without_watch()).await;
    for (nth, (coding, body)) in bodies.into_iter().enumerate() {
        let sent = body.clone();
        origin.deploy(move |_| {
            Some(reply(
                200,
                &[("content-type", "text/html"), ("content-encoding", coding)],
                sent.clone(),
            ))
        });
        let got =
            proxy.get(GPTBOT, &format!("/p/{nth}")).send().await.unwrap().bytes().await.unwrap();
        assert!(got == body, "body {nth} was changed");
        proxy
            .reaches(
                "live_checks_total",
                &["check=content-parity", "result=unmeasured"],
                nth as f64 + 1.0,
            )
            .await;
    }
    assert_eq!(
        proxy.metric("live_checks_total", &["check=content-parity", "result=pass"]).await,
        0.0
    );
    assert!(proxy.findings().await.is_empty());
}

#[tokio::test]
async fn replies_with_no_page_cost_no_fetch() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::start(
        &origin.url(),
        Setup { site: "public_paths = [\"/p/\"]".into(), ..Setup::without_watch() },
    )
    .await;
    origin.deploy(|seen| match &*seen.path {
        "/p/1" => Some(reply(304, &[], "")),
        "/p/2" => Some(reply(
            206,
            &[("content-type", "text/html"), ("content-range", "bytes 0-2/900")],
            "<!d",
        )),
        "/p/3.png" => Some(reply(200, &[("content-type", "image/png")], "not read")),
        _ => None,
    });
    let before = origin.seen().len();
    proxy.request(http::Method::HEAD, GPTBOT, "/p/0").send().await.unwrap();
    for path in ["/p/1", "/p/2", "/p/3.png"] {
        proxy.visit(GPTBOT, path).await;
    }
    proxy.reaches("audit_skipped_total", &[], 4.0).await;
    assert_eq!(proxy.metric("agent_requests_total", &["outcome=served"]).await, 4.0);
    assert_eq!(origin.seen().len() - before, 4);
}
