use crawlsight_survey::crawl::survey::Visit;
use serde_json::Value;

use crate::check::judgement::shown;
use crate::{Check, Context, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "json-ld-fields",
    revision: 1,
    title: "JSON-LD says when a page changed and where it sits",
    why: "An agent uses these to judge how fresh a page is, and where it belongs.",
    fails: "The JSON-LD has an `Article` with only a `headline`.",
    passes: "It also has `dateModified` and a `BreadcrumbList`.",
    fix: "Add dateModified and a BreadcrumbList to each page's JSON-LD.",
    spec: "https://schema.org/BreadcrumbList",
    draft: false,
    run: Run::Page(judge),
};

fn judge(visit: &Visit, _: &Context) -> Judged {
    let blocks: Vec<&Value> = super::html(visit)?.json_ld.iter().flatten().collect();
    if blocks.is_empty() {
        return Err(Skip::NotApplicable("there is no JSON-LD to read".into()));
    }
    let has =
        |key: &str, test: fn(&str) -> bool| blocks.iter().any(|block| holds(block, key, test));
    let is_dated = has("dateModified", |date| !date.trim().is_empty());
    let has_trail = has("@type", |name| term(name) == "BreadcrumbList");
    let subject = format!("the JSON-LD on {}", shown(&visit.path));
    Ok(match (is_dated, has_trail) {
        (true, true) => Judgement::pass(format!("{subject} has dateModified and a BreadcrumbList")),
        (true, false) => Judgement::partial(format!("{subject} has no BreadcrumbList")),
        (false, true) => Judgement::partial(format!("{subject} has no dateModified")),
        (false, false) => {
            Judgement::fail(format!("{subject} has neither dateModified nor a BreadcrumbList"))
        }
    })
}

/// Whether a node at any depth has such a value for `key`. The JSON parser bounds the depth.
fn holds(value: &Value, key: &str, test: fn(&str) -> bool) -> bool {
    match value {
        Value::Array(nodes) => nodes.iter().any(|node| holds(node, key, test)),
        Value::Object(node) => node.iter().any(|(name, value)| {
            (term(name) == key && is_such(value, test)) || holds(value, key, test)
        }),
        _ => false,
    }
}

fn is_such(value: &Value, test: fn(&str) -> bool) -> bool {
    match value {
        Value::Array(values) => values.iter().any(|value| is_such(value, test)),
        _ => value.get("@value").unwrap_or(value).as_str().is_some_and(test),
    }
}

/// A name without its vocabulary: `schema:name` and `https://schema.org/name` are `name`.
fn term(name: &str) -> &str {
    name.rsplit([':', '/']).next().unwrap_or(name)
}
