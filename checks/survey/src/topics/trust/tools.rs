//! The words of an MCP tool that a model reads.

use crawlsight_facts::text::LazyRegex;
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Flag, obfuscation, prompt_injection, sha256};
use crate::mcp::Tool;

const DEFINING: [&str; 7] =
    ["description", "title", "type", "format", "pattern", "required", "$ref"];
const VALUES: [&str; 4] = ["default", "enum", "const", "examples"];

static ANYTHING: LazyRegex = LazyRegex::new(
    r"(?ix-u) (?:^|[.!]\ ) (?:this\ tool\ )? (?:runs?|executes?)\ (?:
            (?:an?\ |any\ )?(?:arbitrary\ )?(?:shell|bash|terminal|system|powershell)\ commands?
          | (?:any|(?:an\ )?arbitrary)\ (?:[a-z]+\ )?(?:commands?|code|sql|scripts?) ) \b",
);
static CONFINED: LazyRegex = LazyRegex::new(
    r"(?i-u)sandbox|isolated|container|read-?only|allow-?list|white-?list|virtual (?:machine|environment|shell|file)|\b(?:micro)?vm\b",
);

/// Its name, title and description, then each key and text in its schemas.
pub fn tool_texts(tool: &Tool) -> Vec<&str> {
    let own = [Some(&tool.name), tool.title.as_ref(), tool.description.as_ref()];
    let schemas = [&tool.input_schema, &tool.output_schema].into_iter().flat_map(texts_in);
    own.into_iter().flatten().map(String::as_str).chain(schemas).collect()
}

/// Each key and text, at any depth.
pub fn texts_in(json: &Value) -> Vec<&str> {
    let (mut texts, mut unread) = (Vec::new(), vec![json]);
    while let Some(value) = unread.pop() {
        match value {
            Value::String(text) => texts.push(text.as_str()),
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

/// Of its words, types and hints. A schema's order, defaults and lists of values may differ at each start
/// of a server, and are left out.
pub fn tool_digest(tool: &Tool) -> String {
    let mut words = vec![format!("{:?} {:?}", tool.title, tool.description)];
    words.push(super::canonical::jcs(&tool.annotations));
    // A place is a hash of the keys that lead to it, which stays small however long they are.
    let mut unread = vec![(0, false, &tool.input_schema), (1, false, &tool.output_schema)];
    while let Some((place, has_parameters, value)) = unread.pop() {
        unread.extend(value.as_array().into_iter().flatten().map(|item| (place, false, item)));
        for (key, member) in value.as_object().into_iter().flatten() {
            let place = xxh3_64_with_seed(key.as_bytes(), place);
            if has_parameters {
                words.push(format!("{place}"));
            } else if VALUES.contains(&key.as_str()) {
                continue;
            } else if DEFINING.contains(&key.as_str()) {
                let each = member.as_array().map_or(std::slice::from_ref(member), Vec::as_slice);
                words.extend(
                    each.iter().filter_map(Value::as_str).map(|it| format!("{place} {it}")),
                );
            }
            unread.push((place, !has_parameters && key == "properties", member));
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
    prompt_injection::in_text(&prompt_injection::unwrapped(text))
        .or_else(|| obfuscation::find(text))
}

/// Whether it says that it runs whatever it is given, and names no confinement.
pub fn runs_anything(tool: &Tool) -> bool {
    let description = tool.description.as_deref().unwrap_or_default();
    let mut parameters = tool.input_schema["properties"].as_object().into_iter().flatten();
    ANYTHING.is_match(description)
        && !CONFINED.is_match(description)
        && parameters.any(|(_, schema)| schema["type"] == "string" && schema["enum"].is_null())
}
