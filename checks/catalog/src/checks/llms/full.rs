use crawlsight_survey::Survey;
use crawlsight_survey::crawl::well_known;

use crate::{Check, Context, Judged, Run};

pub const CHECK: Check = Check {
    id: "llms-full-txt",
    revision: 1,
    title: "llms-full.txt holds the content in one file",
    why: "An agent can load all the content with one request.",
    fails: "`/llms-full.txt` answers 404.",
    passes: "`/llms-full.txt` has the Markdown of the site's pages.",
    fix: "Publish /llms-full.txt with the Markdown of the pages that llms.txt lists.",
    spec: "https://vercel.com/kb/guide/agent-readability-spec",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let found = well_known::llms_full_txt(&survey.scope).find(&survey.resources)?;
    Ok(crate::checks::agent_docs::presence("llms-full.txt", &found, context))
}
