//! JSON-LD nodes into the graph. The JSON parser's limit on nesting bounds the recursion.

use serde_json::{Map, Value as Json};
use url::Url;

use super::{Entities, Syntax, Value, absolute};

pub fn read(graph: &mut Entities, json: &Json, base: &Url) {
    for object in items(json).iter().filter_map(Json::as_object) {
        node(graph, object, base);
    }
}

fn node(graph: &mut Entities, object: &Map<String, Json>, base: &Url) -> Option<usize> {
    let contexts = object.get("@context").map(items).unwrap_or_default();
    for (prefix, vocabulary) in contexts.iter().filter_map(Json::as_object).flatten() {
        graph.add_prefix(prefix, vocabulary.as_str().unwrap_or_default());
    }
    for grouped in ["@graph", "@included"].iter().filter_map(|key| object.get(*key)) {
        read(graph, grouped, base);
    }
    // The context of schema.org makes `id` and `type` aliases of the keywords.
    let keyword = |name: &str| object.get(name).or_else(|| object.get(&name[1..]));
    let id = keyword("@id").and_then(Json::as_str).filter(|id| !id.is_empty());
    let types = keyword("@type").map(items).unwrap_or_default();
    if id.is_none() && types.is_empty() && object.keys().all(|key| key.starts_with('@')) {
        return None;
    }
    let index = graph.node(Syntax::JsonLd, id.map(|id| absolute(base, id)))?;
    for name in types.iter().filter_map(Json::as_str) {
        graph.add_type(index, name);
    }
    for (name, value) in object.iter().filter(|(name, _)| !name.starts_with('@')) {
        property(graph, index, name, value, base);
    }
    Some(index)
}

fn property(graph: &mut Entities, owner: usize, name: &str, value: &Json, base: &Url) {
    match value {
        Json::Null => {}
        Json::String(text) => graph.add_text(owner, name, &htmlize::unescape(text)),
        Json::Number(_) | Json::Bool(_) => graph.add_text(owner, name, &value.to_string()),
        Json::Array(values) => values.iter().for_each(|it| property(graph, owner, name, it, base)),
        Json::Object(object) => {
            let reference = object.get("@id").and_then(Json::as_str).filter(|_| object.len() == 1);
            if let Some(inner) = ["@value", "@list", "@set"].iter().find_map(|key| object.get(*key))
            {
                property(graph, owner, name, inner, base);
            } else if let Some(id) = reference.filter(|id| is_plain_value(name, id)) {
                graph.add_text(owner, name, id);
            } else if let Some(child) = node(graph, object, base) {
                graph.add(owner, name, Value::Node(child));
            }
        }
    }
}

/// Whether a reference is the value itself, as `InStock` or a profile's address is.
fn is_plain_value(property: &str, id: &str) -> bool {
    id.contains("schema.org/") || id.starts_with("schema:") || ["url", "sameAs"].contains(&property)
}

fn items(json: &Json) -> &[Json] {
    json.as_array().map_or(std::slice::from_ref(json), Vec::as_slice)
}
