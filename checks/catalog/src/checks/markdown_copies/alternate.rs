use crawlsight_survey::crawl::survey::Visit;
use crawlsight_survey::crawl::well_known;

use crate::check::judgement::shown;
use crate::checks::metadata::html;
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "markdown-alternate",
    revision: 1,
    title: "Pages point to their Markdown",
    fix: "Add <link rel=\"alternate\" type=\"text/markdown\" href=\"page.md\"> to the head, or the same as a Link header.",
    spec: "https://llmstxt.org/",
    draft: true,
    run: Run::Page(judge),
};

fn judge(visit: &Visit, _: &Context) -> Judged {
    html(visit)?;
    let path = shown(&visit.path);
    Ok(match well_known::markdown_alternate(visit.answer.served()?) {
        Some(url) => Judgement::pass(format!("{path} names {} as its Markdown", shown(url.path()))),
        None => Judgement::fail(format!("{path} has no rel=alternate link of type text/markdown")),
    })
}
