use crawlsight_facts::Survey;

use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "llms-txt",
    revision: 1,
    title: "llms.txt has a title and links to the content",
    fix: "Publish /llms.txt as Markdown: a `# Title`, a short summary, and lists of links to the pages that matter.",
    spec: "https://llmstxt.org/",
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let url = &survey.llms_txt.url;
    let file = match &survey.llms_txt.file {
        Ok(file) => file,
        Err(problem) => return super::lacking("llms.txt", url, problem, context),
    };
    let judgement = match (&file.title, file.links.len()) {
        (Some(_), 1) => return Ok(Judgement::pass("llms.txt has a title and a link")),
        (Some(_), links @ 2..) => {
            return Ok(Judgement::pass(format!("llms.txt has a title and {links} links")));
        }
        (Some(_), _) => Judgement::partial("llms.txt links to nothing"),
        (None, 1..) => Judgement::partial("llms.txt has no `# Title`"),
        (None, _) => Judgement::fail("llms.txt has neither a `# Title` nor a link"),
    };
    Ok(judgement.with(Evidence::at(url, context)))
}
