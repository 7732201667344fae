use crawlsight_survey::crawl::survey::Visit;

use crate::check::judgement::shown;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "open-graph",
    revision: 2,
    title: "Pages have an Open Graph title and description",
    why: "Assistants use these tags for the title and summary of a link that they show.",
    fails: "An article has neither `og:title` nor `og:description`.",
    passes: "It has both, and neither is empty.",
    fix: "Add <meta property=\"og:title\"> and <meta property=\"og:description\"> to each page's head.",
    spec: "https://ogp.me/",
    draft: false,
    run: Run::Page(judge),
};

/// The properties that carry text. An agent has no use for the image.
const WANTED: [&str; 2] = ["og:title", "og:description"];

fn judge(visit: &Visit, context: &Context) -> Judged {
    let tags = &super::html(visit)?.open_graph;
    let path = shown(&visit.path);
    let is_missing = |name: &&str| tags.get(*name).is_none_or(|content| content.trim().is_empty());
    if WANTED.iter().any(is_missing) {
        super::require_shareable(visit)?;
    }
    let judgement = match WANTED.into_iter().filter(is_missing).collect::<Vec<_>>()[..] {
        [] => Judgement::pass(format!("{path} has og:title and og:description")),
        [one] => Judgement::partial(format!("{path} has no {one}")),
        _ => Judgement::fail(format!("{path} has neither og:title nor og:description")),
    };
    let judgement =
        ["title", "description", "image", "type"].into_iter().fold(judgement, |it, name| {
            it.measuring(name, !is_missing(&format!("og:{name}").as_str()))
        });
    Ok(judgement.with(Evidence::of_visit(visit, context)))
}
