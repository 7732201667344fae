use crawlsight_facts::Gap;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::survey::Visit;

use crate::check::judgement::{NEEDLESS, shown};
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "sitemap",
    revision: 1,
    title: "A well-formed sitemap lists the pages",
    why: "Crawlers find pages through the sitemap, above all those that few links lead to.",
    fails: "A site of 200 pages has no sitemap.",
    passes: "`/sitemap.xml` is well-formed, and lists the pages.",
    fix: "Publish /sitemap.xml with the site's public pages, and name it in a Sitemap line of robots.txt.",
    spec: "https://www.sitemaps.org/protocol.html",
    draft: false,
    run: Run::Site(judge),
};

/// An agent reads so many from the home page as fast as from a sitemap.
const FEW_PAGES: usize = 5;
/// A home page with less text may be waiting for scripts, and its links with it.
const TELLING_WORDS: usize = 100;

pub(crate) fn judge(survey: &Survey, context: &Context) -> Judged {
    let read =
        || survey.sitemaps.iter().filter_map(|found| Some((&found.url, found.file.as_ref().ok()?)));
    let pages: usize = read().map(|(_, sitemap)| sitemap.pages.len()).sum();
    if pages == 0 {
        let judgement = without_pages(survey, context)?;
        let has_none = survey.sitemaps.iter().all(|it| matches!(it.file, Err(Problem::Absent(_))));
        return Ok(match has_none && is_all_on_home(survey) {
            true => judgement.measuring(NEEDLESS, true),
            false => judgement,
        });
    }
    let listed = format!("the sitemap lists {pages} {}", if pages == 1 { "page" } else { "pages" });
    // The first is where the sitemap was looked for, and the others were named.
    let was_found = |nth: usize| survey.sitemaps[..nth].iter().any(|earlier| earlier.file.is_ok());
    let dead = survey.sitemaps.iter().enumerate().find(|(nth, found)| {
        matches!(found.file, Err(Problem::Absent(_) | Problem::Malformed(_))) && was_found(*nth)
    });
    if let Some((_, dead)) = dead {
        let reason =
            format!("{listed}, but {} is named and cannot be used", shown(dead.url.path()));
        return Ok(Judgement::partial(reason).with(Evidence::of_file(&dead.url, survey, context)));
    }
    let faulty = read().find_map(|(url, sitemap)| Some((url, sitemap.fault.as_ref()?)));
    Ok(match faulty {
        Some((url, fault)) => {
            Judgement::partial(format!("{listed}, but is not well-formed: {fault}"))
                .with(Evidence::of_file(url, survey, context))
        }
        None => read().take(1).fold(Judgement::pass(listed), |pass, (url, _)| {
            pass.with(Evidence::of_file(url, survey, context))
        }),
    })
}

/// Whether the site is a few pages, all read, and the home page's HTML links to each.
fn is_all_on_home(survey: &Survey) -> bool {
    let Some(reply) = survey.home().ok().and_then(|it| it.answer.served().ok()) else {
        return false;
    };
    let (Ok(page), Ok(parts)) = (reply.page(), reply.accessibility()) else { return false };
    let is_linked = |visit: &Visit| {
        visit.url == reply.url || page.links.iter().any(|link| path_of(&link.url) == visit.path)
    };
    let listing = &survey.listing;
    survey.pages.len() <= FEW_PAGES
        && listing.only_linked == 0
        && listing.pages.len() <= survey.pages.len()
        && page.words() >= TELLING_WORDS
        && parts.empty_menu.is_none()
        && survey.pages.iter().all(is_linked)
        && survey.unread_queries().is_empty()
}

fn without_pages(survey: &Survey, context: &Context) -> Judged {
    let problems =
        survey.sitemaps.iter().filter_map(|found| Some((&found.url, found.file.as_ref().err()?)));
    // A file that could not be seen may be the one that lists the pages.
    let telling = problems.min_by_key(|(_, problem)| match problem {
        Problem::Unknown(_) => 0,
        Problem::Malformed(_) => 1,
        Problem::Absent(_) => 2,
    });
    match (telling, survey.sitemaps.first()) {
        (Some((url, problem)), _) => {
            let has_index = survey.sitemaps.iter().any(|found| found.file.is_ok());
            let name = if has_index {
                format!("sitemap at {}, which the index names", shown(url.path()))
            } else {
                "sitemap".into()
            };
            super::lacking(&name, Evidence::of_file(url, survey, context), problem)
        }
        (None, Some(empty)) => Ok(Judgement::fail("the sitemap lists no pages")
            .with(Evidence::of_file(&empty.url, survey, context))),
        (None, None) => Err(Gap::NotFetched("no sitemap was asked for".into()).into()),
    }
}
