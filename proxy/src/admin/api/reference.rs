//! `docs/admin.md`, from the OpenAPI document.

use serde_json::Value;

use super::{POLICY_TRIAL, openapi, routes};
use crate::util::reference::{assert_current, codes, table};

#[test]
fn the_api_reference_is_current() {
    let document = openapi::document(routes().into_iter().map(|route| route.operation));
    let (mut rows, mut sections) = (Vec::new(), String::new());
    for operation in routes().into_iter().map(|route| route.operation) {
        let name = format!("`{} {}`", operation.method.to_uppercase(), operation.path);
        let token = match operation.method {
            _ if operation.is_open => "none",
            method if method == "get" || operation.path == POLICY_TRIAL => "viewer",
            _ => "admin",
        };
        rows.push([name.clone(), token.to_owned(), operation.summary.to_owned()]);
        let inputs = inputs(&document["paths"][operation.path][operation.method]);
        let statuses = operation.statuses.iter().filter(|(_, words)| *words != "OK");
        let statuses = statuses.map(|(status, words)| [status.to_string(), (*words).to_owned()]);
        let details = table(["Input", "In", "Type", "Meaning"], inputs)
            + &table(["Status", "Meaning"], statuses);
        if !details.is_empty() {
            sections += &format!("\n### {name}\n\n{}.\n{details}", operation.summary);
        }
    }
    let index = table(["Route", "Token", "What it gives or does"], rows);
    assert_current("admin.md", &format!("\n## Routes\n{index}\n## Inputs\n{sections}"));
}

/// Its query's keys and its body's fields. The parts of the path speak for themselves.
fn inputs(operation: &Value) -> Vec<[String; 4]> {
    let keys = operation["parameters"].as_array().into_iter().flatten();
    let keys = keys.filter(|key| key["in"] == "query").map(|key| {
        let name = key["name"].as_str().unwrap();
        input(name, "query", key["required"] == true, &key["schema"], &key["description"])
    });
    let body = &operation["requestBody"]["content"]["application/json"]["schema"];
    let fields = body["properties"].as_object().into_iter().flatten().map(|(name, schema)| {
        let is_required = body["required"].as_array().into_iter().flatten().any(|it| it == name);
        input(name, "body", is_required, schema, &Value::Null)
    });
    keys.chain(fields).collect()
}

fn input(name: &str, place: &str, is_required: bool, schema: &Value, words: &Value) -> [String; 4] {
    let kind = match schema["enum"].as_array() {
        Some(values) => codes(values.iter().filter_map(Value::as_str)),
        None => schema["type"].as_str().unwrap_or_default().to_owned(),
    };
    let words = words.as_str().or(schema["description"].as_str()).map(str::to_owned);
    let required = is_required.then(|| "Required.".to_owned());
    let default = schema.get("default").filter(|it| !it.is_null());
    let default = default.map(|value| format!("The default is `{value}`."));
    let meaning: Vec<_> = [required, words, default].into_iter().flatten().collect();
    [format!("`{name}`"), place.to_owned(), kind, meaning.join(" ")]
}
