use std::collections::{HashMap, HashSet};

use crawlsight_survey::mcp::{Server, Tool};

use super::verdicts::{Remark, each_server, each_tool, quoted};
use super::words::{is_among, words};
use crate::{Check, Context, Judged, Run};

pub const CHECK: Check = Check {
    id: "mcp-tool-descriptions",
    revision: 1,
    title: "Each MCP tool has a description to choose it by",
    why: "A model chooses among tools by their descriptions.",
    fails: r#"The only tool, `get_order`, is described as "Get order"."#,
    passes: r#"It is described as "Returns an order's items, total and delivery date, given its number"."#,
    fix: "Say what each tool does, what it returns and when to use it, in words that no other tool has. This is a heuristic: it counts the words that a description adds to the name, and cannot tell whether they are true.",
    spec: "https://modelcontextprotocol.io/specification/2025-11-25/server/tools#tool",
    draft: false,
    run: Run::Site(|survey, context| each_server(survey, context, |server| judge(server, context))),
};

const FILLER: &str = "a an the this that it its is are be to of for and or in on by with from tool function method use used call calls does do here goes add me description todo tbd fixme placeholder";
/// Beside those of the name.
const ENOUGH_WORDS: usize = 2;

fn judge(server: &Server, context: &Context) -> Judged {
    let mut uses: HashMap<&str, usize> = HashMap::new();
    for description in server.tools().iter().filter_map(|tool| tool.description.as_deref()) {
        *uses.entry(description).or_default() += 1;
    }
    each_tool(server, context, "can be chosen by description", |tool| {
        let name = quoted(&tool.name);
        let Some(description) = tool.description.as_deref() else {
            return Some(Remark::Fault(format!("{name} has none")));
        };
        match added_words(tool, description) {
            _ if description.to_lowercase().starts_with("lorem ipsum") => {
                Some(Remark::Fault(format!("{name} has a placeholder")))
            }
            0 => Some(Remark::Fault(format!("that of {name} adds nothing to the name"))),
            _ if uses.get(description) > Some(&1) => {
                Some(Remark::Fault(format!("{name} has the same as another tool")))
            }
            1..ENOUGH_WORDS => {
                Some(Remark::Flaw(format!("that of {name} adds little to the name")))
            }
            _ => None,
        }
    })
}

fn added_words(tool: &Tool, description: &str) -> usize {
    let stem = |word: &String| word.trim_end_matches('s').trim_end_matches('e').to_owned();
    let named: HashSet<_> = words(&tool.name).iter().map(stem).collect();
    let said = words(description);
    let telling = said.iter().filter(|word| !is_among(word, FILLER)).map(stem);
    telling.filter(|word| !named.contains(word)).collect::<HashSet<_>>().len()
}
