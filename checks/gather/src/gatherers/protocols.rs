//! Protocol documents, and the endpoints that they lead to.

use crawlsight_facts::protocols::Finder;
use crawlsight_facts::resource::Resources;
use futures::future::join_all;

use super::Gathering;

/// The longest chain is a catalog, a card, its endpoint, resource metadata, server metadata, its
/// endpoints, and the path that shows up a catch-all.
const MAX_ROUNDS: usize = 8;

pub async fn gather(site: &Gathering<'_>) {
    let mut fetched = Resources::hinted(site.survey.hints().clone());
    for _ in 0..MAX_ROUNDS {
        let wanted = Finder::new(&site.survey.scope, &fetched).wanted();
        if wanted.is_empty() {
            return;
        }
        for resource in join_all(wanted.iter().map(|(url, variant)| site.get(url, *variant))).await
        {
            fetched.insert(resource);
        }
    }
}
