//! The API's description or schema, a few of its answers, its docs, and the way to sign in.

use crawlsight_facts::http::side_effects::acts;
use crawlsight_facts::outcome::exchange::{Method, Request};
use crawlsight_survey::topics::api;

use super::Gathering;

/// The longest chain runs from the docs to a description, a refusal, both OAuth documents, auth.md
/// and its endpoints, with a control after several of these.
const MAX_ROUNDS: usize = 16;

/// Goes on from what the other gatherers have fetched.
pub(super) async fn gather(site: &Gathering<'_>) {
    site.fetch_missing(&site.resources, MAX_ROUNDS, is_safe, api::wanted).await;
}

/// auth.md's own names for two endpoints are `claim` and `revoke`, and OPTIONS does neither.
fn is_safe(request: &Request) -> bool {
    let mut rest = request.url.clone();
    let path = request.url.path().trim_end_matches('/');
    rest.set_path(path.trim_end_matches("/claim").trim_end_matches("/revoke"));
    request.method == Method::Options && !acts(&rest) || !acts(&request.url)
}
