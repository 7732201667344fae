use crawlsight_catalog::Mark::{Fail, NotApplicable, Partial, Pass, Unmeasured};
use crawlsight_facts::Gap;
use serde_json::json;

use super::samples::*;
use crate::site::{Case, Response, Site, page};

const ID: &str = "advertised-endpoints";
const NO_METHOD: &str = r#"{"jsonrpc": "2.0", "id": null, "error": {"code": -32601}}"#;

fn elsewhere(gap: Gap) -> Site {
    let card = with(a2a_0_3(), "/url", json!("https://agent.example/a2a"));
    let silence = Response { gap: Some(gap), ..Response::new(0, &[], "") };
    serving(A2A, &card)
        .on(move |asked| asked.path.starts_with("https://agent.").then(|| silence.clone()))
}

fn naming_nlweb(url: &str) -> Site {
    serving(
        "/.well-known/ard.json",
        &json!({"entries": [{"type": "application/nlweb+json", "url": url}]}),
    )
}

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    let card = || serving(MCP, &mcp_1649());
    let mcp = |status, body: &str| card().reply("/mcp", status, &[], body);
    let bare = |status, body: &str| Site::new().reply("/mcp", status, &[], body);
    let ask = |status, body: &str| Site::new().reply("/ask", status, &[], body);
    let oauth = || serving(SERVER, &server("https://shop.example")).html("/authorize", page("", "Who are you?"));
    let skill = "/.well-known/agent-skills/find-lamps/SKILL.md";
    let mut cases = vec![
        Case(ID, Pass, mcp(404, NO_METHOD)),
        Case(ID, Fail, card()),
        Case(ID, Fail, mcp(502, "")),
        Case(ID, Fail, mcp(200, &page("", "Lamps"))),
        Case(ID, Fail, mcp(200, r#"{"error": "Not found"}"#)),
        Case(ID, Unmeasured, mcp(403, "")),
        Case(ID, Unmeasured, mcp(404, "<pre>Cannot GET /mcp</pre>")),
        Case(ID, Fail, elsewhere(Gap::Unreachable("connection refused".into()))),
        Case(ID, Unmeasured, elsewhere(Gap::NotFetched("crawlsight is offline".into()))),
        Case(ID, NotApplicable, serving(MCP, &with(mcp_2127(), "/remotes/0/url", json!("https://{tenant}.shop.example/mcp")))),
        Case(ID, Pass, oauth().reply("/token", 405, &[], "")),
        Case(ID, Partial, oauth()),
        Case(ID, Pass, oauth().reply("/token", 404, &[], r#"{"message": "Route GET:/token not found"}"#)),
        Case(ID, Pass, serving(SERVER, &server("https://id.example")).reply("https://id.example/authorize", 400, &[], "")),
        Case(ID, Pass, serving(UCP, &ucp())),
        Case(ID, Pass, serving(SKILLS, &skills_0_1()).file(skill, "text/markdown", "---\nname: find-lamps\n---\nRead its `<body>`.")),
        Case(ID, Fail, serving(SKILLS, &skills_0_1()).html(skill, page("", ""))),
        Case("mcp-endpoint", Pass, bare(405, "")),
        Case("mcp-endpoint", Pass, bare(404, NO_METHOD)),
        Case("mcp-endpoint", Pass, bare(200, r#"{"status": "ok"}"#)),
        Case("mcp-endpoint", Partial, bare(500, "")),
        Case("mcp-endpoint", Fail, card()),
        Case("mcp-endpoint", NotApplicable, bare(200, &page("", "About MCP"))),
        Case("nlweb", Pass, ask(400, r#"{"error": "A query is required"}"#)),
        Case("nlweb", Pass, ask(400, r#"{"_meta": {"response_type": "failure", "version": "0.55"}}"#)),
        Case("nlweb", Pass, Site::new().file("/ask", "text/event-stream", "data: {\"message_type\": \"complete\"}\n\n")),
        Case("nlweb", Pass, naming_nlweb("/search").reply("/search", 405, &[], "")),
        Case("nlweb", Fail, naming_nlweb("/search")),
        Case("nlweb", Fail, ask(200, r#"{"query_id": "1", "results": [{"name": "Lamp"}]}"#)),
        Case("nlweb", Unmeasured, ask(405, "")),
        Case("nlweb", NotApplicable, ask(200, &page("", "Ask us a query"))),
        Case("nlweb", NotApplicable, ask(200, r#"{"questions": []}"#)),
    ];
    cases.extend([200, 400, 401, 402, 405, 406, 501].map(|status| Case(ID, Pass, mcp(status, ""))));
    cases
}

#[test]
fn each_protocol_has_its_own_measure() {
    let report = serving(MCP, &mcp_1649())
        .reply("/mcp", 405, &[], "")
        .file(A2A, JSON, a2a_1_0().to_string())
        .file(SKILLS, JSON, "{}")
        .report();
    let measure = |id: &str, name: &str| {
        let mut measures = report.check(id).unwrap().measures.iter();
        measures.find(|(found, _)| *found == name).map(|(_, value)| *value)
    };
    let shares = ["mcp", "a2a", "agent_skills"].map(|name| measure(ID, name));
    assert_eq!(shares, [Some(1.0), Some(0.0), None]);
    let working =
        ["mcp-card-fields", "a2a-card-fields", "agent-skills"].map(|id| measure(id, "working"));
    assert_eq!(working, [Some(1.0), Some(0.5), Some(0.0)]);
}

#[test]
fn a_long_list_costs_few_requests() {
    let skills: Vec<_> =
        (0..1000).map(|nth| json!({"name": format!("s{nth}"), "description": "."})).collect();
    let paid: Vec<_> = (0..1000).map(|nth| format!("/paid/{nth}")).collect();
    let site = serving(SKILLS, &json!({"skills": skills})).file(
        "/.well-known/x402",
        JSON,
        json!({"resources": paid}).to_string(),
    );
    site.report();
    let asked = site.asked.lock().unwrap();
    let count = |part| asked.iter().filter(|request| request.path.contains(part)).count();
    // Four skills are pinged, and 25 are read.
    assert_eq!([count("/SKILL.md"), count("/paid/")], [4 + 25, 5]);
}

#[test]
fn nlweb_is_never_asked_a_question() {
    let site = naming_nlweb("/find?query=lamps").file(
        "/.well-known/x402",
        JSON,
        r#"{"resources": ["/ask?query=lamps"]}"#,
    );
    site.report();
    let asked = site.asked.lock().unwrap();
    assert!(asked.iter().any(|request| request.path == "/find"));
    assert!(asked.iter().all(|request| !request.path.contains("query")));
}

#[test]
fn the_longest_chain_is_followed_to_its_end() {
    let entry = json!({"type": "application/mcp-server-card+json", "url": "/card"});
    let card = with(mcp_2127(), "/remotes/0/url", json!("https://shop.example/tools"));
    let report = serving("/.well-known/ard.json", &json!({"entries": [entry]}))
        .file("/card", JSON, card.to_string())
        .reply("/tools", 401, &[("www-authenticate", "Bearer resource_metadata=/meta")], "")
        .file("/meta", JSON, resource("https://id.example").to_string())
        .file(
            &format!("https://id.example{SERVER}"),
            JSON,
            server("https://id.example").to_string(),
        )
        .html("https://id.example/authorize", page("", "Who are you?"))
        .reply("https://id.example/token", 405, &[], "")
        .report();
    assert_eq!(report.check(ID).unwrap().reason, "5 of 5 advertised endpoints answer");
}
