use crawlsight_facts::page::commerce::urls;
use crawlsight_survey::Survey;
use crawlsight_survey::topics::commerce::CommercePage;

use crate::check::judgement::shown;
use crate::checks::commerce_util::CommerceSite;
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "pricing-information",
    revision: 3,
    title: "Prices can be read without a script",
    why: "An agent leaves an offer out of a comparison if it cannot read the price.",
    fails: "A shop's prices are loaded by a script, and no page's HTML states one.",
    passes: r#"A product page has "$49.00" in its HTML."#,
    fix: "State prices in the HTML of the product or pricing pages, with their currency.",
    spec: "https://schema.org/price",
    draft: false,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let site = CommerceSite::of(survey, context)?;
    // An amount in an article is not the site's price.
    let is_commercial = |seen: &CommercePage| {
        let path = seen.path();
        site.sells() || path == "/" || urls::names_pricing(path) || seen.is_product_page()
    };
    let has_offer = |seen: &CommercePage| {
        seen.front.entities.iter().any(|it| it.has("price") || it.has("lowPrice"))
    };
    let mut pages = site.pages.iter().copied();
    if let Some(seen) =
        pages.clone().find(|it| is_commercial(it) && it.front.shows_price() || has_offer(it))
    {
        let how =
            if seen.front.shows_price() { "displays prices" } else { "gives prices in its markup" };
        return Ok(
            Judgement::pass(format!("{} {how}", shown(seen.path()))).with(site.evidence(seen))
        );
    }
    site.read_all(|path| urls::names_pricing(path) || urls::names_product(path))?;
    match pages.find(|seen| urls::names_pricing(seen.path())) {
        Some(seen) => {
            Ok(Judgement::partial(format!("{} has no amount in its HTML", shown(seen.path())))
                .with(site.evidence(seen)))
        }
        None => site.lacks_if(site.sells(), "no page states a price"),
    }
}
