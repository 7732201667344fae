use std::collections::HashSet;

use crawlsight_facts::Gap;
use crawlsight_facts::outcome::Outcome;
use crawlsight_facts::page::markdown::is_markdown_url;
use crawlsight_facts::page::{Block, Layer, Page, Zone, words};
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::capability::Capability;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::crawl::survey::Visit;
use crawlsight_survey::topics::api::Api;
use crawlsight_survey::topics::linked_docs::is_legal_page;
use url::Url;

use crate::check::judgement::shown;
use crate::checks::wording::counted;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "site-content",
    revision: 2,
    title: "The site has more to read than a placeholder",
    why: "An agent has nothing to say about a site that has nothing to read.",
    fails: r#"The whole site is one page that says "Coming soon"."#,
    passes: "The site's pages have 100 words or more between them.",
    fix: "Publish the content: 100 words or more over the whole site, as text in its HTML. If it is there already, link to it from the home page or list it in a sitemap.",
    spec: "https://developers.google.com/search/docs/fundamentals/creating-helpful-content",
    draft: false,
    run: Run::Site(judge),
};

const ENOUGH_WORDS: usize = 100;
const PLACEHOLDER_WORDS: usize = 50;
/// A shorter page that many listed URLs share is a notice, served in place of them all.
const NOTICE_WORDS: usize = 25;
/// So many pages speak for those that were not read.
const TELLING_PAGES: usize = 5;
/// A placeholder too has a link or two that a grade leaves alone, such as one to sign in.
const STRAY_LINKS: usize = 2;

fn judge(survey: &Survey, context: &Context) -> Judged {
    let (mut total, mut seen, mut skip) = (0, HashSet::new(), None);
    let lookup = Lookup::of(survey);
    let (legal, others): (Vec<_>, Vec<_>) =
        survey.pages.iter().partition(|visit| is_legal_page(&lookup, visit));
    for &visit in &others {
        match text_of(visit, survey) {
            Ok(text) => {
                let count: usize = text.iter().map(|block| words::count(block)).sum();
                let is_listed = survey.has_sitemap() && visit.offered.is_some();
                if seen.insert(text) || is_listed && count >= NOTICE_WORDS {
                    total += count;
                }
            }
            Err(why) => skip = skip.or(Some(why)),
        }
        if total >= ENOUGH_WORDS {
            let pass = Judgement::pass(format!("the site has {ENOUGH_WORDS} words or more"));
            return Ok(pass.with(Evidence::of_visit(visit, context)));
        }
    }
    if let Some(skip) = skip.or_else(|| offers_more(survey).map(moot)) {
        return Err(skip);
    }
    let (words, pages) = (counted(total, "word"), counted(others.len(), "page"));
    let mut reason = format!("the whole site has {words} to read, on {pages}");
    if !legal.is_empty() {
        reason += ", legal notices apart";
    }
    let home = survey.home()?;
    let page = home.answer.served().ok().and_then(|reply| reply.page().ok());
    if let Some(url) = page.and_then(|it| refresh_of(home, it)).filter(|it| *it != home.url) {
        reason += &format!(". It sends visitors on to {}", shown(url.as_str()));
    }
    let judgement = match total {
        ..PLACEHOLDER_WORDS => Judgement::fail(reason),
        _ => Judgement::partial(reason),
    };
    Ok(judgement.with(Evidence::of_visit(home, context)).measuring("words", total as f64))
}

/// All but its menus, dialogs and the choices of its fields. A dead page has none.
fn text_of<'a>(visit: &'a Visit, survey: &Survey) -> Result<Vec<&'a str>, Skip> {
    let has_failed = visit.answer.refusal().is_some_and(|it| matches!(it.status, Some(500..)));
    let has_left = visit.answer.outcome() == Outcome::Redirected && visit.answer.is_admitted();
    if visit.answer.outcome() == Outcome::NotFound || !visit.is_key && (has_failed || has_left) {
        return Ok(Vec::new());
    }
    let page = match visit.answer.served()?.page() {
        Err(Gap::NotAPage(_)) => return Err(moot("the site serves data or files, not only pages")),
        page => page?,
    };
    let next = refresh_of(visit, page).and_then(|url| survey.own(&url));
    let is_unread = |url: Url| survey.pages.iter().all(|it| it.url.path() != url.path());
    if page.is_empty_shell() || next.is_some_and(is_unread) {
        return Err(moot("the content comes only after a script or a refresh"));
    }
    let is_read = |Block { zone, .. }: &&Block| {
        matches!(zone.layer, Layer::Body | Layer::Noscript)
            && !(zone.option || zone.chrome && zone.linked)
    };
    let blocks = || page.blocks.iter().filter(is_read);
    // With no sentence outside it, what is named like a dialog is the page's own wrapper.
    let is_outside = |zone: Zone| !(zone.furniture || zone.chrome || zone.linked || zone.heading);
    let is_wrapped = !blocks().any(|it| is_outside(it.zone) && words::is_sentence(&it.text));
    let own = blocks().filter(|it| !it.zone.furniture || is_wrapped && !it.zone.chrome);
    Ok(own.map(|block| block.text.as_str()).collect())
}

fn refresh_of(visit: &Visit, page: &Page) -> Option<Url> {
    visit.url.join(page.refresh_target()?).ok()
}

/// What the site may have for agents beyond the pages that were read.
fn offers_more(survey: &Survey) -> Option<&'static str> {
    let listing = &survey.listing;
    let has_more_pages =
        listing.pages.len() > listing.sampled.len() || listing.only_linked > STRAY_LINKS;
    let links = survey.llms_txt.file.iter().flat_map(|file| &file.links);
    let copies = links.filter(|link| is_markdown_url(&link.url) && survey.own(&link.url).is_some());
    let served = survey.pages.iter().filter(|page| page.answer.served().is_ok());
    if has_more_pages && served.count() < TELLING_PAGES {
        Some("the site has more pages than the few that were read")
    } else if copies.count() > STRAY_LINKS {
        Some("llms.txt leads to content in Markdown")
    } else {
        let has = |capability: Capability| capability.on(survey).is_present();
        (has(Capability::Api) && !survey.derived::<Api>().is_built_in()
            || has(Capability::McpServer))
        .then_some("the site offers an API or an MCP server")
    }
}

fn moot(why: &str) -> Skip {
    Skip::NotApplicable(why.into())
}
