use crawlsight_catalog::Mark::{Fail, NotApplicable, Partial, Pass, Unmeasured};
use serde_json::{Value, json};

use super::mock::*;
use crate::protocols::samples::with;
use crate::site::{Case, Site};

const VIEW: &str = "ui://lamps/list";

fn view() -> Value {
    json!({"uri": VIEW, "name": "list", "mimeType": "text/html; profile=mcp-app", "text": "<!doctype html><p>Lamps"})
}

fn showing(meta: Value, view: Value) -> Site {
    server().with_tools(&[with(find_lamps(), "/_meta", meta)]).with_resources(&[view])
}

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    let naming = |uri: &str| json!({"ui": {"resourceUri": uri}});
    let app = |pointer, value| showing(naming(VIEW), with(view(), pointer, value));
    let good = || showing(naming(VIEW), view());
    let loading = |html: &str, meta| showing(naming(VIEW), with(with(view(), "/text", json!(html)), "/_meta", meta));
    let script = "<script src='https://cdn.shop.example/a.js'></script>";
    let allowing = |sources: Value| json!({"ui": {"csp": {"resourceDomains": sources}}});
    let layout = |text: &str| server().with_resources(&[json!({"uri": "a2ui://card", "name": "card", "mimeType": "application/a2ui+json", "text": text})]);
    vec![
        Case("mcp-app", Pass, good()),
        Case("mcp-app", Partial, showing(json!({"openai/outputTemplate": VIEW}), view())),
        Case("mcp-app", Fail, showing(naming("https://shop.example/list"), view())),
        Case("mcp-app", Fail, server().with_resources(&[view()])),
        Case("mcp-app", NotApplicable, server().with_tools(&[tool("show", "Not an MCP App, and has no ui:// view.")])),
        Case("mcp-app", NotApplicable, layout("[]")),
        Case("mcp-app-reachable", Pass, good()),
        Case("mcp-app-reachable", Pass, good().giving("resources/list", json!({"resources": []}))),
        Case("mcp-app-reachable", Fail, app("/uri", json!("shop://other")).giving("resources/list", json!({"resources": []}))),
        Case("mcp-app-reachable", Fail, app("/text", json!(""))),
        Case("mcp-app-fields", Pass, good()),
        Case("mcp-app-fields", Pass, showing(naming(VIEW), with(with(view(), "/text", Value::Null), "/blob", json!("PGh0bWw+PC9odG1sPg==")))),
        Case("mcp-app-fields", Partial, app("/text", json!("<div></div>"))),
        Case("mcp-app-fields", Fail, app("/mimeType", json!("text/html"))),
        Case("mcp-app-fields", Fail, app("/text", json!("Put <html> here"))),
        Case("mcp-app-fields", Fail, app("/_meta", json!({"ui": {"csp": "default-src 'self'"}}))),
        Case("mcp-app-fields", Unmeasured, app("/text", json!(""))),
        Case("mcp-app-csp", Pass, loading("<a href='https://other.example'>https://other.example/a.js</a><img src='data:,'>", json!({}))),
        Case("mcp-app-csp", Pass, loading(script, allowing(json!(["https://*.shop.example"])))),
        Case("mcp-app-csp", Pass, loading(script, json!({"openai/widgetCSP": {"resource_domains": ["https://cdn.shop.example/"]}}))),
        Case("mcp-app-csp", Partial, loading(script, allowing(json!(["*"])))),
        Case("mcp-app-csp", Fail, loading(script, json!({}))),
        Case("mcp-app-csp", Fail, loading(script, allowing(json!(["https://shop.example"])))),
        Case("mcp-app-csp", Fail, loading(script, allowing(json!("https://cdn.shop.example")))),
        Case("mcp-app-csp", Fail, loading("<iframe src='//cdn.shop.example/'></iframe>", allowing(json!(["https://cdn.shop.example"])))),
        Case("mcp-app-csp", Fail, loading("<script type=module>// Lamps\nimport {App} from 'https://cdn.shop.example/a.js'</script>", json!({}))),
        Case("mcp-app-csp", Fail, loading(r#"<script type=importmap>{"imports": {"a": "https://cdn.shop.example/a.js"}}</script><script type=module>import"a"</script>"#, json!({}))),
        Case("mcp-app-csp", Fail, loading("<style>/* Fonts */ @import url(https://cdn.shop.example/a.css);</style>", json!({}))),
        Case("mcp-app-csp", Fail, loading("<script type=module src=/assets/a.js></script>", json!({}))),
        Case("mcp-app-csp", Pass, loading("<style>@import 'https://cdn.shop.example/a.css';</style>", allowing(json!(["https://cdn.shop.example"])))),
        Case("mcp-app-csp", Pass, loading(r#"<script type=module>show("import a from 'https://other.example/a.js'")</script><img src='{{photo}}'>"#, json!({}))),
        Case("a2ui", Pass, layout(r#"[{"createSurface": {"surfaceId": "a"}}]"#)),
        Case("a2ui", Fail, layout(r#"{"note": "createSurface"}"#)),
    ]
}
