//! NLWeb, which takes questions in natural language.

use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::protocols;

use super::verdicts::sound;
use crate::{Check, Run};

pub const CHECK: Check = Check {
    id: "nlweb",
    revision: 1,
    title: "An NLWeb endpoint answers",
    why: "An agent can ask the site a question in plain words, with no crawl.",
    fails: "The AI catalog names an NLWeb endpoint, which answers 404.",
    passes: "`/ask` with no query answers 400, in JSON that says that the query is missing.",
    fix: "Serve NLWeb at /ask, or at the address in the AI catalog, and answer a request that has no query with a 400 in JSON that says so.",
    spec: "https://github.com/nlweb-ai/NLWeb",
    draft: true,
    run: Run::Site(|survey, context| {
        sound("NLWeb endpoint", protocols::nlweb(&Lookup::of(survey)), survey, context)
    }),
};
