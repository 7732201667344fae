//! The OpenAPI document, made from the routes and their handlers' types. Doc comments on those
//! types are its descriptions.

use std::str::FromStr;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::response::Response;
use http::StatusCode;
use schemars::generate::SchemaSettings;
use schemars::transform::transform_subschemas;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Value, json};

use super::json::{JsonBody, JsonText};
use crate::admin::context::{AdminContext, MultiQuery};
use crate::admin::problem::{ApiResult, Refusal};

const JSON: &str = "application/json";
const ABOUT: &str = "GET needs the viewer role, and other methods the admin role. Texts may quote a site: escape them before you show them. Later versions may add fields.";

pub struct Operation {
    pub method: &'static str,
    pub path: &'static str,
    pub id: &'static str,
    pub summary: &'static str,
    pub statuses: &'static [(u16, &'static str)],
    pub is_open: bool,
    /// They run only when the document is asked for.
    pub parts: Vec<Part>,
}

type Part = Box<dyn Fn(&mut Draft)>;

/// An operation as it is being written.
pub struct Draft<'a> {
    path: &'static str,
    /// It gathers the named schemas of all operations.
    replies: &'a mut SchemaGenerator,
    parameters: Vec<Value>,
    body: Option<Schema>,
    reply: Option<Value>,
}

pub fn document(operations: impl Iterator<Item = Operation>) -> Value {
    let settings = SchemaSettings::draft2020_12().for_serialize().with_transform(simplify);
    let mut replies =
        settings.with(|it| it.definitions_path = "/components/schemas".into()).into_generator();
    let mut paths = json!({});
    for operation in operations {
        paths[operation.path][operation.method] = operation.to_json(&mut replies);
    }
    let refusal = json!({
        "description": "A refusal. With 429 comes Retry-After.",
        "content": {JSON: {"schema": replies.subschema_for::<Refusal>()}},
    });
    json!({
        "openapi": "3.1.0",
        "info": {"title": "crawlsight", "version": "1", "description": ABOUT},
        "security": [{"token": []}, {}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "responses": {"Refusal": refusal},
            "schemas": replies.take_definitions(true),
        },
    })
}

impl Operation {
    fn to_json(&self, replies: &mut SchemaGenerator) -> Value {
        let mut draft =
            Draft { path: self.path, replies, parameters: Vec::new(), body: None, reply: None };
        self.parts.iter().for_each(|part| part(&mut draft));
        let response = |description| match &draft.reply {
            Some(content) => json!({"description": description, "content": content}),
            None => json!({"description": description}),
        };
        let mut json = json!({"operationId": self.id, "summary": self.summary});
        if self.is_open {
            json["security"] = json!([]);
            json["responses"]["default"] = response("Plain text.");
        } else {
            for (status, description) in self.statuses {
                json["responses"][status.to_string()] = response(description);
            }
            json["responses"]["default"] = json!({"$ref": "#/components/responses/Refusal"});
        }
        if let Some(schema) = draft.body {
            json["requestBody"] = json!({"content": {JSON: {"schema": schema}}});
        }
        if !draft.parameters.is_empty() {
            json["parameters"] = draft.parameters.into();
        }
        json
    }
}

impl Draft<'_> {
    pub fn reply<T: JsonSchema>(&mut self, media_type: &str) {
        let mut schema = self.replies.subschema_for::<T>();
        simplify(&mut schema);
        self.reply = Some(json!({media_type: {"schema": schema}}));
    }

    /// It is required unless `T` is an `Option`.
    pub fn key<T: JsonSchema>(&mut self, name: &str, description: &str) {
        let mut schema = request_schema::<T>().to_value();
        let is_required = !remove_null(&mut schema);
        schema["description"] = description.into();
        self.parameter("query", name, schema, is_required);
    }

    fn parameter(&mut self, place: &str, name: &str, mut schema: Value, is_required: bool) {
        let mut parameter = json!({"name": name, "in": place, "required": is_required});
        if let Some(description) = schema.as_object_mut().and_then(|it| it.remove("description")) {
            parameter["description"] = description;
        }
        parameter["schema"] = schema;
        self.parameters.push(parameter);
    }
}

/// What an extractor or a reply adds to its operation.
pub trait Described {
    fn describe(_: &mut Draft) {}
}

impl Described for AdminContext {}
impl Described for MultiQuery {}
impl Described for Response {}
impl Described for StatusCode {}
impl Described for &str {}
impl<S> Described for State<S> {}

/// `FromStr` keeps out the tuple that a path with two parameters would need.
impl<T: JsonSchema + FromStr> Described for Path<T> {
    fn describe(draft: &mut Draft) {
        let name = draft.path.split(['{', '}']).nth(1).unwrap_or_default();
        draft.parameter("path", name, request_schema::<T>().to_value(), true);
    }
}

impl<T: JsonSchema> Described for Query<T> {
    fn describe(draft: &mut Draft) {
        let schema = request_schema::<T>().to_value();
        // A generated client takes them in this order. `properties` is sorted, but what would be
        // required in a reply is every field as declared.
        let mut as_reply = SchemaSettings::draft2020_12().for_serialize().into_generator();
        for name in required(&T::json_schema(&mut as_reply).to_value()) {
            let is_required = required(&schema).any(|it| it == name);
            draft.parameter("query", name, schema["properties"][name].clone(), is_required);
        }
    }
}

impl<T: JsonSchema> Described for JsonBody<T> {
    fn describe(draft: &mut Draft) {
        draft.body = Some(request_schema::<T>());
    }
}

impl<T: JsonSchema> Described for Json<T> {
    fn describe(draft: &mut Draft) {
        draft.reply::<T>(JSON);
    }
}

impl<T: JsonSchema> Described for JsonText<T> {
    fn describe(draft: &mut Draft) {
        draft.reply::<T>(JSON);
    }
}

impl<T: Described> Described for ApiResult<T> {
    fn describe(draft: &mut Draft) {
        T::describe(draft);
    }
}

impl<T: Described> Described for (StatusCode, T) {
    fn describe(draft: &mut Draft) {
        T::describe(draft);
    }
}

/// A handler whose arguments and reply are all described. `T` is that of axum's `Handler`.
pub trait Signature<T> {
    fn describe(draft: &mut Draft);
}

macro_rules! signature {
    ($($argument:ident),*) => {
        impl<F, R, M, $($argument: Described),*> Signature<(M, $($argument,)*)> for F
        where
            F: FnOnce($($argument),*) -> R,
            R: Future<Output: Described>,
        {
            fn describe(draft: &mut Draft) {
                $($argument::describe(draft);)*
                R::Output::describe(draft);
            }
        }
    };
}

signature!();
signature!(A);
signature!(A, B);
signature!(A, B, C);

fn request_schema<T: JsonSchema>() -> Schema {
    let settings = SchemaSettings::draft2020_12().with(|it| it.inline_subschemas = true);
    let mut schema = T::json_schema(&mut settings.into_generator());
    simplify(&mut schema);
    schema
}

/// Rewrites Rust's habits as what client generators know.
fn simplify(schema: &mut Schema) {
    // Such as `uint`, which OpenAPI does not have.
    if schema.get("format").is_some_and(|format| format != "date-time") {
        schema.remove("format");
    }
    merge_variants(schema);
    let whole = schema.as_value().clone();
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
    for (name, property) in properties.into_iter().flatten() {
        if !required(&whole).any(|it| it == name) {
            // An `Option` that may be left out is left out, and is not null.
            remove_null(property);
        } else if let Some(property) = property.as_object_mut() {
            // It is for reading what an earlier release stored.
            property.remove("default");
        }
    }
    transform_subschemas(&mut simplify, schema);
}

/// A doc comment on a variant turns a plain `enum` into a `oneOf`. This turns it back.
fn merge_variants(schema: &mut Schema) {
    let Some(Value::Array(variants)) = schema.get("oneOf") else { return };
    if variants.iter().any(|variant| variant["type"] != "string") {
        return;
    }
    let mut words = Vec::new();
    let mut notes =
        Vec::from_iter(schema.get("description").and_then(Value::as_str).map(str::to_owned));
    for variant in variants {
        words.extend(variant["enum"].as_array().into_iter().flatten().chain(variant.get("const")));
        let note = variant["const"].as_str().zip(variant["description"].as_str());
        notes.extend(note.map(|(word, note)| format!("`{word}`: {note}")));
    }
    *schema =
        schemars::json_schema!({"type": "string", "enum": words, "description": notes.join(" ")});
}

/// Gives whether its `type` had null.
fn remove_null(schema: &mut Value) -> bool {
    match schema["type"].as_array().map(Vec::as_slice) {
        Some([other, null]) if null == "null" => {
            schema["type"] = other.clone();
            true
        }
        _ => false,
    }
}

fn required(schema: &Value) -> impl Iterator<Item = &str> {
    schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str)
}
