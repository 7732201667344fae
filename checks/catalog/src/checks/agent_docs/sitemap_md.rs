use crawlsight_survey::Survey;
use crawlsight_survey::crawl::well_known;

use crate::{Check, Context, Judged, Run};

pub const CHECK: Check = Check {
    id: "sitemap-md",
    revision: 1,
    title: "sitemap.md maps the site in Markdown",
    why: "A Markdown map lets an agent see the whole site in one short read.",
    fails: "`/sitemap.md` answers 404.",
    passes: "`/sitemap.md` lists the site's pages in Markdown.",
    fix: "Publish /sitemap.md with a heading for each of the site's sections and links to its pages.",
    spec: "https://vercel.com/kb/guide/agent-readability-spec",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let found = well_known::sitemap_md(&survey.scope).find(&survey.resources)?;
    Ok(super::presence("sitemap.md", &found, context))
}
