use crawlsight_survey::mcp::Tool;

use super::verdicts::{Remark, each_server, each_tool, quoted};
use super::words::{is_among, words};
use crate::{Check, Run};

pub const CHECK: Check = Check {
    id: "mcp-tool-annotations",
    revision: 1,
    title: "Each MCP tool says whether it changes anything",
    why: "Clients use these hints to decide when to ask a person before a call.",
    fails: "The only tool, `delete_order`, has `readOnlyHint: true`.",
    passes: "`get_order` has `readOnlyHint: true`, and `delete_order` has `destructiveHint: true`.",
    fix: "Give each tool `annotations` with `readOnlyHint`, and with `destructiveHint` if it writes. As a heuristic, a tool whose name tells of a change, as `delete_order` and `send_email` do, may not claim to be read-only.",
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
/// Before the verb, as in `get_delete_marker` or `how_to_cancel`.
const READS: &str = "get list find search read fetch show view describe explain count query lookup \
    can is has should how validate simulate suggest";
/// These change something only with one of [`RECORDS`]: `create_chart` and `add` may just compute.
const WRITES: &str = "create send submit insert publish edit modify approve add";
/// The same, but nouns too, as in `order_update`, and so verbs only before their object.
const WRITES_IF_FIRST: &str = "update post place set book pay refund upload write close merge";
const RECORDS: &str = "order email mail message sms notification invoice payment issue ticket user \
    account customer contact comment booking reservation appointment event subscription record file \
    repo repository branch task cart password profile";

fn names_a_change(name: &str) -> bool {
    let words = words(name);
    let is_record = |word: &String| {
        is_among(word, RECORDS) || word.strip_suffix('s').is_some_and(|it| is_among(it, RECORDS))
    };
    let changes = |(at, verb): (usize, &String)| {
        let (before, after) = (&words[..at], &words[at + 1..]);
        is_among(verb, DESTROYS)
            || is_among(verb, WRITES) && after.last().or(before.last()).is_some_and(is_record)
            || is_among(verb, WRITES_IF_FIRST) && after.last().is_some_and(is_record)
    };
    words.iter().take_while(|word| !is_among(word, READS)).enumerate().any(changes)
        && !words.iter().any(|word| is_among(word, ONLY_LOOKS))
}

fn remark(tool: &Tool) -> Option<Remark> {
    let (name, hints) = (quoted(&tool.name), &tool.annotations);
    if let Some(hint) =
        HINTS.iter().find(|hint| !hints[hint].is_null() && !hints[hint].is_boolean())
    {
        return Some(Remark::Fault(format!("`{hint}` of {name} is not true or false")));
    }
    match (hints["readOnlyHint"].as_bool(), hints["destructiveHint"].as_bool()) {
        (None, None) => {
            Some(Remark::Fault(format!("{name} has neither `readOnlyHint` nor `destructiveHint`")))
        }
        (Some(true), _) if names_a_change(&tool.name) => {
            Some(Remark::Fault(format!("{name} claims to be read-only")))
        }
        _ => None,
    }
}
