use crawlsight_catalog::Mark::{Fail, Partial, Pass, Unmeasured};
use serde_json::json;

use super::mock::*;
use crate::protocols::samples::with;
use crate::site::{Case, Response, Site, page};

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    let at = |path| server_at(Site::new(), path);
    let branded = |icon: &str| server().with_card(with(with(card("/mcp"), "/title", json!("Lamps")), "/icons", json!([{"src": icon}])));
    vec![
        Case("mcp-discovery", Pass, at("/agents").with_card(card("/agents"))),
        Case("mcp-discovery", Pass, at("/.well-known/mcp").reply("/.well-known/mcp", 405, &[], "")),
        Case("mcp-discovery", Pass, at("/agents").file("/.well-known/mcp", JSON, r#"{"endpoint": "/agents"}"#)),
        Case("mcp-discovery", Pass, at("/agents").with_card(json!({"mcpServers": {"lamps": {"url": "/agents"}}}))),
        Case("mcp-discovery", Fail, server()),
        Case("mcp-discovery", Fail, server().with_card(card("/old"))),
        Case("mcp-discovery", Unmeasured, server().reply(CARD, 403, &[], "")),
        Case("mcp-card-branding", Pass, branded("/lamp.png").file("/lamp.png", "image/png", *b"\x89PNG")),
        Case("mcp-card-branding", Pass, branded("data:image/png;base64,AAAA")),
        Case("mcp-card-branding", Partial, branded("/gone.png")),
        Case("mcp-card-branding", Partial, server().with_card(card("/mcp"))),
        Case("mcp-card-branding", Fail, server().with_card(json!({"serverInfo": {"name": "lamps-mcp"}}))),
        Case("mcp-card-branding", Fail, server()),
    ]
}

fn express(site: Site) -> Site {
    site.on(|request| {
        (request.method == "GET" && request.path == "/mcp")
            .then(|| Response::new(404, &[], "<pre>Cannot GET /mcp</pre>"))
    })
}

#[test]
fn a_server_is_found_wherever_something_suggests_it() {
    let at = |path| server_at(Site::new(), path);
    let elsewhere = "https://mcp.shop.example/mcp";
    let sites = [
        at("/api/mcp").reply("/api/mcp", 405, &[], ""),
        at(elsewhere).html(
            "/",
            page("", &format!("<pre>{{&quot;url&quot;: &quot;{elsewhere}&quot;}}</pre>")),
        ),
        at("/v2/mcp").file(
            "/llms.txt",
            "text/plain",
            "# Shop\n\nConnect to https://shop.example/v2/mcp.\n",
        ),
        express(at("/mcp").reply("/mcp", 200, &[("allow", "POST")], "POST")),
        at("/mcp/").reply("/mcp", 307, &[("location", "/mcp/")], "").reply("/mcp/", 406, &[], ""),
    ];
    for (nth, site) in sites.iter().enumerate() {
        assert_eq!(site.check("mcp-tools").result, Pass, "site {nth}");
    }
}

#[test]
fn nothing_is_posted_where_nothing_suggests_a_server() {
    let anywhere = |response: Response| {
        Site::new().on(move |request| (request.path != "/").then(|| response.clone()))
    };
    let linking =
        |url: &str| Site::new().html("/", page("", &format!("<a href='{url}'>Our MCP server</a>")));
    let sites = [
        Site::new(),
        express(Site::new()),
        anywhere(Response::new(
            200,
            &[("allow", "GET, POST"), ("content-type", "text/html")],
            page("", "Lamps"),
        )),
        anywhere(Response::new(401, &[("www-authenticate", "Bearer")], "")),
        anywhere(Response::new(405, &[], "")),
        linking("https://shop.example/docs/mcp").html("/docs/mcp", page("", "How to connect")),
        linking("https://shop.example/api/tags/mcp").file(
            "/api/tags/mcp",
            JSON,
            r#"{"tag": "mcp"}"#,
        ),
        linking("https://other.example/mcp"),
    ];
    for (nth, site) in sites.iter().enumerate() {
        assert_eq!(site.posted_to(), [""; 0], "site {nth}");
    }
}

#[test]
fn a_post_follows_no_redirect_to_another_endpoint() {
    let site =
        Site::new().with_card(card("/mcp")).reply("/mcp", 307, &[("location", "/orders")], "");
    assert_eq!(site.posted_to(), ["/mcp"]);
}
