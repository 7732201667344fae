use crawlsight_facts::page::directives;
use crawlsight_survey::crawl::survey::Visit;

use crate::check::judgement::shown;
use crate::checks::pages::served;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "robots-header",
    revision: 1,
    title: "X-Robots-Tag keeps no page from agents",
    why: "This header keeps a page out of AI answers, and nothing on the page shows it.",
    fails: "A page is sent with `X-Robots-Tag: noai`.",
    passes: "The page is sent with no `X-Robots-Tag`.",
    fix: "Remove noindex, none, noai and noimageai from the X-Robots-Tag header, unless you mean them.",
    spec: "https://developers.google.com/search/docs/crawling-indexing/robots-meta-tag",
    draft: false,
    run: Run::Page(judge),
};

fn judge(visit: &Visit, context: &Context) -> Judged {
    let found = directives::of_headers(served(visit)?);
    let path = shown(&visit.path);
    Ok(match found.iter().find(|found| found.forbids_indexing() || found.name == "noimageai") {
        Some(directive) => {
            Judgement::fail(format!("{path} has {} in X-Robots-Tag", directive.name))
                .with(Evidence::of_visit(visit, context).saying(&directive.text))
        }
        None => Judgement::pass(format!("no X-Robots-Tag restricts {path}")),
    })
}
