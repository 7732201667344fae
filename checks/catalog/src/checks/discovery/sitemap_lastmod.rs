use crawlsight_survey::Survey;

use crate::checks::wording::counted;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "sitemap-lastmod",
    revision: 1,
    title: "The sitemap says when pages changed",
    why: "Dates let a crawler fetch what has changed, and skip the rest.",
    fails: "No entry of the sitemap has a `<lastmod>`.",
    passes: "Each entry has one such as `<lastmod>2026-03-01</lastmod>`.",
    fix: "Give each entry a <lastmod> with the date of its last real change, such as 2026-03-01.",
    spec: "https://www.sitemaps.org/protocol.html#lastmoddef",
    draft: false,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let read =
        || survey.sitemaps.iter().filter_map(|found| Some((&found.url, found.file.as_ref().ok()?)));
    let Some((url, _)) = read().find(|(_, sitemap)| !sitemap.pages.is_empty()) else {
        super::sitemap::judge(survey, context)?;
        return Err(Skip::NotApplicable("no sitemap lists a page".into()));
    };
    let entries = || read().flat_map(|(_, sitemap)| &sitemap.pages);
    let (all, dated) = (entries().count(), entries().filter(|entry| entry.is_dated()).count());
    let reason = format!("the sitemap has a valid lastmod for {dated} of {}", counted(all, "page"));
    let judgement = match dated {
        0 => Judgement::fail(reason),
        _ if 2 * dated < all => Judgement::partial(reason),
        _ => Judgement::pass(reason),
    };
    Ok(judgement.with(Evidence::of_file(url, survey, context)))
}
