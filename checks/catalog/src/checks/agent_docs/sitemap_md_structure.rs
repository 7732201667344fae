use crawlsight_survey::Survey;
use crawlsight_survey::crawl::well_known::{self, Found};

use crate::checks::wording::counted;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "sitemap-md-structure",
    revision: 1,
    title: "sitemap.md has headings and links",
    why: "An agent picks pages by the map's headings, and reaches them by its links.",
    fails: "sitemap.md names the pages in plain text, with no link.",
    passes: "sitemap.md has `## Guides`, and under it `- [Setup](/guides/setup)`.",
    fix: "Give sitemap.md at least one heading, and list the pages as `- [name](url)`.",
    spec: "https://vercel.com/kb/guide/agent-readability-spec",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let Found { resource, file } = well_known::sitemap_md(&survey.scope).find(&survey.resources)?;
    let file = file.map_err(|_| Skip::NotApplicable("there is no sitemap.md to read".into()))?;
    let reason = format!(
        "sitemap.md has {} and {}",
        counted(file.headings.len(), "heading"),
        counted(file.links, "link")
    );
    let judgement = match (file.headings.len(), file.links) {
        (_, 0) => Judgement::fail(reason),
        (0, _) => Judgement::partial(reason),
        _ => Judgement::pass(reason),
    };
    Ok(judgement.with(Evidence::of(resource, context)))
}
