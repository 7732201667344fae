use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use crawlsight_catalog::Mark::{Fail, NotApplicable, Partial, Pass, Unmeasured};
use serde_json::{Value, json};

use super::samples::{JSON, serving, with};
use crate::site::{Case, Response, Site};

/// The request is `{"a":1}`.
const PAYMENT: &str = r#"Payment id="7", realm="lamps, \"new\"", method="tempo", intent="charge", request="eyJhIjoxfQ""#;

fn v1() -> Value {
    json!({"x402Version": 1, "error": "pay first", "accepts": [{"scheme": "exact", "network": "base",
        "maxAmountRequired": "100", "asset": "0x1", "payTo": "0x2", "resource": "https://shop.example/paid",
        "description": "", "maxTimeoutSeconds": 60}]})
}

fn v2() -> Value {
    json!({"x402Version": 2, "resource": {"url": "https://shop.example/paid"}, "accepts": [{"scheme": "exact",
        "network": "eip155:8453", "amount": "100", "asset": "0x1", "payTo": "0x2", "maxTimeoutSeconds": 60}]})
}

fn listing(entry: &str) -> Site {
    serving("/.well-known/x402", &json!({"version": 1, "resources": [entry]}))
}

fn in_body(terms: Value) -> Site {
    listing("https://shop.example/paid").reply("/paid", 402, &[], terms.to_string())
}

fn in_header(status: u16, terms: Value) -> Site {
    let encoded = STANDARD.encode(terms.to_string());
    listing("/paid").reply("/paid", status, &[("payment-required", &encoded)], "{}")
}

fn described(method: &str) -> Site {
    let operation =
        json!({"x-payment-info": {"intent": "charge", "method": "tempo", "amount": "1"}});
    let api = json!({"openapi": "3.1.0", "servers": [{"url": "/v2"}], "paths": {"/paid": {method: operation}}});
    Site::new().file("/openapi.json", JSON, api.to_string())
}

fn mpp(status: u16, challenge: &str) -> Site {
    let headers = [("www-authenticate", challenge), ("cache-control", "no-store")];
    described("get").reply("/v2/paid", status, &headers, "")
}

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    vec![
        Case("x402-challenge", Pass, in_body(v1())),
        Case("x402-challenge", Pass, in_header(402, v2())),
        Case("x402-challenge", Pass, Site::new().reply("/api", 402, &[], v1().to_string())),
        Case("x402-challenge", Pass, Site::new().on(|asked| asked.is_agent().then(|| Response::new(402, &[], v1().to_string())))),
        Case("x402-challenge", Partial, in_body(v2())),
        Case("x402-challenge", Fail, in_header(200, v2())),
        Case("x402-challenge", Fail, in_header(402, with(v2(), "/resource", Value::Null))),
        Case("x402-challenge", Fail, Site::new().reply("/api", 402, &[("payment-required", "yes")], "")),
        Case("x402-challenge", Fail, listing("/paid").file("/paid", JSON, "[1]")),
        Case("x402-challenge", Fail, listing("/paid").reply("/paid", 402, &[], "Pay")),
        Case("x402-challenge", Fail, listing("/paid")),
        Case("x402-challenge", Unmeasured, listing("/paid").reply("/paid", 405, &[], "")),
        Case("x402-challenge", Unmeasured, listing("POST /paid")),
        Case("x402-challenge", NotApplicable, Site::new().reply("/api", 402, &[], "Your plan has expired")),
        Case("x402-challenge", NotApplicable, mpp(402, PAYMENT)),
        Case("x402-terms", Pass, in_body(v1())),
        Case("x402-terms", Pass, in_header(402, v2())),
        Case("x402-terms", Fail, in_body(with(v1(), "/accepts", json!([])))),
        Case("x402-terms", Fail, in_body(with(v1(), "/accepts/0/payTo", Value::Null))),
        Case("x402-terms", Fail, in_header(402, with(v2(), "/accepts/0/amount", json!(100)))),
        Case("x402-terms", Fail, in_header(402, with(v2(), "/accepts/0/network", json!("base")))),
        Case("mpp-challenge", Pass, mpp(402, PAYMENT)),
        Case("mpp-challenge", Partial, Site::new().file("/.well-known/x402", "application/json", r#"{"version": 1, "resources": ["https://shop.example/paid"]}"#).reply("/paid", 402, &[("www-authenticate", PAYMENT)], "")),
        Case("mpp-challenge", Partial, Site::new().reply("/api", 402, &[("www-authenticate", PAYMENT)], "")),
        Case("mpp-challenge", Fail, mpp(401, PAYMENT)),
        Case("mpp-challenge", Fail, mpp(402, r#"Basic realm="Payment id=1""#)),
        Case("mpp-challenge", Unmeasured, described("post")),
        Case("mpp-parameters", Pass, mpp(402, PAYMENT)),
        Case("mpp-parameters", Pass, mpp(402, &format!("Negotiate YQ==, {PAYMENT}, Bearer method=OTHER"))),
        Case("mpp-parameters", Fail, mpp(402, &PAYMENT.replace(r#"id="7","#, ""))),
        Case("mpp-parameters", Fail, mpp(402, &PAYMENT.replace("tempo", "Tempo"))),
        Case("mpp-parameters", Fail, mpp(402, &PAYMENT.replace("fQ", "fQ=="))),
        Case("mpp-parameters", Fail, mpp(402, &format!("{PAYMENT}, expires=soon"))),
    ]
}

#[test]
fn a_reason_names_the_version_and_the_field() {
    assert!(in_body(v1()).check("x402-challenge").reason.contains("x402 v1"));
    let unpayable = in_header(402, with(v2(), "/accepts/0/payTo", Value::Null));
    assert_eq!(
        unpayable.check("x402-terms").reason,
        "the x402 challenge at /paid (x402 v2) is broken: `accepts[0].payTo` is missing"
    );
}
