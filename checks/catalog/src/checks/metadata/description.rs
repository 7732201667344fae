use crawlsight_facts::page::words;
use crawlsight_survey::crawl::survey::Visit;

use crate::check::judgement::shown;
use crate::checks::wording::counted;
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "meta-description",
    revision: 2,
    title: "Pages have a description of 50 characters or more",
    why: "An agent often decides from the description whether to open a page.",
    fails: r#"A page has no `<meta name="description">`."#,
    passes: r#"Its description is "How to descale a steel kettle with vinegar, in three steps and one hour.""#,
    fix: "Add <meta name=\"description\"> with a sentence or two on what the page holds.",
    spec: "https://html.spec.whatwg.org/multipage/semantics.html#meta-description",
    draft: false,
    run: Run::Page(judge),
};

const ENOUGH_CHARS: usize = 50;

fn judge(visit: &Visit, _: &Context) -> Judged {
    let text = super::html(visit)?.description.as_deref().unwrap_or_default();
    let length = text.chars().count();
    // A character of Chinese or Japanese says as much as two letters, or more.
    let worth = length + text.chars().filter(|it| words::is_unspaced(*it)).count();
    let path = shown(&visit.path);
    let reason = format!("the description of {path} has {}", counted(length, "character"));
    let judgement = match worth {
        0 => Judgement::fail(format!("{path} has no meta description")),
        1..ENOUGH_CHARS => Judgement::partial(reason),
        _ => Judgement::pass(reason),
    };
    Ok(judgement.measuring("characters", length as f64))
}
