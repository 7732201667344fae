use std::collections::HashSet;

use crawlsight_facts::Gap;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::page::commerce::urls;
use crawlsight_survey::Survey;

use crate::checks::commerce_util::CommerceSite;
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "sitemap-products",
    revision: 2,
    title: "The sitemap lists the product pages",
    why: "Crawlers miss products that only a search or a deep listing leads to.",
    fails: "A shop's sitemap lists only `/` and `/about`.",
    passes: "The sitemap lists each product's page.",
    fix: "Generate the sitemap from the stock, so that each product or vehicle is in it while it is for sale.",
    spec: "https://www.sitemaps.org/protocol.html",
    draft: false,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let site = CommerceSite::selling(survey, context)?;
    let files = || survey.sitemaps.iter().filter_map(|found| found.file.as_ref().ok());
    let listed: HashSet<&str> =
        files().flat_map(|file| &file.pages).map(|entry| path(&entry.loc)).collect();
    let unseen = survey.sitemaps.iter().find_map(|found| match &found.file {
        Err(Problem::Unknown(gap)) => Some(gap.clone()),
        Ok(file) if !file.complete || file.children.len() >= survey.sitemaps.len() => {
            Some(Gap::NotFetched("only a part of the sitemaps was read".into()))
        }
        _ => None,
    });
    let has_some = listed.iter().any(|path| urls::names_product(path));
    site.each_product(|seen, shown| {
        let asked =
            survey.pages.iter().filter(|visit| visit.url == *seen.url).map(|visit| &*visit.path);
        let mut names = asked
            .chain([seen.path()])
            .chain(seen.page.canonical.as_ref().map(path_of).filter(|it| *it != "/"));
        match (names.any(|name| listed.contains(path(name))), &unseen) {
            (true, _) => Ok(Judgement::pass(format!("the sitemap lists {shown}"))),
            (false, Some(gap)) => Err(gap.clone().into()),
            (false, None) if has_some => {
                Ok(Judgement::partial(format!("the sitemap lists other products, and not {shown}")))
            }
            (false, None) => Ok(Judgement::fail(format!("no sitemap lists {shown}"))),
        }
    })
}

/// The path and query, without a closing slash. A sitemap is too long to parse each of its URLs.
fn path(url: &str) -> &str {
    let path = match url.split_once("://").filter(|_| !url.starts_with('/')) {
        Some((_, rest)) => rest.find('/').map_or("", |start| &rest[start..]),
        None => url,
    };
    path.trim_end_matches('/')
}
