//! What the site's pages and files point to, and NLWeb's answer where a question is allowed.

use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::linked_docs::{self, Question};
use crawlsight_survey::topics::trust::wanted_for_endpoints;

use super::{Gathering, names_no_action};

/// The longest chain is llms.txt at its third place, an area's file, and the path that shows up
/// a catch-all.
const MAX_ROUNDS: usize = 6;

pub(super) async fn gather(site: &Gathering<'_>) {
    let fetched = site.own_resources();
    site.fetch_missing(&fetched, MAX_ROUNDS, names_no_action, linked_docs::wanted).await;
    let fetched = fetched.into_inner();
    if !site.survey.hints().ask_nlweb {
        return;
    }
    let Ok(endpoint) = linked_docs::nlweb_endpoint(&Lookup::new(site.survey, &fetched)) else {
        return;
    };
    for streams in [false, true] {
        let [get, post] = Question::new(&endpoint, streams).requests();
        if Question::wants_post(&site.send(&get, names_no_action).await) {
            site.send(&post, names_no_action).await;
        }
    }
}

/// Goes on from what the other gatherers have fetched.
pub(super) async fn gather_for_endpoints(site: &Gathering<'_>) {
    site.fetch_missing(&site.resources, MAX_ROUNDS, names_no_action, wanted_for_endpoints).await;
}
