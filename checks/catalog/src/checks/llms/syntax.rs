use crawlsight_survey::Survey;

use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "llms-txt-syntax",
    revision: 1,
    title: "llms.txt is sound Markdown",
    why: "A parser loses the links of a file that is not sound Markdown.",
    fails: "llms.txt opens a code fence and never closes it.",
    passes: "llms.txt has headings and links, and closes each code fence.",
    fix: "Write llms.txt as Markdown with headings and links, and close every code fence.",
    spec: "https://llmstxt.org/",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let (file, evidence) = super::read(survey, context)?;

    Ok(match &file.open_fence {
        Some(fence) => {
            Judgement::fail("a code fence in llms.txt is never closed, and hides what follows")
                .with(evidence.saying(fence))
        }
        None if file.is_markdown() => Judgement::pass("llms.txt is sound Markdown").with(evidence),
        None => Judgement::fail("llms.txt is plain text, with no heading or link").with(evidence),
    })
}
