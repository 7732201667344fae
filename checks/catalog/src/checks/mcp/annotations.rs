use crawlsight_facts::mcp::Tool;

use super::verdicts::{Remark, each_server, each_tool, quoted};
use super::words::{is_among, words};
use crate::{Check, Run};

pub const CHECK: Check = Check {
    id: "mcp-tool-annotations",
    revision: 1,
    title: "Each MCP tool says whether it changes anything",
    fix: "Give each tool `annotations` with `readOnlyHint`, and with `destructiveHint` if it writes. As a heuristic, a tool whose name opens with a verb such as `delete` may not claim to be read-only.",
    spec: "https://modelcontextprotocol.io/specification/2025-11-25/schema#toolannotations",
    draft: false,
    run: Run::Site(|survey, context| {
        each_server(survey, context, |server| {
            each_tool(server, context, "are soundly annotated", remark)
        })
    }),
};

const HINTS: [&str; 4] = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];
const DESTROYS: &str = "delete destroy erase purge wipe remove revoke cancel";
/// As in `delete_preview` or `cancel_policy`, which only read.
const ONLY_LOOKS: &str =
    "preview status policy info help check estimate history log logs options reasons dry";

fn remark(tool: &Tool) -> Option<Remark> {
    let (name, hints) = (quoted(&tool.name), &tool.annotations);
    if let Some(hint) =
        HINTS.iter().find(|hint| !hints[hint].is_null() && !hints[hint].is_boolean())
    {
        return Some(Remark::Fault(format!("`{hint}` of {name} is not true or false")));
    }
    let words = words(&tool.name);
    let destroys = words.first().is_some_and(|verb| is_among(verb, DESTROYS))
        && !words.iter().any(|word| is_among(word, ONLY_LOOKS));
    match (hints["readOnlyHint"].as_bool(), hints["destructiveHint"].as_bool()) {
        (None, None) => {
            Some(Remark::Fault(format!("{name} has neither `readOnlyHint` nor `destructiveHint`")))
        }
        (Some(true), _) if destroys => {
            Some(Remark::Fault(format!("{name} claims to be read-only")))
        }
        _ => None,
    }
}
