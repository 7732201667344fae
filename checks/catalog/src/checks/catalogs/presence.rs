use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::{linked_docs, protocols};

use crate::checks::protocols::verdicts::sound;
use crate::{Check, Run};

pub const ARD: Check = Check {
    id: "ard-catalog",
    revision: 1,
    title: "An Agentic Resource Discovery catalog lists what agents can use",
    why: "One list tells an agent every server, API and skill that the site offers.",
    fails: "`/.well-known/ard.json` is JSON with no list of `entries`.",
    passes: "`/.well-known/ard.json` has `entries` for the site's MCP server and API.",
    fix: "Serve JSON with a list of `entries` at /.well-known/ard.json. The older /.well-known/ai-catalog.json counts too.",
    spec: "https://github.com/ards-project/ard-spec",
    draft: true,
    run: Run::Site(|survey, context| {
        sound("ARD catalog", protocols::ard_catalog(&Lookup::of(survey)), survey, context)
    }),
};

pub const AI_CATALOG: Check = Check {
    id: "ai-catalog",
    revision: 1,
    title: "An AI catalog is published or linked",
    why: "An agent finds the site's servers and cards through the catalog, without guessing addresses.",
    fails: "`/.well-known/ai-catalog.json` is JSON with no list of `entries`.",
    passes: "It has `specVersion` and a list of `entries`.",
    fix: "Serve JSON with `specVersion` and `entries` at /.well-known/ai-catalog.json, or name its address in a `rel=\"ai-catalog\"` link or an `Agentmap:` line of robots.txt.",
    spec: "https://github.com/Agent-Card/ai-catalog",
    draft: true,
    run: Run::Site(|survey, context| {
        sound("AI catalog", linked_docs::ai_catalog(&Lookup::of(survey)), survey, context)
    }),
};
