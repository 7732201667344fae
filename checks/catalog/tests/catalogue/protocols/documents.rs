use crawlsight_catalog::Mark::{self, Fail, NotApplicable, Partial, Pass, Unmeasured};
use crawlsight_catalog::checks;
use crawlsight_facts::Gap;
use serde_json::{Value, json};

use super::samples::{self, *};
use crate::site::{Case, Response, Site, page};

const PROOF: &str = "/.well-known/mcp-registry-auth";
const CATALOG: &str = "/.well-known/ai-catalog.json";

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    let mcp = |pointer, value| serving(MCP, &with(mcp_1649(), pointer, value));
    let view = |uri: &str| mcp("/tools", json!([{"name": "show", "_meta": {"ui": {"resourceUri": uri}}}]));
    let catalog = |entry: Value| serving(CATALOG, &json!({"entries": [entry]}));
    let card_type = "application/mcp-server-card+json";
    let issuer = "https://id.example/shop";
    let naming_issuer = || serving(RESOURCE, &resource(issuer));
    let at_issuer = |url, stated| naming_issuer().file(url, JSON, server(stated).to_string());
    let challenge = [("www-authenticate", r#"Bearer realm="a, b", resource_metadata="https://shop.example/meta""#)];
    let guarded = || Site::new().reply("/mcp", 401, &challenge, "");
    let mut cases = vec![
        Case("mcp-card", Pass, serving(MCP, &mcp_1649())),
        Case("mcp-card", Pass, Site::new().file("/mcp/server-card", card_type, mcp_2127().to_string())),
        Case("mcp-card", Pass, catalog(json!({"type": card_type, "url": "/card"})).file("/card", JSON, mcp_2127().to_string())),
        Case("mcp-card", Pass, catalog(json!({"mediaType": card_type, "data": mcp_2127()}))),
        Case("mcp-card", Partial, Site::new().file(MCP, "text/html", mcp_1649().to_string())),
        Case("mcp-card", Fail, Site::new().file(MCP, JSON, r#"{"name": "lamps",}"#)),
        Case("mcp-card", Fail, Site::new().file(MCP, JSON, "")),
        Case("mcp-card", NotApplicable, Site::new().reply("/mcp/server-card", 401, &[], "")),
        Case("mcp-card-fields", Pass, mcp("/name", json!("a hybrid"))),
        Case("mcp-card-fields", Pass, serving(MCP, &with(mcp_2127(), "/protocolVersion", json!("2025-06-18")))),
        Case("mcp-card-fields", Pass, serving(MCP, &with(with(mcp_1649(), "/transport", Value::Null),
            "/transports", json!([{"type": "stdio"}, {"type": "sse", "url": "/sse"}])))),
        Case("mcp-card-fields", Pass, serving(MCP, &json!({"mcpServers": {}})).file("/mcp/server-card", JSON, mcp_2127().to_string())),
        Case("mcp-card-fields", Fail, serving(MCP, &json!({}))),
        Case("mcp-card-fields", Fail, serving(MCP, &json!([1]))),
        Case("mcp-card-fields", Fail, serving(MCP, &with(mcp_2127(), "/name", json!("a/b/c")))),
        Case("mcp-ui", Pass, view("ui://lamps/list")),
        Case("mcp-ui", Pass, mcp("/capabilities/extensions", json!({"io.modelcontextprotocol/ui": {}}))),
        Case("mcp-ui", Pass, mcp("/resources", json!([{"uri": "ui://a", "mimeType": "text/html+skybridge"}]))),
        Case("mcp-ui", Pass, serving(A2A, &with(a2a_1_0(), "/capabilities/extensions", json!([{"uri": "https://a2ui.org/v0.8"}])))),
        Case("mcp-ui", Partial, mcp("/resources", json!([{"uri": "ui://a", "mimeType": "text/plain"}]))),
        Case("mcp-ui", Fail, view("https://shop.example/list")),
        Case("mcp-ui", NotApplicable, serving(MCP, &mcp_1649())),
        Case("mcp-registry-auth", Pass, Site::new().file(PROOF, "text/plain", "v=MCPv1; k=ed25519; p=AAECAw==\n")),
        Case("mcp-registry-auth", Fail, Site::new().file(PROOF, "text/plain", "v=MCPv1; k=ed25519")),
        Case("a2a-card", Pass, serving(A2A, &a2a_1_0())),
        Case("a2a-card", Partial, Site::new().file(A2A, "text/plain", a2a_1_0().to_string())),
        Case("a2a-card", Fail, Site::new().file(A2A, JSON, "[".repeat(10_000))),
        Case("a2a-card", NotApplicable, serving("/.well-known/agent.json", &json!({"name": "Other", "intents": []}))),
        Case("a2a-card-fields", Pass, serving(A2A, &with(a2a_1_0(), "/supportedInterfaces",
            json!([{"url": "shop.example:443", "protocolBinding": "GRPC", "protocolVersion": "1.0"}])))),
        Case("a2a-card-fields", Fail, serving(A2A, &with(a2a_1_0(), "/skills", json!([])))),
        Case("a2a-card-fields", Fail, serving(A2A, &with(a2a_1_0(), "/defaultInputModes", json!([])))),
        Case("a2a-card-fields", Fail, serving(A2A, &with(a2a_1_0(), "/skills/0/tags", json!([])))),
        Case("a2a-card-fields", Pass, serving(A2A, &with(a2a_0_3(), "/skills", json!([])))),
        Case("agents-json", NotApplicable, serving("/agents.json", &json!({"agents": ["Ann"]}))),
        Case("agent-skills", Fail, serving(SKILLS, &with(skills_0_1(), "/skills/0/name", json!("find--lamps")))),
        Case("ucp-profile", Fail, serving(UCP, &with(ucp(), "/keys", json!([{"kty": "EC", "d": "AAAA"}])))),
        Case("oauth-resource", Fail, mcp("/authentication", json!({"required": true}))),
        Case("oauth-resource", NotApplicable, mcp("/authentication", json!({"required": true, "schemes": ["apiKey"]}))),
        Case("oauth-resource", Fail, guarded()),
        Case("oauth-resource", Pass, guarded().file("/meta", JSON, resource(issuer).to_string())),
        Case("oauth-resource", Fail, guarded().file("/meta", JSON, r#"{"resource": "https://shop.example/mcp"}"#)),
        Case("oauth-resource", Pass, serving(&format!("{RESOURCE}/mcp"), &resource(issuer)).reply("/mcp", 401, &[], "")),
        Case("oauth-resource", Partial, serving(RESOURCE, &json!({"resource": "https://other.example"}))),
        Case("oauth-server", Fail, naming_issuer()),
        Case("oauth-server", Pass, at_issuer("https://id.example/.well-known/oauth-authorization-server/shop", issuer)),
        Case("oauth-server", Pass, at_issuer("https://id.example/shop/.well-known/openid-configuration", issuer)),
        Case("oauth-server", Fail, at_issuer("https://id.example/.well-known/openid-configuration/shop", "https://id.example/other")),
        Case("oauth-server", Fail, serving(SERVER, &server("http://shop.example"))),
        Case("oauth-server", Pass, serving(SERVER, &with(with(server("https://shop.example"), "/authorization_endpoint", Value::Null),
            "/grant_types_supported", json!(["client_credentials"])))),
        Case("oauth-server", NotApplicable, serving(UCP, &ucp())),
        Case("oauth-server", Fail, serving(UCP, &with(ucp(), "/ucp/capabilities", json!({"dev.ucp.common.identity_linking": []})))),
    ];
    for Sample { check, path, media_type, json, required, .. } in samples::all() {
        let broken = with(json.clone(), required.split(' ').next().unwrap(), Value::Null);
        let site = |media_type, json: &Value| Site::new().file(path, media_type, json.to_string());
        // The cards have a check of their own for how they are served.
        let mislabelled = if check.ends_with("-fields") { Pass } else { Partial };
        cases.extend([
            Case(check, Pass, site(media_type, &json)),
            Case(check, mislabelled, site("application/octet-stream", &json)),
            Case(check, Fail, site(media_type, &broken)),
            Case(check, Unmeasured, Site::new().reply(path, 403, &[], "")),
        ]);
    }
    cases
}

#[test]
fn a_reason_names_the_shape_and_each_missing_field() {
    for Sample { check, path, media_type, shape, json, required } in samples::all() {
        let judge =
            |json: &Value| Site::new().file(path, media_type, json.to_string()).check(check);
        assert!(judge(&json).reason.contains(shape), "{check} {shape}");
        for pointer in required.split(' ') {
            let got = judge(&with(json.clone(), pointer, Value::Null));
            let field = pointer[1..].replace("/0", "[0]").replace('/', ".");
            assert_eq!(got.result, Fail, "{check} {pointer}");
            assert!(got.reason.contains(&format!("`{field}` is missing")), "{}", got.reason);
        }
    }
}

#[test]
fn a_card_reads_in_any_unicode_encoding() {
    let plain = a2a_1_0().to_string();
    let marked = format!("\u{feff}{plain}");
    let utf16 =
        |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
    let spellings: [Vec<u8>; 4] = [
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(&plain, u16::to_le_bytes),
        marked.into(),
    ];
    for bytes in spellings {
        assert_eq!(Site::new().file(A2A, JSON, bytes).check("a2a-card-fields").result, Pass);
    }
}

/// The results of the whole family that are not `expected`, where every path but `/` answers alike.
fn departures(expected: Mark, respond: fn(&str) -> Response) -> Vec<String> {
    let report =
        Site::new().on(move |asked| (asked.path != "/").then(|| respond(&asked.path))).report();
    let results = checks::protocols::CHECKS.iter().map(|check| report.check(check.id).unwrap());
    results
        .filter(|got| got.result != expected)
        .map(|got| format!("{}: {}", got.id, got.reason))
        .collect()
}

#[test]
fn a_catch_all_is_no_document() {
    fn ok(body: impl ToString) -> Response {
        Response::new(200, &[("content-type", JSON)], body.to_string())
    }
    let catch_alls: [fn(&str) -> Response; 8] = [
        |_| Response::new(404, &[], "Not found"),
        |path| Response::new(404, &[], format!("<pre>Cannot GET {path}</pre>")),
        |_| Response::html(page("", "<div id=app></div>")),
        |_| ok(json!({"error": "Not found"})),
        |path| ok(json!({"name": "Lamps API", "version": "1.0", "path": path})),
        |_| ok(json!({})),
        |_| ok("OK"),
        |_| ok(""),
    ];
    for (nth, respond) in catch_alls.into_iter().enumerate() {
        assert_eq!(departures(NotApplicable, respond), [""; 0], "catch-all {nth}");
    }
}

#[test]
fn a_refusal_is_not_an_absence() {
    let refusals: [fn(&str) -> Response; 4] = [
        |_| Response::new(403, &[], "Forbidden"),
        |_| Response::new(401, &[], ""),
        |_| Response::new(500, &[], ""),
        |_| Response::new(503, &[("cf-mitigated", "challenge")], ""),
    ];
    for (nth, respond) in refusals.into_iter().enumerate() {
        assert_eq!(departures(Unmeasured, respond), [""; 0], "refusal {nth}");
    }
    let cut = Response { gap: Some(Gap::Cut), ..Response::new(200, &[], r#"{"name": "#) };
    let site = Site::new().on(move |asked| (asked.path == A2A).then(|| cut.clone()));
    assert_eq!(site.check("a2a-card").result, Unmeasured);
}
