//! The HTML view of an MCP App.

use crawlsight_facts::Gap;
use crawlsight_facts::page::tree::{Node, Tree};
use crawlsight_facts::text::excerpt;
use serde_json::Value;
use url::{ParseError, Url};

use super::{Content, Entry, view_code};

pub(super) const MEDIA_TYPE: &str = "text/html;profile=mcp-app";
const OPENAI_TYPE: &str = "text/html+skybridge";
const MAX_LOADS: usize = 200;
const MAX_SOURCES: usize = 500;
/// Each list of the policy, under its name in MCP Apps and in OpenAI's variant.
const LISTS: [(&str, &str); 4] = [
    ("resourceDomains", "resource_domains"),
    ("connectDomains", "connect_domains"),
    ("frameDomains", "frame_domains"),
    ("baseUriDomains", "base_uri_domains"),
];

#[derive(Clone, Debug)]
pub struct View {
    pub has_view_type: bool,
    pub is_html: bool,
    /// Whether it has a doctype or an `html` element.
    pub is_document: bool,
    /// Its `_meta.ui`, or that of its entry in the list.
    pub settings: Value,
    /// The lists of origins from which the host builds its Content-Security-Policy, by name.
    pub policy: Vec<(&'static str, Value)>,
    /// What its elements and their imports load from the web. What scripts fetch is not seen.
    pub loads: Vec<Load>,
    /// The first relative address that it loads, if it has no base to resolve one against.
    pub stray: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Load {
    pub url: Url,
    /// The list of the policy that must allow it.
    pub list: &'static str,
}

impl View {
    pub fn read(content: &Content, entry: Option<&Entry>) -> Result<Self, Gap> {
        let html = String::from_utf8_lossy(&content.bytes);
        let tree = Tree::read(&html, |name| ["href", "rel", "src", "type"].contains(&name))?;
        let meta =
            |key: &str| content.meta.get(key).or(entry.and_then(|entry| entry.meta.get(key)));
        let settings = meta("ui").cloned().unwrap_or_default();
        let policy = LISTS.iter().filter_map(|(name, other)| {
            let list =
                settings["csp"].get(name).or_else(|| meta("openai/widgetCSP")?.get(other))?;
            Some((*name, list.clone())).filter(|_| !list.is_null())
        });
        let media_type =
            content.media_type.as_ref().or(entry.and_then(|entry| entry.media_type.as_ref()));
        let start = html.trim_start_matches('\u{feff}').trim_start();
        let has_doctype = start.get(..9).is_some_and(|tag| tag.eq_ignore_ascii_case("<!doctype"));
        let base = tree.named("base").find_map(|node| parse(node.get("href")?, None).ok());
        let imports = view_code::imports(&tree);
        let references = || {
            let imported = imports.iter().map(|it| (it.as_str(), "resourceDomains"));
            tree.nodes.iter().filter_map(reference).chain(imported)
        };
        let is_stray = |(reference, list): &(&str, &str)| {
            let is_template = reference.starts_with('#') || reference.contains('{');
            parse(reference, base.as_ref()) == Err(ParseError::RelativeUrlWithoutBase)
                && !is_template
                && *list != "baseUriDomains"
        };
        Ok(Self {
            has_view_type: media_type.is_some_and(|found| is_view_type(found)),
            is_html: start.starts_with('<') && !tree.nodes.is_empty(),
            is_document: has_doctype || tree.named("html").next().is_some(),
            policy: policy.collect(),
            loads: references().filter_map(|it| load(it, base.as_ref())).take(MAX_LOADS).collect(),
            stray: references().find(is_stray).map(|(reference, _)| excerpt(reference, 120)),
            settings,
        })
    }

    /// Whether the policy lets the view load this.
    pub fn allows(&self, load: &Load) -> bool {
        let lists = self.policy.iter().filter(|(name, _)| *name == load.list);
        let sources =
            lists.filter_map(|(_, list)| list.as_array()).flatten().filter_map(Value::as_str);
        sources.take(MAX_SOURCES).any(|source| matches(source, &load.url))
    }
}

pub(super) fn is_view_type(media_type: &str) -> bool {
    let mut parts = media_type.split(';');
    match parts.next() {
        Some("text/html") => parts.any(|parameter| parameter == "profile=mcp-app"),
        bare => bare == Some(OPENAI_TYPE),
    }
}

/// With the list of the policy that must allow it.
fn reference(node: &Node) -> Option<(&str, &'static str)> {
    let is_loaded = |relations: &str| {
        let loaded = ["stylesheet", "preload", "modulepreload"];
        relations
            .split_ascii_whitespace()
            .any(|rel| loaded.iter().any(|it| rel.eq_ignore_ascii_case(it)))
    };
    let (attribute, list) = match node.tag.name.as_str() {
        "script" | "img" | "audio" | "video" | "source" | "track" => ("src", "resourceDomains"),
        "link" if node.get("rel").is_some_and(is_loaded) => ("href", "resourceDomains"),
        "iframe" => ("src", "frameDomains"),
        "base" => ("href", "baseUriDomains"),
        _ => return None,
    };
    Some((node.get(attribute)?.trim(), list))
}

fn parse(reference: &str, base: Option<&Url>) -> Result<Url, ParseError> {
    match reference.starts_with("//") {
        true => Url::parse(&format!("https:{reference}")),
        false => Url::options().base_url(base).parse(reference),
    }
}

fn load((reference, list): (&str, &'static str), base: Option<&Url>) -> Option<Load> {
    let url = parse(reference, base).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    Some(Load { url, list })
}

/// As a source expression of a Content-Security-Policy matches.
fn matches(source: &str, url: &Url) -> bool {
    let source = source.trim();
    if source == "*" || source.strip_suffix(':') == Some(url.scheme()) {
        return true;
    }
    let (scheme, rest) = source.split_once("://").unwrap_or((url.scheme(), source));
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let (host, port) =
        authority.split_once(':').map_or((authority, None), |(host, port)| (host, Some(port)));
    let (host, found) = (host.to_ascii_lowercase(), url.host_str().unwrap_or_default());
    (scheme.eq_ignore_ascii_case(url.scheme()) || scheme == "http")
        && host.strip_prefix('*').map_or(host == found, |suffix| found.ends_with(suffix))
        && port.map_or(url.port().is_none(), |port| {
            port == "*" || port.parse().ok() == url.port_or_known_default()
        })
        && (path.is_empty()
            || url.path() == path
            || path.ends_with('/') && url.path().starts_with(path))
}
