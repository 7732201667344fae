//! Whether a server answers, and how.

use crawlsight_facts::outcome::file::Problem;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::capability::{Capability, Presence};
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::mcp::{Failure, Handshake, Server, Transport};
use crawlsight_survey::topics::protocols;

use super::verdicts::{each_server, handshake, no_endpoint, quoted};
use crate::check::applicability::require;
use crate::check::judgement::shown;
use crate::checks::api::require_own;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

/// What SDKs and their samples call a server that its author did not name.
const STOCK_NAMES: [&str; 8] = [
    "rmcp",
    "fastmcp",
    "mcp",
    "server",
    "mcp-server",
    "my-server",
    "example-server",
    "mcp-typescript server on vercel",
];

pub const SERVER: Check = Check {
    id: "mcp-server",
    revision: 2,
    title: "An MCP server answers",
    why: "MCP is how most assistants call a service.",
    fails: "The site has an API of its own, and no MCP server.",
    passes: "`/mcp` answers `initialize`.",
    fix: "Offer the API's main tasks through an MCP server at /mcp, and see that each address in its card answers `server/discover` or `initialize`.",
    spec: "https://modelcontextprotocol.io/specification/2025-11-25/basic/lifecycle",
    draft: false,
    run: Run::Site(server),
};

pub const DISCOVERY: Check = Check {
    id: "mcp-discovery",
    revision: 1,
    title: "A well-known address leads to the MCP server",
    why: "An agent that knows only your domain needs a standard place to find the server.",
    fails: "A server answers at `/mcp`, and nothing under `/.well-known/` names it.",
    passes: "`/.well-known/mcp/server-card.json` names the endpoint, which answers.",
    fix: "Name the endpoint in a server card, and serve that at /.well-known/mcp/server-card.json or list it in the AI catalog.",
    spec: "https://github.com/modelcontextprotocol/experimental-ext-server-card",
    draft: true,
    run: Run::Site(discovery),
};

pub const TRANSPORT: Check = Check {
    id: "mcp-transport",
    revision: 1,
    title: "The MCP server speaks streamable HTTP",
    why: "Clients are dropping the deprecated transport.",
    fails: "The server speaks only HTTP+SSE, with a separate stream for replies.",
    passes: "The server answers each POST to `/mcp` at that address.",
    fix: "Take each message as a POST to one endpoint and answer it there. HTTP+SSE, with a stream of its own for replies, is deprecated.",
    spec: "https://modelcontextprotocol.io/specification/2025-11-25/basic/transports",
    draft: false,
    run: Run::Site(|survey, context| each_server(survey, context, transport)),
};

pub const IDENTITY: Check = Check {
    id: "mcp-identity",
    revision: 1,
    title: "The MCP server gives its name, version and instructions",
    why: "A client shows the name to people, and gives the instructions to the model.",
    fails: "The server is named `mcp-server`, and has no `instructions`.",
    passes: "It is named `acme-orders`, and has a `version` and `instructions`.",
    fix: "Give `serverInfo` a `name` of the server's own and a `version`, and say in `instructions` what the server is for.",
    spec: "https://modelcontextprotocol.io/specification/2025-11-25/basic/lifecycle",
    draft: false,
    run: Run::Site(|survey, context| each_server(survey, context, identity)),
};

pub const ERRORS: Check = Check {
    id: "mcp-errors",
    revision: 1,
    title: "The MCP server answers a bad request with a JSON-RPC error",
    why: "A client recovers from a JSON-RPC error, but may hang or disconnect on anything else.",
    fails: "The server answers an unknown method with a successful `result`.",
    passes: "It answers with the request's `id`, the error code -32601 and a `message`.",
    fix: "Answer a request for an unknown method with the request's `id` and an `error` that has the code -32601 and a `message`.",
    spec: "https://www.jsonrpc.org/specification#error_object",
    draft: false,
    run: Run::Site(|survey, context| {
        each_server(survey, context, |server| errors(server, context))
    }),
};

fn server(survey: &Survey, context: &Context) -> Judged {
    if let Presence::Absent(sign) = Capability::McpServer.on(survey)
        && !survey.hints().rules_out(Capability::McpServer)
    {
        let api = require_own(survey, context)?;
        return Ok(Judgement::fail(format!("the site has an API and no MCP server: {}", sign.why))
            .with(api));
    }
    let sign = require(Capability::McpServer, survey, context)?;
    if survey.mcp_servers().is_empty() {
        return match protocols::mcp_card(&Lookup::of(survey)) {
            Ok(card) if card.review.faults.is_empty() => Ok(Judgement::partial(
                "the server card names no endpoint that any agent can connect to",
            )
            .with(sign)),
            Ok(_) => {
                Ok(Judgement::fail("the server card is broken, and no endpoint answers").with(sign))
            }
            Err(_) => Err(no_endpoint(survey).into()),
        };
    }
    let another_answers = survey.mcp_servers().iter().any(Server::answers);
    each_server(survey, context, |server| {
        let name = server.name();
        Ok(match &server.handshake {
            Ok(Handshake { rejected: Some(fault), .. }) => Judgement::fail(format!(
                "the official client cannot connect: {name} answers `initialize` with {fault}"
            )),
            Ok(handshake) => Judgement::pass(format!("{name} speaks MCP {}", handshake.revision)),
            Err(Failure::SignIn) => {
                Judgement::pass(format!("{name} answers, and asks for sign-in"))
            }
            Err(failure) if another_answers => {
                Judgement::partial(format!("the server {}, though another works", failure.fault()?))
            }
            Err(failure) => {
                Judgement::fail(format!("no client can connect: {name} {}", failure.fault()?))
            }
        })
    })
}

fn discovery(survey: &Survey, context: &Context) -> Judged {
    let sign = require(Capability::McpServer, survey, context)?;
    let led_to = survey
        .mcp_servers()
        .iter()
        .filter_map(|server| Some((server.candidate.found_through.as_ref()?, server)));
    if let Some((through, server)) = led_to.min_by_key(|(_, server)| !server.answers()) {
        let way = format!("{} leads to {}", shown(through.path()), server.name());
        let judgement = match &server.handshake {
            Ok(_) | Err(Failure::SignIn) => Judgement::pass(format!("{way}, which answers")),
            Err(failure) => Judgement::fail(format!("{way}, which {}", failure.fault()?)),
        };
        return Ok(judgement
            .with(Evidence::at(through, context))
            .with(Evidence::of_exchange(&server.opening, context)));
    }
    match protocols::mcp_card(&Lookup::of(survey)) {
        Err(Problem::Unknown(gap)) => Err(gap.into()),
        Ok(card) if card.review.faults.is_empty() && survey.mcp_servers().is_empty() => {
            Err(Skip::NotApplicable("the server has no one address to find".into()))
        }
        _ => {
            Ok(Judgement::fail("nothing under /.well-known/ names the server's endpoint")
                .with(sign))
        }
    }
}

fn transport(server: &Server) -> Judged {
    let handshake = handshake(server)?;
    let revision = &handshake.revision;
    Ok(match handshake.transport {
        Transport::Legacy => Judgement::fail(format!(
            "the server speaks only the deprecated HTTP+SSE transport ({revision})"
        )),
        Transport::Stateless => Judgement::pass(format!(
            "the server speaks streamable HTTP, without sessions ({revision})"
        )),
        _ => Judgement::pass(format!("the server speaks streamable HTTP ({revision})")),
    })
}

fn identity(server: &Server) -> Judged {
    let handshake = handshake(server)?;
    let Some(name) = &handshake.name else {
        return Ok(Judgement::fail("the server gives no name"));
    };
    let lacks = [
        (STOCK_NAMES.iter().any(|stock| stock.eq_ignore_ascii_case(name)), "name of its own"),
        (handshake.version.is_none(), "version"),
        (handshake.instructions.is_none(), "instructions"),
    ];
    let lacks: Vec<_> =
        lacks.iter().filter(|(is_lacking, _)| *is_lacking).map(|(_, what)| *what).collect();
    let reason = format!("the server {} gives no {}", quoted(name), lacks.join(" and no "));
    Ok(match lacks.len() {
        0 => Judgement::pass(format!(
            "the server {} gives its version and instructions",
            quoted(name)
        )),
        1 => Judgement::partial(reason),
        _ => Judgement::fail(reason),
    })
}

fn errors(server: &Server, context: &Context) -> Judged {
    handshake(server)?;
    let (exchange, result) = server
        .bad_request
        .as_ref()
        .ok_or_else(|| crawlsight_facts::Gap::NotFetched("the bad request was not sent".into()))?;
    let given = |how: &str| format!("given an unknown method, the server {how}");
    let judgement = match result {
        Ok(()) => Judgement::fail(given("reports success")),
        Err(failure @ Failure::Error(error)) => {
            let how = given(&failure.fault()?);
            match error.code {
                None => Judgement::fail(format!("{how} that has no code")),
                Some(_) if error.message.is_none() => {
                    Judgement::partial(format!("{how} and no message"))
                }
                Some(_) if !error.is_addressed => {
                    Judgement::partial(format!("{how}, without `jsonrpc` or the request's `id`"))
                }
                Some(-32602..=-32600) => Judgement::pass(how),
                Some(_) => Judgement::partial(format!("{how}, not -32601")),
            }
        }
        Err(failure) => Judgement::fail(format!(
            "{}, and not with an error in JSON-RPC",
            given(&failure.fault()?)
        )),
    };
    Ok(judgement.with(Evidence::of_exchange(exchange, context)))
}
