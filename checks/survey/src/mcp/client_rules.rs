//! What the official TypeScript client (2.x) demands of a server's answers.
//!
//! It checks each against a schema and drops the whole answer for one mistyped member. A member
//! that may be left out may not be null. Each function gives the first such fault, as a clause.

use std::collections::HashSet;

use crawlsight_facts::text::excerpt;
use serde_json::Value;

use self::Type::{Flag, List, Number, Object, Text, Texts};

/// Of one tool's schema.
const MAX_STEPS: usize = 2000;
const HEADER: &str = "x-mcp-header";

/// A JSON pointer and its type. A `?` after the pointer lets the member be left out.
type Member = (&'static str, Type);

#[derive(Clone, Copy)]
enum Type {
    Text,
    Texts,
    Flag,
    Number,
    List,
    Object,
}

const GREETING: &[Member] = &[
    ("/capabilities", Object),
    ("/capabilities/tools?", Object),
    ("/capabilities/tools/listChanged?", Flag),
    ("/capabilities/resources?", Object),
    ("/capabilities/prompts?", Object),
    ("/capabilities/logging?", Object),
    ("/capabilities/experimental?", Object),
    ("/instructions?", Text),
];
const IDENTITY: &[Member] =
    &[("/serverInfo/name", Text), ("/serverInfo/version", Text), ("/serverInfo/title?", Text)];
const ITEM: &[Member] = &[
    ("/name", Text),
    ("/title?", Text),
    ("/description?", Text),
    ("/icons?", List),
    ("/annotations?", Object),
    ("/_meta?", Object),
];
const TOOL: &[Member] = &[
    ("/inputSchema", Object),
    ("/outputSchema?", Object),
    ("/annotations/title?", Text),
    ("/annotations/readOnlyHint?", Flag),
    ("/annotations/destructiveHint?", Flag),
    ("/annotations/idempotentHint?", Flag),
    ("/annotations/openWorldHint?", Flag),
];
const TOOL_BEFORE_2026: &[Member] =
    &[("/inputSchema/properties?", Object), ("/inputSchema/required?", Texts)];
const RESOURCE: &[Member] = &[("/uri", Text), ("/mimeType?", Text), ("/size?", Number)];
const TEMPLATE: &[Member] = &[("/uriTemplate", Text), ("/mimeType?", Text)];
const AUTHORIZATION_SERVER: &[Member] = &[
    ("/authorization_endpoint", Text),
    ("/token_endpoint", Text),
    ("/registration_endpoint?", Text),
    ("/response_types_supported", Texts),
    ("/scopes_supported?", Texts),
    ("/grant_types_supported?", Texts),
    ("/token_endpoint_auth_methods_supported?", Texts),
    ("/code_challenge_methods_supported?", Texts),
    ("/client_id_metadata_document_supported?", Flag),
];
const OPENID_PROVIDER: &[Member] = &[
    ("/jwks_uri", Text),
    ("/subject_types_supported", Texts),
    ("/id_token_signing_alg_values_supported", Texts),
];
const PROTECTED_RESOURCE: &[Member] = &[
    ("/scopes_supported?", Texts),
    ("/bearer_methods_supported?", Texts),
    ("/resource_name?", Text),
    ("/resource_documentation?", Text),
];
/// The keywords that hold schemas by name, and those that hold one or a list.
const MAPS: [&str; 4] = ["patternProperties", "dependentSchemas", "$defs", "definitions"];
#[rustfmt::skip]
const BRANCHES: [&str; 14] = [
    "items", "prefixItems", "contains", "additionalProperties", "unevaluatedProperties",
    "unevaluatedItems", "propertyNames", "oneOf", "anyOf", "allOf", "not", "if", "then", "else",
];

/// Of the answer to `initialize`, or to `server/discover` if `is_stateless`.
pub(super) fn greeting(result: &Value, is_stateless: bool) -> Option<String> {
    misfit(result, GREETING).or_else(|| misfit(result, IDENTITY).filter(|_| !is_stateless))
}

/// Of a list or a read in the 2026-07-28 revision.
pub(super) fn envelope(result: &Value) -> Option<String> {
    let members = [
        ("resultType", result["resultType"] == "complete"),
        ("ttlMs", result["ttlMs"].as_f64().is_some_and(|ms| ms >= 0.0 && ms.fract() == 0.0)),
        ("cacheScope", matches!(result["cacheScope"].as_str(), Some("public" | "private"))),
    ];
    members.into_iter().find(|(_, is_valid)| !is_valid).map(|(name, _)| no_valid(name))
}

/// Of a page of the list under `key`.
pub(super) fn page(result: &Value, key: &str, is_stateless: bool) -> Option<String> {
    let of_item = |item: &Value| {
        let fault = misfit(item, ITEM).or_else(|| match key {
            "tools" => tool(item, is_stateless),
            "resources" => misfit(item, RESOURCE),
            _ => misfit(item, TEMPLATE),
        })?;
        Some(match item["name"].as_str() {
            Some(name) => format!("{fault} in `{}`", excerpt(name, 60)),
            None => format!("{fault} in an entry"),
        })
    };
    envelope(result)
        .filter(|_| is_stateless)
        .or_else(|| misfit(result, &[("/nextCursor?", Text)]))
        .or_else(|| result[key].as_array()?.iter().find_map(of_item))
}

fn tool(tool: &Value, is_stateless: bool) -> Option<String> {
    let untyped = |key: &str| {
        let schema = tool.get(key)?;
        (schema["type"] != "object").then(|| no_valid(&format!("{key}.type")))
    };
    let before_2026 = || misfit(tool, TOOL_BEFORE_2026).or_else(|| untyped("outputSchema"));
    misfit(tool, TOOL)
        .or_else(|| untyped("inputSchema"))
        .or_else(|| before_2026().filter(|_| !is_stateless))
}

pub(crate) fn authorization_server(metadata: &Value, is_openid: bool) -> Option<String> {
    misfit(metadata, AUTHORIZATION_SERVER)
        .or_else(|| misfit(metadata, OPENID_PROVIDER).filter(|_| is_openid))
}

pub(crate) fn protected_resource(metadata: &Value) -> Option<String> {
    misfit(metadata, PROTECTED_RESOURCE)
}

/// What is wrong with a schema's `x-mcp-header`, for which a client of 2026-07-28 leaves its tool out.
pub fn header_fault(schema: &Value) -> Option<String> {
    let (mut open, mut names) = (vec![(schema, true)], HashSet::new());
    for step in 0..MAX_STEPS {
        let (schema, is_property) = open.pop()?;
        if let Some(name) = schema.get(HEADER) {
            let is_token =
                |byte: u8| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte);
            let name = name.as_str().unwrap_or_default();
            let why = if step == 0 || !is_property {
                Some("is not on a property that `properties` alone lead to")
            } else if name.is_empty() || !name.bytes().all(is_token) {
                Some("is no header name")
            } else if !matches!(schema["type"].as_str(), Some("string" | "integer" | "boolean")) {
                Some("is on a property that is no string, integer or boolean")
            } else {
                (!names.insert(name.to_ascii_lowercase())).then_some("is used twice")
            };
            if let Some(why) = why {
                return Some(format!("the `{HEADER}` \"{}\", which {why}", excerpt(name, 40)));
            }
        }
        let members = |key: &str| schema[key].as_object().into_iter().flat_map(|it| it.values());
        let branches = BRANCHES.iter().filter_map(|key| schema.get(key));
        let branches =
            branches.flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), |it| it));
        let others = MAPS.into_iter().flat_map(members).chain(branches).map(|it| (it, false));
        let inner = members("properties").map(|it| (it, is_property)).chain(others);
        open.extend(inner.take(MAX_STEPS.saturating_sub(open.len())));
    }
    None
}

fn misfit(json: &Value, members: &[Member]) -> Option<String> {
    members.iter().find_map(|(written, kind)| {
        let pointer = written.trim_end_matches('?');
        let fits = json.pointer(pointer).map_or(pointer != *written, |value| match kind {
            Text => value.is_string(),
            Texts => value.as_array().is_some_and(|list| list.iter().all(Value::is_string)),
            Flag => value.is_boolean(),
            Number => value.is_number(),
            List => value.is_array(),
            Object => value.is_object(),
        });
        (!fits).then(|| no_valid(&pointer[1..].replace('/', ".")))
    })
}

fn no_valid(member: &str) -> String {
    format!("no valid `{member}`")
}
