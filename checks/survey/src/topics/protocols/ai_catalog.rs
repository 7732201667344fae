//! The ARD and AI Catalog lists, read only for the cards and endpoints that they point to.

use serde_json::Value;
use url::Url;

use super::discovery::resolve;
use super::document::{Kind, read};
use super::{Document, Found};
use crate::crawl::lookup::Lookup;
use crate::crawl::resource::{Resource, Variant};
use crate::wire::json_of;

const PATHS: [&str; 2] = ["/.well-known/ard.json", "/.well-known/ai-catalog.json"];
/// For each media type.
const MAX_ENTRIES: usize = 3;

/// The documents of a media type that the catalogs link to or hold.
pub(super) fn catalogued<'a>(lookup: &Lookup<'a>, kind: &Kind, media_type: &str) -> Vec<Found<'a>> {
    let entries = entries(lookup, media_type).into_iter();
    let documents = entries.filter_map(|(catalog, entry)| match entry.get("data") {
        // The catalogs' own examples inline a summary that is not meant as a whole card.
        Some(data) => Some(Document::new(catalog, kind, data.clone()))
            .filter(|inline| inline.review.faults.is_empty())
            .map(Ok),
        None => Some(read(lookup, kind, &url_of(catalog, &entry)?)),
    });
    documents.collect()
}

pub(super) fn catalogued_url(lookup: &Lookup, media_type: &str) -> Option<Url> {
    entries(lookup, media_type).iter().find_map(|(catalog, entry)| url_of(catalog, entry))
}

fn entries<'a>(lookup: &Lookup<'a>, media_type: &str) -> Vec<(&'a Resource, Value)> {
    let catalogs = PATHS.map(|path| lookup.get(&lookup.scope.url(path), Variant::Json));
    let mut found = Vec::new();
    for catalog in catalogs.into_iter().flatten() {
        let json = catalog.file().ok().and_then(json_of).unwrap_or_default();
        let entries = json["entries"].as_array().into_iter().flatten().filter(|entry| {
            let named = entry["type"].as_str().or(entry["mediaType"].as_str());
            named.is_some_and(|named| named.contains(media_type))
        });
        let room = MAX_ENTRIES - found.len();
        found.extend(entries.take(room).map(|entry| (catalog, entry.clone())));
    }
    found
}

fn url_of(catalog: &Resource, entry: &Value) -> Option<Url> {
    resolve(&catalog.url, entry["url"].as_str()?)
}
