use crawlsight_facts::http::caching::varies_on;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::page::markdown::Document;
use crawlsight_facts::text::excerpt;
use crawlsight_survey::crawl::resource::{Resources, Variant};
use crawlsight_survey::crawl::survey::Visit;

use crate::check::judgement::shown;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "markdown-negotiation",
    revision: 1,
    title: "Pages answer in Markdown when asked to",
    why: "Coding agents ask for Markdown first, and get a cheaper page if the site obliges.",
    fails: "A request with `Accept: text/markdown` gets `text/html`.",
    passes: "It gets the page as `text/markdown`.",
    fix: "Answer `Accept: text/markdown` with the page as text/markdown, and send `Vary: Accept`.",
    spec: "https://www.rfc-editor.org/rfc/rfc9110#name-accept",
    draft: false,
    run: Run::PageWith(judge),
};

fn judge(visit: &Visit, resources: &Resources, context: &Context) -> Judged {
    super::require_real_page(visit)?;
    let resource = resources.get(&visit.url, Variant::Markdown)?;
    let asked = format!("asked for Markdown, {}", shown(&visit.path));
    let judgement = match resource.answer.status() {
        Some(status @ (404 | 406 | 415 | 500)) => {
            Judgement::fail(format!("{asked} answers {status}"))
        }
        _ => {
            let reply = resource.answer.served()?;
            let kind = excerpt(&reply.media_type(), 60);
            match (kind.as_str(), Document::read(reply)) {
                ("text/markdown", Ok(document)) => {
                    let pass = Judgement::pass(format!("{asked} gives text/markdown"));
                    super::measuring_front_matter(pass, &document)
                        .measuring("markdown", 1)
                        .measuring("vary", varies_on(reply, "Accept"))
                }
                ("text/markdown", Err(Problem::Unknown(gap))) => return Err(gap.into()),
                ("text/markdown", Err(why)) => {
                    Judgement::fail(format!("{asked} says text/markdown, but {why}"))
                }
                ("text/plain" | "text/x-markdown", Ok(_)) => {
                    Judgement::partial(format!("{asked} gives it as {kind}"))
                        .measuring("markdown", 1)
                }
                ("", _) => Judgement::fail(format!("{asked} names no media type")),
                _ => Judgement::fail(format!("{asked} gives {kind}")),
            }
        }
    };
    Ok(judgement.with(Evidence::of(resource, context)))
}
