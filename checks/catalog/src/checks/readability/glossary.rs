use crawlsight_survey::crawl::survey::Visit;

use crate::check::judgement::shown;
use crate::checks::metadata::html;
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "glossary-link",
    revision: 1,
    title: "Pages link to a glossary",
    fix: "Define the site's own terms on one page, and link to it as Glossary from the footer.",
    spec: "https://vercel.com/kb/guide/agent-readability-spec",
    draft: true,
    run: Run::Page(judge),
};

fn judge(visit: &Visit, _: &Context) -> Judged {
    let glossary = html(visit)?.links.iter().find(|link| {
        let text = link.text.to_lowercase();
        text.contains("glossar") || text.contains("terminolog")
    });
    let path = shown(&visit.path);
    Ok(match glossary {
        Some(link) => Judgement::pass(format!("{path} links to {}", shown(link.url.path()))),
        None => Judgement::fail(format!("no link on {path} is named glossary or terminology")),
    })
}
