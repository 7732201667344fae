//! JSON-LD as sites write it.

use serde_json::Value;

const MAX_WRAPPERS: usize = 16;
const OPENERS: [&str; 3] = ["<![CDATA[", "<!--", "//"];
const CLOSERS: [&str; 4] = ["]]>", "-->", "//", ";"];

pub fn parse(script: &str) -> Result<Value, String> {
    serde_json::from_str(script).or_else(|_| {
        serde_json::from_str(&escape_controls(unwrap(script))).map_err(|error| error.to_string())
    })
}

/// Takes off the CDATA and comment wrappers that XHTML templates put around scripts.
fn unwrap(script: &str) -> &str {
    let mut rest = script.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    for _ in 0..MAX_WRAPPERS {
        let inner = OPENERS
            .iter()
            .find_map(|opener| rest.strip_prefix(opener))
            .or_else(|| CLOSERS.iter().find_map(|closer| rest.strip_suffix(closer)))
            .or_else(|| Some(rest.strip_suffix("*/")?.rsplit_once("/*")?.0))
            .or_else(|| Some(rest.strip_prefix("/*")?.split_once("*/")?.1));
        match inner {
            Some(inner) => rest = inner.trim(),
            None => break,
        }
    }
    rest
}

/// Escapes the raw line breaks and tabs inside strings.
fn escape_controls(json: &str) -> String {
    let mut output = String::with_capacity(json.len());
    let (mut in_string, mut escaped) = (false, false);
    for character in json.chars() {
        match character {
            '\n' if in_string => output.push_str("\\n"),
            '\0'..='\x1f' if in_string => output.push(' '),
            _ => output.push(character),
        }
        in_string ^= character == '"' && !escaped;
        escaped = character == '\\' && !escaped;
    }
    output
}

/// The JSON parser's limit on nesting bounds the recursion.
pub fn declares_paywall(value: &Value) -> bool {
    match value {
        Value::Array(values) => values.iter().any(declares_paywall),
        Value::Object(object) => object.iter().any(|(name, value)| match value {
            Value::Bool(false) => is_not_free(name, "false"),
            Value::String(text) => is_not_free(name, text),
            nested => declares_paywall(nested),
        }),
        _ => false,
    }
}

pub fn is_not_free(property: &str, value: &str) -> bool {
    let term = |name: &str| name.rsplit([':', '/']).next().unwrap_or_default().to_lowercase();
    term(property) == "isaccessibleforfree" && term(value.trim()) == "false"
}
