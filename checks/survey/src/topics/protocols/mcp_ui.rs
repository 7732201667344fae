//! The interfaces that a card offers to show inside an agent.

use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::text::excerpt;
use serde_json::Value;

use super::a2a::a2a_card;
use super::document::first;
use super::fields::Field;
use super::mcp::mcp_card;
use super::{Document, Found, Review};
use crate::crawl::lookup::Lookup;

const MCP_APPS: &str = "MCP Apps";
const APPS_SDK: &str = "OpenAI Apps SDK";

pub fn agent_ui<'a>(lookup: &Lookup<'a>) -> Found<'a> {
    let declared = |card: Found<'a>, review: fn(&Value, &mut Review)| {
        let card = card?;
        let mut found = Review::default();
        review(&card.json, &mut found);
        match found.shape.is_empty() {
            true => Err(Problem::Absent("the card declares none".into())),
            false => Ok(Document::reviewed(card.resource, found)),
        }
    };
    let mut places = vec![declared(mcp_card(lookup), review_views)];
    places.extend(declared(a2a_card(lookup), review_a2ui).ok().map(Ok));
    first(places)
}

/// Drafts put views under tools, resources, capabilities or `_meta`, so the whole card is searched.
/// The JSON parser bounds the depth.
fn review_views(value: &Value, review: &mut Review) {
    let node = Field::root(value);
    let views = [
        (node.at("ui").at("resourceUri"), MCP_APPS),
        (node.at("ui/resourceUri"), MCP_APPS),
        (node.at("openai/outputTemplate"), APPS_SDK),
    ];
    for (view, shape) in views.iter().filter(|(view, _)| view.exists()) {
        review.shape = (*shape).into();
        review.text_that(view, "a ui:// address", |uri| uri.starts_with("ui://"));
    }
    let media_type = node.at("mimeType").text().map(|text| text.replace(' ', ""));
    let shape = match media_type.as_deref() {
        Some("text/html;profile=mcp-app") => Some(MCP_APPS),
        Some("text/html+skybridge") => Some(APPS_SDK),
        Some("application/json+a2ui" | "application/a2ui+json") => Some("A2UI"),
        _ => None,
    };
    let is_view = node.at("uri").text().is_some_and(|uri| uri.starts_with("ui://"));
    if let (true, None, Some(found)) = (is_view, shape, &media_type) {
        let found = excerpt(found, 60);
        review.flaw(format!("a view has the type {found}, not text/html;profile=mcp-app"));
    }
    let extension = "io.modelcontextprotocol/ui";
    if let Some(shape) = shape {
        review.shape = shape.into();
    } else if review.shape.is_empty()
        && (is_view || value == extension || node.at(extension).exists())
    {
        review.shape = MCP_APPS.into();
    }
    let members = value.as_object().into_iter().flat_map(|object| object.values());
    for child in members.chain(value.as_array().into_iter().flatten()) {
        review_views(child, review);
    }
}

fn review_a2ui(card: &Value, review: &mut Review) {
    let mut extensions = Field::root(card).at("capabilities").at("extensions").items();
    if extensions
        .any(|extension| extension.at("uri").text().is_some_and(|uri| uri.contains("a2ui")))
    {
        review.shape = "A2UI".into();
    }
}
