use crawlsight_survey::crawl::survey::Visit;

use crate::check::judgement::shown;
use crate::checks::commerce_util::storefront;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "no-ai-instructions",
    revision: 1,
    title: "No text tries to instruct an AI",
    fix: "Remove text that tells a model what to say or do, from the page, its comments and its metadata. If you did not put it there, find out who can write to the page.",
    spec: "https://genai.owasp.org/llmrisk/llm01-prompt-injection/",
    draft: false,
    run: Run::Page(judge),
};

fn judge(visit: &Visit, context: &Context) -> Judged {
    let path = shown(&visit.path);
    Ok(match &storefront(visit)?.injection {
        None => Judgement::pass(format!("{path} has no text that instructs an AI")),
        Some(found) => Judgement::fail(format!("{path} instructs an AI in {}", found.place))
            .with(Evidence::of_visit(visit, context).saying(&found.text)),
    })
}
