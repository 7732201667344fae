//! Structured data as one graph, whichever syntax a page writes it in.

mod inline;
mod json_ld;
mod kinds;
mod open_graph;

use std::collections::HashMap;

use url::Url;

use crate::Page;
use crate::page::tree::Tree;

const MAX_ENTITIES: usize = 10_000;
const MAX_PROPERTIES: usize = 256;
const MAX_TYPES: usize = 16;
const MAX_PREFIXES: usize = 16;
const MAX_TEXT_BYTES: usize = 1024;
/// Nested elements repeat their text, so a small page could otherwise make a huge graph.
const MAX_TOTAL_BYTES: usize = 2 * 1024 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Syntax {
    JsonLd,
    Microdata,
    Rdfa,
    OpenGraph,
}

/// Terms of schema.org stand bare (`Product`); others keep their prefix (`foaf:Image`).
#[derive(Debug, Default)]
pub struct Entities {
    nodes: Vec<Node>,
    ids: HashMap<String, usize>,
    /// What the page has declared to stand for schema.org.
    prefixes: Vec<String>,
    text_bytes: usize,
}

#[derive(Debug)]
struct Node {
    syntax: Syntax,
    types: Vec<String>,
    properties: Vec<(String, Value)>,
    /// The property by which another entity first names it.
    role: Option<String>,
}

#[derive(Debug)]
enum Value {
    Text(String),
    Node(usize),
}

/// One thing that a page describes. Names of types and properties compare in any letter case.
#[derive(Clone, Copy, Debug)]
pub struct Entity<'a> {
    graph: &'a Entities,
    node: &'a Node,
}

impl Syntax {
    pub fn name(self) -> &'static str {
        match self {
            Self::JsonLd => "JSON-LD",
            Self::Microdata => "Microdata",
            Self::Rdfa => "RDFa",
            Self::OpenGraph => "Open Graph",
        }
    }
}

impl Entities {
    pub(crate) fn read(page: &Page, tree: &Tree, base: &Url) -> Self {
        let mut graph = Self::default();
        for script in page.json_ld.iter().flatten() {
            json_ld::read(&mut graph, script, base);
        }
        graph.link_ids(base);
        inline::read_microdata(&mut graph, tree);
        inline::read_rdfa(&mut graph, tree, base);
        open_graph::read(&mut graph, page);
        graph
    }

    /// Nested entities too, in the order of [`Syntax`] and then of the page.
    pub fn iter(&self) -> impl Iterator<Item = Entity<'_>> {
        self.nodes.iter().map(|node| Entity { graph: self, node })
    }

    /// The entity with this id, or a new one.
    fn node(&mut self, syntax: Syntax, id: Option<String>) -> Option<usize> {
        if let Some(&known) = id.as_ref().and_then(|id| self.ids.get(id)) {
            return Some(known);
        }
        let index = Some(self.nodes.len()).filter(|&index| index < MAX_ENTITIES)?;
        self.nodes.push(Node { syntax, types: Vec::new(), properties: Vec::new(), role: None });
        self.ids.extend(id.map(|id| (id, index)));
        Some(index)
    }

    fn is_full(&self) -> bool {
        self.text_bytes > MAX_TOTAL_BYTES
    }

    fn add_type(&mut self, node: usize, name: &str) {
        let name = self.term(name);
        let types = &mut self.nodes[node].types;
        if !name.is_empty() && types.len() < MAX_TYPES && !types.contains(&name) {
            types.push(name);
        }
    }

    fn add_text(&mut self, node: usize, name: &str, text: &str) {
        let text = text[..text.floor_char_boundary(MAX_TEXT_BYTES)].trim();
        self.text_bytes += text.len();
        if !text.is_empty() && !self.is_full() {
            self.add(node, name, Value::Text(text.to_owned()));
        }
    }

    fn add(&mut self, node: usize, name: &str, value: Value) {
        let name = self.term(name);
        if let Value::Node(child) = value {
            self.nodes[child].role.get_or_insert_with(|| name.clone());
        }
        let properties = &mut self.nodes[node].properties;
        // Hundreds of reviews or pictures must not crowd out the price that follows them.
        let is_crowding = properties.len() >= MAX_PROPERTIES / 2
            && properties.iter().rev().any(|(known, _)| *known == name);
        if properties.len() < MAX_PROPERTIES && !is_crowding {
            properties.push((name, value));
        }
    }

    fn add_prefix(&mut self, prefix: &str, vocabulary: &str) {
        if vocabulary.contains("//schema.org") && self.prefixes.len() < MAX_PREFIXES {
            self.prefixes.push(prefix.trim_end_matches(':').to_owned());
        }
    }

    fn term(&self, name: &str) -> String {
        let name = name[..name.floor_char_boundary(MAX_TEXT_BYTES / 8)].trim();
        let bare = match (name.split_once("schema.org/"), name.split_once(':')) {
            (Some((_, bare)), _) => bare.trim_end_matches('/'),
            (_, Some(("schema", bare))) => bare,
            (_, Some((prefix, bare))) if self.prefixes.iter().any(|known| known == prefix) => bare,
            _ => name,
        };
        bare.to_owned()
    }

    /// Sites often write a reference as a bare string, where `{"@id": ...}` is meant.
    fn link_ids(&mut self, base: &Url) {
        let properties = self.nodes.iter_mut().flat_map(|node| &mut node.properties);
        for (name, value) in properties.filter(|(name, _)| !["url", "sameAs"].contains(&&**name)) {
            if let Value::Text(text) = value
                && (text.contains('#') || text.starts_with("_:"))
                && name != "name"
                && let Some(&target) = self.ids.get(&absolute(base, text))
            {
                *value = Value::Node(target);
            }
        }
    }
}

impl<'a> Entity<'a> {
    pub fn syntax(self) -> Syntax {
        self.node.syntax
    }

    pub fn types(self) -> impl Iterator<Item = &'a str> {
        self.node.types.iter().map(String::as_str)
    }

    pub fn is(self, name: &str) -> bool {
        self.types().any(|known| known.eq_ignore_ascii_case(name))
    }

    /// The property by which another entity names this one, such as `publisher`.
    pub fn role(self) -> Option<&'a str> {
        self.node.role.as_deref()
    }

    /// Whether the property has a text, or an entity that says something.
    pub fn has(self, name: &'a str) -> bool {
        self.text(name).is_some() || self.children(name).any(|it| !it.node.properties.is_empty())
    }

    pub fn text(self, name: &'a str) -> Option<&'a str> {
        self.texts(name).next()
    }

    pub fn texts(self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.values(name).filter_map(|value| match value {
            Value::Text(text) => Some(text.as_str()),
            Value::Node(_) => None,
        })
    }

    /// The entities that a property names, in place or by reference.
    pub fn children(self, name: &'a str) -> impl Iterator<Item = Entity<'a>> {
        self.values(name).filter_map(move |value| match value {
            Value::Node(index) => Some(Self { node: self.graph.nodes.get(*index)?, ..self }),
            Value::Text(_) => None,
        })
    }

    /// The property's text, or else the name of the entity that it holds.
    pub fn name_of(self, name: &'a str) -> Option<&'a str> {
        self.text(name).or_else(|| self.children(name).find_map(|child| child.text("name")))
    }

    pub(crate) fn all_texts(self) -> impl Iterator<Item = &'a str> {
        self.node.properties.iter().filter_map(|(_, value)| match value {
            Value::Text(text) => Some(text.as_str()),
            Value::Node(_) => None,
        })
    }

    fn values(self, name: &'a str) -> impl Iterator<Item = &'a Value> {
        let named = self.node.properties.iter().filter(|(key, _)| key.eq_ignore_ascii_case(name));
        named.map(|(_, value)| value)
    }
}

fn absolute(base: &Url, id: &str) -> String {
    base.join(id).map_or_else(|_| id.to_owned(), String::from)
}
