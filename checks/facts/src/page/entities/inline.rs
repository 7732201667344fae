//! Microdata and RDFa, which both hang properties on the nearest element that opens an entity.

use std::collections::HashMap;

use url::Url;

use super::{Entities, MAX_TYPES, Syntax, Value, absolute};
use crate::page::tree::{Node, Tree};

pub fn read_microdata(graph: &mut Entities, tree: &Tree) {
    let mut items = HashMap::new();
    let mut borrowers: HashMap<&str, usize> = HashMap::new();
    for (index, node) in tree.nodes.iter().enumerate() {
        if (node.has("itemscope") || node.has("itemtype"))
            && let Some(item) = graph.node(Syntax::Microdata, None)
        {
            list(node, "itemtype").for_each(|name| graph.add_type(item, name));
            borrowers.extend(list(node, "itemref").map(|id| (id, item)));
            items.insert(index, item);
        }
    }
    if items.is_empty() {
        return;
    }
    // An element has two possible owners: the item around it, and one that names it in `itemref`.
    tree.inherit(|[around, borrower]: [Option<usize>; 2], index, node| {
        let named_by = node.get("id").and_then(|id| borrowers.get(id).copied());
        let owners = [around, named_by.or(borrower).filter(|&item| Some(item) != around)];
        let item = items.get(&index).copied();
        for owner in owners.into_iter().flatten() {
            attach(graph, owner, item, tree, node, "itemprop");
        }
        item.map_or(owners, |item| [Some(item), None])
    });
}

pub fn read_rdfa(graph: &mut Entities, tree: &Tree, base: &Url) {
    // Ids join the mentions of one syntax only, so that an entity keeps a single syntax.
    graph.ids.clear();
    tree.inherit(|subject: Option<usize>, _, node| {
        let mut declared = node.get("prefix").unwrap_or_default().split_whitespace();
        while let (Some(prefix), Some(vocabulary)) = (declared.next(), declared.next()) {
            graph.add_prefix(prefix, vocabulary);
        }
        let id = node.get("about").or(node.get("resource")).map(|id| absolute(base, id));
        let opens = node.has("typeof") || id.is_some() && !node.has("property");
        let is_about = node.has("about");
        let entity = if opens || is_about { graph.node(Syntax::Rdfa, id) } else { None };
        if let Some(entity) = entity {
            list(node, "typeof").for_each(|name| graph.add_type(entity, name));
        }
        match (subject, entity) {
            (_, Some(entity)) if is_about => attach(graph, entity, None, tree, node, "property"),
            (Some(subject), _) => attach(graph, subject, entity, tree, node, "property"),
            _ => {}
        }
        if let (Some(subject), Some(_)) = (subject, entity) {
            attach(graph, subject, entity, tree, node, "rel");
        }
        entity.or(subject)
    });
}

fn attach(
    graph: &mut Entities,
    owner: usize,
    child: Option<usize>,
    tree: &Tree,
    node: &Node,
    attribute: &str,
) {
    for name in list(node, attribute) {
        match child {
            Some(child) => graph.add(owner, name, Value::Node(child)),
            None if graph.is_full() => return,
            None => graph.add_text(owner, name, &value(tree, node, name)),
        }
    }
}

fn value(tree: &Tree, node: &Node, property: &str) -> String {
    let attribute = match node.tag.name.as_str() {
        // By the letter a link's value is its target, but a site that marks it as a name means its text.
        "a" if property.ends_with("name") => "content",
        "a" | "area" | "link" => "href",
        "img" | "audio" | "video" | "source" | "iframe" | "embed" => "src",
        "object" => "data",
        "data" | "meter" | "input" => "value",
        "time" => "datetime",
        _ => "resource",
    };
    let given = node.get("content").or(node.get(attribute));
    given.map_or_else(|| tree.text_of(node), str::to_owned)
}

fn list<'a>(node: &'a Node, attribute: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    node.get(attribute).unwrap_or_default().split_whitespace().take(MAX_TYPES)
}
