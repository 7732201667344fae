//! Talks to the site's MCP servers.

use crawlsight_survey::topics::mcp::{Lead, Server, Session, Transport};
use futures::future::join_all;

use super::Gathering;

const MAX_SERVERS: usize = 4;

pub async fn gather(site: &Gathering<'_>, leads: Vec<Lead>) -> Vec<Server> {
    let talks = leads.into_iter().take(MAX_SERVERS).map(|lead| talk(site, lead));
    let mut servers: Vec<_> = join_all(talks).await.into_iter().flatten().collect();
    let transport =
        |server: &Server| server.greeting.as_ref().ok().map(|greeting| greeting.transport);
    // Beside a current endpoint, the deprecated one is a courtesy to old clients.
    if servers.iter().filter_map(transport).any(|found| found != Transport::Legacy) {
        servers.retain(|server| transport(server) != Some(Transport::Legacy));
    }
    servers
}

async fn talk(site: &Gathering<'_>, lead: Lead) -> Option<Server> {
    let fetcher = site.fetcher.holding_stream();
    let mut talk = Session::new(lead, &site.survey.scope);
    while let Some(request) = talk.request() {
        talk.hear(super::exchange(&fetcher, &request).await);
    }
    talk.into_server()
}
