use crawlsight_facts::Gap;
use crawlsight_facts::formats::sitemap::Ages;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::resource::Variant;

use crate::checks::discovery::sitemap;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "sitemap-freshness",
    revision: 1,
    title: "The sitemap's dates are recent",
    why: "Crawlers use the dates to choose what to fetch again, and learn to ignore stale ones.",
    fails: "The newest `<lastmod>` is three years old.",
    passes: "Every entry has a `<lastmod>`, and the newest is from last week.",
    fix: "Generate the sitemap with the site, so that each <lastmod> is the date of the last real change. None may lie in the future.",
    spec: "https://www.sitemaps.org/protocol.html#lastmoddef",
    draft: false,
    run: Run::Site(judge),
};

const RECENT_DAYS: i64 = 365;

fn judge(survey: &Survey, context: &Context) -> Judged {
    let read = || survey.sitemaps.iter().filter_map(|it| Some((&it.url, it.file.as_ref().ok()?)));
    let Some((url, _)) = read().find(|(_, sitemap)| !sitemap.pages.is_empty()) else {
        sitemap::judge(survey, context)?;
        return Err(Skip::NotApplicable("no sitemap lists a page".into()));
    };
    let entries = || read().flat_map(|(_, sitemap)| &sitemap.pages);
    if !entries().any(|entry| entry.is_dated()) {
        return Err(Skip::NotApplicable("no entry of the sitemap has a valid lastmod".into()));
    }
    let reply = survey.resources.get(url, Variant::Browser)?.answer.served()?;
    let ages = Ages::of(entries(), reply);
    let ages = ages.ok_or_else(|| {
        Gap::Withheld("the sitemap came with no Date header to count from".into())
    })?;
    let judgement = match ages.newest {
        None => Judgement::fail("every lastmod in the sitemap lies in the future"),
        Some((day, age)) if age > RECENT_DAYS => {
            Judgement::fail(format!("the sitemap's newest lastmod, {day}, is over a year old"))
        }
        Some(_) if 2 * ages.dated < entries().count() => Judgement::partial(
            "the sitemap has a recent lastmod, but most entries have no usable one",
        ),
        Some(_) => Judgement::pass("the sitemap's newest lastmod is within a year"),
    };
    Ok(judgement.with(Evidence::of_file(url, survey, context)))
}
