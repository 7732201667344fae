//! OpenAPI and Swagger descriptions, in JSON or YAML.

pub mod description;

use std::sync::Arc;

use serde_json::Value;
use url::Url;

use crate::formats::openapi::description::Description;
use crate::http::derived::Derived;
use crate::http::sniff::{self, Shape};
use crate::outcome::file::{self, Problem};
use crate::page::yaml;
use crate::text::{LazyRegex, excerpt};
use crate::{Gap, Reply};

const METHODS: [&str; 9] =
    ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];
const MAX_LABEL_CHARS: usize = 100;
/// An object of a few bytes takes some 600 to hold, and any other value 32 or more.
const MAX_OBJECTS: usize = 120_000;
const MAX_VALUES: usize = 600_000;

static VERSION_KEY: LazyRegex = LazyRegex::new(r#"(?m)(?:^|")(?:openapi|swagger)["']?\s*:"#);

/// Its texts are safe to show.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OpenApi {
    /// Such as `OpenAPI 3.1.0` or `Swagger 2.0`.
    pub format: String,
    pub title: Option<String>,
    /// Under `paths` and `webhooks`. A path that is a reference counts as one.
    pub operations: usize,
}

impl OpenApi {
    pub fn read(reply: &Reply) -> Result<Self, Problem> {
        reply.derived::<Arc<Description>>().map(|description| description.summary.clone())
    }
}

impl Derived for Arc<Description> {
    type Error = Problem;

    fn read(reply: &Reply) -> Result<Self, Problem> {
        read(reply).map(Self::new)
    }
}

fn read(reply: &Reply) -> Result<Description, Problem> {
    file::served(reply)?;
    let text = reply.captured_text();
    let shape = sniff::shape(text);
    match shape {
        Shape::HtmlDocument | Shape::HtmlFragment => {
            return Err(Problem::catch_all("an HTML page"));
        }
        Shape::Xml => return Err(Problem::catch_all("an XML document")),
        Shape::Json | Shape::Text => reply.body()?,
    };
    let other = || Problem::catch_all("something that names no OpenAPI version");
    if !VERSION_KEY.is_match(text) {
        return Err(other());
    }
    let root = if shape == Shape::Json { parse_json(text) } else { yaml::parse_long(text) }?;
    let format =
        [("openapi", "OpenAPI"), ("swagger", "Swagger")].into_iter().find_map(|(key, name)| {
            // An API's index may give the description's address under the same key.
            let version = label(root.get(key)?).filter(|version| !version.contains('/'))?;
            Some(format!("{name} {version}"))
        });
    let items = ["paths", "webhooks"].into_iter().filter_map(|key| root.get(key)?.as_object());
    let summary = OpenApi {
        format: format.ok_or_else(other)?,
        title: root.pointer("/info/title").and_then(label),
        operations: items.flat_map(|items| items.values()).map(operations).sum(),
    };
    Ok(Description::new(summary, &root, &reply.url))
}

/// Whether a body that cannot be read whole is a description, as far as it goes.
pub fn starts_as_description(reply: &Reply) -> bool {
    let text = reply.captured_text();
    // With its keys in alphabetical order, the version comes late.
    let has_mark = VERSION_KEY.is_match(text) || text.contains("#/components/schemas/");
    reply.is_success() && matches!(sniff::shape(text), Shape::Json | Shape::Text) && has_mark
}

fn parse_json(text: &str) -> Result<Value, Problem> {
    // Most braces and commas in prose and in paths follow no quote or bracket.
    let count = |mark, after: &[u8]| {
        let bytes = text.as_bytes();
        let follows =
            |at: &usize| bytes[..*at].trim_ascii_end().last().is_some_and(|it| after.contains(it));
        memchr::memchr_iter(mark, bytes).filter(follows).count()
    };
    if count(b'{', b":[,") > MAX_OBJECTS || count(b',', b"\"]}0123456789el") > MAX_VALUES {
        return Err(Gap::Unreadable("the description has more parts than are read".into()).into());
    }
    serde_json::from_str(text).map_err(|error| match error.to_string() {
        why if why.starts_with("recursion limit") => {
            Gap::Unreadable("the description is nested more deeply than is read".into()).into()
        }
        why => Problem::Malformed(format!("it is not valid JSON: {why}")),
    })
}

/// Whether a URL is named as OpenAPI and Swagger files are.
pub fn is_description_url(url: &Url) -> bool {
    let name = url.path().rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
    name.rsplit_once('.').is_some_and(|(stem, extension)| {
        matches!(extension, "json" | "yaml" | "yml")
            && (stem.contains("openapi") || stem.contains("swagger"))
    })
}

fn operations(item: &Value) -> usize {
    METHODS.iter().chain(&["$ref"]).filter(|key| item.get(**key).is_some()).count()
}

fn label(value: &Value) -> Option<String> {
    let text = match value {
        Value::String(text) => excerpt(text, MAX_LABEL_CHARS),
        Value::Number(number) => number.to_string(),
        _ => return None,
    };
    (!text.is_empty()).then_some(text)
}
