//! What a schema says of a body, two levels deep.

use std::sync::Arc;

use serde_json::Value;

use super::resolver::{Resolver, Unresolved, items, members, text};
use crate::text::excerpt;
use crate::text::words::{clip, key};

const MAX_PARTS: usize = 32;
const MAX_PROPERTIES: usize = 200;
const MAX_CHOICES: usize = 16;
/// A property is kept, which costs more than a visit.
const STEPS_TO_KEEP: usize = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// The schema is empty, or an object of which nothing is said.
    #[default]
    Untyped,
    Scalar,
    Object,
    Array,
}

#[derive(Debug, Default)]
pub struct Shape {
    /// The last part of the reference that led to it, safe to show.
    pub name: Option<String>,
    pub kind: Kind,
    /// Of an array.
    pub item: Kind,
    /// Its own and its alternatives', each followed by those of the object that it holds.
    pub properties: Vec<Property>,
    /// Why some or all of it could not be read.
    pub unresolved: Option<Unresolved>,
}

#[derive(Debug)]
pub struct Property {
    /// As a [`key`].
    pub name: String,
    /// Whether it belongs to an object within the body.
    pub is_nested: bool,
    pub kind: Kind,
    /// Of an array.
    pub item: Kind,
    /// The values of its enumeration, as keys.
    pub choices: Vec<String>,
}

/// A schema and all that it is composed of.
#[derive(Default)]
pub(super) struct Parts<'a> {
    pub schemas: Vec<&'a Value>,
    /// The most alternatives that one of them offers, not counting null.
    pub alternatives: usize,
    pub unresolved: Option<Unresolved>,
}

impl Shape {
    pub(super) fn of<'a>(resolver: &Resolver<'a>, schema: &'a Value) -> Arc<Self> {
        let is_bare = schema.get("properties").is_none();
        let target = resolver.resolve(schema).ok().filter(|_| is_bare).unwrap_or(schema);
        if let Some(known) = resolver.shapes.borrow().get(&std::ptr::from_ref(target)) {
            return known.clone();
        }
        let parts = Parts::of(resolver, schema);
        let name = text(&schema["$ref"]).and_then(|to| clip(to, 400).rsplit('/').next());
        let mut shape = Self { name: name.map(|it| excerpt(it, 60)), ..Self::default() };
        let item = parts.item().map(|item| Parts::of(resolver, item)).unwrap_or_default();
        add_properties(resolver, &parts, false, &mut shape.properties);
        add_properties(resolver, &item, true, &mut shape.properties);
        (shape.kind, shape.item) = (parts.kind(), item.kind());
        shape.unresolved = parts.unresolved.or(item.unresolved);
        let shape = Arc::new(shape);
        resolver.shapes.borrow_mut().insert(target, shape.clone());
        shape
    }

    pub fn is_typed(&self) -> bool {
        self.kind != Kind::Untyped && (self.kind != Kind::Array || self.item != Kind::Untyped)
    }

    pub fn own(&self) -> impl Iterator<Item = &Property> {
        self.properties.iter().filter(|property| !property.is_nested)
    }

    /// Whether a property at either level has one of these keys.
    pub fn has(&self, names: &[&str]) -> bool {
        self.properties.iter().any(|property| names.contains(&property.name.as_str()))
    }
}

impl<'a> Parts<'a> {
    pub fn of(resolver: &Resolver<'a>, schema: &'a Value) -> Self {
        let (mut parts, mut waiting) = (Self::default(), vec![schema]);
        while let Some(next) = waiting.pop().filter(|_| resolver.spend(1)) {
            // Since 3.1 a reference may have properties beside it.
            if next["$ref"].is_string() && next.get("properties").is_some() {
                parts.schemas.push(next);
            }
            let found = match resolver.resolve(next) {
                Ok(found) if parts.schemas.iter().any(|it| std::ptr::eq(*it, found)) => continue,
                Ok(found) => found,
                Err(why) => {
                    parts.unresolved.get_or_insert(why);
                    continue;
                }
            };
            parts.schemas.push(found);
            if parts.schemas.len() >= MAX_PARTS {
                break;
            }
            let options = items(&found["oneOf"]).chain(items(&found["anyOf"])).take(MAX_PARTS);
            let before = waiting.len();
            waiting.extend(options.filter(|option| option["type"] != "null"));
            let is_choice_of_values = waiting[before..].iter().all(|it| it.get("const").is_some());
            if !is_choice_of_values {
                parts.alternatives = parts.alternatives.max(waiting.len() - before);
            }
            waiting.extend(items(&found["allOf"]).take(MAX_PARTS));
        }
        parts
    }

    pub fn kind(&self) -> Kind {
        let has = |test: fn(&Value) -> bool| self.schemas.iter().any(|schema| test(schema));
        if has(|it| is_type(it, "array") || it.get("items").or(it.get("prefixItems")).is_some()) {
            Kind::Array
        } else if has(|it| {
            ["properties", "patternProperties", "additionalProperties"]
                .iter()
                .any(|key| members(&it[key]).next().is_some())
                || it["additionalProperties"] == false
        }) {
            Kind::Object
        } else if has(|it| {
            ["string", "number", "integer", "boolean", "file"].iter().any(|name| is_type(it, name))
                || it.get("enum").or(it.get("const")).is_some()
        }) {
            Kind::Scalar
        } else {
            Kind::Untyped
        }
    }

    pub fn properties(&self) -> impl Iterator<Item = (&'a str, &'a Value)> {
        self.schemas.iter().flat_map(|schema| members(&schema["properties"]))
    }

    pub fn item(&self) -> Option<&'a Value> {
        let item = self.schemas.iter().find_map(|it| it.get("items").or(it.get("prefixItems")))?;
        Some(item.get(0).unwrap_or(item))
    }

    fn choices(&self) -> Vec<String> {
        let values = self.schemas.iter().flat_map(|it| items(&it["enum"]).chain(it.get("const")));
        values.take(MAX_CHOICES).filter_map(text).map(|value| key(clip(value, 100))).collect()
    }
}

fn add_properties<'a>(
    resolver: &Resolver<'a>,
    of: &Parts<'a>,
    is_nested: bool,
    to: &mut Vec<Property>,
) {
    // Nested ones must leave room for the body's own.
    let room = if is_nested { MAX_PROPERTIES } else { 2 * MAX_PROPERTIES };
    for (name, schema) in of.properties() {
        if to.len() >= room || !resolver.spend(STEPS_TO_KEEP) {
            return;
        }
        let parts = Parts::of(resolver, schema);
        let item = parts.item().map(|item| Parts::of(resolver, item)).unwrap_or_default();
        let (name, choices) = (key(clip(name, 200)), parts.choices());
        resolver.spend(choices.len() * STEPS_TO_KEEP / 2);
        to.push(Property { name, is_nested, kind: parts.kind(), item: item.kind(), choices });
        if !is_nested {
            add_properties(resolver, &parts, true, to);
            add_properties(resolver, &item, true, to);
        }
    }
}

fn is_type(schema: &Value, name: &str) -> bool {
    let is_it = |value: &Value| value.as_str().is_some_and(|it| it.eq_ignore_ascii_case(name));
    is_it(&schema["type"]) || items(&schema["type"]).take(8).any(is_it)
}
