use std::collections::HashSet;

use crawlsight_facts::Gap;
use crawlsight_facts::outcome::Outcome;
use crawlsight_facts::page::markdown::is_markdown_url;
use crawlsight_facts::page::{Block, Layer, words};
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::capability::Capability;
use crawlsight_survey::crawl::survey::Visit;

use crate::checks::wording::counted;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "site-content",
    revision: 1,
    title: "The site has more to read than a placeholder",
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
    for visit in &survey.pages {
        match text_of(visit) {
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
    let (words, pages) = (counted(total, "word"), counted(survey.pages.len(), "page"));
    let reason = format!("the whole site has {words} to read, on {pages}");
    let judgement = match total {
        ..PLACEHOLDER_WORDS => Judgement::fail(reason),
        _ => Judgement::partial(reason),
    };
    Ok(judgement.with(Evidence::of_visit(survey.home()?, context)).measuring("words", total as f64))
}

/// All but its menus. A dead page has none.
fn text_of(visit: &Visit) -> Result<Vec<&str>, Skip> {
    if visit.answer.outcome() == Outcome::NotFound {
        return Ok(Vec::new());
    }
    let page = match visit.answer.served()?.page() {
        Err(Gap::NotAPage(_)) => return Err(moot("the site serves data or files, not only pages")),
        page => page?,
    };
    if page.is_empty_shell() || page.refresh_target().is_some() {
        return Err(moot("the content comes only after a script or a refresh"));
    }
    let is_read = |Block { zone, .. }: &&Block| {
        matches!(zone.layer, Layer::Body | Layer::Noscript) && !(zone.chrome && zone.linked)
    };
    Ok(page.blocks.iter().filter(is_read).map(|block| block.text.as_str()).collect())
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
        (has(Capability::Api) || has(Capability::McpServer))
            .then_some("the site offers an API or an MCP server")
    }
}

fn moot(why: &str) -> Skip {
    Skip::NotApplicable(why.into())
}
