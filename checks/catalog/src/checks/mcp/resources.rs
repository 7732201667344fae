use crawlsight_facts::Gap;
use crawlsight_survey::mcp::{Entry, Listing, ResourceRead, Server};

use super::tools::of_listing;
use super::verdicts::{Remark, by_share, each_server, handshake, quoted};
use crate::checks::wording::counted;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const LISTING: Check = Check {
    id: "mcp-resources",
    revision: 2,
    title: "The MCP server lists its resources",
    why: "An agent can read only the resources that it can list.",
    fails: "The server declares `resources`, and `resources/list` gives an error.",
    passes: "`resources/list` gives entries that each have a `uri` and a `name`.",
    fix: "If the server declares the `resources` capability, answer `resources/list` with a `resources` list in which each has a `uri` and a `name`.",
    spec: "https://modelcontextprotocol.io/specification/2025-11-25/server/resources",
    draft: false,
    run: Run::Site(|survey, context| {
        each_server(survey, context, |server| listing(server, context))
    }),
};

pub const QUALITY: Check = Check {
    id: "mcp-resource-quality",
    revision: 2,
    title: "The MCP server's resources can be read, and say what they are",
    why: "An agent picks a resource by its description, and parses it by its type.",
    fails: "`resources/read` gives an error for each listed resource.",
    passes: "Each can be read, and has a `description` and the right `mimeType`.",
    fix: "Answer `resources/read` for each listed resource with content, and give each a `description` and the `mimeType` that its content has.",
    spec: "https://modelcontextprotocol.io/specification/2025-11-25/server/resources",
    draft: false,
    run: Run::Site(|survey, context| {
        each_server(survey, context, |server| quality(server, context))
    }),
};

fn offered(server: &Server) -> Result<&Listing<Entry>, Skip> {
    handshake(server)?;
    // Some SDKs declare the capability for every server.
    let listing = server
        .resources
        .as_ref()
        .filter(|listing| !listing.items.is_empty() || listing.failure.is_some());
    listing.ok_or_else(|| Skip::NotApplicable("the server lists no resources".into()))
}

fn listing(server: &Server, context: &Context) -> Judged {
    match server.templates.as_ref().filter(|listing| !listing.items.is_empty()) {
        Some(templates) if templates.rejected.is_some() => {
            of_listing("resource template", templates, context)
        }
        Some(templates) => {
            let reason =
                format!("the server lists {}", counted(templates.items.len(), "resource template"));
            Ok(Judgement::pass(reason).with(Evidence::of_exchange(&templates.exchange, context)))
        }
        None => of_listing("resource", offered(server)?, context),
    }
}

fn quality(server: &Server, context: &Context) -> Judged {
    let listing = offered(server)?;
    let plain = || listing.items.iter().filter(|entry| !entry.is_view());
    if plain().next().is_none() && listing.failure.is_none() {
        return Err(Skip::NotApplicable("the server's only resources are views".into()));
    }
    let sample = server
        .readings
        .iter()
        .filter_map(|reading| Some((reading, plain().find(|entry| entry.uri == reading.uri)?)));
    each_reading(
        "sampled resource",
        "can be read and understood",
        sample.map(|(reading, entry)| (reading, remark(reading, entry))),
        context,
    )
}

fn remark(reading: &ResourceRead, entry: &Entry) -> Result<Option<Remark>, Gap> {
    let uri = quoted(&reading.uri);
    Ok(Some(match &reading.content {
        Err(failure) => Remark::Fault(format!("{uri} {}", failure.fault()?)),
        Ok(content) if content.is_broken_json() => {
            Remark::Fault(format!("{uri} is not the JSON that it claims to be"))
        }
        Ok(content) if content.media_type.is_none() && entry.media_type.is_none() => {
            Remark::Flaw(format!("{uri} has no `mimeType`"))
        }
        Ok(_) if entry.description.is_none() => Remark::Flaw(format!("{uri} has no `description`")),
        Ok(_) => return Ok(None),
    }))
}

/// Judges those that could be judged, with the first at fault as evidence.
pub fn each_reading<'a>(
    noun: &str,
    merit: &str,
    readings: impl Iterator<Item = (&'a ResourceRead, Result<Option<Remark>, Gap>)>,
    context: &Context,
) -> Judged {
    let mut gap = Gap::NotFetched(format!("no {noun} could be read"));
    let mut judged = Vec::new();
    for (reading, remark) in readings {
        match remark {
            Ok(remark) => judged.push((reading, remark)),
            Err(why) => gap = why,
        }
    }
    let (telling, _) = judged.iter().min_by_key(|(_, remark)| remark.is_none()).ok_or(gap)?;
    let evidence = Evidence::of_exchange(&telling.exchange, context);
    Ok(by_share(noun, merit, judged.into_iter().map(|(_, remark)| remark).collect()).with(evidence))
}
