use crawlsight_survey::Survey;

use crate::{Check, Context, Judged, Run};

pub const CHECK: Check = Check {
    id: "agents-md",
    revision: 1,
    title: "AGENTS.md tells coding agents how to use the product",
    why: "Coding agents look for this file to learn how to build with a product.",
    fails: "`/AGENTS.md` answers 404, and there is no llms-full.txt to stand for it.",
    passes: "`/AGENTS.md` is a Markdown guide to using the product.",
    fix: "Publish /AGENTS.md with instructions for agents that build with your product.",
    spec: "https://agents.md/",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    Ok(super::presence("AGENTS.md", &super::agent_guide(survey)?, context))
}
