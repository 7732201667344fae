//! NLWeb, which takes questions in natural language.

use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::protocols;

use super::verdicts::sound;
use crate::{Check, Run};

pub const CHECK: Check = Check {
    id: "nlweb",
    revision: 1,
    title: "An NLWeb endpoint answers",
    fix: "Serve NLWeb at /ask, or at the address in the AI catalog, and answer a request that has no query with a 400 in JSON that says so.",
    spec: "https://github.com/nlweb-ai/NLWeb",
    draft: true,
    run: Run::Site(|survey, context| {
        sound("NLWeb endpoint", protocols::nlweb(&Lookup::of(survey)), survey, context)
    }),
};
