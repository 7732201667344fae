//! Whether each agent endpoint answered, at this grade and at those before it.

use crawlsight_facts::outcome::Outcome;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::text::excerpt;
use crawlsight_facts::{Answer, Gap};

use crate::Survey;
use crate::crawl::capability::{Capability, Presence};
use crate::crawl::hints::{EndpointRecord, Protocol};
use crate::crawl::lookup::Lookup;
use crate::crawl::resource::Variant;
use crate::mcp::{Failure, Server};
use crate::topics::protocols::{self, Liveness};

const MAX_READINGS: usize = 30;
const MAX_ENDPOINTS: usize = 12;

/// The records in the survey's hints, carried on. An endpoint that was withdrawn loses its own.
pub fn endpoint_records(survey: &Survey) -> Vec<EndpointRecord> {
    let (lookup, past) = (Lookup::of(survey), &survey.hints().records);
    let earlier = |protocol, name: &str| {
        past.iter().find(|it| it.protocol == protocol && it.endpoint == name)
    };
    let servers = survey.mcp_servers().iter();
    let mut seen: Vec<_> = servers
        .filter(|server| server.is_known() || earlier(Protocol::Mcp, &server.name()).is_some())
        .map(|server| (Protocol::Mcp, server.name(), of_server(server)))
        .collect();
    let card = protocols::a2a_card(&lookup);
    for ping in card.iter().flat_map(|card| protocols::pings(&lookup, card)) {
        let answered = match (&ping.liveness, ping.resource) {
            (Liveness::Live(_), _) => Some(true),
            // Many routers answer 404 to a GET of a route that takes only POST.
            (_, resource) => resource.filter(|it| is_down(&it.answer)).map(|_| false),
        };
        let name = survey.own(&ping.url).map_or(ping.url.as_str(), |_| ping.url.path());
        seen.push((Protocol::A2a, excerpt(name, 120), answered));
    }
    for EndpointRecord { protocol, endpoint, .. } in past.iter().take(MAX_ENDPOINTS) {
        let is_hidden = match protocol {
            Protocol::Mcp => matches!(Capability::McpServer.on(survey), Presence::Unknown(_)),
            Protocol::A2a => matches!(card, Err(Problem::Unknown(_))),
        };
        let is_down = survey.at(endpoint, Variant::Glance).is_ok_and(|it| is_down(&it.answer));
        if is_down || is_hidden {
            seen.push((*protocol, excerpt(endpoint, 120), is_down.then_some(false)));
        }
    }
    let mut records: Vec<EndpointRecord> = Vec::new();
    for (protocol, endpoint, now) in seen.into_iter().take(MAX_ENDPOINTS) {
        if records.iter().all(|it| (it.protocol, &it.endpoint) != (protocol, &endpoint)) {
            let before = earlier(protocol, &endpoint).map_or(&[][..], |it| &it.answered);
            let mut answered: Vec<bool> = before.iter().copied().chain(now).collect();
            answered.drain(..answered.len().saturating_sub(MAX_READINGS));
            records.push(EndpointRecord { protocol, endpoint, answered, now });
        }
    }
    records
}

fn of_server(server: &Server) -> Option<bool> {
    match &server.handshake {
        Err(Failure::Unknown(_)) => is_down(&server.opening.answer).then_some(false),
        _ => Some(server.answers()),
    }
}

/// A firewall's refusal or a rate limit is about the grader, and says nothing of the endpoint.
fn is_down(answer: &Answer) -> bool {
    match &answer.reply {
        Ok(reply) => {
            matches!(reply.status, 500 | 502..=599)
                && answer.outcome() == Outcome::Error
                && !answer.asks_to_wait()
        }
        Err(gap) => matches!(gap, Gap::Unreachable(_) | Gap::Dropped(_)),
    }
}
