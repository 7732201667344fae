use std::collections::HashMap;

use crawlsight_survey::mcp::Server;

use super::verdicts::{Remark, each_server, each_tool, quoted};
use super::words::{is_among, words};
use crate::{Check, Context, Judged, Run};

pub const CHECK: Check = Check {
    id: "mcp-tool-names",
    revision: 1,
    title: "MCP tool names are valid, consistent and telling",
    why: "Clients refuse some names, and a model cannot choose by a name that says nothing.",
    fails: "The tools are named `tool1` and `do it`.",
    passes: "The tools are named `search_orders` and `cancel_order`.",
    fix: "Give each tool its own name of up to 128 letters, digits, `_`, `-` and `.`, in one style, that says what it does: `search_orders`. Whether a name is telling is a heuristic, which knows only English stock words.",
    spec: "https://modelcontextprotocol.io/specification/2025-11-25/server/tools#tool-names",
    draft: false,
    run: Run::Site(|survey, context| each_server(survey, context, |server| judge(server, context))),
};

const STOCK_WORDS: &str = "tool tools do it my the run go call action handle handler process function func fn method op thing things stuff data misc util helper main test temp tmp foo bar baz";
const MAX_NAME: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Snake,
    Kebab,
    Camel,
}

fn judge(server: &Server, context: &Context) -> Judged {
    let names = || server.tools().iter().map(|tool| tool.name.as_str());
    let mut uses: HashMap<&str, usize> = HashMap::new();
    names().for_each(|name| *uses.entry(name).or_default() += 1);
    let usual = [Style::Camel, Style::Kebab, Style::Snake]
        .into_iter()
        .max_by_key(|style| names().filter(|name| fits(name, *style)).count());
    each_tool(server, context, "are well named", |tool| {
        let (name, shown) = (tool.name.as_str(), quoted(&tool.name));
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte);
        Some(match name {
            "" => Remark::Fault("one has no name".into()),
            _ if name.len() > MAX_NAME => {
                Remark::Fault(format!("{shown} is longer than {MAX_NAME} characters"))
            }
            _ if !name.bytes().all(is_allowed) => {
                Remark::Fault(format!("{shown} has a character that clients refuse"))
            }
            _ if uses.get(name) > Some(&1) => {
                Remark::Fault(format!("{shown} names more than one tool"))
            }
            _ if !is_telling(name) => Remark::Fault(format!("{shown} does not say what it does")),
            _ if usual.is_some_and(|style| !fits(name, style)) => {
                Remark::Flaw(format!("{shown} is in another style than the rest"))
            }
            _ => return None,
        })
    })
}

/// One word fits any style. A prefix such as `shop_` in `shop_findLamp` may be set off in another way.
fn fits(name: &str, style: Style) -> bool {
    let turns = name
        .as_bytes()
        .windows(2)
        .any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    let (underscores, hyphens) = (name.contains('_'), name.contains('-'));
    match style {
        Style::Snake => !turns && (underscores || !hyphens),
        Style::Kebab => !turns && (hyphens || !underscores),
        Style::Camel => turns || !underscores && !hyphens,
    }
}

fn is_telling(name: &str) -> bool {
    let words = words(name);
    let mut bare = words.iter().map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit()));
    bare.any(|word| word.len() > 1 && !is_among(word, STOCK_WORDS))
}
