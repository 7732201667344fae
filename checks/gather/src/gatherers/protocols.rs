//! Protocol documents, and the endpoints that they lead to.

use crawlsight_survey::capabilities::Surface;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::crawl::resource::{Resources, Variant};
use crawlsight_survey::topics::mcp::mentions;
use crawlsight_survey::topics::protocols;
use futures::future::join_all;

use super::Gathering;

/// The longest chain is a catalog, a card, its endpoint, resource metadata, server metadata, its
/// endpoints, and the path that shows up a catch-all.
const MAX_ROUNDS: usize = 8;

pub async fn gather(site: &Gathering<'_>) {
    let survey = site.survey;
    let mut fetched = Resources::hinted(survey.hints().clone());
    if survey.hints().rules_out(Surface::McpServer) {
        return settle(site, &mut fetched, |_| ()).await;
    }
    let llms_txt = match survey.llms_txt.file {
        Ok(_) => Some(site.get(&survey.llms_txt.url, Variant::Browser).await.answer),
        Err(_) => None,
    };
    let mentions = mentions(survey, llms_txt.as_ref());
    let leads = settle(site, &mut fetched, |lookup| protocols::mcp_leads(lookup, &mentions)).await;
    let servers = super::mcp::gather(site, leads).await;
    if servers.is_empty() {
        return;
    }
    fetched.set_mcp_servers(servers);
    // A server's refusal may name metadata that nothing else did.
    settle(site, &mut fetched, |_| ()).await;
    site.resources.lock().set_mcp_servers(fetched.mcp_servers().to_vec());
}

/// Fetches until neither the protocols nor `look` miss anything.
async fn settle<T>(
    site: &Gathering<'_>,
    fetched: &mut Resources,
    look: impl Fn(&Lookup) -> T,
) -> T {
    for _ in 0..MAX_ROUNDS {
        let (seen, wanted) = {
            let lookup = Lookup::new(site.survey, fetched);
            (look(&lookup), protocols::wanted(lookup))
        };
        if wanted.is_empty() {
            return seen;
        }
        let (resources, exchanges) = futures::join!(
            join_all(wanted.gets.iter().map(|(url, variant)| site.get(url, *variant))),
            join_all(wanted.requests.iter().map(|request| site.send(request)))
        );
        resources.into_iter().for_each(|resource| fetched.insert(resource));
        exchanges.into_iter().for_each(|exchange| fetched.insert_exchange(exchange));
    }
    look(&Lookup::new(site.survey, fetched))
}
