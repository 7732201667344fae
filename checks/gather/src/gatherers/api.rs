//! The API's description or schema, a few of its answers, its docs, and the way to sign in.

use crawlsight_facts::http::side_effects::acts;
use crawlsight_facts::outcome::exchange::{Exchange, Method, Request};
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::api;
use futures::future::join_all;

use super::Gathering;

/// The longest chain runs from the docs to a description, a refusal, both OAuth documents, auth.md
/// and its endpoints, with a control after several of these.
const MAX_ROUNDS: usize = 16;

/// Goes on from what the other gatherers have fetched.
pub(super) async fn gather(site: &Gathering<'_>) {
    for _ in 0..MAX_ROUNDS {
        let wanted = api::wanted(Lookup::new(site.survey, &site.resources.lock()));
        if wanted.is_empty() {
            return;
        }
        futures::join!(
            join_all(wanted.gets.iter().map(|(url, variant)| site.get(url, *variant))),
            join_all(wanted.requests.iter().map(|request| send(site, request))),
        );
    }
}

/// auth.md's own names for two endpoints are `claim` and `revoke`, and OPTIONS does neither.
async fn send(site: &Gathering<'_>, request: &Request) {
    let mut rest = request.url.clone();
    let path = request.url.path().trim_end_matches('/');
    rest.set_path(path.trim_end_matches("/claim").trim_end_matches("/revoke"));
    if request.method == Method::Options && !acts(&rest) {
        let answer = site.fetcher.exchange(request).await;
        site.resources.lock().insert_exchange(Exchange { request: request.clone(), answer });
    } else {
        site.send(request).await;
    }
}
