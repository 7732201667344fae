//! The examples that the protocols' own repositories publish.

use std::path::PathBuf;

use crawlsight_catalog::Mark::{Fail, NotApplicable, Pass};

use super::samples::{A2A, JSON, MCP, UCP, a2a_1_0, mcp_2127};
use crate::site::Site;

#[test]
#[ignore = "needs CRAWLSIGHT_CORPUS"]
fn the_published_examples_are_read_rightly() {
    let corpus =
        PathBuf::from(std::env::var_os("CRAWLSIGHT_CORPUS").expect("CRAWLSIGHT_CORPUS is set"));
    let read =
        |name: &str| std::fs::read(corpus.join(format!("protocol-examples/{name}.json"))).unwrap();
    let card = "mcp-card-fields";
    let examples = [
        ("mcp-server-card.minimal", MCP, 200, card, Pass, "SEP-2127"),
        ("mcp-server-card.templated-remote", MCP, 200, card, Pass, "SEP-2127"),
        ("mcp-server-card.INVALID-bad-name", MCP, 200, card, Fail, "`name` is not"),
        ("mcp-server-card.INVALID-missing-schema", MCP, 200, card, Fail, "`$schema` is missing"),
        ("a2a-card.ap2-merchant", A2A, 200, "a2a-card-fields", Pass, "A2A 0.3"),
        ("ucp.profile", UCP, 200, "ucp-profile", Pass, "services as lists"),
        ("mcp-2026-07-28.discover-response", "/mcp", 200, "mcp-endpoint", Pass, "JSON-RPC"),
        (
            "mcp-2026-07-28.list-tools-result-response",
            "/mcp",
            200,
            "mcp-endpoint",
            Pass,
            "JSON-RPC",
        ),
        ("mcp-2026-07-28.unsupported-version", "/mcp", 400, "mcp-endpoint", Pass, "JSON-RPC"),
    ];
    for (name, path, status, check, result, words) in examples {
        let got =
            Site::new().reply(path, status, &[("content-type", JSON)], read(name)).check(check);
        assert!(got.result == result && got.reason.contains(words), "{name}: {}", got.reason);
    }
    let catalog = |name| Site::new().file("/.well-known/ai-catalog.json", JSON, read(name));
    let linked = "https://api.acme.com/mcp/weather.json";
    let site = catalog("ard-0.9.ai-catalog").file(linked, JSON, mcp_2127().to_string());
    assert_eq!(site.check(card).result, Pass);
    let linked = "https://bobs-plumbing.example/.well-known/agent-card.json";
    let site = catalog("ard-0.9.local-business").file(linked, JSON, a2a_1_0().to_string());
    assert_eq!(["a2a-card", card].map(|id| site.check(id).result), [Pass, NotApplicable]);
}
