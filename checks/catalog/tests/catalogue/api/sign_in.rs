//! OAuth, the hint in a refusal, and auth.md.

use crawlsight_catalog::Mark::{Fail, NotApplicable, Partial, Pass, Unmeasured};
use serde_json::{Value, json};

use super::{JSON, api, api_with, serving};
use crate::site::{Case, Response, Site};

const RESOURCE: &str = "https://api.shop.example/.well-known/oauth-protected-resource";
const SERVER: &str = "https://id.shop.example/.well-known/oauth-authorization-server";
const ORDERS: &str = "https://api.shop.example/orders";
const REGISTER: &str = "https://id.shop.example/agent/auth";
const AUTH_MD: &str = "# Signing in to Lamps

## 1. Discover
Read the `resource_metadata` that a 401 names.
## 2. Pick a method
Only `anonymous` is offered for now.
## 3. Register
### The request
POST to https://id.shop.example/agent/auth for a credential.
## 4. Claim ceremony
A person confirms the code that you show.
## 5. Use the credential
Send it as a bearer token.
## Errors
On a 401, start again.
## Revocation
The owner may end it at any time.
";

fn server() -> Value {
    json!({"issuer": "https://id.shop.example", "response_types_supported": ["code"],
        "authorization_endpoint": "https://id.shop.example/authorize",
        "token_endpoint": "https://id.shop.example/token",
        "agent_auth": {"skill": "https://shop.example/auth.md", "identity_endpoint": REGISTER,
            "claim_uri": format!("{REGISTER}/claim"), "identity_types_supported": ["anonymous"]}})
}

fn secured(flows: Value, asked: &[&str]) -> Site {
    api_with(
        json!({"/orders": {"get": {"security": [{"o": asked}]}, "post": {}}}),
        json!({"servers": [{"url": "https://api.shop.example"}],
            "components": {"securitySchemes": {"o": {"type": "oauth2", "flows": flows}}}}),
    )
}

fn flow(name: &str, scopes: &[&str]) -> Value {
    let scopes: Value = scopes.iter().map(|scope| (*scope, "")).collect();
    json!({name: {"tokenUrl": "https://id.shop.example/token", "scopes": scopes}})
}

fn refusing(site: Site, challenge: &str) -> Site {
    site.reply(ORDERS, 401, &[("www-authenticate", challenge), ("content-type", JSON)], "{}")
}

/// The API and the authorization server each have a host of their own.
fn whole() -> Site {
    let site = secured(flow("clientCredentials", &["read", "write"]), &["read"]);
    let site =
        refusing(site, &format!("Basic realm=\"x\", Bearer resource_metadata=\"{RESOURCE}\""));
    let resource = json!({"resource": "https://api.shop.example", "authorization_servers": ["https://id.shop.example"]});
    serving(serving(site, RESOURCE, 200, &resource), SERVER, 200, &server())
        .file("/auth.md", "text/markdown", AUTH_MD)
        .reply(REGISTER, 405, &[("allow", "POST")], "")
        .reply(&format!("{REGISTER}/claim"), 204, &[], "")
}

fn with_block(edit: fn(&mut Value)) -> Site {
    let mut metadata = server();
    edit(&mut metadata["agent_auth"]);
    serving(whole(), SERVER, 200, &metadata)
}

fn with_guide(text: &str) -> Site {
    whole().file("/auth.md", "text/markdown", text)
}

fn answering(path: &str, status: u16) -> Site {
    whole().reply(path, status, &[], "")
}

pub fn cases() -> Vec<Case> {
    let keyed = || {
        let scheme = json!({"type": "apiKey", "description": "Not OAuth 2.0, and without scopes."});
        api_with(
            json!({"/a": {"get": {}}}),
            json!({"components": {"securitySchemes": {"OAuth2": scheme}}}),
        )
    };
    let open = || api(json!({"/a": {"get": {}}}));
    let client = |scopes, asked| secured(flow("clientCredentials", scopes), asked);
    let any_markdown = keyed().on(|request| {
        let text = format!(
            "# {}\n\nSee the index for tokens, keys and all else that an agent may need.",
            request.path
        );
        request.path.ends_with(".md").then(|| Response::new(200, &[], text))
    });
    let cors =
        whole().on(|request| (request.method == "OPTIONS").then(|| Response::new(204, &[], "")));
    let form =
        "# Sign in\n\nEmail\n\nPassword\n\nForgot your password? We will send you a link by mail.";
    let headings: String =
        AUTH_MD.lines().filter(|it| it.starts_with('#')).collect::<Vec<_>>().join("\n");
    vec![
        Case("oauth-support", Pass, whole()),
        Case("oauth-support", Pass, serving(client(&[], &[]), SERVER, 200, &server())),
        Case("oauth-support", Partial, client(&[], &[])),
        Case("oauth-support", Partial, secured(flow("password", &[]), &[])),
        Case("oauth-support", Partial, secured(flow("authorizationCode", &[]), &[])),
        Case("oauth-support", Fail, keyed()),
        Case(
            "oauth-support",
            Unmeasured,
            keyed().reply("/.well-known/oauth-authorization-server", 503, &[], ""),
        ),
        Case("oauth-support", NotApplicable, open()),
        Case("oauth-scopes", Pass, whole()),
        Case("oauth-scopes", Partial, client(&["read", "write"], &[])),
        Case("oauth-scopes", Partial, client(&["api"], &["api"])),
        Case("oauth-scopes", Fail, client(&["openid", "profile", "*"], &["openid"])),
        Case("oauth-scopes", Fail, keyed()),
        Case("oauth-resource", Pass, whole()),
        Case("oauth-server", Pass, whole()),
        Case("sign-in-hint", Pass, whole()),
        Case(
            "sign-in-hint",
            Fail,
            refusing(whole(), "Bearer error_description=\"no resource_metadata=here\""),
        ),
        Case("sign-in-hint", Fail, answering(ORDERS, 401)),
        Case("sign-in-hint", Fail, answering(RESOURCE, 404)),
        Case("sign-in-hint", Unmeasured, answering(RESOURCE, 503)),
        Case("sign-in-hint", Unmeasured, keyed()),
        Case("sign-in-hint", NotApplicable, open()),
        Case("auth-md", Pass, whole()),
        Case("auth-md", Partial, with_guide(form)),
        Case("auth-md", Fail, keyed()),
        Case("auth-md", Fail, keyed().html("/auth.md", "<html><body>Use a bearer token or a key")),
        Case("auth-md", Fail, any_markdown),
        Case("auth-md", NotApplicable, Site::new().file("/auth.md", "text/markdown", form)),
        Case("auth-md", NotApplicable, Site::new()),
        Case("auth-md-structure", Pass, whole()),
        Case(
            "auth-md-structure",
            Partial,
            with_guide(&AUTH_MD.replace("## Revocation", "Revocation:")),
        ),
        Case("auth-md-structure", Fail, with_guide(&headings)),
        Case("auth-md-structure", Fail, with_guide(&format!("# Auth\n\n```\n{AUTH_MD}```"))),
        Case("auth-md-walkthrough", Pass, whole()),
        Case(
            "auth-md-walkthrough",
            Partial,
            with_guide(&AUTH_MD.replace("/agent/auth", "/agent/authors")),
        ),
        Case(
            "auth-md-walkthrough",
            Partial,
            with_guide(&AUTH_MD.replace("id.shop.example", "auth.service.example.com")),
        ),
        Case("auth-md-walkthrough", Fail, answering(SERVER, 404)),
        Case("auth-md-walkthrough", Fail, answering(REGISTER, 404)),
        Case("auth-md-walkthrough", Unmeasured, answering(SERVER, 403)),
        Case("agent-auth-metadata", Pass, whole()),
        Case(
            "agent-auth-metadata",
            Partial,
            with_block(|block| block["skill"] = "https://shop.example/gone.md".into()),
        ),
        Case(
            "agent-auth-metadata",
            Partial,
            with_block(|block| block["identity_types_supported"] = json!(["service_auth"])),
        ),
        Case("agent-auth-metadata", Fail, with_block(|block| *block = json!(true))),
        Case("agent-auth-metadata", Fail, with_block(|block| *block = Value::Null)),
        Case("agent-auth-metadata", NotApplicable, Site::new()),
        Case("agent-auth-endpoints", Pass, whole()),
        Case("agent-auth-endpoints", Partial, answering(REGISTER, 500)),
        Case(
            "agent-auth-endpoints",
            Fail,
            answering(REGISTER, 404).reply(
                &format!("{REGISTER}/claim"),
                200,
                &[("allow", "GET")],
                "",
            ),
        ),
        Case("agent-auth-endpoints", Unmeasured, cors),
    ]
}

#[test]
fn the_walk_through_only_asks_what_the_endpoints_allow() {
    let site = whole();
    site.report();
    let asked = site.asked.lock().unwrap();
    let to_endpoints = asked.iter().filter(|request| request.path.starts_with(REGISTER));
    assert_eq!(to_endpoints.map(|request| request.method).collect::<Vec<_>>(), ["OPTIONS"; 2]);
    assert!(asked.iter().all(|request| request.body.is_empty()));
}
