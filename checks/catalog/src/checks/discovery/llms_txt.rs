use crawlsight_facts::Survey;

use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "llms-txt",
    revision: 1,
    title: "llms.txt has a title and links to the content",
    fix: "Publish /llms.txt as Markdown: a `# Title`, a short summary, and lists of links to the pages that matter.",
    spec: "https://llmstxt.org/",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let evidence = Evidence::of_file(&survey.llms_txt.url, survey, context);
    let file = match &survey.llms_txt.file {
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
    Ok(judgement.with(evidence))
}
