use crawlsight_facts::page::markdown::is_markdown_url;
use crawlsight_survey::Survey;

use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "llms-txt-markdown-links",
    revision: 1,
    title: "llms.txt links to Markdown",
    why: "Markdown costs an agent far fewer tokens than the same page as HTML.",
    fails: "Every link is like `/docs/setup`.",
    passes: "Every link is like `/docs/setup.md`.",
    fix: "Point each link of llms.txt at the page's .md mirror.",
    spec: "https://vercel.com/kb/guide/agent-readability-spec",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let (file, evidence) = super::read(survey, context)?;

    let links = file.links.len();
    let others: Vec<_> = file.links.iter().filter(|link| !is_markdown_url(&link.url)).collect();
    let Some(first) = others.first() else {
        return match links {
            0 => Err(super::linkless()),
            _ => Ok(Judgement::pass("every link of llms.txt ends in .md or .mdx").with(evidence)),
        };
    };
    let judgement = match links - others.len() {
        0 => Judgement::fail("no link of llms.txt ends in .md or .mdx"),
        some => Judgement::partial(format!(
            "only {some} of the {links} links of llms.txt end in .md or .mdx"
        )),
    };
    Ok(judgement.with(evidence.saying(first.url.as_str())))
}
