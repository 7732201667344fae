use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use crawlsight_catalog::Mark::{Fail, NotApplicable, Partial, Pass, Unmeasured};
use serde_json::{Value, json};

use super::samples::{JSON, serving, with};
use crate::site::{Case, Response, Site};

/// The request is `{"amount":"10","currency":"usd"}`.
const PAYMENT: &str = r#"Payment id="7", realm="lamps, \"new\"", method="tempo", intent="charge", request="eyJhbW91bnQiOiIxMCIsImN1cnJlbmN5IjoidXNkIn0""#;

fn v1() -> Value {
    json!({"x402Version": 1, "error": "pay first", "accepts": [{"scheme": "exact", "network": "base",
        "maxAmountRequired": "100", "asset": "0xa1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1", "payTo": "0xb2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2", "resource": "https://shop.example/paid",
        "description": "", "maxTimeoutSeconds": 60}]})
}

fn v2() -> Value {
    json!({"x402Version": 2, "resource": {"url": "https://shop.example/paid"}, "accepts": [{"scheme": "exact",
        "network": "eip155:8453", "amount": "100", "asset": "0xa1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1", "payTo": "0xb2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2", "maxTimeoutSeconds": 60}]})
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

fn way(changes: Value) -> Site {
    let mut terms = v2();
    terms["accepts"][0].as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    in_header(402, terms)
}

fn expiring(time: &str) -> Site {
    let challenge = format!(r#"{PAYMENT}, expires="{time}""#);
    let headers = [("www-authenticate", &*challenge), ("date", "Sun, 01 Mar 2026 12:00:00 GMT")];
    Site::new().reply("/api", 402, &headers, "")
}

fn sold(get: Value) -> Value {
    with(get, "/x-payment-info", json!({"protocols": ["x402"]}))
}

/// The description at `file` has one GET, which demands payment.
fn quoting(file: &str, path: &str, get: Value) -> Site {
    let text = match file.ends_with(".yaml") {
        true => format!("openapi: 3.1.0\npaths:\n  {path}:\n    get: {get}\n"),
        false => json!({"openapi": "3.1.0", "paths": {path: {"get": get}}}).to_string(),
    };
    let terms = STANDARD.encode(v2().to_string());
    Site::new().file(file, JSON, text).reply(path, 402, &[("payment-required", &terms)], "{}")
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
        Case("x402-challenge", Fail, listing("GET /paid")),
        Case("x402-challenge", Fail, listing("/paid").reply("/paid", 410, &[], "")),
        Case("x402-challenge", Unmeasured, listing("/paid")),
        Case("x402-challenge", Unmeasured, listing("/mint").file("/mint", JSON, "[1]")),
        Case("x402-challenge", Pass, quoting("/openapi.json", "/quotes", json!({}))),
        Case("x402-challenge", Pass, quoting("/openapi.yaml", "/forecast", sold(json!({})))),
        Case("x402-challenge", Pass, quoting("/swagger.json", "/forecast", sold(json!({})))),
        Case("x402-terms", Pass, way(json!({"network": "solana:devnet", "asset": "A1".repeat(22), "payTo": "b2".repeat(16)}))),
        Case("x402-terms", Pass, way(json!({"scheme": "deferred", "network": "shop:credit", "asset": "USD", "payTo": "merchant"}))),
        Case("x402-terms", Fail, way(json!({"network": "shop:credit", "payTo": "YOUR_WALLET_ADDRESS"}))),
        Case("x402-terms", Fail, way(json!({"network": "solana:devnet"}))),
        Case("x402-terms", Fail, way(json!({"payTo": "YOUR_WALLET_ADDRESS"}))),
        Case("x402-terms", Fail, way(json!({"payTo": format!("0x{:040}", 0)}))),
        Case("x402-terms", Fail, way(json!({"asset": "USDC"}))),
        Case("x402-terms", Fail, way(json!({"maxTimeoutSeconds": -5}))),
        Case("x402-terms", Fail, in_body(with(v1(), "/accepts/0/payTo", json!("0x2")))),
        Case("mpp-parameters", Pass, expiring("2026-03-01T12:05:00Z")),
        Case("mpp-parameters", Fail, expiring("2026-03-01T12:05:00+01:00")),
        Case("mpp-parameters", Fail, mpp(402, &format!(r#"{PAYMENT}, expires="2020-01-01T00:00:00Z""#))),
        Case("mpp-parameters", Fail, mpp(402, r#"Payment id="7", realm="r", method="tempo", intent="charge", request="e30""#)),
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
        Case("mpp-parameters", Fail, mpp(402, &PAYMENT.replace("In0", "In0="))),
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

#[test]
fn a_paid_resource_that_may_act_is_not_asked_for() {
    let deleting = json!({"summary": "Deletes every record"});
    let list = json!({"version": 1, "resources": ["/act/records"]}).to_string();
    let told = json!({"resources": [{"url": "/act/texts", "description": "Sends a text."}]});
    for site in [
        quoting("/openapi.json", "/act/records", sold(deleting.clone())),
        quoting("/openapi.json", "/act/sms", sold(json!({}))),
        quoting("/openapi.json", "/act/records", deleting).file("/.well-known/x402", JSON, list),
        serving("/.well-known/x402", &told),
        listing("/act/mint"),
        listing("/act/purchase?sku=1"),
        listing("GET /act/lamps?sku=1"),
        listing("/act/engrave"),
    ] {
        assert_eq!(site.check("x402-challenge").result, Unmeasured);
        let asked = site.asked.lock().unwrap();
        let acted =
            asked.iter().find(|it| it.path.starts_with("/act/") && !it.path.contains("no-such"));
        assert_eq!(acted, None);
    }
}

#[test]
fn a_402_from_the_api_or_a_paid_operation_shows_that_the_site_sells() {
    let surfaces = described("post").report().surfaces;
    assert_eq!(surfaces.iter().find(|it| it.id == "sells").unwrap().present, Some(true));
    let report = quoting("/openapi.json", "/quotes", json!({})).report();
    assert_eq!(report.surfaces.iter().find(|it| it.id == "sells").unwrap().present, Some(true));
    assert!(report.check("api-reachable").unwrap().reason.ends_with("asks for payment"));
}
