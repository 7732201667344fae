use crawlsight_survey::mcp::{Failure, Listing, Server};

use super::verdicts::{UNUSABLE, each_server, handshake};
use crate::checks::wording::counted;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "mcp-tools",
    revision: 2,
    title: "The MCP server lists its tools",
    why: "An agent can call only the tools that the server lists.",
    fails: "The server declares `tools`, has no resources, and lists no tool.",
    passes: "It declares `tools`, and `tools/list` gives them.",
    fix: "Declare the `tools` capability, answer `tools/list` with a `tools` list, and leave `nextCursor` out of its last page. Leave out what is null. From 2026-07-28 on, add `resultType`, `ttlMs` and `cacheScope`.",
    spec: "https://modelcontextprotocol.io/specification/2025-11-25/server/tools",
    draft: false,
    run: Run::Site(|survey, context| each_server(survey, context, |server| judge(server, context))),
};

fn judge(server: &Server, context: &Context) -> Judged {
    handshake(server)?;
    let has_resources = !server.resources().is_empty();
    match &server.tools {
        Some(listing) if !listing.items.is_empty() || listing.failure.is_some() => {
            of_listing("tool", listing, context)
        }
        _ if has_resources => {
            Err(Skip::NotApplicable("the server offers resources, and no tools".into()))
        }
        Some(listing) => Ok(Judgement::fail("the server declares tools, and lists none")
            .with(Evidence::of_exchange(&listing.exchange, context))),
        None => Ok(Judgement::fail("the server neither declares nor lists any tool")),
    }
}

pub fn of_listing<T>(noun: &str, listing: &Listing<T>, context: &Context) -> Judged {
    if let Some(fault) = &listing.rejected {
        let mut reason =
            format!("the official client refuses the list of {noun}s, which has {fault}");
        if let Some(Ok(how)) = listing.failure.as_ref().map(Failure::fault) {
            reason += &format!(", and {how}");
        }
        return Ok(Judgement::fail(reason)
            .measuring(UNUSABLE, noun == "tool")
            .with(Evidence::of_exchange(&listing.exchange, context)));
    }
    let lists = format!("the server lists {}", counted(listing.items.len(), noun));
    let judgement = match &listing.failure {
        Some(failure) if listing.items.is_empty() => {
            Judgement::fail(format!("`{noun}s/list` {}", failure.fault()?))
        }
        Some(failure) => {
            Judgement::partial(format!("{lists}, and then `{noun}s/list` {}", failure.fault()?))
        }
        None if !listing.is_declared => Judgement::partial(format!(
            "{lists}, but declares no `{noun}s` capability, so clients will not ask"
        )),
        None if listing.pages > 1 => Judgement::pass(format!("{lists} in {} pages", listing.pages)),
        None => Judgement::pass(lists),
    };
    Ok(judgement.with(Evidence::of_exchange(&listing.exchange, context)))
}
