use crawlsight_catalog::Mark::{Fail, NotApplicable, Partial, Pass, Unmeasured};
use serde_json::{Value, json};

use super::samples::*;
use crate::site::{Case, Response, Site};

const ACP: &str = "/.well-known/acp.json";
const CHECKOUT: &str = "/acp/checkout_sessions";
const DELEGATE: &str = "/acp/agentic_commerce/delegate_payment";

fn acp() -> Value {
    json!({"protocol": {"name": "acp", "version": "2026-04-17", "supported_versions": ["2026-04-17"]},
        "api_base_url": "https://shop.example/acp/", "transports": ["rest"],
        "capabilities": {"services": ["checkout", "delegate_payment"]}})
}

fn routing_post() -> Site {
    serving(ACP, &acp()).on(|request| {
        (request.method == "OPTIONS" && request.path == CHECKOUT)
            .then(|| Response::new(204, &[("allow", "POST")], ""))
    })
}

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    let answering = |path, status| serving(ACP, &acp()).reply(path, status, &[], "");
    let changed = |pointer, value| serving(ACP, &with(acp(), pointer, value)).reply(CHECKOUT, 405, &[], "");
    let extended = |extension: Value| serving(A2A, &with(a2a_1_0(), "/capabilities/extensions", json!([extension])));
    let ap2 = |version: &str, roles: Value| extended(json!({"uri": format!("https://github.com/google-agentic-commerce/ap2/{version}"), "params": {"roles": roles}}));
    let mandate = with(ucp(), "/ucp/capabilities", json!({"dev.ucp.shopping.ap2_mandate": [{"version": "2026-04-08"}]}));
    vec![
        Case("acp-checkout", Pass, answering(CHECKOUT, 405)),
        Case("acp-checkout", Pass, routing_post()),
        Case("acp-checkout", Partial, changed("/protocol/supported_versions", json!(["2025-09-29"]))),
        Case("acp-checkout", Fail, answering(CHECKOUT, 404)),
        Case("acp-checkout", Fail, answering(CHECKOUT, 500)),
        Case("acp-checkout", Fail, changed("/api_base_url", Value::Null)),
        Case("acp-checkout", Unmeasured, answering(CHECKOUT, 403)),
        Case("acp-checkout", NotApplicable, serving(ACP, &json!({"protocol": "Agent Communication Protocol"}))),
        Case("acp-delegate-payment", Pass, answering(DELEGATE, 401)),
        Case("acp-delegate-payment", Fail, answering(CHECKOUT, 401)),
        Case("acp-delegate-payment", NotApplicable, changed("/capabilities/services", json!(["checkout"]))),
        Case("ap2", Pass, ap2("v1", Value::Null)),
        Case("ap2", Pass, ap2("tree/v0.1", json!(["merchant"]))),
        Case("ap2", Pass, serving(UCP, &with(mandate.clone(), "/keys", json!([{"kty": "EC"}])))),
        Case("ap2", Partial, serving(UCP, &mandate)),
        Case("ap2", Fail, ap2("tree/v0.1", Value::Null)),
        Case("ap2", Fail, ap2("v1", json!(["seller"]))),
        Case("ap2", NotApplicable, extended(json!({"uri": "https://shop.example/map2", "description": "AP2 is planned."}))),
        Case("a2ui", Pass, extended(json!({"uri": "https://a2ui.org/a2a-extension/a2ui/v0.9"}))),
        Case("a2ui", Fail, extended(json!({"uri": "https://a2ui.org/"}))),
        Case("a2ui", NotApplicable, extended(json!({"uri": "https://shop.example/why-not-a2ui"}))),
    ]
}

#[test]
fn checkout_endpoints_get_no_post() {
    assert_eq!(routing_post().posted_to(), [""; 0]);
}
