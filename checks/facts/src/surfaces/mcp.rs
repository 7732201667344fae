//! Whether the site has an MCP server, and an MCP App.

use super::{Presence, Surface};
use crate::file::Problem;
use crate::protocols::{Finder, Pulse};
use crate::{Gap, Survey};

pub(super) fn server(survey: &Survey) -> Presence {
    let finder = Finder::of(survey);
    let endpoint = finder.mcp_endpoint();
    match (finder.mcp_card(), endpoint.pulse) {
        (Ok(card), _) => Presence::present("it publishes a server card", &card.resource.url),
        (_, Pulse::Live(how)) => Presence::present(format!("/mcp {how}"), &endpoint.url),
        (Err(Problem::Unknown(gap)), _) | (_, Pulse::Unknown(gap)) => Presence::Unknown(gap),
        _ => Presence::absent("there is no server card, and nothing at /mcp"),
    }
}

pub(super) fn app(survey: &Survey) -> Presence {
    match survey.surface(Surface::McpServer) {
        Presence::Present(_) => {
            Presence::Unknown(Gap::NotFetched("the server's tools were not listed".into()))
        }
        Presence::Absent(_) => Presence::absent("it has no MCP server"),
        unknown => unknown.clone(),
    }
}
