use crawlsight_facts::page::Format;
use crawlsight_facts::{Gap, Page, Reply};
use crawlsight_survey::crawl::survey::Visit;

use crate::check::judgement::shown;
use crate::checks::pages::served;
use crate::checks::wording::counted;
use crate::{Check, Context, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "static-text",
    revision: 2,
    title: "Pages have text in the HTML that a browser is sent",
    fix: "Render the page's heading and text on the server or at build time.",
    spec: "https://developers.google.com/search/docs/crawling-indexing/javascript/javascript-seo-basics",
    draft: false,
    run: Run::Page(judge),
};

/// With fewer, a page that has scripts may be waiting for them.
const ENOUGH_WORDS: usize = 50;

fn judge(visit: &Visit, _: &Context) -> Judged {
    let reply = served(visit)?;
    let path = shown(&visit.path);
    let page = match reply.page() {
        Err(Gap::NotAPage(kind)) => return data(&path, &kind, reply),
        page => page?,
    };
    let words = page.words();
    let has = format!("{path} has {}", counted(words, "word"));
    let is_thin = words < ENOUGH_WORDS && page.has_script();
    let judgement = if page.is_empty_shell() || (is_thin && page.has_empty_root) {
        Judgement::fail(format!("{has} around an empty space that only scripts fill"))
    } else if is_thin && page.headings.iter().all(|heading| heading.level > 1) {
        Judgement::partial(format!("{has} and no h1 before its scripts run"))
    } else {
        Judgement::pass(format!("{has} without scripts"))
    };
    Ok(measured(judgement, Some(page), page.characters()))
}

/// JSON and XML carry text, though not as a page does.
fn data(path: &str, kind: &str, reply: &Reply) -> Judged {
    let characters = reply.captured_text().trim().chars().count();
    let is_text = ["json", "xml", "text/"].iter().any(|part| kind.to_lowercase().contains(part));
    if !is_text || characters == 0 {
        return Err(Skip::NotApplicable("no page is text".into()));
    }
    let judgement = Judgement::pass(format!("{path} is {kind}, which needs no script"));
    Ok(measured(judgement, None, characters))
}

fn measured(judgement: Judgement, page: Option<&Page>, characters: usize) -> Judgement {
    judgement
        .measuring("words", page.map_or(0, Page::words) as f64)
        .measuring("characters", characters as f64)
        .measuring("external_scripts", page.map_or(0, |page| page.external_scripts) as f64)
        .measuring("empty_root", page.is_some_and(|page| page.has_empty_root))
        .measuring("html", page.is_some_and(|page| page.format == Format::Html))
}
