use crawlsight_facts::Gap;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::capability::Capability;
use crawlsight_survey::mcp::{Entry, Server, Tool};

use super::verdicts::{handshake, no_endpoint, quoted};
use super::words::{is_among, words};
use crate::check::applicability::require;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "mcp-coverage",
    revision: 1,
    title: "MCP covers both the product and its documentation",
    why: "An agent needs both to act in the product and to look up how it works.",
    fails: "The server offers no tool, and no resource with documentation.",
    passes: "It has the tools `create_order` and `search_docs`.",
    fix: "Beside the tools that work the product, offer a tool that searches its documentation, or the documentation as resources, on this server or another. This is a heuristic that reads English names and first sentences.",
    spec: "https://modelcontextprotocol.io/specification/2025-11-25/server",
    draft: true,
    run: Run::Site(judge),
};

const DOCUMENTATION: &str = "docs documentation guide guides manual faq faqs handbook readme tutorial tutorials knowledgebase";
const PHRASES: [[&str; 2]; 5] = [
    ["knowledge", "base"],
    ["help", "center"],
    ["help", "centre"],
    ["help", "articles"],
    ["api", "reference"],
];
const READS: &str = "search searches find finds query queries read reads get gets fetch fetches lookup look looks ask list lists browse retrieve retrieves return returns answer answers";
const WRITES: &str = "create update delete add upload share edit write remove sign book";
/// After one of these, a sentence has left the thing that the tool reads.
const ASIDES: &str = "see per as according consult refer described";

fn judge(survey: &Survey, context: &Context) -> Judged {
    let sign = require(Capability::McpServer, survey, context)?;
    let servers: Vec<_> = survey.mcp_servers().iter().filter(|server| server.is_known()).collect();
    let tools =
        || servers.iter().flat_map(|server| server.tools().iter().map(move |tool| (*server, tool)));
    let product = tools()
        .find(|(_, tool)| !reads_docs(tool))
        .map(|(server, tool)| (server, tool.name.as_str()));
    let docs = tools()
        .find(|(_, tool)| reads_docs(tool))
        .map(|(server, tool)| (server, tool.name.as_str()));
    let docs = docs.or_else(|| {
        servers.iter().find_map(|server| {
            Some((*server, server.resources().iter().find(|entry| is_docs(entry))?.uri.as_str()))
        })
    });
    let gap = if servers.is_empty() {
        Some(no_endpoint(survey))
    } else {
        servers.iter().find_map(|server| unseen(server))
    };
    let judgement = match (product, docs, gap) {
        (Some((_, tool)), Some((_, docs)), _) => Judgement::pass(format!(
            "{} works the product, and {} gives its documentation",
            quoted(tool),
            quoted(docs)
        )),
        (.., Some(gap)) => return Err(gap.into()),
        (Some(_), None, _) => Judgement::partial(
            "there are tools for the product, and no tool or resource for its documentation",
        ),
        (None, Some(_), _) => {
            Judgement::partial("the documentation is offered, and no tool for the product")
        }
        (None, None, _) => {
            Judgement::fail("there is no tool for the product, and nothing for its documentation")
                .with(sign)
        }
    };
    let mut cited: Vec<_> = product
        .iter()
        .chain(&docs)
        .map(|(server, _)| {
            server.tools.as_ref().map_or(&server.opening, |listing| &listing.exchange)
        })
        .map(|exchange| Evidence::of_exchange(exchange, context))
        .collect();
    cited.dedup();
    Ok(cited.into_iter().fold(judgement, Judgement::with))
}

/// Why a server may offer more than was seen.
fn unseen(server: &Server) -> Option<Gap> {
    let is_cut = server.tools.as_ref().is_some_and(|listing| listing.failure.is_some())
        || server.resources.as_ref().is_some_and(|listing| listing.failure.is_some());
    handshake(server)
        .err()
        .or(is_cut.then(|| Gap::Withheld("the MCP server did not list all that it offers".into())))
}

fn reads_docs(tool: &Tool) -> bool {
    let name = words(&tool.name);
    let sentence =
        tool.description.as_deref().and_then(|text| text.split(['.', ';', '(', '\n']).next());
    let sentence = words(sentence.unwrap_or_default());
    let object = sentence.split(|word| is_among(word, ASIDES)).next().unwrap_or_default();
    let opens_by_reading = object.iter().take(3).any(|word| is_among(word, READS));
    !name.iter().any(|word| is_among(word, WRITES))
        && (names_docs(&name) || opens_by_reading && names_docs(object))
}

fn is_docs(entry: &Entry) -> bool {
    !entry.is_view()
        && [Some(&entry.uri), entry.name.as_ref()]
            .into_iter()
            .flatten()
            .any(|text| names_docs(&words(text)))
}

fn names_docs(words: &[String]) -> bool {
    let is_product =
        |at: usize| at > 0 && is_among(&words[at - 1], "google my your user tour size");
    words.iter().enumerate().any(|(at, word)| is_among(word, DOCUMENTATION) && !is_product(at))
        || words.windows(2).any(|pair| PHRASES.iter().any(|phrase| pair == phrase))
}
