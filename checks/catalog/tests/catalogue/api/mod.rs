//! REST and GraphQL APIs, and signing in to them.

mod answers;
mod bad_input;
mod described;
mod docs;
mod graphql;
mod sign_in;
mod surfaces;

use serde_json::{Value, json};

use crate::site::{Case, Site, page};

const JSON: &str = "application/json";

pub fn cases() -> Vec<Case> {
    let all = [answers::cases, described::cases, docs::cases, graphql::cases, sign_in::cases];
    all.iter().flat_map(|cases| cases()).collect()
}

fn serving(site: Site, path: &str, status: u16, body: &Value) -> Site {
    site.reply(path, status, &[("content-type", JSON)], body.to_string())
}

/// A site whose description has these paths, and the members of `more`.
fn api_with(paths: Value, more: Value) -> Site {
    let mut root = json!({"openapi": "3.1.0", "info": {"title": "Lamps", "version": "1.0"}});
    root["paths"] = paths;
    root.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    serving(Site::new(), "/openapi.json", 200, &root)
}

fn api(paths: Value) -> Site {
    api_with(paths, json!({}))
}

/// An object's schema. A property is a type's name, or a schema.
fn object(mut properties: Value) -> Value {
    for property in properties.as_object_mut().unwrap().values_mut().filter(|it| it.is_string()) {
        *property = json!({"type": property});
    }
    json!({"type": "object", "properties": properties})
}

fn list(of: Value) -> Value {
    json!({"type": "array", "items": of})
}

fn lamp() -> Value {
    object(json!({"id": "string", "name": "string"}))
}

fn body(schema: Value) -> Value {
    json!({"content": {JSON: {"schema": schema}}})
}

fn parameter(name: &str, place: &str) -> Value {
    json!({"name": name, "in": place, "schema": {"type": "string"}})
}

/// The home page links to the page.
fn documented(site: Site, path: &str, html: &str) -> Site {
    site.html("/", page("", &format!("<h1>Lamps</h1><a href='{path}'>Read on</a>")))
        .html(path, page("", &format!("<main><h1>Guide</h1>{html}</main>")))
}
