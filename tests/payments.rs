//! The 402s that agents really get go through the payment checks.

use http::Method;

use crate::harness::{GPTBOT, Origin, Proxy, Setup, eventually, reply};

const CHALLENGE: &str = r#"Payment id="7", realm="lamps", method="tempo", intent="charge", request="eyJhbW91bnQiOiIxMCIsImN1cnJlbmN5IjoidXNkIn0""#;

#[tokio::test]
async fn a_broken_demand_is_counted_and_fails_the_next_grade_without_a_finding() {
    let origin = Origin::with(|seen| match seen.path.split('?').next()? {
        "/quote" => {
            Some(reply(402, &[], r#"{"x402Version": 1, "accepts": [{"scheme": "exact"}]}"#))
        }
        "/report" => {
            Some(reply(402, &[("www-authenticate", CHALLENGE), ("cache-control", "no-store")], ""))
        }
        "/archive" => Some(reply(402, &[], "Write to us about x402.")),
        _ => None,
    })
    .await;
    let setup = Setup {
        grade: "every = \"300ms\"\npages = 1\nfetches_per_second = 500".into(),
        ..Setup::default()
    };
    let proxy = Proxy::start(&origin.url(), setup).await;
    for path in ["/archive", "/report", "/quote?key=s3cret"] {
        assert_eq!(proxy.request(Method::POST, GPTBOT, path).send().await.unwrap().status(), 402);
    }
    let mut terms = None;
    eventually("a grade fails the terms", async || {
        let grades = proxy.api("grades").await;
        let mut checks = grades.iter().filter_map(|grade| grade["checks"].as_array()).flatten();
        terms = checks
            .find(|check| check["id"] == "x402-terms" && check["result"] == "fail")
            .map(ToString::to_string);
        terms.is_some()
    })
    .await;
    assert!(terms.is_some_and(|terms| terms.contains("/quote") && !terms.contains("s3cret")));
    let counts = [
        ("x402-challenge", "pass", 1.0),
        ("x402-challenge", "fail", 0.0),
        ("x402-terms", "fail", 1.0),
        ("mpp-challenge", "pass", 1.0),
        ("mpp-parameters", "pass", 1.0),
    ];
    for (check, result, count) in counts {
        let labels = [format!("check={check}"), format!("result={result}")];
        let labels = labels.each_ref().map(String::as_str);
        proxy.reaches("live_checks_total", &labels, count).await;
        assert_eq!(proxy.metric("live_checks_total", &labels).await, count, "{check}");
    }
    assert!(proxy.findings().await.is_empty());
}
