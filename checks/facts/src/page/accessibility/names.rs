//! Whether an element has an accessible name, after the W3C's accname 1.2.

use std::collections::{HashMap, HashSet};

use super::Naming;
use super::visibility::Visibilities;
use crate::page::SEAM;
use crate::page::tree::{Node, Tree};

const MAX_REFERENCES: usize = 16;

pub struct Names<'a> {
    tree: &'a Tree,
    ids: HashMap<&'a str, usize>,
    contents: Vec<Content>,
    /// The elements that a `<label>` with words in it is for.
    labelled: HashSet<usize>,
}

/// What an element gives to the name of one that holds or refers to it.
#[derive(Clone, Copy, Default)]
struct Content {
    speaks: bool,
    /// It would speak if it were not hidden, which is enough for `aria-labelledby`.
    has_words: bool,
    /// It is or holds a custom element, whose shadow tree may speak.
    is_opaque: bool,
    /// The first element in it that a label can be for.
    labelable: Option<usize>,
}

impl<'a> Names<'a> {
    pub fn of(tree: &'a Tree, visibilities: &Visibilities) -> Self {
        let contents = contents(tree, visibilities);
        let nodes = || tree.nodes.iter().enumerate();
        // Backwards, so that the first element with an id keeps it.
        let ids: HashMap<_, _> =
            nodes().rev().filter_map(|(index, node)| Some((node.get("id")?, index))).collect();
        let labels =
            nodes().filter(|(index, node)| node.tag.name == "label" && contents[*index].speaks);
        let labelled = labels.filter_map(|(index, label)| match label.get("for") {
            Some(id) => ids.get(id).copied(),
            None => contents[index].labelable,
        });
        Self { tree, labelled: labelled.collect(), ids, contents }
    }

    /// `is_field` is for what takes a value, and so is not named by its content.
    pub fn naming(&self, index: usize, is_field: bool) -> Naming {
        let (node, content) = (&self.tree.nodes[index], self.contents[index]);
        let references = node.get("aria-labelledby").unwrap_or_default().split_whitespace();
        let mut referred = references.take(MAX_REFERENCES).filter_map(|id| self.ids.get(id));
        if referred.any(|&other| self.contents[other].has_words)
            || says(node, "aria-label")
            || self.labelled.contains(&index)
            || says(node, "title")
            || !is_field && (content.speaks || is_named_input(node))
        {
            Naming::Named
        } else if is_field && (says(node, "placeholder") || says(node, "aria-placeholder")) {
            Naming::Placeholder
        } else if content.is_opaque {
            Naming::Unknown
        } else {
            Naming::Nameless
        }
    }
}

/// From the leaves up, so that nested controls cost no more than flat ones.
fn contents(tree: &Tree, visibilities: &Visibilities) -> Vec<Content> {
    let mut contents = vec![Content::default(); tree.nodes.len()];
    for (run, holder) in &tree.runs {
        if let Some(holder) = holder.filter(|_| is_readable(&tree.text[run.clone()])) {
            contents[holder].has_words = true;
            contents[holder].speaks = true;
        }
    }
    for (index, node) in tree.nodes.iter().enumerate().rev() {
        let name = node.tag.name.as_str();
        let takes_value = matches!(name, "select" | "textarea" | "input");
        let is_stated = says(node, "aria-label")
            || says(node, "title")
            || matches!(name, "img" | "area") && says(node, "alt");
        // A field's options are no part of its own label.
        let counts = !takes_value && !matches!(name, "datalist" | "style" | "script" | "desc");
        let own = &mut contents[index];
        own.has_words = counts && (own.has_words || is_stated);
        own.speaks = counts && (own.speaks || is_stated) && !visibilities.at(index).gone;
        own.is_opaque |= node.tag.is_html && name.contains('-') || name == "slot";
        if name == "button" || takes_value && !node.tag.lists("type", "hidden") {
            own.labelable = Some(index);
        }
        let own = *own;
        if let Some(parent) = node.parent.map(|parent| &mut contents[parent]) {
            parent.speaks |= own.speaks || counts && node.has("aria-labelledby");
            parent.has_words |= own.has_words;
            parent.is_opaque |= own.is_opaque && !visibilities.at(index).gone;
            parent.labelable = own.labelable.or(parent.labelable);
        }
    }
    contents
}

fn is_named_input(node: &Node) -> bool {
    let is = |kind| node.tag.lists("type", kind);
    // Browsers have words of their own for these two, unless a value replaces them.
    let has_default = (is("submit") || is("reset")) && !node.has("value");
    node.tag.name == "input"
        && (says(node, "value") || has_default || is("image") && says(node, "alt"))
}

fn says(node: &Node, attribute: &str) -> bool {
    node.get(attribute).is_some_and(is_readable)
}

/// Icon fonts draw the private-use characters, which mean nothing to a reader.
fn is_readable(text: &str) -> bool {
    text.chars().any(|c| !c.is_whitespace() && c != SEAM && !('\u{e000}'..='\u{f8ff}').contains(&c))
}
