//! A GraphQL schema, whether it came by introspection or as SDL.

use std::collections::BTreeMap;

use crate::text::excerpt;
use crate::text::words::clip;

const MAX_TYPES: usize = 10_000;
pub(super) const MAX_FIELDS: usize = 2000;
pub(super) const MAX_ARGUMENTS: usize = 50;
const BUILT_IN: [&str; 5] = ["String", "Int", "Float", "Boolean", "ID"];

/// Its texts are cut short, and safe to show.
#[derive(Debug, Default)]
pub struct Schema {
    pub description: String,
    /// The name of the query type.
    pub query: String,
    pub mutation: Option<String>,
    pub subscription: Option<String>,
    /// Whether the server that gave it knows of deprecated arguments and input fields.
    pub may_deprecate_inputs: bool,
    /// Less those that every schema has.
    types: BTreeMap<String, Type>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Scalar,
    Object,
    Interface,
    Union,
    Enum,
    Input,
}

#[derive(Debug, Default)]
pub struct Type {
    pub name: String,
    pub kind: Kind,
    pub description: String,
    /// Its fields, input fields or enum values.
    pub fields: Vec<Field>,
    /// The members of a union, or the interfaces of an object.
    pub related: Vec<String>,
}

/// A field, an argument or an enum value.
#[derive(Debug, Default)]
pub struct Field {
    pub name: String,
    pub description: String,
    /// The name of its type, without lists and `!`.
    pub of: String,
    pub is_list: bool,
    pub arguments: Vec<Field>,
    /// The reason, which is empty if none is given.
    pub deprecated: Option<String>,
}

impl Schema {
    pub fn get(&self, name: &str) -> Option<&Type> {
        self.types.get(name)
    }

    /// In the order of their names.
    pub fn types(&self) -> impl Iterator<Item = &Type> {
        self.types.values()
    }

    pub fn queries(&self) -> &[Field] {
        self.get(&self.query).map_or(&[], |root| &root.fields)
    }

    pub fn mutations(&self) -> &[Field] {
        self.mutation.as_ref().and_then(|name| self.get(name)).map_or(&[], |root| &root.fields)
    }

    /// A type that is already there is extended.
    pub(super) fn add(&mut self, more: Type) {
        let is_built_in = more.name.starts_with('_') || BUILT_IN.contains(&more.name.as_str());
        if is_built_in || more.name.is_empty() || self.types.len() >= MAX_TYPES {
            return;
        }
        let known = self.types.entry(more.name.clone()).or_default();
        (known.name, known.kind) = (more.name, more.kind);
        if known.description.is_empty() {
            known.description = more.description;
        }
        let fields = more.fields.into_iter().filter(|field| !field.name.starts_with('_'));
        known.fields.extend(fields.take(MAX_FIELDS.saturating_sub(known.fields.len())));
        let room = MAX_ARGUMENTS.saturating_sub(known.related.len());
        known.related.extend(more.related.into_iter().take(room));
    }
}

pub(super) fn name(text: &str) -> String {
    excerpt(clip(text, 400), 100)
}

pub(super) fn prose(text: &str) -> String {
    excerpt(clip(text, 4000), 1000)
}
