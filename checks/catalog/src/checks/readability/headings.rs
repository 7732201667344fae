use crawlsight_facts::page::{Page, words};
use crawlsight_survey::crawl::survey::Visit;

use crate::check::judgement::shown;
use crate::checks::metadata::html;
use crate::checks::wording::counted;
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "headings",
    revision: 3,
    title: "Headings divide each page into parts",
    why: "Agents split a page at its headings, and quote the part that fits the question.",
    fails: "A page's titles are styled `<div>`s, with no `<h1>`, `<h2>` or `<h3>`.",
    passes: "A long page has an `<h1>` and two `<h2>`s.",
    fix: "Give each page an h1, and h2 or h3 headings for its parts: three or more in all, unless the page is short.",
    spec: "https://html.spec.whatwg.org/multipage/sections.html#headings-and-outlines",
    draft: false,
    run: Run::Page(judge),
};

const ENOUGH: usize = 3;
/// A page with fewer words has no parts to divide.
const LONG_WORDS: usize = 400;

fn judge(visit: &Visit, _: &Context) -> Judged {
    let levels: Vec<u8> = html(visit)?.headings.iter().map(|heading| heading.level).collect();
    let up_to = |deepest: u8| levels.iter().filter(|level| **level <= deepest).count();
    let skips = levels.windows(2).filter(|pair| pair[1] > pair[0] + 1).count();
    let reason =
        format!("{} has {} from h1 to h3", shown(&visit.path), counted(up_to(3), "heading"));
    let judgement = match up_to(3) {
        0 => Judgement::fail(reason),
        1..ENOUGH if words_outside_links(html(visit)?) >= LONG_WORDS => Judgement::partial(reason),
        _ => Judgement::pass(reason),
    };
    Ok(judgement
        .measuring("headings", up_to(3) as f64)
        .measuring("h1", up_to(1) as f64)
        .measuring("skipped_levels", skips as f64))
}

/// A table of contents is long, and is divided already.
fn words_outside_links(page: &Page) -> usize {
    page.words().saturating_sub(page.links.iter().map(|link| words::count(&link.text)).sum())
}
