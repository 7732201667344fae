use crawlsight_catalog::Mark::{Fail, NotApplicable, Partial, Pass, Unmeasured};
use crawlsight_facts::Gap;
use serde_json::{Value, json};

use super::mock::*;
use crate::protocols::samples::with;
use crate::site::{Case, Response, Site};

const BAD: &str = "crawlsight/no-such-method";
const STREAM: &str = "text/event-stream";

/// With what 2026-07-28 asks of a list or a read.
fn complete(mut result: Value) -> Value {
    (result["resultType"], result["ttlMs"]) = (json!("complete"), json!(0));
    with(result, "/cacheScope", json!("private"))
}

fn stateless() -> Site {
    Site::new().reply("/mcp", 405, &[], "").on(|request| {
        let message = message(request);
        let method = message["method"].as_str()?;
        let is_sound = has_header(request, ("mcp-method", method))
            && has_header(request, ("mcp-protocol-version", "2026-07-28"))
            && message["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"] == "2026-07-28";
        Some(match method {
            _ if !is_sound => rpc(400, &message, "error", json!({"code": -32020})),
            "server/discover" => result(&message, json!({"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}},
                "instructions": "Search first.", "_meta": {"io.modelcontextprotocol/serverInfo": {"name": "lamps", "version": "1"}}})),
            "tools/list" => result(&message, complete(json!({"tools": [find_lamps()]}))),
            _ => rpc(404, &message, "error", json!({"code": -32601, "message": "No such method."})),
        })
    })
}

fn legacy(endpoint: &str) -> Site {
    server_at(Site::new(), "/messages?session=1").file(
        "/sse",
        STREAM,
        format!("event: endpoint\ndata: {endpoint}\n\n"),
    )
}

fn streaming(events: &'static str, gap: Option<Gap>) -> impl Fn(&Value) -> Response {
    move |_| Response {
        gap: gap.clone(),
        ..Response::new(200, &[("content-type", STREAM)], events)
    }
}

/// `envelope` gives the members beside the result, from the request's id.
fn greeting_in(media_type: &'static str, envelope: fn(&Value) -> Value) -> Site {
    server().on_method("initialize", move |message| {
        let reply = with(envelope(&message["id"]), "/result", handshake());
        let body =
            if media_type == STREAM { format!("data: {reply}\n\n") } else { reply.to_string() };
        Response::new(200, &[("content-type", media_type)], body)
    })
}

fn paged(next: fn(u64) -> Option<u64>) -> Site {
    server().on_method("tools/list", move |message| {
        let page = message["params"]["cursor"].as_str().map_or(0, |cursor| cursor.parse().unwrap());
        let listed = json!({"tools": [tool(&format!("find_{page}"), "")]});
        result(message, with(listed, "/nextCursor", json!(next(page).map(|next| next.to_string()))))
    })
}

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    let greets = |pointer, value| server().giving("initialize", with(handshake(), pointer, value));
    let status = |method, status| server().on_method(method, move |_| Response::new(status, &[], ""));
    let notes = json!({"uri": "shop://hours", "name": "hours", "description": "When we open.", "mimeType": "text/plain", "text": "9 to 5"});
    let holding = |pointer, value| server().with_resources(&[with(notes.clone(), pointer, value)]);
    let noisy = ": hi\n\nid: 0\ndata:\n\ndata: {\"jsonrpc\": \"2.0\", \"method\": \"notifications/message\"}\n\ndata: {\"jsonrpc\": \"2.0\",\r\ndata: \"id\": 4, \"result\": {\"tools\": [{\"name\": \"a\", \"inputSchema\": {\"type\": \"object\"}}]}}";
    let api = json!({"openapi": "3.1.0", "info": {"title": "Lamps", "version": "1"}, "paths": {"/lamps": {"get": {}}}});
    let listing = |pointer, value| stateless().giving("tools/list", with(complete(json!({"tools": [find_lamps()]})), pointer, value));
    let taking = |properties| listing("/tools/0/inputSchema/properties", properties);
    let header = |name, kind| json!({"type": kind, "description": "Where.", "x-mcp-header": name});
    vec![
        Case("mcp-tools", Fail, listing("/resultType", Value::Null)),
        Case("mcp-tools", Fail, listing("/ttlMs", json!(-1))),
        Case("mcp-tools", Fail, listing("/cacheScope", Value::Null)),
        Case("mcp-tools", Fail, server().giving("tools/list", json!({"tools": [find_lamps()], "nextCursor": null}))),
        Case("mcp-tools", Fail, server().with_tools(&[find_lamps(), json!({"name": "bare"})])),
        Case("mcp-tool-descriptions", Pass, listing("/resultType", Value::Null)),
        Case("mcp-tool-schemas", Pass, taking(json!({"region": header("Region", "string")}))),
        Case("mcp-tool-schemas", Fail, taking(json!({"region": header("The Region", "string")}))),
        Case("mcp-tool-schemas", Fail, taking(json!({"region": header("Region", "number")}))),
        Case("mcp-tool-schemas", Fail, taking(json!({"a": header("Region", "string"), "b": header("region", "integer")}))),
        Case("mcp-tool-schemas", Fail, taking(json!({"all": {"type": "array", "description": "All.", "items": header("Region", "string")}}))),
        Case("mcp-tool-schemas", Pass, server().with_tools(&[with(find_lamps(), "/inputSchema/properties/query", header("The Region", "string"))])),
        Case("mcp-server", Fail, greets("/capabilities/tools", json!(true))),
        Case("mcp-server", Pass, server()),
        Case("mcp-server", Pass, stateless()),
        Case("mcp-server", Pass, status("server/discover", 403)),
        Case("mcp-server", Pass, status("server/discover", 401)),
        Case("mcp-server", Fail, Site::new().with_card(card("/mcp"))),
        Case("mcp-server", Fail, server().on_method("initialize", |message| error(message, -32603))),
        Case("mcp-server", Fail, server().giving("initialize", json!("ok"))),
        Case("mcp-server", Fail, Site::new().file("/openapi.json", JSON, api.to_string())),
        Case("mcp-server", Fail, greeting_in("text/plain", |id| json!({"jsonrpc": "2.0", "id": id}))),
        Case("mcp-server", Fail, greeting_in(JSON, |_| json!({"jsonrpc": "2.0", "id": "x"}))),
        Case("mcp-server", Fail, greeting_in(STREAM, |_| json!({"jsonrpc": "2.0", "id": 1}))),
        Case("mcp-server", Fail, greeting_in(JSON, |id| json!({"id": id}))),
        Case("mcp-server", Pass, greeting_in(JSON, |id| json!({"jsonrpc": "2.0", "id": id.to_string()}))),
        Case("mcp-server", Fail, greets("/protocolVersion", json!("1.0"))),
        Case("mcp-server", Fail, greets("/protocolVersion", json!("2025-01-01"))),
        Case("mcp-server", Fail, greets("/serverInfo/version", json!(1))),
        Case("mcp-server", Fail, greets("/capabilities", json!([]))),
        Case("mcp-transport", Unmeasured, greets("/protocolVersion", json!("1.0"))),
        Case("mcp-server", Partial, server().with_card(card("/old"))),
        Case("mcp-server", Partial, Site::new().with_card(card("https://{tenant}.shop.example/mcp"))),
        Case("mcp-server", Unmeasured, status("initialize", 503)),
        Case("mcp-server", Unmeasured, Site::new().with_card(card("https://shop.example:8443/mcp"))),
        Case("mcp-server", Unmeasured, server().on_method("initialize", streaming(": hi\n\n", Some(Gap::Cut)))),
        Case("mcp-server", NotApplicable, Site::new()),
        Case("mcp-server", NotApplicable, Site::new().file("/mcp", JSON, r#"{"result": "Master of City Planning"}"#)),
        Case("mcp-transport", Pass, server()),
        Case("mcp-transport", Pass, stateless()),
        Case("mcp-transport", Pass, server_at(legacy("/messages?session=1"), "/mcp").reply("/mcp", 405, &[], "")),
        Case("mcp-transport", Pass, server().with_card(with(card("/mcp"), "/remotes/0/type", json!("sse")))),
        Case("mcp-transport", Fail, legacy("/messages?session=1")),
        Case("mcp-identity", Pass, server()),
        Case("mcp-identity", Pass, stateless()),
        Case("mcp-identity", Partial, greets("/instructions", json!(" "))),
        Case("mcp-identity", Partial, greets("/serverInfo/name", json!("FastMCP"))),
        Case("mcp-identity", Fail, greets("/serverInfo", Value::Null)),
        Case("mcp-identity", Unmeasured, Site::new().with_card(card("/mcp"))),
        Case("mcp-errors", Pass, server()),
        Case("mcp-errors", Pass, stateless()),
        Case("mcp-errors", Partial, server().on_method(BAD, |message| error(message, -32603))),
        Case("mcp-errors", Partial, server().on_method(BAD, |_| error(&Value::Null, -32601))),
        Case("mcp-errors", Fail, server().giving(BAD, json!({"error": {"code": -32601}}))),
        Case("mcp-errors", Fail, status(BAD, 500)),
        Case("mcp-errors", Unmeasured, status(BAD, 403)),
        Case("mcp-tools", Pass, stateless()),
        Case("mcp-tools", Pass, legacy("/messages?session=1")),
        Case("mcp-tools", Pass, server().on_method("tools/list", streaming(noisy, None))),
        Case("mcp-tools", Pass, server().giving("tools/list", json!({"tools": [find_lamps()], "nextCursor": ""}))),
        Case("mcp-tools", Partial, greets("/capabilities", json!([]))),
        Case("mcp-tools", Fail, server().with_tools(&[])),
        Case("mcp-tools", Fail, server().giving("tools/list", json!([find_lamps()]))),
        Case("mcp-tools", Fail, server().on_method("tools/list", streaming(": bye\n\n", None))),
        Case("mcp-tools", Unmeasured, server().on_method("tools/list", streaming(": hi\n\n", Some(Gap::Cut)))),
        Case("mcp-tools", Unmeasured, status("tools/list", 401)),
        Case("mcp-tools", NotApplicable, holding("/size", json!(6)).with_tools(&[])),
        Case("mcp-resources", Pass, holding("/size", json!(6))),
        Case("mcp-resources", Pass, server().with_resources(&[]).giving("resources/templates/list", json!({"resourceTemplates": [{"uriTemplate": "shop://{id}", "name": "lamp"}]}))),
        Case("mcp-resources", Fail, holding("/name", Value::Null)),
        Case("mcp-resources", Fail, greets("/capabilities/resources", json!({}))),
        Case("mcp-resources", NotApplicable, server()),
        Case("mcp-resources", NotApplicable, server().with_resources(&[])),
        Case("mcp-resource-quality", Pass, holding("/size", json!(6))),
        Case("mcp-resource-quality", Partial, holding("/description", Value::Null)),
        Case("mcp-resource-quality", Fail, holding("/text", json!(" "))),
        Case("mcp-resource-quality", Fail, holding("/mimeType", json!(JSON))),
        Case("mcp-resource-quality", Unmeasured, holding("/size", json!(1 << 30))),
    ]
}

#[test]
fn a_list_is_followed_to_its_end_or_left_with_the_reason() {
    type Next = fn(u64) -> Option<u64>;
    let lists: [(Next, _, _); 3] = [
        (|page| (page < 2).then_some(page + 1), Pass, "3 tools in 3 pages"),
        (|_| Some(1), Partial, "1 tool, and then `tools/list` gives a cursor that it gave before"),
        (|page| Some(page + 1), Partial, "has not ended after 40 pages"),
    ];
    for (next, result, words) in lists {
        let report = paged(next).report();
        let listing = report.check("mcp-tools").unwrap();
        assert!(listing.result == result && listing.reason.contains(words), "{listing:?}");
        assert_eq!(
            ["mcp-errors", "mcp-tool-names"].map(|id| report.check(id).unwrap().result),
            [Pass; 2]
        );
    }
}

#[test]
fn messages_go_only_to_the_origin_of_a_legacy_stream() {
    assert!(legacy("https://other.example/messages").posted_to().iter().all(|path| path == "/sse"));
}

#[test]
fn an_older_revision_is_asked_for_when_the_server_offers_no_other() {
    let unsupported = json!({"code": -32022, "data": {"supported": ["2025-03-26", "2025-06-18"]}});
    let site = server().on_method("server/discover", move |message| {
        rpc(400, message, "error", unsupported.clone())
    });
    site.report();
    let asked = site.asked.lock().unwrap();
    let initialize = asked.iter().map(message).find(|message| message["method"] == "initialize");
    assert_eq!(initialize.unwrap()["params"]["protocolVersion"], "2025-06-18");
}

#[test]
fn whatever_json_a_server_gives_no_check_crashes_and_no_tool_is_called() {
    let odd = [
        json!(null),
        json!(7),
        json!("x"),
        json!([]),
        json!([null, 7, "x", [], {}]),
        json!({"ui": 7, "type": "object", "properties": 7}),
    ];
    for value in odd {
        let keys = [
            "name",
            "uri",
            "description",
            "inputSchema",
            "annotations",
            "_meta",
            "mimeType",
            "text",
            "blob",
        ];
        let entry: Value = keys.iter().map(|key| (*key, value.clone())).collect();
        let view = with(with(entry.clone(), "/uri", json!("ui://é")), "/text", json!("<p>é"));
        let entries = [value.clone(), entry, view];
        for site in [
            server().with_tools(&entries).with_resources(&entries),
            server().giving("tools/list", value.clone()).giving("server/discover", value.clone()),
        ] {
            assert!(
                site.report().checks.iter().all(|check| !check.reason.contains("crashed")),
                "{value}"
            );
            assert!(
                site.asked
                    .lock()
                    .unwrap()
                    .iter()
                    .all(|request| !request.body.contains("tools/call"))
            );
        }
    }
}

#[test]
fn a_rough_server_costs_nothing_in_readiness() {
    let rough = server()
        .giving("initialize", json!({"protocolVersion": "2025-06-18"}))
        .with_tools(&[json!({"name": "do it"})]);
    assert!(rough.rubric("readiness").score >= Site::new().rubric("readiness").score);
}
