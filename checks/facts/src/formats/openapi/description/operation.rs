//! One operation: what it takes and what it gives.

use std::sync::Arc;

use serde_json::Value;
use url::Url;

use super::resolver::{Resolver, Unresolved, is_set, items, members, text};
use super::shape::Parts;
use super::{Input, Kind, Shape};
use crate::text::excerpt;
use crate::text::words::{clip, key};

const MAX_PARAMETERS: usize = 100;
const MAX_MEMBERS: usize = 30;
const MAX_RESPONSES: usize = 40;
const MAX_HEADERS: usize = 30;
const MAX_MEDIA_TYPES: usize = 10;
const MAX_SCOPES: usize = 20;
const STEPS_TO_KEEP: usize = 10;

#[derive(Debug, Default)]
pub struct Operation {
    /// In lower case.
    pub method: &'static str,
    /// As written, and so not safe to show.
    pub path: String,
    pub id: Option<String>,
    /// This and the next are cut short, and safe to show.
    pub summary: String,
    pub description: String,
    pub is_deprecated: bool,
    /// Whether an extension such as `x-sunset` says when it goes.
    pub has_sunset: bool,
    /// Whether every way to call it takes credentials.
    pub is_secured: bool,
    /// The schemes that it takes, each with the scopes that it asks of that scheme.
    pub security: Vec<(String, Vec<String>)>,
    pub parameters: Vec<Parameter>,
    pub body: Option<Payload>,
    pub responses: Vec<Response>,
    pub input: Input,
    /// Why a parameter or the body is missing from the above.
    pub unresolved: Option<Unresolved>,
    /// Where it is served, if not at the description's servers.
    pub server: Option<Url>,
    pub needs_body: bool,
    pub takes: Takes,
}

#[derive(Debug)]
pub struct Parameter {
    /// Safe to show.
    pub name: String,
    /// The name as a [`key`].
    pub key: String,
    /// `path`, `query`, `header`, `cookie` or `formdata`.
    pub place: String,
    pub is_required: bool,
    pub is_typed: bool,
    /// Of one that is an object: its properties, as keys.
    pub members: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Payload {
    /// In lower case, and safe to show.
    pub media_types: Vec<String>,
    /// Of the JSON, or else of the first media type that has a schema.
    pub shape: Arc<Shape>,
}

#[derive(Debug, Default)]
pub struct Response {
    /// In lower case: `200`, `4xx`, `default`.
    pub status: String,
    /// As keys.
    pub headers: Vec<String>,
    pub body: Option<Payload>,
    /// Whether it names an operation to call next.
    pub has_links: bool,
}

impl Operation {
    /// `GET /orders`, safe to show.
    pub fn name(&self) -> String {
        format!("{} {}", self.method.to_uppercase(), excerpt(&self.path, 80))
    }

    pub fn is_write(&self) -> bool {
        matches!(self.method, "post" | "put" | "patch" | "delete")
    }

    pub fn successes(&self) -> impl Iterator<Item = &Response> {
        let has_own = self.responses.iter().any(|it| it.status.starts_with(['2', '3']));
        let is_one =
            move |it: &&Response| it.status.starts_with('2') || !has_own && it.status == "default";
        self.responses.iter().filter(is_one)
    }

    pub fn errors(&self) -> impl Iterator<Item = &Response> {
        let has_own = self.responses.iter().any(|it| it.status.starts_with(['2', '3']));
        let is_one = move |it: &&Response| {
            it.status.starts_with(['4', '5']) || has_own && it.status == "default"
        };
        self.responses.iter().filter(is_one)
    }

    /// The shapes of its successes.
    pub fn results(&self) -> impl Iterator<Item = &Shape> {
        self.successes().filter_map(|response| Some(&*response.body.as_ref()?.shape))
    }
}

impl Payload {
    /// One that names no media type is taken for JSON.
    pub fn is_json(&self) -> bool {
        let is_json = |it: &String| it.contains("json") || it == "*/*";
        self.media_types.is_empty() || self.media_types.iter().any(is_json)
    }
}

pub(super) fn read<'a>(
    resolver: &Resolver<'a>,
    method: &'static str,
    path: &str,
    item: &'a Value,
    source: &'a Value,
) -> Operation {
    let told = |key: &str, most: usize| {
        excerpt(clip(text(&source[key]).or(text(&item[key])).unwrap_or_default(), 4 * most), most)
    };
    let servers = [source, item].into_iter().find(|it| it["servers"].get(0).is_some());
    let servers = servers.filter(|_| resolver.spend(50 * STEPS_TO_KEEP));
    let servers = servers.map(|it| super::servers(&it["servers"], resolver.url));
    let mut operation = Operation {
        method,
        path: clip(path, 1024).to_owned(),
        id: text(&source["operationId"]).map(|id| excerpt(clip(id, 800), 200)),
        summary: told("summary", 200),
        description: told("description", 600),
        is_deprecated: is_set(&source["deprecated"]),
        has_sunset: members(source).take(100).any(|(name, _)| name.starts_with("x-sunset")),
        server: servers.and_then(|all| all.into_iter().next()).map(|server| server.url),
        takes: Takes::of(&source["x-payment-info"]),
        ..Operation::default()
    };
    add_security(resolver, source, &mut operation);
    let listed = items(&source["parameters"]).chain(items(&item["parameters"]));
    for parameter in listed.take(MAX_PARAMETERS) {
        match resolver.resolve(parameter) {
            Ok(parameter) => add_parameter(resolver, parameter, source, &mut operation),
            Err(why) => operation.unresolved = Some(why),
        }
    }
    match resolver.resolve(&source["requestBody"]) {
        Ok(body) => {
            operation.needs_body |= is_set(&body["required"]);
            if let Some((payload, schema)) = payload(resolver, body, &Value::Null) {
                operation.input.add(resolver, schema);
                operation.body = Some(payload);
            }
        }
        Err(why) => operation.unresolved = Some(why),
    }
    let produces = source.get("produces").unwrap_or(&resolver.root["produces"]);
    let responses = members(&source["responses"]).take(MAX_RESPONSES);
    let responses = responses.filter(|(status, _)| !status.starts_with("x-"));
    operation.responses =
        responses.map(|(status, it)| response(resolver, status, it, produces)).collect();
    operation
}

fn add_security(resolver: &Resolver, source: &Value, operation: &mut Operation) {
    let ways = source.get("security").unwrap_or(&resolver.root["security"]);
    let is_open = |way: &Value| members(way).next().is_none();
    operation.is_secured = ways.get(0).is_some() && !items(ways).take(10).any(is_open);
    for (scheme, scopes) in items(ways).take(10).flat_map(members).take(10) {
        let scopes = items(scopes).take(MAX_SCOPES).filter_map(text);
        let scopes: Vec<_> = scopes.map(|it| excerpt(clip(it, 400), 100)).collect();
        resolver.spend((1 + scopes.len()) * STEPS_TO_KEEP / 2);
        operation.security.push((excerpt(clip(scheme, 400), 100), scopes));
    }
}

fn add_parameter<'a>(
    resolver: &Resolver<'a>,
    source: &'a Value,
    owner: &'a Value,
    operation: &mut Operation,
) {
    resolver.spend(STEPS_TO_KEEP);
    let [name, place] = ["name", "in"].map(|it| clip(text(&source[it]).unwrap_or_default(), 100));
    let (name, place) = (excerpt(name, 100), key(place));
    if place == "body" {
        let consumes = owner.get("consumes").unwrap_or(&resolver.root["consumes"]);
        operation.needs_body |= is_set(&source["required"]);
        operation.body = Some(payload(resolver, source, consumes).unzip().0.unwrap_or_default());
        return operation.input.add(resolver, &source["schema"]);
    }
    // The operation's own comes first, and replaces its path's.
    if operation.parameters.iter().any(|it| it.name == name && it.place == place) {
        return;
    }
    // Swagger 2 has the type on the parameter itself.
    let content = members(&source["content"]).next().map(|(_, media)| &media["schema"]);
    let schema = source.get("schema").or(content).unwrap_or(source);
    let parts = Parts::of(resolver, schema);
    operation.input.fields += 1;
    operation.input.add(resolver, schema);
    let members = parts.properties().take(MAX_MEMBERS).map(|(name, _)| key(clip(name, 100)));
    let members: Vec<_> = members.collect();
    resolver.spend(members.len() * STEPS_TO_KEEP / 2);
    operation.parameters.push(Parameter {
        members,
        key: key(&name),
        name,
        is_required: is_set(&source["required"]) || place == "path",
        place,
        is_typed: parts.kind() != Kind::Untyped || parts.unresolved.is_some(),
    });
}

fn response<'a>(
    resolver: &Resolver<'a>,
    status: &str,
    source: &'a Value,
    produces: &Value,
) -> Response {
    let status = key(clip(status, 20));
    let source = match resolver.resolve(source) {
        Ok(source) => source,
        Err(why) => {
            let shape = Arc::new(Shape { unresolved: Some(why), ..Shape::default() });
            let body = Some(Payload { shape, ..Payload::default() });
            return Response { status, body, ..Response::default() };
        }
    };
    let headers = members(&source["headers"]).take(MAX_HEADERS);
    let headers: Vec<_> = headers.map(|(name, _)| key(clip(name, 100))).collect();
    resolver.spend((1 + headers.len()) * STEPS_TO_KEEP);
    Response {
        status,
        headers,
        body: payload(resolver, source, produces).map(|(payload, _)| payload),
        has_links: members(&source["links"]).next().is_some(),
    }
}

/// `listed` has the media types of Swagger 2, whose schemas stand directly in their owners.
fn payload<'a>(
    resolver: &Resolver<'a>,
    owner: &'a Value,
    listed: &Value,
) -> Option<(Payload, &'a Value)> {
    let content = || members(&owner["content"]).take(MAX_MEDIA_TYPES);
    let schemas = || content().filter_map(|(name, media)| Some((name, media.get("schema")?)));
    let best = schemas().find(|(name, _)| clip(name, 100).contains("json")).or(schemas().next());
    let schema = best.map(|(_, schema)| schema).or(owner.get("schema"));
    if schema.is_none() && content().next().is_none() {
        return None;
    }
    let names = content().map(|(name, _)| name);
    let names = names.chain(items(listed).take(MAX_MEDIA_TYPES).filter_map(text));
    let media_types: Vec<_> = names.map(|it| excerpt(clip(it, 100), 100).to_lowercase()).collect();
    resolver.spend(media_types.len() * STEPS_TO_KEEP / 2);
    let schema = schema.unwrap_or(&Value::Null);
    Some((Payload { media_types, shape: Shape::of(resolver, schema) }, schema))
}

/// The protocols in which an operation's `x-payment-info` says that it is paid for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Takes {
    pub x402: bool,
    pub mpp: bool,
}

impl Takes {
    fn of(info: &Value) -> Self {
        let names = |protocol: &str| {
            let mut named = info["protocols"].as_array().into_iter().flatten();
            named.any(|entry| entry == protocol || entry.get(protocol).is_some())
        };
        let has_offer = info.get("intent").or(info.get("offers")).is_some();
        Self { x402: names("x402"), mpp: has_offer || names("mpp") }
    }
}
