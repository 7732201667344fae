use crawlsight_survey::Survey;

use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "llms-txt-summary",
    revision: 1,
    title: "llms.txt opens with a summary",
    why: "The summary tells an agent whether the site is relevant before it follows any link.",
    fails: "The title is followed directly by `## Docs`.",
    passes: "The title is followed by `> Acme sells and repairs desk lamps.`",
    fix: "Put a `> blockquote` that says what the site is between the title and the first section.",
    spec: "https://llmstxt.org/",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let (file, evidence) = super::read(survey, context)?;

    Ok(match &file.summary {
        Some(summary) => Judgement::pass("llms.txt has a summary").with(evidence.saying(summary)),
        None => Judgement::fail("llms.txt has no `> summary` ahead of its sections").with(evidence),
    })
}
