use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::page::commerce::Feed;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::resource::Variant;

use crate::check::judgement::shown;
use crate::checks::commerce_util::CommerceSite;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "product-feed",
    revision: 2,
    title: "A public feed lists the stock with its prices",
    why: "A feed gives a shopping agent the whole stock in one request.",
    fails: "A shop links to no feed, and has none at a usual path.",
    passes: r#"`<link rel="alternate" title="Products">` leads to an XML feed with a price for each item."#,
    fix: "Publish the stock as XML, JSON or CSV with a price for each item, and point to it with <link rel=\"alternate\" title=\"Products\">.",
    spec: "https://support.google.com/merchants/answer/7052112",
    draft: false,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let site = CommerceSite::selling(survey, context)?;
    let linked = site.linked_feeds();
    let (mut flawed, mut unseen) = (None, None);
    for url in linked.iter().chain(&site.usual_feeds()) {
        let Ok(resource) = survey.resources.get(url, Variant::Glance) else { continue };
        let (path, evidence) = (shown(url.path()), Evidence::of(resource, context));
        let flaw = match resource.file().and_then(Feed::read) {
            Ok(Feed { format, has_prices: true }) => {
                return Ok(Judgement::pass(
                    site.typed(&format!("{path} is a feed in {format} with prices")),
                )
                .with(evidence));
            }
            Err(Problem::Unknown(gap)) => {
                unseen.get_or_insert(gap);
                continue;
            }
            _ if !linked.contains(url) => continue,
            Ok(_) => Judgement::partial(site.typed(&format!("the feed at {path} gives no prices"))),
            Err(problem) => Judgement::fail(
                site.typed(&format!("a page links to a feed at {path}, but {problem}")),
            ),
        };
        flawed =
            flawed.into_iter().chain([flaw.with(evidence)]).max_by_key(|it: &Judgement| it.verdict);
    }
    match (unseen, flawed) {
        (Some(gap), _) => Err(gap.into()),
        (None, Some(flawed)) => Ok(flawed),
        (None, None) => site.lacks("no feed of the stock is linked, or open at a usual path"),
    }
}
