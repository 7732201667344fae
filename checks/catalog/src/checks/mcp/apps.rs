//! MCP Apps: the HTML views that a host shows for a server's tools.

use crawlsight_facts::Gap;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::capability::Capability;
use crawlsight_survey::mcp::{ResourceRead, Server, View};

use super::resources::each_reading;
use super::verdicts::{Remark, by_share, each_server, handshake, quoted};
use crate::check::applicability::require;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

const SPEC: &str = "https://github.com/modelcontextprotocol/ext-apps";

pub const LINKS: Check = Check {
    id: "mcp-app",
    revision: 1,
    title: "MCP tools name their views",
    why: "A host shows a view only when a tool names it.",
    fails: "The server lists `ui://shop/cart`, and no tool names it.",
    passes: "The tool `show_cart` has `_meta.ui.resourceUri` set to `ui://shop/cart`.",
    fix: "Give each tool that has a view its ui:// address in `_meta.ui.resourceUri`.",
    spec: SPEC,
    draft: false,
    run: Run::Site(|survey, context| each_app(survey, context, |server| links(server, context))),
};

pub const REACHABLE: Check = Check {
    id: "mcp-app-reachable",
    revision: 1,
    title: "Each MCP App view can be read",
    why: "A host that cannot read a view shows the person nothing.",
    fails: "`resources/read` of the only view gives an error.",
    passes: "`resources/read` of each view gives its HTML.",
    fix: "Answer `resources/read` for each ui:// address with the view's HTML.",
    spec: SPEC,
    draft: false,
    run: Run::Site(|survey, context| {
        each_app(survey, context, |server| {
            each_reading(
                "view",
                "can be read",
                readings(server).map(|reading| (reading, reachable(reading))),
                context,
            )
        })
    }),
};

pub const FIELDS: Check = Check {
    id: "mcp-app-fields",
    revision: 1,
    title: "Each MCP App view is in the format that hosts expect",
    why: "Hosts render only views that have the expected type and settings.",
    fails: "The only view has the type `text/plain`.",
    passes: "It is a whole HTML document of the type `text/html;profile=mcp-app`.",
    fix: "Serve each view as a whole HTML document of the type text/html;profile=mcp-app. In `_meta.ui`, `csp` and `permissions` are objects, `domain` is a string and `prefersBorder` is true or false.",
    spec: SPEC,
    draft: false,
    run: Run::Site(|survey, context| each_view(survey, context, "are well-formed", fields)),
};

pub const POLICY: Check = Check {
    id: "mcp-app-csp",
    revision: 1,
    title: "Each MCP App view declares the origins that it loads from",
    why: "The host blocks whatever a view loads from an origin that it has not declared.",
    fails: "The only view loads a script from `https://cdn.example`, and declares no `resourceDomains`.",
    passes: "`_meta.ui.csp.resourceDomains` lists `https://cdn.example`.",
    fix: "List the origins of the view's scripts, styles and images in `_meta.ui.csp.resourceDomains`, and those of its frames in `frameDomains`, with no bare `*`. The host builds the Content-Security-Policy from these. Give whole addresses, since a view is not served from your origin.",
    spec: SPEC,
    draft: false,
    run: Run::Site(|survey, context| each_view(survey, context, "have a policy that fits", policy)),
};

fn each_app(survey: &Survey, context: &Context, judge: impl Fn(&Server) -> Judged) -> Judged {
    require(Capability::McpApp, survey, context)?;
    each_server(survey, context, |server| {
        handshake(server)?;
        match server.views().is_empty() {
            true => Err(Skip::NotApplicable("the server has no views".into())),
            false => judge(server),
        }
    })
}

fn each_view(
    survey: &Survey,
    context: &Context,
    merit: &str,
    remark: fn(&View, &str) -> Option<Remark>,
) -> Judged {
    each_app(survey, context, |server| {
        let judge = |reading: &ResourceRead| {
            let uri = quoted(&reading.uri);
            let content = reading.content.as_ref().map_err(|failure| failure.gap(&uri))?;
            let entry = server.resources().iter().find(|entry| entry.uri == reading.uri);
            Ok(remark(&View::read(content, entry)?, &uri))
        };
        each_reading(
            "view",
            merit,
            readings(server).map(|reading| (reading, judge(reading))),
            context,
        )
    })
}

fn readings(server: &Server) -> impl Iterator<Item = &ResourceRead> {
    server.views().into_iter().filter_map(|uri| server.reading(uri))
}

fn links(server: &Server, context: &Context) -> Judged {
    let remarks: Vec<_> = server
        .tools()
        .iter()
        .filter_map(|tool| {
            let (view, name) = (tool.view()?, quoted(&tool.name));
            Some(match view.starts_with("ui://") {
                false => Some(Remark::Fault(format!(
                    "{name} names {}, which is no ui:// address",
                    quoted(view)
                ))),
                true if tool.meta["ui"]["resourceUri"].is_string() => None,
                true => {
                    Some(Remark::Flaw(format!("{name} uses only a deprecated key or OpenAI's own")))
                }
            })
        })
        .collect();
    let listing = server.tools.as_ref();
    let judgement = match listing.and_then(|listing| listing.failure.as_ref()) {
        _ if !remarks.is_empty() => by_share("tool", "with a view name it rightly", remarks),
        Some(_) => {
            return Err(Gap::Withheld("the MCP server did not list all its tools".into()).into());
        }
        None => Judgement::fail(
            "the server lists views, and no tool names one, so no host will show them",
        ),
    };
    Ok(judgement.with(Evidence::of_exchange(
        listing.map_or(&server.opening, |listing| &listing.exchange),
        context,
    )))
}

fn reachable(reading: &ResourceRead) -> Result<Option<Remark>, Gap> {
    let how = reading.content.as_ref().err().map(|failure| failure.fault()).transpose()?;
    Ok(how.map(|how| Remark::Fault(format!("{} {how}", quoted(&reading.uri)))))
}

fn fields(view: &View, uri: &str) -> Option<Remark> {
    let settings = &view.settings;
    let typed = [
        ("csp", settings["csp"].is_object()),
        ("permissions", settings["permissions"].is_object()),
        ("domain", settings["domain"].is_string()),
        ("prefersBorder", settings["prefersBorder"].is_boolean()),
    ];
    let mistyped = typed.iter().find(|(key, is_right)| !is_right && !settings[key].is_null());
    Some(match mistyped {
        _ if !view.has_view_type => {
            Remark::Fault(format!("{uri} is not of the type text/html;profile=mcp-app"))
        }
        _ if !view.is_html => Remark::Fault(format!("{uri} is not HTML")),
        Some((key, _)) => Remark::Fault(format!("`_meta.ui.{key}` of {uri} has the wrong type")),
        None if !view.is_document => {
            Remark::Flaw(format!("{uri} is a fragment, not a whole document"))
        }
        None => return None,
    })
}

fn policy(view: &View, uri: &str) -> Option<Remark> {
    let sources = |list: &serde_json::Value| {
        list.as_array()?
            .iter()
            .map(|source| source.as_str().map(str::to_owned))
            .collect::<Option<Vec<_>>>()
    };
    if let Some((name, _)) = view.policy.iter().find(|(_, list)| sources(list).is_none()) {
        return Some(Remark::Fault(format!("`{name}` of {uri} is not a list of origins")));
    }
    if let Some(load) = view.loads.iter().find(|load| !view.allows(load)) {
        let origin = quoted(&load.url.origin().ascii_serialization());
        return Some(Remark::Fault(format!(
            "{uri} loads from {origin}, which `{}` does not allow",
            load.list
        )));
    }
    if let Some(stray) = &view.stray {
        let stray = quoted(stray);
        return Some(Remark::Fault(format!(
            "{uri} loads {stray}, which leads nowhere in a host's sandbox"
        )));
    }
    let is_open = |source: &String| {
        matches!(
            source.trim().trim_end_matches('/'),
            "*" | "https:" | "http:" | "https://*" | "http://*"
        )
    };
    let (name, _) =
        view.policy.iter().find(|(_, list)| sources(list).iter().flatten().any(is_open))?;
    Some(Remark::Flaw(format!("`{name}` of {uri} allows every origin")))
}
