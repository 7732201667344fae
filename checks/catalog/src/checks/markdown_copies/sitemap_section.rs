use crawlsight_facts::Gap;
use crawlsight_facts::http::scope::Scope;
use crawlsight_survey::crawl::resource::{Resource, Resources, Variant};
use crawlsight_survey::crawl::survey::Visit;

use crate::check::judgement::shown;
use crate::checks::pages::dead_target;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "markdown-sitemap-section",
    revision: 2,
    title: "Mirrors lead on to the sitemap",
    why: "A Markdown copy has no menu, so an agent needs another way to the rest of the site.",
    fails: "`/guide.md` has no `## Sitemap` section.",
    passes: "It ends with `## Sitemap` and a link to `/sitemap.md`, which is there.",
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
        true if document.links == 0 && document.is_whole => {
            Judgement::fail(format!("the Sitemap section of {path} links to nothing"))
        }
        true => dead_link(resource, resources, context)
            .unwrap_or_else(|| Judgement::pass(format!("{path} has a Sitemap section"))),
        false if !document.is_whole => return Err(Gap::Cut.into()),
        false => Judgement::fail(format!("{path} has no `## Sitemap` section")),
    };
    Ok(judgement.with(Evidence::of(resource, context)))
}

/// Among the files that the grade fetched for its other checks.
fn dead_link(mirror: &Resource, resources: &Resources, context: &Context) -> Option<Judgement> {
    let links = &mirror.file().ok()?.page().ok()?.links;
    let link = links.iter().rfind(|link| link.url.path().contains("/sitemap."))?;
    let target = Scope::new(&mirror.url).locate(&link.url);
    let points = format!("{} links to", shown(mirror.asked.path()));
    dead_target(&points, &target, Variant::Browser, resources, context)
}
