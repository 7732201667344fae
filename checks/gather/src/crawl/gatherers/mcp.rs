//! Talks to the site's MCP servers.

use crawlsight_survey::mcp::{Candidate, Server, Session, Transport};
use futures::future::join_all;

use super::Gathering;

const MAX_SERVERS: usize = 4;

pub async fn gather(site: &Gathering<'_>, candidates: Vec<Candidate>) -> Vec<Server> {
    let sessions =
        candidates.into_iter().take(MAX_SERVERS).map(|candidate| run_session(site, candidate));
    let mut servers: Vec<_> = join_all(sessions).await.into_iter().flatten().collect();
    let transport =
        |server: &Server| server.handshake.as_ref().ok().map(|handshake| handshake.transport);
    // Beside a current endpoint, the deprecated one is a courtesy to old clients.
    if servers.iter().filter_map(transport).any(|found| found != Transport::Legacy) {
        servers.retain(|server| transport(server) != Some(Transport::Legacy));
    }
    servers
}

async fn run_session(site: &Gathering<'_>, candidate: Candidate) -> Option<Server> {
    let fetcher = site.fetcher.holding_stream();
    let mut session = Session::new(candidate, &site.survey.scope);
    while let Some(request) = session.request() {
        session.hear(super::exchange(&fetcher, &request, super::names_no_action).await);
    }
    session.into_server()
}
