//! What the search for an API tells the search for the protocols' documents.

use std::sync::Arc;

use crawlsight_facts::formats::openapi::description::Description;
use crawlsight_facts::outcome::exchange::Request;
use url::Url;

/// Further places for OAuth metadata and for demands for payment.
#[derive(Clone, Debug, Default)]
pub struct ApiHints {
    /// Named by a refusal or by auth.md, or on the API's own host.
    pub resources: Vec<Url>,
    /// The authorization server that the API's description points to.
    pub issuer: Option<Url>,
    pub description: Option<Arc<Description>>,
    /// What the API was sent.
    pub calls: Vec<Request>,
}
