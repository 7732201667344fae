use crawlsight_survey::crawl::resource::Resources;
use crawlsight_survey::crawl::survey::Visit;
use crawlsight_survey::crawl::well_known::{self, Found};

use crate::check::judgement::shown;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "markdown-mirror",
    revision: 1,
    title: "Pages have a Markdown mirror",
    why: "A Markdown copy gives an agent the content in a fraction of the tokens.",
    fails: "`/guide` is a page, and `/guide.md` answers 404.",
    passes: "`/guide.md` has the page's content as Markdown.",
    fix: "Serve each page's Markdown at its URL plus .md, or at index.md for a directory.",
    spec: "https://llmstxt.org/",
    draft: true,
    run: Run::PageWith(judge),
};

fn judge(visit: &Visit, resources: &Resources, context: &Context) -> Judged {
    super::require_real_page(visit)?;
    let Found { resource, file } = well_known::mirror(visit).find(resources)?;
    let (path, mirror) = (shown(&visit.path), shown(resource.asked.path()));
    let judgement = match file {
        Ok(_) => Judgement::pass(format!("{path} has a mirror at {mirror}")),
        Err(why) => Judgement::fail(format!("{path} has no mirror at {mirror}: {why}")),
    };
    Ok(judgement.with(Evidence::of(resource, context)))
}
