//! Whether the site has an MCP server, and an MCP App.

use crawlsight_facts::Gap;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::text::excerpt;

use crate::Survey;
use crate::crawl::capability::{Capability, Presence};
use crate::crawl::lookup::Lookup;
use crate::mcp::{Failure, Server};
use crate::topics::protocols::{self, Liveness};

pub(super) fn server(survey: &Survey) -> Presence {
    let servers = survey.mcp_servers();
    if let Some(server) = servers.iter().find(|server| server.answers()) {
        let how = if server.handshake.is_ok() { "answers in MCP" } else { "asks for sign-in" };
        return Presence::present(format!("{} {how}", server.name()), server.url());
    }
    let lookup = Lookup::of(survey);
    let card = protocols::mcp_card(&lookup);
    if let Ok(card) = &card {
        return Presence::present("it publishes a server card", &card.resource.url);
    }
    if let Some(server) = servers.iter().find(|server| server.is_known()) {
        return Presence::present(format!("{} is meant as one", server.name()), server.url());
    }
    let unheard = servers.iter().find_map(|server| server.handshake.as_ref().err()?.fault().err());
    match (unheard, card, protocols::mcp_endpoint(&lookup).liveness) {
        (Some(gap), ..) | (_, Err(Problem::Unknown(gap)), _) | (.., Liveness::Unknown(gap)) => {
            Presence::Unknown(gap)
        }
        (.., Liveness::Failing(how)) => Presence::Unknown(Gap::Withheld(format!("/mcp {how}"))),
        _ => Presence::absent("there is no server card, and nothing answers in MCP"),
    }
}

pub(super) fn app(survey: &Survey) -> Presence {
    match Capability::McpServer.on(survey) {
        Presence::Present(_) => {}
        Presence::Absent(_) => return Presence::absent("it has no MCP server"),
        unknown => return unknown.clone(),
    }
    let servers = survey.mcp_servers();
    if let Some((server, view)) =
        servers.iter().find_map(|server| Some((server, *server.views().first()?)))
    {
        return Presence::present(
            format!("its MCP server has the view {}", excerpt(view, 80)),
            server.url(),
        );
    }
    let gap = match servers.is_empty() {
        true => Some(Gap::NotFetched("no MCP endpoint is known".into())),
        false => servers.iter().find_map(unlisted),
    };
    gap.map_or_else(
        || Presence::absent("no tool or resource of its MCP server is a view"),
        Presence::Unknown,
    )
}

/// Why a view may have gone unseen.
fn unlisted(server: &Server) -> Option<Gap> {
    let tools = server.tools.as_ref().and_then(|listing| listing.failure.as_ref());
    let failure: &Failure = server.handshake.as_ref().err().or(tools)?;
    Some(failure.fault().map_or_else(
        |gap| gap,
        |_| Gap::Withheld("the MCP server did not list all its tools".into()),
    ))
}
