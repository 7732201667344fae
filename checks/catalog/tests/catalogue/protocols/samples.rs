//! A valid document of each protocol and version.

use serde_json::{Value, json};

use crate::site::Site;

pub const JSON: &str = "application/json";
pub const MCP: &str = "/.well-known/mcp.json";
pub const A2A: &str = "/.well-known/agent-card.json";
pub const RESOURCE: &str = "/.well-known/oauth-protected-resource";
pub const SERVER: &str = "/.well-known/oauth-authorization-server";
pub const UCP: &str = "/.well-known/ucp";
pub const SKILLS: &str = "/.well-known/agent-skills/index.json";

/// A document, the check of its fields, and the fields that it cannot do without.
pub struct Sample {
    pub check: &'static str,
    pub path: &'static str,
    pub media_type: &'static str,
    /// What the reason must call it.
    pub shape: &'static str,
    pub json: Value,
    /// JSON pointers, with spaces between.
    pub required: &'static str,
}

pub fn serving(path: &str, json: &Value) -> Site {
    Site::new().file(path, JSON, json.to_string())
}

pub fn with(mut json: Value, pointer: &str, value: Value) -> Value {
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    let parent = json.pointer_mut(parent).unwrap().as_object_mut().unwrap();
    match value {
        Value::Null => parent.remove(key),
        value => parent.insert(key.into(), value),
    };
    json
}

pub fn mcp_1649() -> Value {
    json!({"protocolVersion": "2025-06-18", "serverInfo": {"name": "lamps", "version": "1.0"},
        "transport": {"type": "streamable-http", "endpoint": "/mcp"}, "capabilities": {}})
}

pub fn mcp_2127() -> Value {
    json!({"$schema": "https://static.modelcontextprotocol.io/schemas/v1/server-card.schema.json",
        "name": "example.shop/lamps", "version": "1.0", "description": "Finds lamps.",
        "remotes": [{"type": "streamable-http", "url": "https://shop.example/mcp"}]})
}

pub fn a2a_0_3() -> Value {
    json!({"name": "Lamps", "description": "Finds lamps.", "version": "1", "capabilities": {},
        "url": "https://shop.example/a2a", "protocolVersion": "0.3.0",
        "defaultInputModes": ["text/plain"], "defaultOutputModes": ["text/plain"],
        "skills": [{"id": "find", "name": "Find", "description": "Finds one.", "tags": ["lamps"]}]})
}

pub fn a2a_1_0() -> Value {
    let card = with(with(a2a_0_3(), "/url", Value::Null), "/protocolVersion", Value::Null);
    let interface = json!({"url": "https://shop.example/a2a", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"});
    with(card, "/supportedInterfaces", json!([interface]))
}

pub fn resource(issuer: &str) -> Value {
    json!({"resource": "https://shop.example/mcp", "authorization_servers": [issuer]})
}

pub fn server(issuer: &str) -> Value {
    json!({"issuer": issuer, "response_types_supported": ["code"],
        "authorization_endpoint": format!("{issuer}/authorize"), "token_endpoint": format!("{issuer}/token")})
}

pub fn ucp() -> Value {
    json!({"ucp": {"version": "2026-04-08", "payment_handlers": {}, "services": {"shopping":
        [{"version": "2026-04-08", "transport": "rest", "endpoint": "https://shop.example/ucp"}]}}})
}

pub fn skills_0_1() -> Value {
    json!({"skills": [{"name": "find-lamps", "description": "Finds lamps.", "files": ["SKILL.md"]}]})
}

#[rustfmt::skip]
pub fn all() -> Vec<Sample> {
    let sample = |check, path, shape, json, required| Sample { check, path, media_type: JSON, shape, json, required };
    vec![
        sample("mcp-card-fields", MCP, "SEP-1649", mcp_1649(),
            "/protocolVersion /serverInfo /serverInfo/name /transport /transport/endpoint /capabilities"),
        sample("mcp-card-fields", "/.well-known/mcp/server-card.json", "SEP-2127", mcp_2127(),
            "/$schema /name /version /description /remotes/0/type /remotes/0/url"),
        sample("a2a-card-fields", A2A, "A2A 0.3", a2a_0_3(),
            "/name /url /protocolVersion /capabilities /defaultInputModes /skills /skills/0/tags"),
        sample("a2a-card-fields", A2A, "A2A 1.0", a2a_1_0(),
            "/supportedInterfaces /supportedInterfaces/0/protocolBinding /version"),
        sample("a2a-card-fields", "/.well-known/agent.json", "before 0.3",
            with(a2a_0_3(), "/protocolVersion", Value::Null), "/url"),
        sample("oauth-resource", RESOURCE, "RFC 9728", resource("https://shop.example"), "/resource"),
        sample("oauth-server", SERVER, "RFC 8414", server("https://shop.example"),
            "/issuer /response_types_supported /authorization_endpoint /token_endpoint"),
        sample("oauth-server", "/.well-known/openid-configuration", "OpenID", server("https://shop.example"), "/issuer"),
        sample("ucp-profile", UCP, "2026-04-08, services as lists", ucp(),
            "/ucp/version /ucp/services /ucp/payment_handlers /ucp/services/shopping/0/endpoint"),
        sample("ucp-profile", UCP, "2026-01-11, services as objects",
            json!({"payment": {}, "ucp": {"version": "2026-01-11", "capabilities": [{"name": "checkout"}],
                "services": {"shopping": {"version": "2026-01-11", "rest": {"endpoint": "https://shop.example/ucp"}}}}}),
            "/ucp/capabilities/0/name /ucp/services/shopping/rest/endpoint"),
        sample("agent-skills", SKILLS, "0.2.0",
            json!({"$schema": "https://schemas.agentskills.io/discovery/0.2.0/schema.json", "skills": [{"name": "find",
                "type": "skill-md", "description": "Finds.", "url": "find/SKILL.md", "digest": format!("sha256:{}", "0a".repeat(32))}]}),
            "/skills /skills/0/type /skills/0/url /skills/0/digest"),
        sample("agent-skills", "/.well-known/skills/index.json", "0.1.0", skills_0_1(), "/skills/0/name /skills/0/description"),
        sample("agents-json", "/agents.json", "0.1.0",
            json!({"agentsJson": "0.1.0", "info": {"title": "Lamps", "version": "1", "description": "Lamps."},
                "sources": [{"id": "api", "path": "/openapi.json"}],
                "flows": [{"id": "buy", "title": "Buy", "description": "Buys.",
                    "actions": [{"id": "order", "sourceId": "api", "operationId": "order"}],
                    "fields": {"parameters": [], "responses": {"success": {}}}}]}),
            "/agentsJson /info/title /sources/0/path /flows/0/actions/0/operationId /flows/0/fields/responses/success"),
        sample("agent-permissions", "/.well-known/agent-permissions.json", "1.0.0",
            json!({"metadata": {"schema_version": "1.0.0", "last_updated": "2026-01-02T03:04:05Z"}, "strict": false,
                "resource_rules": [{"verb": "click_element", "selector": "#buy", "allowed": false}]}),
            "/metadata /metadata/last_updated /strict /resource_rules/0/allowed"),
        sample("x402-discovery", "/.well-known/x402", "list",
            json!({"version": 1, "resources": ["https://shop.example/a", "GET /b", {"url": "/c"}]}), "/resources"),
        Sample { media_type: "application/linkset+json", ..sample("api-catalog", "/.well-known/api-catalog", "RFC 9727",
            json!({"linkset": [{"anchor": "https://shop.example/v1", "service-desc": [{"href": "/v1.yaml"}]},
                {"item": [{"href": "https://shop.example/v2"}]}]}),
            "/linkset /linkset/0/anchor /linkset/0/service-desc/0/href") },
        Sample { media_type: "application/http-message-signatures-directory+json",
            ..sample("web-bot-auth-directory", "/.well-known/http-message-signatures-directory", "JWK",
            json!({"keys": [{"kty": "OKP", "crv": "Ed25519", "x": "AAAA"}]}), "/keys /keys/0/kty /keys/0/x") },
    ]
}
