use crawlsight_facts::Gap;
use crawlsight_survey::crawl::resource::Resources;
use crawlsight_survey::crawl::survey::Visit;

use crate::check::judgement::shown;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "markdown-sitemap-section",
    revision: 1,
    title: "Mirrors lead on to the sitemap",
    fix: "End each mirror with a `## Sitemap` section that links to /sitemap.md.",
    spec: "https://vercel.com/kb/guide/agent-readability-spec",
    draft: true,
    run: Run::PageWith(judge),
};

fn judge(visit: &Visit, resources: &Resources, context: &Context) -> Judged {
    let (resource, document) = super::read(visit, resources)?;
    let path = shown(resource.asked.path());

    let mut sections = document.headings.iter().filter(|heading| heading.level == 2);
    let judgement = match sections.any(|heading| heading.text.eq_ignore_ascii_case("sitemap")) {
        true => Judgement::pass(format!("{path} has a Sitemap section")),
        false if !document.is_whole => return Err(Gap::Cut.into()),
        false => Judgement::fail(format!("{path} has no `## Sitemap` section")),
    };
    Ok(judgement.with(Evidence::of(resource, context)))
}
