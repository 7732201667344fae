//! Follows a description's references, within one budget for the whole document.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use serde_json::Value;
use url::Url;

use super::Shape;
use crate::text::excerpt;

/// References let a small document stand for a vast one. A step is about one node visited.
const MAX_STEPS: usize = 4_000_000;
const MAX_HOPS: usize = 16;
const MAX_REFERENCE_BYTES: usize = 1024;

/// A `$ref` that gives nothing to read. Its text is safe to show.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unresolved {
    /// It leads into another file, which is never fetched.
    #[error("the remote $ref {0}, which is not followed")]
    Remote(String),
    #[error("the $ref {0}, which leads nowhere")]
    Dangling(String),
    /// It leads through references alone back to itself.
    #[error("the $ref {0}, which is a cycle")]
    Cycle(String),
}

pub(super) struct Resolver<'a> {
    pub root: &'a Value,
    pub url: &'a Url,
    steps: Cell<usize>,
    /// By the address of the schema.
    pub shapes: RefCell<HashMap<*const Value, Arc<Shape>>>,
}

impl Unresolved {
    /// Whether the description is at fault, and not merely in several files.
    pub fn is_fault(&self) -> bool {
        !matches!(self, Self::Remote(_))
    }
}

impl<'a> Resolver<'a> {
    pub fn new(root: &'a Value, url: &'a Url) -> Self {
        Self { root, url, steps: Cell::new(0), shapes: RefCell::default() }
    }

    /// False once the budget is gone.
    pub fn spend(&self, steps: usize) -> bool {
        self.steps.set(self.steps.get().saturating_add(steps));
        !self.is_spent()
    }

    pub fn is_spent(&self) -> bool {
        self.steps.get() > MAX_STEPS
    }

    pub fn resolve(&self, start: &'a Value) -> Result<&'a Value, Unresolved> {
        let shown = |reference: &str| excerpt(super::clip(reference, 400), 100);
        let mut value = start;
        for _ in 0..MAX_HOPS {
            let Some(reference) = value["$ref"].as_str() else { return Ok(value) };
            self.spend(1);
            let dangling = || Unresolved::Dangling(shown(reference));
            if reference.len() > MAX_REFERENCE_BYTES {
                return Err(dangling());
            }
            let (file, pointer) = reference.split_once('#').unwrap_or((reference, ""));
            if !file.is_empty() && self.url.join(file).ok().as_ref() != Some(self.url) {
                return Err(Unresolved::Remote(shown(reference)));
            }
            value =
                self.at(&percent_decode_str(pointer).decode_utf8_lossy()).ok_or_else(dangling)?;
        }
        Err(Unresolved::Cycle(shown(start["$ref"].as_str().unwrap_or_default())))
    }

    fn at(&self, fragment: &str) -> Option<&'a Value> {
        self.root.pointer(fragment).or_else(|| {
            let schemas = members(&self.root["components"]["schemas"]);
            let mut schemas = schemas.map(|(_, schema)| schema).take_while(|_| self.spend(1));
            schemas.find(|schema| schema["$anchor"] == fragment)
        })
    }
}

pub(super) fn members(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), value))
}

pub(super) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub(super) fn text(value: &Value) -> Option<&str> {
    value.as_str().map(str::trim).filter(|text| !text.is_empty())
}

/// `true`, and the `"true"` that hand-written documents have.
pub(super) fn is_set(value: &Value) -> bool {
    *value == true || value == "true"
}
