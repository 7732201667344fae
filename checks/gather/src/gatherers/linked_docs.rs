//! What the site's pages and files point to, and NLWeb's answer where a question is allowed.

use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::crawl::resource::Resources;
use crawlsight_survey::topics::linked_docs::{self, Question};
use futures::future::join_all;

use super::Gathering;

/// The longest chain is llms.txt at its third place, an area's file, and the path that shows up
/// a catch-all.
const MAX_ROUNDS: usize = 6;

pub(super) async fn gather(site: &Gathering<'_>) {
    let mut fetched = Resources::hinted(site.survey.hints().clone());
    for _ in 0..MAX_ROUNDS {
        let wanted = linked_docs::wanted(Lookup::new(site.survey, &fetched));
        if wanted.is_empty() {
            break;
        }
        let resources = join_all(wanted.iter().map(|(url, variant)| site.get(url, *variant))).await;
        resources.into_iter().for_each(|resource| fetched.insert(resource));
    }
    if !site.survey.hints().ask_nlweb {
        return;
    }
    let Ok(endpoint) = linked_docs::nlweb_endpoint(&Lookup::new(site.survey, &fetched)) else {
        return;
    };
    for streams in [false, true] {
        let [get, post] = Question::new(&endpoint, streams).requests();
        if Question::wants_post(&site.send(&get).await) {
            site.send(&post).await;
        }
    }
}

/// Goes on from what the other gatherers have fetched.
pub(super) async fn gather_for_endpoints(site: &Gathering<'_>) {
    for _ in 0..MAX_ROUNDS {
        let wanted =
            linked_docs::wanted_for_endpoints(Lookup::new(site.survey, &site.resources.lock()));
        if wanted.is_empty() {
            return;
        }
        join_all(wanted.iter().map(|(url, variant)| site.get(url, *variant))).await;
    }
}
