use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::page::commerce::urls;
use crawlsight_survey::Survey;
use crawlsight_survey::topics::commerce::CommercePage;

use crate::check::judgement::shown;
use crate::checks::commerce_util::CommerceSite;
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "product-pages",
    revision: 2,
    title: "Each product has a page at a URL of its own",
    why: "An agent can send a buyer to a product only if the product has its own URL.",
    fails: "Every product page names `/` as its canonical URL.",
    passes: "`/products/desk-lamp` names itself as canonical.",
    fix: "Give each product or vehicle its own URL, link to it with <a href>, and make that URL its canonical one.",
    spec: "https://developers.google.com/search/docs/specialty/ecommerce/designing-a-url-structure-for-ecommerce-sites",
    draft: false,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let site = CommerceSite::selling(survey, context)?;
    site.each_product(|seen, path| {
        let canonical = seen.page.canonical.as_ref().map(path_of);
        Ok(match canonical.filter(|canonical| is_not_its_own(canonical, seen, &site)) {
            Some(canonical) => {
                Judgement::fail(format!("{path} names {} as its canonical URL", shown(canonical)))
            }
            None => Judgement::pass(format!("{path} is one product's own URL")),
        })
    })
}

/// Variants of one product share a canonical URL by right. Different products must not.
fn is_not_its_own(canonical: &str, seen: CommercePage, site: &CommerceSite) -> bool {
    if canonical == seen.path() || urls::names_product(canonical) {
        return false;
    }
    let is_elsewhere = canonical.trim_end_matches('/') != seen.url.path().trim_end_matches('/');
    let shares = |other: CommercePage| {
        other.page.canonical == seen.page.canonical && name(other) != name(seen)
    };
    is_elsewhere && (canonical == "/" || urls::names_list(canonical))
        || site.product_pages().any(shares)
}

fn name<'a>(seen: CommercePage<'a>) -> Option<&'a str> {
    seen.product().and_then(|product| product.name.as_deref()).or(seen.page.title.as_deref())
}
