use crawlsight_survey::Survey;

use crate::checks::wording::counted;
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "llms-txt-sections",
    revision: 1,
    title: "llms.txt groups its links in sections",
    why: "Sections let an agent choose the links that fit its task.",
    fails: "llms.txt has a title and one list of links, with no `##` heading.",
    passes: "The links are under `## Guides` and `## Reference`.",
    fix: "List the links under `## Section` headings.",
    spec: "https://llmstxt.org/",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let (file, evidence) = super::read(survey, context)?;

    let mut sections: Vec<usize> = file.links.iter().filter_map(|link| link.section).collect();
    sections.dedup();
    let judgement = match sections.len() {
        0 if file.sections.is_empty() => Judgement::fail("llms.txt has no `## Section`"),
        0 => Judgement::fail("no section of llms.txt holds a link"),
        count => Judgement::pass(format!("llms.txt has {} of links", counted(count, "section"))),
    };
    Ok(judgement.with(evidence))
}
