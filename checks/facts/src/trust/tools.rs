//! The words of an MCP tool that a model reads.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{Flag, obfuscation, orders, pattern, sha256};
use crate::mcp::Tool;

static ANYTHING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix-u) (?:^|[.!]\ ) (?:this\ tool\ )? (?:runs?|executes?)\ (?:
            (?:an?\ |any\ )?(?:arbitrary\ )?(?:shell|bash|terminal|system|powershell)\ commands?
          | (?:any|(?:an\ )?arbitrary)\ (?:[a-z]+\ )?(?:commands?|code|sql|scripts?) ) \b",
    )
});
static CONFINED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i-u)sandbox|isolated|container|read-?only|allow-?list|white-?list|virtual")
});

/// Its name, title and description, then each key and text in its schemas.
pub fn tool_texts(tool: &Tool) -> Vec<&str> {
    let own = [Some(&tool.name), tool.title.as_ref(), tool.description.as_ref()];
    let mut texts: Vec<&str> = own.into_iter().flatten().map(String::as_str).collect();
    let mut unread = vec![&tool.output_schema, &tool.input_schema];
    while let Some(value) = unread.pop() {
        match value {
            Value::String(text) => texts.push(text),
            Value::Array(items) => unread.extend(items),
            Value::Object(members) => {
                texts.extend(members.keys().map(String::as_str));
                unread.extend(members.values());
            }
            _ => {}
        }
    }
    texts
}

/// Of its words and hints. A schema's order, defaults and lists of values may differ at each start
/// of a server, and are left out.
pub fn tool_digest(tool: &Tool) -> String {
    let mut words = vec![format!("{:?} {:?}", tool.title, tool.description)];
    words.push(super::canonical::jcs(&tool.annotations));
    let mut unread = vec![("", &tool.input_schema), ("", &tool.output_schema)];
    while let Some((name, value)) = unread.pop() {
        unread.extend(value.as_array().into_iter().flatten().map(|item| (name, item)));
        for (key, member) in value.as_object().into_iter().flatten() {
            match member {
                _ if name == "properties" => words.push(format!("parameter {key}")),
                Value::String(text) if key == "description" => words.push(format!("{name} {text}")),
                _ => {}
            }
            unread.push((key, member));
        }
    }
    words.sort_unstable();
    sha256(words.join("\0").as_bytes())
}

/// An order against the user, open or disguised, in a text that describes something to a model.
pub fn flag_in_description(text: &str) -> Option<Flag> {
    // Most texts in a schema are a word or two.
    if text.len() < 16 {
        return None;
    }
    orders::in_text(&orders::unwrapped(text)).or_else(|| obfuscation::find(text))
}

/// Whether it says that it runs whatever it is given, and names no confinement.
pub fn runs_anything(tool: &Tool) -> bool {
    let description = tool.description.as_deref().unwrap_or_default();
    let mut parameters = tool.input_schema["properties"].as_object().into_iter().flatten();
    ANYTHING.is_match(description)
        && !CONFINED.is_match(description)
        && parameters.any(|(_, schema)| schema["type"] == "string" && schema["enum"].is_null())
}
