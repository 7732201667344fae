//! OpenAPI and Swagger descriptions, in JSON or YAML.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use url::Url;

use crate::file::{self, Problem};
use crate::sniff::{self, Shape};
use crate::text::excerpt;
use crate::{Reply, yaml};

const METHODS: [&str; 9] =
    ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];
const MAX_LABEL_CHARS: usize = 100;

static VERSION_KEY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m)(?:^|")(?:openapi|swagger)["']?\s*:"#).expect("the pattern is valid")
});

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
        let parsed = match shape {
            Shape::Json => serde_json::from_str(text).map_err(|error| format!("JSON: {error}")),
            _ => yaml::parse(text).map_err(|error| format!("YAML: {error}")),
        };
        let root =
            parsed.map_err(|error| Problem::Malformed(format!("it is not valid {error}")))?;
        let format = [("openapi", "OpenAPI"), ("swagger", "Swagger")]
            .into_iter()
            .find_map(|(key, name)| Some(format!("{name} {}", label(root.get(key)?)?)));
        let items = ["paths", "webhooks"].into_iter().filter_map(|key| root.get(key)?.as_object());
        Ok(Self {
            format: format.ok_or_else(other)?,
            title: root.pointer("/info/title").and_then(label),
            operations: items.flat_map(|items| items.values()).map(operations).sum(),
        })
    }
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
