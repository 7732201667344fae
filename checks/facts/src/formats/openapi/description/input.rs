//! How much an agent must fill in to call an operation.

use serde_json::Value;

use super::reader::{Reader, Unresolved, is_set};

/// Past these an input is too much by any measure, and is not walked further.
const MAX_FIELDS: usize = 500;
const MAX_DEPTH: usize = 16;

/// Over the parameters and the body together.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Input {
    /// At every level, less those that are read-only. Counting stops at 500.
    pub fields: usize,
    /// How many objects deep it goes. Counting stops at 16.
    pub depth: usize,
    /// The most that one `oneOf` or `anyOf` offers. Counting stops at 32.
    pub alternatives: usize,
    /// Whether a schema holds itself.
    pub is_recursive: bool,
    pub unresolved: Option<Unresolved>,
}

pub(super) fn measure<'a>(reader: &Reader<'a>, schema: &'a Value, input: &mut Input) {
    walk(reader, schema, 0, &mut Vec::new(), input);
}

/// `above` holds the schemas whose properties or items are being walked.
fn walk<'a>(
    reader: &Reader<'a>,
    schema: &'a Value,
    depth: usize,
    above: &mut Vec<&'a Value>,
    input: &mut Input,
) {
    let mut parts = reader.parts(schema);
    input.alternatives = input.alternatives.max(parts.alternatives);
    input.unresolved = input.unresolved.take().or(parts.unresolved.take());
    let holders = parts.schemas.iter().filter(|it| {
        ["properties", "items", "prefixItems"].iter().any(|key| it.get(key).is_some())
            || it["additionalProperties"].is_object()
    });
    for &holder in holders {
        if above.iter().any(|it| std::ptr::eq(*it, holder)) {
            input.is_recursive = true;
            continue;
        }
        if depth >= MAX_DEPTH || above.len() >= 2 * MAX_DEPTH {
            input.depth = MAX_DEPTH;
            return;
        }
        above.push(holder);
        for (_, property) in super::members(&holder["properties"]) {
            if input.fields >= MAX_FIELDS || !reader.spend(1) {
                break;
            }
            if !is_set(&property["readOnly"]) {
                input.fields += 1;
                input.depth = input.depth.max(depth + 1);
                walk(reader, property, depth + 1, above, input);
            }
        }
        for (key, deeper) in [("items", 0), ("additionalProperties", 1)] {
            if holder[key].is_object() && input.fields < MAX_FIELDS {
                walk(reader, &holder[key], depth + deeper, above, input);
            }
        }
        above.pop();
    }
}
