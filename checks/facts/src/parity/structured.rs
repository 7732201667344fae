//! JSON-LD and microdata as facts, whatever their order and grouping.

use serde_json::Value;

use super::Field;
use super::items::{Items, Role};
use super::reflected::Reflections;
use super::tokens::{hash, mix};
use crate::Page;
use crate::page::words::squeeze;

const MAX_NAME_CHARS: usize = 60;

pub struct Fact {
    /// Such as `Offer.price`.
    pub name: String,
    pub value: String,
    /// A hash of the name of the nearest thing that has one.
    owner: u64,
}

impl Fact {
    pub fn is_price(&self) -> bool {
        self.name.ends_with("rice") || self.name.ends_with("price:amount")
    }
}

pub fn add(copy: &mut Items, page: &Page, reflections: &Reflections) {
    for fact in facts(page) {
        if !fact.is_price() {
            copy.push_value(Field::StructuredData, &fact.name, &fact.value, reflections);
            continue;
        }
        // Not read as text, where a long price would pass for an id.
        let amount = fact.value.parse::<f64>().map_or_else(|_| hash(&fact.value), f64::to_bits);
        let name = hash(&fact.name);
        let text = format!("{}: {}", fact.name, fact.value);
        copy.push_passage(Field::StructuredData, text, [mix([name, fact.owner]); 2]);
        copy.push_item(mix([name, amount]), 0, Role::Counted);
        copy.push_item(mix([name, amount, fact.owner]), 0, Role::Placement { unless: 0 });
    }
}

pub fn facts(page: &Page) -> Vec<Fact> {
    let mut facts = Vec::new();
    for script in page.json_ld.iter().flatten() {
        flatten(script, "", 0, &mut facts);
    }
    let price_tags = page.metas.iter().filter(|(name, _)| name.contains(":price:"));
    for (name, value) in page.microdata.iter().chain(price_tags) {
        facts.push(Fact { name: short(name), value: value.clone(), owner: 0 });
    }
    facts
}

/// The JSON parser's limit on nesting bounds the recursion.
fn flatten(value: &Value, name: &str, owner: u64, facts: &mut Vec<Fact>) {
    let text = match value {
        Value::Null => return,
        Value::Array(values) => {
            return values.iter().for_each(|value| flatten(value, name, owner, facts));
        }
        Value::Object(object) => {
            let label = |key: &str| object.get(key).and_then(Value::as_str);
            let kind = short(label("@type").unwrap_or(name.rsplit('.').next().unwrap_or_default()));
            let owner = label("name").or(label("sku")).map_or(owner, hash);
            for (key, value) in object.iter().filter(|(key, _)| *key != "@context") {
                let name =
                    if kind.is_empty() { short(key) } else { format!("{kind}.{}", short(key)) };
                // A graph only groups things.
                flatten(value, if key == "@graph" { "" } else { &name }, owner, facts);
            }
            return;
        }
        Value::String(text) => squeeze(&htmlize::unescape(text)),
        Value::Number(number) => number.to_string().trim_end_matches(".0").to_owned(),
        Value::Bool(truth) => truth.to_string(),
    };
    facts.push(Fact { name: name.to_owned(), value: text, owner });
}

fn short(name: &str) -> String {
    name.chars().take(MAX_NAME_CHARS).collect()
}
