use crawlsight_catalog::Mark::{Fail, NotApplicable, Partial, Pass, Unmeasured};
use serde_json::{Value, json};

use super::mock::*;
use crate::protocols::samples::{self, RESOURCE, SERVER, with};
use crate::site::{Case, Response, Site};

const ISSUER: &str = "https://id.example";
const POINTING: &str = r#"Bearer resource_metadata="https://shop.example/meta""#;

/// Only a POST shows that it wants sign-in.
fn refusing(status: u16, header: (&'static str, &'static str)) -> Site {
    server()
        .on(move |request| (request.method == "POST").then(|| Response::new(status, &[header], "")))
}

fn challenging(challenge: &'static str) -> Site {
    refusing(401, ("www-authenticate", challenge))
}

fn with_metadata(resource: &str, methods: Value) -> Site {
    let issuer = with(samples::server(ISSUER), "/code_challenge_methods_supported", methods);
    challenging(POINTING)
        .file(
            "/meta",
            JSON,
            with(samples::resource(ISSUER), "/resource", json!(resource)).to_string(),
        )
        .file(&format!("{ISSUER}{SERVER}"), JSON, issuer.to_string())
}

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    let offering = |methods| with_metadata("https://shop.example/mcp", methods);
    let good = || offering(json!(["S256"]));
    let resource = samples::resource(ISSUER).to_string();
    let keyed = || challenging("Bearer").with_card(with(card("/mcp"), "/remotes/0/headers", json!([{"name": "Authorization"}])));
    let issuing = |named: &str, pointer, value| good()
        .file("/meta", JSON, samples::resource(named).to_string())
        .file(&format!("{ISSUER}{SERVER}"), JSON, with(samples::server(ISSUER), pointer, value).to_string());
    vec![
        Case("mcp-oauth-metadata", Fail, issuing(ISSUER, "/issuer", json!("https://id.example/"))),
        Case("mcp-oauth-metadata", Fail, issuing(ISSUER, "/issuer", json!("https://www.id.example"))),
        Case("mcp-oauth-metadata", Fail, issuing(ISSUER, "/scopes_supported", json!("read write"))),
        Case("mcp-oauth-metadata", Fail, good().file("/meta", JSON, with(samples::resource(ISSUER), "/scopes_supported", json!("read")).to_string())),
        Case("mcp-oauth-metadata", Pass, issuing("https://id.example/", "/issuer", json!("https://id.example/"))),
        Case("mcp-oauth-metadata", Pass, issuing("https://id.example/", "/issuer", json!(ISSUER))),
        Case("oauth-server", Fail, issuing(ISSUER, "/issuer", json!("https://id.example/")).file(RESOURCE, JSON, resource.clone())),
        Case("mcp-server", Pass, good()),
        Case("mcp-tools", Unmeasured, good()),
        Case("mcp-app", Unmeasured, good()),
        Case("mcp-sign-in", Pass, good()),
        Case("mcp-sign-in", Pass, challenging("Bearer").file(RESOURCE, JSON, resource.clone())),
        Case("mcp-sign-in", Pass, server().file(&format!("{RESOURCE}/mcp"), JSON, resource.clone())),
        Case("mcp-sign-in", Partial, challenging("Bearer")),
        Case("mcp-sign-in", Partial, keyed()),
        Case("mcp-sign-in", Fail, challenging(POINTING)),
        Case("mcp-sign-in", Fail, refusing(401, ("x-note", "Bearer resource_metadata"))),
        Case("mcp-sign-in", Fail, refusing(302, ("location", "/login")).with_card(card("/mcp"))),
        Case("mcp-sign-in", Unmeasured, refusing(403, ("x-note", ""))),
        Case("mcp-sign-in", NotApplicable, server()),
        Case("mcp-sign-in", NotApplicable, server().file(RESOURCE, JSON, r#"{"resource": "https://shop.example/api"}"#)),
        Case("mcp-oauth-metadata", Pass, good()),
        Case("mcp-oauth-metadata", Pass, with_metadata("https://shop.example", Value::Null)),
        Case("mcp-oauth-metadata", Partial, challenging("Bearer").file(SERVER, JSON, samples::server("https://shop.example").to_string())),
        Case("mcp-oauth-metadata", Fail, with_metadata("https://shop.example/mc", Value::Null)),
        Case("mcp-oauth-metadata", Fail, challenging(POINTING).file("/meta", JSON, resource.clone())),
        Case("mcp-oauth-metadata", Fail, challenging("Bearer")),
        Case("mcp-oauth-metadata", Unmeasured, good().reply(&format!("{ISSUER}{SERVER}"), 503, &[], "")),
        Case("mcp-oauth-metadata", NotApplicable, keyed()),
        Case("mcp-pkce", Pass, good()),
        Case("mcp-pkce", Fail, offering(json!(["plain", "HS256"]))),
        Case("mcp-pkce", Fail, offering(Value::Null)),
        Case("mcp-pkce", NotApplicable, keyed()),
    ]
}

#[test]
fn a_client_id_metadata_document_lets_a_new_client_in() {
    let issuer =
        with(samples::server(ISSUER), "/client_id_metadata_document_supported", json!(true));
    let mut site = with_metadata("https://shop.example/mcp", Value::Null).file(
        &format!("{ISSUER}{SERVER}"),
        JSON,
        issuer.to_string(),
    );
    assert!(site.check("mcp-oauth-metadata").reason.contains("client ID metadata documents"));

    site.hints.stated.push((crawlsight_survey::crawl::capability::Capability::Api, true));
    let site = site.file(RESOURCE, JSON, samples::resource(ISSUER).to_string());
    let onboarding = site.check("api-onboarding");
    assert!(onboarding.reason.contains("show a self-serve sign-up"), "{onboarding:?}");
}

#[test]
fn a_server_that_no_client_can_sign_in_to_earns_no_bonus() {
    let good = with_metadata("https://shop.example/mcp", json!(["S256"]));
    let misnamed = with(samples::server(ISSUER), "/issuer", json!("https://id.example/"));
    let broken = good.clone().file(&format!("{ISSUER}{SERVER}"), JSON, misnamed.to_string());
    let gain = |site: &Site, id: &str| {
        let gains = site.rubric("readiness").gains;
        gains.iter().find(|gain| gain.check == id).map(|gain| gain.points)
    };
    assert!(gain(&good, "mcp-discovery").is_some() && gain(&broken, "mcp-discovery").is_none());
    assert!(gain(&broken, "mcp-oauth-metadata").is_some());
}
