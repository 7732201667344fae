//! Protocol documents, and the endpoints that they lead to.

use crawlsight_survey::crawl::capability::Capability;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::crawl::resource::{Resources, Variant};
use crawlsight_survey::topics::protocol_requests;
use crawlsight_survey::topics::protocols::{self, ApiHints, mcp_mentions};
use parking_lot::Mutex;

use super::{Gathering, names_no_action};

/// The longest chain is a catalog, a card, its endpoint, resource metadata, server metadata, its
/// endpoints, and the path that shows up a catch-all.
const MAX_ROUNDS: usize = 8;

pub async fn gather(site: &Gathering<'_>) {
    let survey = site.survey;
    let fetched = site.own_resources();
    if survey.hints().rules_out(Capability::McpServer) {
        return settle(site, &fetched, |_| ()).await;
    }
    let llms_txt = match survey.llms_txt.file {
        Ok(_) => Some(site.get(&survey.llms_txt.url, Variant::Browser).await.answer),
        Err(_) => None,
    };
    let mentions = mcp_mentions(survey, llms_txt.as_ref());
    let candidates =
        settle(site, &fetched, |lookup| protocols::mcp_candidates(lookup, &mentions)).await;
    let servers = super::mcp::gather(site, candidates).await;
    if servers.is_empty() {
        return;
    }
    fetched.lock().set_mcp_servers(servers.clone());
    // A server's refusal may name metadata that nothing else did.
    settle(site, &fetched, |_| ()).await;
    site.resources.lock().set_mcp_servers(servers);
}

/// Fetches until neither the protocols nor `look` miss anything.
async fn settle<T>(
    site: &Gathering<'_>,
    fetched: &Mutex<Resources>,
    look: impl Fn(&Lookup) -> T,
) -> T {
    let wanted = |lookup: Lookup| {
        look(&lookup);
        protocol_requests::wanted(lookup, &ApiHints::default())
    };
    site.fetch_missing(fetched, MAX_ROUNDS, names_no_action, wanted).await;
    look(&Lookup::new(site.survey, &fetched.lock()))
}
