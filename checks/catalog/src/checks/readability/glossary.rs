use crawlsight_facts::page::language;
use crawlsight_facts::text::language::Vocabulary;
use crawlsight_survey::crawl::resource::{Resources, Variant};
use crawlsight_survey::crawl::survey::Visit;
use crawlsight_survey::topics::pointers;

use crate::check::judgement::shown;
use crate::checks::metadata::html;
use crate::checks::pages::dead_target;
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "glossary-link",
    revision: 3,
    title: "Pages link to a glossary",
    why: "A glossary tells an agent what your own terms mean.",
    fails: r#"No link on an English page is named "Glossary" or "Terminology"."#,
    passes: r#"The footer has `<a href="/glossary">Glossary</a>`, and that page is there."#,
    fix: "Define the site's own terms on one page, and link to it as Glossary from the footer.",
    spec: "https://vercel.com/kb/guide/agent-readability-spec",
    draft: true,
    run: Run::Pointer(judge, follow),
};

fn judge(visit: &Visit, _: &Context) -> Judged {
    let (page, path) = (html(visit)?, shown(&visit.path));
    let Some(link) = pointers::glossary_link(page) else {
        language::require(Vocabulary::Common, page, "the word for a glossary")?;
        return Ok(Judgement::fail(format!("no link on {path} is named glossary or terminology")));
    };
    Ok(Judgement::pass(format!("{path} links to {}", shown(link.url.path()))))
}

fn follow(visit: &Visit, resources: &Resources, context: &Context) -> Option<Judgement> {
    let links = format!("{} links to a glossary at", shown(&visit.path));
    dead_target(&links, &pointers::glossary(visit)?, Variant::Browser, resources, context)
}
