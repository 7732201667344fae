use crawlsight_survey::crawl::survey::Visit;
use serde_json::Value;

use crate::check::judgement::shown;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "json-ld",
    revision: 2,
    title: "Pages describe themselves in valid JSON-LD",
    why: "JSON-LD gives an agent a page's facts in a form that needs no guessing.",
    fails: "A page's only JSON-LD block has a trailing comma, and so is not JSON.",
    passes: r#"The page has a valid block with `"@type": "Article"`."#,
    fix: "Add a <script type=\"application/ld+json\"> with a schema.org @type to each page, in the HTML that the server sends.",
    spec: "https://www.w3.org/TR/json-ld11/#embedding-json-ld-in-html-documents",
    draft: false,
    run: Run::Page(judge),
};

fn judge(visit: &Visit, context: &Context) -> Judged {
    let blocks = &super::html(visit)?.json_ld;
    let path = shown(&visit.path);
    let typed = blocks.iter().flatten().any(has_type);
    let evidence = Evidence::of_visit(visit, context);
    let judgement = match (typed, blocks.iter().find_map(|block| block.as_ref().err())) {
        (true, None) => Judgement::pass(format!("{path} has valid JSON-LD")),
        (true, Some(fault)) => {
            Judgement::partial(format!("one JSON-LD block on {path} is not valid JSON"))
                .with(evidence.saying(fault))
        }
        (false, Some(fault)) => Judgement::fail(format!("the JSON-LD on {path} is not valid JSON"))
            .with(evidence.saying(fault)),
        (false, None) if blocks.is_empty() => {
            super::require_shareable(visit)?;
            Judgement::fail(format!("{path} has no JSON-LD")).with(evidence)
        }
        (false, None) => {
            Judgement::fail(format!("the JSON-LD on {path} names no @type")).with(evidence)
        }
    };
    Ok(judgement.measuring("parsed", blocks.iter().flatten().count() as f64))
}

/// The JSON parser bounds the depth.
fn has_type(value: &Value) -> bool {
    match value {
        Value::Array(nodes) => nodes.iter().any(has_type),
        Value::Object(node) => {
            node.contains_key("@type") || node.get("@graph").is_some_and(has_type)
        }
        _ => false,
    }
}
