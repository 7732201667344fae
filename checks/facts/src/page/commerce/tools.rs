//! WebMCP tools: those that forms declare, and those that script text gives away.

use super::Form;
use crate::text::{LazyRegex, excerpt};

const MAX_TOOLS: usize = 100;
/// How far after a call its tool's name and description are looked for.
const WINDOW_BYTES: usize = 4096;

static CALL: LazyRegex = LazyRegex::new(r"\.\s*(registerTool|provideContext)\s*(?:\?\.)?\(");
static FIELD: LazyRegex = LazyRegex::new(
    r#"[{,]\s*["']?(name|description|inputSchema|execute)["']?\s*:\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|`([^`]*)`)?"#,
);
static CURRENT_ENTRY: LazyRegex =
    LazyRegex::new(r#"document\s*\??\.\s*modelContext|["']modelContext["']\s*in\s+document"#);
static READ_ONLY: LazyRegex = LazyRegex::new(r#"readOnlyHint["']?\s*:\s*(?:true|!0)"#);

/// A call that registers a tool, as far as a script's text shows it. The script is not run.
#[derive(Clone, Debug, Default)]
pub struct ScriptTool {
    /// None unless it is a literal.
    pub name: Option<String>,
    pub description: Option<String>,
    pub read_only: bool,
    /// The part of an older draft that it relies on.
    pub retired: Option<&'static str>,
}

#[derive(Clone, Copy, Debug)]
pub enum Tool<'a> {
    Form(&'a Form),
    Script(&'a ScriptTool),
}

impl<'a> Tool<'a> {
    pub fn name(self) -> Option<&'a str> {
        match self {
            Self::Form(form) => form.tool_name.as_deref(),
            Self::Script(script) => script.name.as_deref(),
        }
    }

    pub fn description(self) -> Option<&'a str> {
        match self {
            Self::Form(form) => form.tool_description.as_deref(),
            Self::Script(script) => script.description.as_deref(),
        }
    }

    /// The words of its name in lower case, however they are joined.
    pub fn words(self) -> Vec<String> {
        let mut spaced = String::new();
        let mut after_lower = false;
        for character in self.name().unwrap_or_default().chars() {
            spaced.extend((after_lower && character.is_uppercase()).then_some(' '));
            spaced.extend(character.to_lowercase());
            after_lower = character.is_lowercase();
        }
        let words = spaced.split(|c: char| !c.is_alphanumeric());
        words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
    }
}

pub fn in_script(script: &str) -> Vec<ScriptTool> {
    if !script.contains("modelContext") {
        return Vec::new();
    }
    let is_current = CURRENT_ENTRY.is_match(script) || !script.contains("navigator");
    let calls: Vec<_> = CALL.find_iter(script).take(MAX_TOOLS).collect();
    let ends = calls.iter().skip(1).map(|call| call.start()).chain([script.len()]);
    let tools = calls.iter().zip(ends).map(|(call, end)| {
        let end = script.floor_char_boundary(end.min(call.end() + WINDOW_BYTES));
        let retired = match call.as_str().contains("provideContext") {
            true => Some("provideContext"),
            false => (!is_current).then_some("navigator.modelContext"),
        };
        ScriptTool { retired, ..described(script.get(call.end()..end).unwrap_or_default()) }
    });
    tools.collect()
}

fn described(arguments: &str) -> ScriptTool {
    let mut tool = ScriptTool::default();
    if !arguments.trim_start().starts_with('{') {
        return tool;
    }
    tool.read_only = READ_ONLY.is_match(arguments);
    for field in FIELD.captures_iter(arguments) {
        let literal = (2..=4).find_map(|group| field.get(group));
        let slot = match &field[1] {
            "name" => &mut tool.name,
            "description" => &mut tool.description,
            // Past these, a name or description is a parameter's.
            _ => break,
        };
        *slot = slot.take().or(literal.map(|text| excerpt(text.as_str(), 500)));
    }
    tool
}
