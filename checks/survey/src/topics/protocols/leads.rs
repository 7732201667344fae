//! What the search for an API and the protocols' documents tell each other.

use std::sync::Arc;

use crawlsight_facts::formats::openapi::description::Description;
use crawlsight_facts::outcome::exchange::Request;
use serde_json::Value;
use url::Url;

use super::Document;
use super::api_catalog::api_catalog;
use super::discovery::resolve;
use crate::crawl::lookup::Lookup;

/// Further places for OAuth metadata and for demands for payment.
#[derive(Clone, Debug, Default)]
pub(crate) struct Leads {
    /// Named by a refusal or by auth.md, or on the API's own host.
    pub resources: Vec<Url>,
    /// The authorization server that the API's description points to.
    pub issuer: Option<Url>,
    pub description: Option<Arc<Description>>,
    /// What the API was sent.
    pub calls: Vec<Request>,
}

impl Leads {
    pub const RESOURCE_PATH: &str = super::oauth::RESOURCE_PATH;
}

/// The `service-desc` links of the API catalog.
pub(crate) fn catalogued_descriptions(lookup: &Lookup) -> Vec<Url> {
    let Ok(catalog) = api_catalog(lookup) else { return Vec::new() };
    let entries = catalog.json["linkset"].as_array().into_iter().flatten();
    let links = entries.filter_map(|entry| entry["service-desc"].as_array()).flatten();
    let urls = links.filter_map(|link| resolve(&catalog.resource.url, link["href"].as_str()?));
    urls.take(8).collect()
}

impl Document<'_> {
    /// As it was served, so none of its text is safe to show without `text::excerpt`.
    pub fn json(&self) -> &Value {
        &self.json
    }
}
