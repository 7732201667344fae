//! API catalogs (RFC 9727), which are linksets (RFC 9264).

use url::Url;

use super::discovery::resolve;
use super::document::{Kind, find};
use super::endpoint::Role;
use super::fields::Field;
use super::{Found, Review};
use crate::crawl::lookup::Lookup;

const CATALOG: Kind = Kind {
    media_types: &["application/linkset+json"],
    marks: &["linkset"],
    shares_name: false,
    review,
};

const RELATIONS: [(&str, Role); 6] = [
    ("service-desc", Role::File),
    ("service-doc", Role::Page),
    ("service-meta", Role::Page),
    ("status", Role::Page),
    ("api-catalog", Role::File),
    ("item", Role::Base),
];

pub fn api_catalog<'a>(lookup: &Lookup<'a>) -> Found<'a> {
    find(lookup, &CATALOG, &["/.well-known/api-catalog"])
}

fn review(catalog: &Field) -> Review {
    let mut review = Review::of("RFC 9727");
    for entry in review.filled_list(&catalog.at("linkset")) {
        let is_list = entry.at("item").exists() || entry.at("api-catalog").exists();
        if !is_list {
            review.texts(&entry, &["anchor"]);
        }
        let has_link = RELATIONS.iter().any(|(name, _)| entry.at(name).exists())
            || entry
                .members()
                .any(|relation| relation.items().any(|link| link.at("href").exists()));
        review.demand(&entry, has_link, "linked to anything, as by `service-desc` or `item`");
        for (name, role) in RELATIONS {
            for link in review.optional_list(&entry.at(name)) {
                let is_html = link.at("type").text() == Some("text/html");
                review.reference(&link.at("href"), if is_html { Role::Page } else { role });
            }
        }
    }
    review
}

/// The `service-desc` links of the API catalog.
pub(crate) fn catalogued_descriptions(lookup: &Lookup) -> Vec<Url> {
    let Ok(catalog) = api_catalog(lookup) else { return Vec::new() };
    let entries = catalog.json["linkset"].as_array().into_iter().flatten();
    let links = entries.filter_map(|entry| entry["service-desc"].as_array()).flatten();
    let urls = links.filter_map(|link| resolve(&catalog.resource.url, link["href"].as_str()?));
    urls.take(8).collect()
}
