//! The YAML or TOML block at the top of a Markdown file.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::page::yaml;
use crate::text::excerpt;

const MAX_BYTES: usize = 64 * 1024;
const MAX_VALUE_CHARS: usize = 300;

/// The top-level keys that have a value, in lower case. Values are safe to show.
pub type FrontMatter = BTreeMap<String, String>;

/// The fence (`---` for YAML, `+++` for TOML), the block inside it, and the text that follows.
pub fn locate(text: &str) -> Option<(&str, &str, &str)> {
    let (first, rest) = text.trim_start().split_once('\n')?;
    let fence = ["---", "+++"].into_iter().find(|fence| *fence == first.trim_end())?;
    let (block, body) = rest.split_once(&format!("\n{fence}"))?;
    // A document may also start with a rule.
    let first = block.lines().find(|line| !line.trim().is_empty() && !line.starts_with('#'))?;
    let (key, _) = first.split_once([':', '='])?;
    (!key.trim().contains(' ')).then_some((fence, block, body))
}

/// The block, or why it does not parse, and the text that follows it.
pub fn split(text: &str) -> Option<(Result<FrontMatter, String>, &str)> {
    let (fence, block, body) = locate(text).filter(|(_, block, _)| block.len() <= MAX_BYTES)?;
    let entries = if fence == "+++" { of_toml(block) } else { of_yaml(block) };
    let shown = |(key, value): (String, String)| {
        let value = excerpt(&value, MAX_VALUE_CHARS);
        (!value.is_empty()).then(|| (key.to_lowercase(), value))
    };
    Some((entries.map(|entries| entries.into_iter().filter_map(shown).collect()), body))
}

fn of_yaml(block: &str) -> Result<Vec<(String, String)>, String> {
    let Value::Object(entries) = yaml::parse(block)? else {
        return Err("it is not a list of keys and values".into());
    };
    let text = |value| match value {
        Value::Null => String::new(),
        Value::String(text) => text,
        other => other.to_string(),
    };
    Ok(entries.into_iter().map(|(key, value)| (key, text(value))).collect())
}

fn of_toml(block: &str) -> Result<Vec<(String, String)>, String> {
    let entries =
        block.parse::<toml::Table>().map_err(|error| excerpt(error.message(), MAX_VALUE_CHARS))?;
    let text = |value| match value {
        toml::Value::String(text) => text,
        other => other.to_string(),
    };
    Ok(entries.into_iter().map(|(key, value)| (key, text(value))).collect())
}
