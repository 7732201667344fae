//! An OpenAPI 3 or Swagger 2 description, read leniently into one model.

mod input;
mod operation;
mod resolver;
mod security;
mod shape;

use serde_json::Value;
use url::Url;

pub use self::input::Input;
pub use self::operation::{Operation, Parameter, Payload, Response, Takes};
pub use self::resolver::Unresolved;
use self::resolver::{Resolver, items, members, text};
pub use self::security::Scheme;
pub use self::shape::{Kind, Property, Shape};
use crate::formats::openapi::OpenApi;
use crate::text::excerpt;
use crate::text::words::clip;

const METHODS: [&str; 9] =
    ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];
const MAX_OPERATIONS: usize = 5000;
const MAX_SERVERS: usize = 20;
const MAX_PROSE_BYTES: usize = 100_000;

#[derive(Debug)]
pub struct Description {
    pub summary: OpenApi,
    /// The introduction, the tags' descriptions and any extension that states a policy.
    pub prose: String,
    pub servers: Vec<Server>,
    pub schemes: Vec<Scheme>,
    /// Those under `paths`, in the order of their paths.
    pub operations: Vec<Operation>,
    /// The references that stand for whole paths and lead nowhere that can be read.
    pub lost_paths: Vec<Unresolved>,
    /// False when it has more, or more intricate, operations than are read.
    pub is_whole: bool,
}

#[derive(Clone, Debug)]
pub struct Server {
    pub url: Url,
    /// Safe to show.
    pub label: String,
}

impl Description {
    /// `url` is where it was served, against which its relative addresses resolve.
    pub(crate) fn new(summary: OpenApi, root: &Value, url: &Url) -> Self {
        let resolver = Resolver::new(root, url);
        let (mut operations, mut lost_paths, mut is_whole) = (Vec::new(), Vec::new(), true);
        for (path, item) in members(&root["paths"]).filter(|(path, _)| !path.starts_with("x-")) {
            if operations.len() + lost_paths.len() >= MAX_OPERATIONS || resolver.is_spent() {
                is_whole = false;
                break;
            }
            let item = match resolver.resolve(item) {
                Ok(item) => item,
                Err(why) => {
                    lost_paths.push(why);
                    continue;
                }
            };
            for (name, operation) in members(item).take(50).filter(|(_, it)| it.is_object()) {
                let Some(method) = METHODS.into_iter().find(|it| it.eq_ignore_ascii_case(name))
                else {
                    continue;
                };
                let operation = operation::read(&resolver, method, path, item, operation);
                // One that was cut short would look simpler than it is.
                is_whole = !resolver.is_spent();
                operations.extend(is_whole.then_some(operation));
            }
        }
        let servers = match root.get("swagger") {
            Some(_) => swagger_server(root, url).into_iter().collect(),
            None => servers(&root["servers"], url),
        };
        let schemes = security::schemes(&resolver);
        Self { summary, prose: prose(root), servers, schemes, operations, lost_paths, is_whole }
    }
}

fn prose(root: &Value) -> String {
    let info = &root["info"];
    let tags = items(&root["tags"]).map(|tag| &tag["description"]);
    let told = [&info["summary"], &info["description"]].into_iter().chain(tags).filter_map(text);
    let policies = members(root).chain(members(info)).filter_map(|(name, value)| {
        let is_policy = name.starts_with("x-") && name.contains("polic");
        is_policy.then(|| format!("{name}: {value}"))
    });
    let mut prose = String::new();
    for part in told.map(str::to_owned).chain(policies) {
        prose += clip(&part, MAX_PROSE_BYTES.saturating_sub(prose.len()));
        prose.push('\n');
    }
    prose
}

/// With their variables at their defaults. One that still has a variable names no address.
fn servers(listed: &Value, base: &Url) -> Vec<Server> {
    let read = |server: &Value| {
        let mut address = clip(text(&server["url"]).or(text(server))?, 2048).to_owned();
        for (name, variable) in members(&server["variables"]).take(10) {
            let default = match &variable["default"] {
                Value::Number(number) => number.to_string(),
                other => clip(other.as_str()?, 200).to_owned(),
            };
            address = address.replacen(&format!("{{{name}}}"), &default, 2);
        }
        // A bare host is a common slip, and no relative path has a dot in its first segment.
        let first = address.split('/').next().unwrap_or_default();
        if first.contains('.') && !first.starts_with('.') && !address.contains("://") {
            address = format!("{}://{address}", base.scheme());
        }
        let url = base.join(&address).ok().filter(|url| url.scheme().starts_with("http"))?;
        let label = excerpt(text(&server["description"]).unwrap_or_default(), 100);
        (!address.contains('{')).then_some(Server { url, label })
    };
    match items(listed).next() {
        None => Vec::from_iter(base.join("/").map(|url| Server { url, label: String::new() })),
        Some(_) => items(listed).take(MAX_SERVERS).filter_map(read).collect(),
    }
}

fn swagger_server(root: &Value, base: &Url) -> Option<Server> {
    let schemes: Vec<_> = items(&root["schemes"]).filter_map(text).collect();
    let scheme = ["https", "http"].into_iter().find(|it| schemes.contains(it));
    let origin = match text(&root["host"]) {
        Some(host) if host.contains("://") => host.parse().ok()?,
        Some(host) => format!("{}://{host}", scheme.unwrap_or(base.scheme())).parse().ok()?,
        None => base.clone(),
    };
    let url = crate::http::scope::under(&origin, text(&root["basePath"]).unwrap_or("/"));
    Some(Server { url, label: String::new() })
}
