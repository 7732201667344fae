use crawlsight_survey::Survey;
use crawlsight_survey::crawl::well_known::{self, Found};

use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "llms-txt",
    revision: 2,
    title: "llms.txt has a title and links to the content",
    why: "It gives an agent a short guide to the pages that matter.",
    fails: "`/llms.txt` answers 404.",
    passes: "`/llms.txt` has `# Acme` and `- [Pricing](/pricing)`.",
    fix: "Publish /llms.txt as Markdown: a `# Title`, a short summary, and lists of links to the pages that matter.",
    spec: "https://llmstxt.org/",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let Found { resource, file } = well_known::llms_txt(&survey.scope).find(&survey.resources)?;
    let evidence = Evidence::of(resource, context);
    let file = match &file {
        Ok(file) => file,
        Err(problem) => return super::lacking("llms.txt", evidence, problem),
    };
    let judgement = match (&file.title, file.links.len()) {
        (Some(_), 0) => Judgement::partial("llms.txt links to nothing"),
        (Some(_), 1) => Judgement::pass("llms.txt has a title and a link"),
        (Some(_), links) => Judgement::pass(format!("llms.txt has a title and {links} links")),
        (None, 0) => Judgement::fail("llms.txt has neither a `# Title` nor a link"),
        (None, _) => Judgement::partial("llms.txt has no `# Title`"),
    };
    let is_at_root = resource.asked == survey.llms_txt.url;
    Ok(judgement
        .with(evidence)
        .measuring("title", file.title.is_some())
        .measuring("at_root", is_at_root))
}
