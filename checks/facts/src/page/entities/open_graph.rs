//! Open Graph tags as one entity, under the nearest schema.org names.

use super::{Entities, Syntax};
use crate::Page;

const PROPERTIES: [(&str, &str); 12] = [
    ("og:title", "name"),
    ("og:description", "description"),
    ("og:url", "url"),
    ("og:image", "image"),
    ("product:brand", "brand"),
    ("product:retailer_item_id", "sku"),
    ("product:price:amount", "price"),
    ("og:price:amount", "price"),
    ("product:price:currency", "priceCurrency"),
    ("og:price:currency", "priceCurrency"),
    ("product:availability", "availability"),
    ("og:availability", "availability"),
];

pub fn read(graph: &mut Entities, page: &Page) {
    if page.open_graph.is_empty() {
        return;
    }
    let Some(entity) = graph.node(Syntax::OpenGraph, None) else { return };
    let kind = page.meta("og:type").unwrap_or_default().to_ascii_lowercase();
    let kind = match kind.trim_start_matches("og:") {
        "product" | "product.item" => "Product",
        "article" => "Article",
        _ => "WebPage",
    };
    graph.add_type(entity, kind);
    for (tag, property) in PROPERTIES {
        graph.add_text(entity, property, page.meta(tag).unwrap_or_default());
    }
}
