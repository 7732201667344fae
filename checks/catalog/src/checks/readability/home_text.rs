use crawlsight_facts::page::Format;
use crawlsight_facts::{Answer, Gap, Page, Reply};
use crawlsight_survey::Survey;

use crate::checks::wording::counted;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "home-text",
    revision: 1,
    title: "The home page has plenty to read without scripts",
    why: "The home page is often the only page that an agent reads to learn what you do.",
    fails: "The home page has a picture and a slogan of 40 characters.",
    passes: "It has 1,500 characters of text in its HTML.",
    fix: "Send 1,200 characters of text or more in the home page's HTML, or 300 with at most two external scripts, and leave no root container empty.",
    spec: "https://developers.google.com/search/docs/crawling-indexing/javascript/javascript-seo-basics",
    draft: false,
    run: Run::Site(judge),
};

const PLENTY_CHARS: usize = 1200;
const LEAST_CHARS: usize = 300;
const LEAST_CHARS_BESIDE_EMPTY_ROOT: usize = 800;
const FEW_SCRIPTS: usize = 2;

fn judge(survey: &Survey, context: &Context) -> Judged {
    let home = survey.home()?;
    let page = home.answer.served().ok().and_then(|reply| reply.page().ok());
    let characters = page.map_or(0, Page::characters) as f64;
    Ok(of_answer(&home.answer)?
        .measuring("characters", characters)
        .with(Evidence::of_visit(home, context)))
}

fn of_answer(answer: &Answer) -> Result<Judgement, Gap> {
    let reply = answer.reply.as_ref().map_err(Gap::clone)?;
    if let Some(refusal) = answer.refusal() {
        return Ok(Judgement::fail(format!("the home page is {refusal}")));
    }
    // A redirect that is left over leads to another site, which a grade does not visit.
    if answer.served()?.status != 200 {
        return Ok(Judgement::fail(format!("the home page answers {}", reply.status)));
    }
    Ok(match reply.page() {
        Ok(page) if page.format == Format::Html => of_html(page),
        _ if carries_text(reply)? => Judgement::partial("the home page is text, but not HTML"),
        _ => Judgement::fail("the home page is neither HTML nor text"),
    })
}

fn of_html(page: &Page) -> Judgement {
    let (characters, scripts) = (page.characters(), page.external_scripts);
    let reason = format!(
        "the home page has {} of text and {}{}",
        counted(characters, "character"),
        counted(scripts, "external script"),
        if page.has_empty_root { ", and its root container is empty" } else { "" }
    );
    match (characters, page.has_empty_root) {
        (..LEAST_CHARS, _) | (..LEAST_CHARS_BESIDE_EMPTY_ROOT, true) => Judgement::fail(reason),
        (PLENTY_CHARS.., false) => Judgement::pass(reason),
        (_, false) if scripts <= FEW_SCRIPTS => Judgement::pass(reason),
        _ => Judgement::partial(reason),
    }
}

fn carries_text(reply: &Reply) -> Result<bool, Gap> {
    reply.body()?;
    let kind = reply.media_type();
    let is_text =
        reply.page().is_ok() || ["text/", "json", "xml"].iter().any(|part| kind.contains(part));
    let text = reply.captured_text();
    Ok(is_text && !text.trim().is_empty() && !text.contains('\0'))
}
