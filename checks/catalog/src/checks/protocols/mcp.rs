//! The Model Context Protocol.

use crawlsight_survey::Survey;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::protocols::{self, Liveness};

use super::verdicts::{complete, served, sound};
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const CARD: Check = Check {
    id: "mcp-card",
    revision: 1,
    title: "An MCP server card is published as JSON",
    why: "A card lets a client learn about the server before it connects.",
    fails: "`/.well-known/mcp.json` is sent as JSON, but does not parse.",
    passes: "It is valid JSON, sent as `application/json`.",
    fix: "If the site has an MCP server, serve its card as application/json at /.well-known/mcp.json, or at the endpoint plus /server-card with an entry in the AI catalog.",
    spec: "https://github.com/modelcontextprotocol/experimental-ext-server-card",
    draft: true,
    run: Run::Site(|survey, context| {
        served("MCP server card", protocols::mcp_card(&Lookup::of(survey)), context)
    }),
};

pub const CARD_FIELDS: Check = Check {
    id: "mcp-card-fields",
    revision: 1,
    title: "The MCP server card has its required fields",
    why: "A client cannot list or connect to a server whose card lacks these fields.",
    fails: "The card is `{}`.",
    passes: "It has `protocolVersion`, `serverInfo`, `transport` and `capabilities`, each filled in.",
    fix: "Give the card `$schema`, `name`, `version` and `description` (SEP-2127), or `protocolVersion`, `serverInfo`, `transport` and `capabilities` (SEP-1649).",
    spec: "https://github.com/modelcontextprotocol/experimental-ext-server-card",
    draft: true,
    run: Run::Site(|survey, context| {
        complete("MCP server card", protocols::mcp_card(&Lookup::of(survey)), survey, context)
    }),
};

pub const ENDPOINT: Check = Check {
    id: "mcp-endpoint",
    revision: 1,
    title: "/mcp answers as a server, not as a page",
    why: "Clients try `/mcp` first, and a web page there breaks the connection.",
    fails: "The server card names `/mcp`, which answers 404.",
    passes: "A GET of `/mcp` gets an event stream.",
    fix: "Route /mcp to the MCP server ahead of any catch-all page, and answer a GET there with a stream or with 405.",
    spec: "https://modelcontextprotocol.io/specification/2025-11-25/basic/transports",
    draft: false,
    run: Run::Site(endpoint),
};

pub const REGISTRY_AUTH: Check = Check {
    id: "mcp-registry-auth",
    revision: 1,
    title: "The proof of ownership for the MCP registry is well-formed",
    why: "The registry lets you publish under your domain only if it can read this proof.",
    fails: "The file holds `v=MCPv1; k=ed25519`, with no key.",
    passes: "It holds `v=MCPv1; k=ed25519; p=` and the public key in base64.",
    fix: "Serve one line at /.well-known/mcp-registry-auth: `v=MCPv1; k=ed25519; p=` and the public key in base64.",
    spec: "https://github.com/modelcontextprotocol/registry",
    draft: false,
    run: Run::Site(|survey, context| {
        sound("registry proof", protocols::mcp_registry_proof(&Lookup::of(survey)), survey, context)
    }),
};

pub const UI: Check = Check {
    id: "mcp-ui",
    revision: 1,
    title: "Interfaces for agents to show are declared rightly",
    why: "A host shows an interface only if it is declared in the form that the host knows.",
    fails: "A tool in the server card gives an `https://` address as its `_meta.ui.resourceUri`.",
    passes: "It gives `ui://shop/cart`, which has the type `text/html;profile=mcp-app`.",
    fix: "Name each view by a ui:// address in `_meta.ui.resourceUri`, and give it the type text/html;profile=mcp-app.",
    spec: "https://github.com/modelcontextprotocol/ext-apps",
    draft: true,
    run: Run::Site(|survey, context| {
        sound("interface declaration", protocols::agent_ui(&Lookup::of(survey)), survey, context)
    }),
};

fn endpoint(survey: &Survey, context: &Context) -> Judged {
    let lookup = Lookup::of(survey);
    let ping = protocols::mcp_endpoint(&lookup);
    let judgement = match ping.liveness {
        Liveness::Live(how) => Judgement::pass(format!("/mcp {how}")),
        Liveness::Failing(how) => Judgement::partial(format!("/mcp {how}")),
        Liveness::Dead(how) if protocols::advertises_mcp_path(&lookup) => {
            Judgement::fail(format!("the server card names /mcp, which {how}"))
        }
        Liveness::Dead(how) => return Err(Skip::NotApplicable(format!("/mcp {how}"))),
        Liveness::Unknown(gap) => return Err(gap.into()),
    };
    let evidence = ping.resource.map(|resource| Evidence::of(resource, context));
    Ok(evidence.into_iter().fold(judgement, Judgement::with))
}
