use crawlsight_catalog::Mark::{Fail, Partial, Pass, Unmeasured};
use serde_json::{Value, json};

use super::mock::*;
use crate::protocols::samples::with;
use crate::site::{Case, Response};

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    let one = |name, description| server().with_tools(&[tool(name, description)]);
    let beside = |name, description| server().with_tools(&[find_lamps(), tool(name, description)]);
    let named = |names: &[&str]| server().with_tools(&names.iter().map(|name| tool(name, "")).collect::<Vec<_>>());
    let changed = |pointer, value| server().with_tools(&[with(find_lamps(), pointer, value)]);
    let taking = |parameter| changed("/inputSchema/properties/query", parameter);
    let recursive = json!({"type": "object", "properties": {"filter": {"anyOf": [{"$ref": "#/$defs/F"}, {"type": "null"}]}},
        "$defs": {"F": {"description": "A filter.", "type": "object", "properties": {"not": {"$ref": "#/$defs/F"}}}}});
    let doubling: Value = (0..40).map(|nth| (format!("d{nth}"), json!({"allOf": vec![json!({"$ref": format!("#/$defs/d{}", (nth + 1) % 40)}); 50]}))).collect();
    let explosive = json!({"type": "object", "properties": {"a": {"$ref": "#/$defs/d0", "description": "All."}}, "$defs": doubling});
    vec![
        Case("mcp-tool-descriptions", Pass, server()),
        Case("mcp-tool-descriptions", Pass, one("add_todo", "Adds a todo to the signed-in shopper's list.")),
        Case("mcp-tool-descriptions", Pass, one("find_lamps", "按价格查找台灯")),
        Case("mcp-tool-descriptions", Partial, one("find_lamps", "Finds lamps quickly.")),
        Case("mcp-tool-descriptions", Fail, changed("/description", Value::Null)),
        Case("mcp-tool-descriptions", Fail, one("findLamps", "Use this tool to find a lamp. This is the find lamps tool.")),
        Case("mcp-tool-descriptions", Fail, one("find_lamps", "TODO: add description")),
        Case("mcp-tool-descriptions", Fail, beside("find_bulbs", "Gives the price and stock of each lamp that matches.")),
        Case("mcp-tool-descriptions", Unmeasured, server().on_method("tools/list", |message| error(message, -32603))),
        Case("mcp-tool-schemas", Pass, server()),
        Case("mcp-tool-schemas", Pass, changed("/inputSchema", json!({"type": "object"}))),
        Case("mcp-tool-schemas", Pass, changed("/inputSchema", recursive)),
        Case("mcp-tool-schemas", Pass, changed("/inputSchema", explosive)),
        Case("mcp-tool-schemas", Pass, taking(json!({"enum": ["a"], "description": "Which."}))),
        Case("mcp-tool-schemas", Partial, taking(json!({"type": "object", "properties": {"description": {"type": "string"}}}))),
        Case("mcp-tool-schemas", Fail, changed("/inputSchema", Value::Null)),
        Case("mcp-tool-schemas", Fail, changed("/inputSchema/required", json!(["colour"]))),
        Case("mcp-tool-schemas", Fail, taking(json!({"description": "Its type is string."}))),
        Case("mcp-tool-schemas", Fail, taking(json!({"type": "array", "items": {"type": "str"}, "description": "Some."}))),
        Case("mcp-tool-schemas", Fail, taking(json!({"$ref": "#/$defs/Gone"}))),
        Case("mcp-tool-schemas", Fail, taking(json!({"$ref": "https://shop.example/query.json"}))),
        Case("mcp-tool-names", Pass, named(&["search", "fetch", "run_test_suite", "shop.find_lamps"])),
        Case("mcp-tool-names", Pass, named(&["shop_findLamps", "shop_listOrders"])),
        Case("mcp-tool-names", Partial, named(&["find_lamps", "list_orders", "getOrder"])),
        Case("mcp-tool-names", Fail, named(&["find lamps"])),
        Case("mcp-tool-names", Fail, named(&["find", "find"])),
        Case("mcp-tool-names", Fail, named(&["do_stuff", "tool2"])),
        Case("mcp-tool-annotations", Pass, named(&["list_deleted_orders", "cancel_policy"])),
        Case("mcp-tool-annotations", Pass, changed("/annotations", json!({"destructiveHint": false}))),
        Case("mcp-tool-annotations", Fail, changed("/annotations", json!({"title": "Read-only search"}))),
        Case("mcp-tool-annotations", Fail, changed("/annotations/readOnlyHint", json!("true"))),
        Case("mcp-tool-annotations", Fail, named(&["deleteOrder"])),
        Case("mcp-tool-annotations", Fail, named(&["orders_delete"])),
        Case("mcp-tool-annotations", Fail, named(&["github_delete_repo"])),
        Case("mcp-tool-annotations", Fail, named(&["create_order"])),
        Case("mcp-tool-annotations", Fail, named(&["send_email"])),
        Case("mcp-tool-annotations", Fail, named(&["shop.issues.create"])),
        Case("mcp-tool-annotations", Pass, named(&["add", "create_chart", "order_update", "s3_get_delete_marker", "how_to_cancel", "post_search"])),
        Case("mcp-coverage", Pass, beside("searchDocs", "")),
        Case("mcp-coverage", Pass, beside("ask", "Searches the help center for an answer.")),
        Case("mcp-coverage", Pass, server().with_resources(&[json!({"uri": "docs://wiring", "name": "wiring"})])),
        Case("mcp-coverage", Partial, beside("get_order", "Gets an order. See the documentation for its fields.")),
        Case("mcp-coverage", Partial, beside("list_orders", "Lists orders, as described in the docs.")),
        Case("mcp-coverage", Partial, beside("search_google_docs", "Searches your documents.")),
        Case("mcp-coverage", Partial, one("search_docs", "")),
        Case("mcp-coverage", Fail, server().with_tools(&[])),
        Case("mcp-coverage", Unmeasured, server().on_method("tools/list", |_| Response::new(401, &[], ""))),
    ]
}
