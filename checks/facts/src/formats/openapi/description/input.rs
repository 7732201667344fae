//! How much an agent must fill in to call an operation.

use serde_json::Value;

use super::resolver::{Resolver, Unresolved, is_set};
use super::shape::Parts;

/// Past these an input is too much by any measure, and is not walked further.
const MAX_FIELDS: usize = 500;
const MAX_DEPTH: usize = 16;

/// Over the parameters and the body together.
#[derive(Clone, Debug, Default)]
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

impl Input {
    pub(super) fn add<'a>(&mut self, resolver: &Resolver<'a>, schema: &'a Value) {
        self.walk(resolver, schema, 0, &mut Vec::new());
    }

    /// `above` holds the schemas whose properties or items are being walked.
    fn walk<'a>(
        &mut self,
        resolver: &Resolver<'a>,
        schema: &'a Value,
        depth: usize,
        above: &mut Vec<&'a Value>,
    ) {
        let mut parts = Parts::of(resolver, schema);
        self.alternatives = self.alternatives.max(parts.alternatives);
        self.unresolved = self.unresolved.take().or(parts.unresolved.take());
        let holders = parts.schemas.iter().filter(|it| {
            ["properties", "items", "prefixItems"].iter().any(|key| it.get(key).is_some())
                || it["additionalProperties"].is_object()
        });
        for &holder in holders {
            if above.iter().any(|it| std::ptr::eq(*it, holder)) {
                self.is_recursive = true;
                continue;
            }
            if depth >= MAX_DEPTH || above.len() >= 2 * MAX_DEPTH {
                self.depth = MAX_DEPTH;
                return;
            }
            above.push(holder);
            for (_, property) in super::members(&holder["properties"]) {
                if self.fields >= MAX_FIELDS || !resolver.spend(1) {
                    break;
                }
                if !is_set(&property["readOnly"]) {
                    self.fields += 1;
                    self.depth = self.depth.max(depth + 1);
                    self.walk(resolver, property, depth + 1, above);
                }
            }
            for (key, deeper) in [("items", 0), ("additionalProperties", 1)] {
                if holder[key].is_object() && self.fields < MAX_FIELDS {
                    self.walk(resolver, &holder[key], depth + deeper, above);
                }
            }
            above.pop();
        }
    }
}
