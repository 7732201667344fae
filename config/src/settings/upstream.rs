//! The keys of a site that say how its origin is reached, and `[site.health]`.

use std::time::Duration;

use serde_json::Value;
use url::Url;

use crate::reader::{Loaded, Node, Table, hide_query, table, values};

const MAX_ORIGINS: usize = 64;
const PROTOCOLS: [(&str, bool); 2] = [("http1", false), ("http2", true)];

table! {
    /// The servers behind one site. There is at least one, and the site's `origin` is the first.
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Upstream in "[[site]]", then apply_origin_flag {
        /// `http` or `https`, a host and a port, with no path or credentials. It cannot be one of
        /// crawlsight's own listeners. A list of up to 64, all of one scheme,
        /// [shares the requests](reference/proxy.md#several-servers).
        #[key(
            unset = "required, unless the site has [only a `public_url`](reference/fetches.md#with-no-origin)",
            example = "http://127.0.0.1:3000"
        )]
        pub origins as "origin": Vec<Url> => read_origins,
        /// `"http2"` offers HTTP/2 to an https origin, and assumes it of an http one.
        #[key(example = "http2", show = show_protocol)]
        pub uses_http2 as "origin_protocol": bool = "http1" => |it| it.word(&PROTOCOLS),
        /// [Health checks](#sitehealth).
        health: Health => |it| it.section::<Health>(),
    } derived {
        pub health_path: Option<String> = health.path.clone(),
        pub health_every: Duration = health.every,
        /// The settings name no origin, so the public URL stands in for it.
        pub is_public: bool = false,
    }
}

table! {
    #[derive(Clone, Debug, PartialEq, Eq)]
    struct Health in "[site.health]" {
        /// A path that must answer 2xx or 3xx. Without it a check only connects.
        #[key(example = "/healthz", show = hide_query)]
        path: Option<String> => |it| it.parsed(values::key_path),
        /// The time between checks, 100ms to 1d.
        every: Duration = "5s" => values::short_period,
    }
}

/// `--origin` stands in for all the servers, and is spoken to in HTTP/1.1.
fn apply_origin_flag(upstream: &mut Upstream, table: &Table) -> Loaded<()> {
    match &table.node.context().origin {
        Some(flag) => (upstream.origins, upstream.uses_http2) = (vec![flag.clone()], false),
        None if upstream.origins.is_empty() => {
            let public = table.get("public_url").ok_or_else(|| table.missing("origin"))?;
            (upstream.origins, upstream.is_public) = (vec![public.parsed(values::origin)?], true);
        }
        None => {}
    }
    Ok(())
}

/// One URL, or a list of them.
pub(super) fn read_origins(node: &Node) -> Loaded<Vec<Url>> {
    if node.value.as_array().is_none() {
        return Ok(vec![node.parsed(values::origin)?]);
    }
    let mut origins: Vec<Url> = Vec::new();
    for item in node.list(MAX_ORIGINS)? {
        let url = item.parsed(values::origin)?;
        if origins.contains(&url) {
            return Err(item.error("has the same server twice", "list each once"));
        }
        if origins.first().is_some_and(|first| first.scheme() != url.scheme()) {
            return Err(item.error("mixes http and https", "give every server the same scheme"));
        }
        origins.push(url);
    }
    if origins.is_empty() { Err(node.refuse("is empty")) } else { Ok(origins) }
}

fn show_protocol(uses_http2: &bool) -> Value {
    PROTOCOLS[usize::from(*uses_http2)].0.into()
}
