use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::page::markdown::Document;
use crawlsight_survey::crawl::resource::{Resources, Variant};
use crawlsight_survey::crawl::survey::Visit;
use crawlsight_survey::crawl::well_known;

use crate::check::judgement::shown;
use crate::checks::metadata::html;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "markdown-alternate",
    revision: 2,
    title: "Pages point to their Markdown",
    why: "The link tells an agent that a cheaper copy of the page exists, and where.",
    fails: r#"The page has no `rel="alternate"` link of the type `text/markdown`."#,
    passes: r#"It has `<link rel="alternate" type="text/markdown" href="/guide.md">`, and that file is Markdown."#,
    fix: "Add <link rel=\"alternate\" type=\"text/markdown\" href=\"page.md\"> to the head, or the same as a Link header.",
    spec: "https://llmstxt.org/",
    draft: true,
    run: Run::Pointer(judge, follow),
};

fn judge(visit: &Visit, _: &Context) -> Judged {
    html(visit)?;
    let path = shown(&visit.path);
    Ok(match well_known::markdown_alternate(visit.answer.served()?) {
        Some(url) => Judgement::pass(format!("{path} names {} as its Markdown", shown(url.path()))),
        None => Judgement::fail(format!("{path} has no rel=alternate link of type text/markdown")),
    })
}

fn follow(visit: &Visit, resources: &Resources, context: &Context) -> Option<Judgement> {
    let resource = match well_known::named_mirror(visit) {
        Some(url) => resources.get(&url, Variant::Browser),
        None => resources.get(&visit.url, Variant::Markdown),
    };
    let resource = super::require_real_page(visit).ok().and(resource.ok())?;
    let why = match Document::read(resource.answer.reply.as_ref().ok()?) {
        Err(Problem::Absent(why) | Problem::Malformed(why)) => why,
        Ok(_) | Err(Problem::Unknown(_)) => return None,
    };
    let (path, named) = (shown(&visit.path), shown(resource.asked.path()));
    let reason = format!("{path} names {named} as its Markdown, but {why}");
    Some(Judgement::fail(reason).with(Evidence::of(resource, context)))
}
