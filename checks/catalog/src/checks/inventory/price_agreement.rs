use crawlsight_facts::page::commerce::{Offer, Price};
use crawlsight_facts::text::excerpt;
use crawlsight_survey::Survey;

use crate::checks::commerce_util::CommerceSite;
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "price-agreement",
    revision: 3,
    title: "The price in the markup is the price on display",
    why: "An agent quotes the price in the markup, and the buyer then sees another.",
    fails: "On the product pages, the JSON-LD says 39.00 USD and the page shows $49.00.",
    passes: "The JSON-LD says 49.00 USD, and the page shows $49.00.",
    fix: "Fill the Offer's price from the same value that the page displays. Write it with a decimal point and no thousands separator: 1299.00.",
    spec: "https://developers.google.com/search/docs/appearance/structured-data/sd-policies",
    draft: false,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    CommerceSite::selling(survey, context)?.each_product(|seen, path| {
        let Some((product, price)) = seen.product().and_then(|it| Some((it, it.price()?))) else {
            return Ok(Judgement::fail(format!("the markup on {path} gives no price")));
        };
        let (prices, syntax) = (&seen.front.prices, product.syntax.name());
        // A page displays one variant's price, and marks up all.
        let agreed = product.offers.iter().find_map(|offer| displayed(offer, prices));
        let currency = product.offers.iter().find_map(|offer| offer.currency.as_deref());
        let marked = excerpt(&format!("{price} {}", currency.unwrap_or_default()), 40);
        let has = |prices: &[Price]| prices.iter().any(|it| it.shows(price, currency));
        let is_loose = has(&seen.front.loose_numbers) && !has(prices);
        Ok(match (agreed, prices.iter().find(|it| it.is_money)) {
            (Some(agreed), _) => Judgement::pass(format!(
                "{path} displays {}, as its {syntax} says",
                excerpt(&agreed.text, 40)
            )),
            // The price that has a currency may be the delivery's.
            (None, _) if is_loose => Judgement::partial(format!(
                "the {syntax} on {path} says {marked}, and the HTML displays that number with no currency"
            )),
            (None, Some(other)) => Judgement::fail(format!(
                "the {syntax} on {path} says {marked}, and the page displays {}",
                excerpt(&other.text, 40)
            )),
            (None, None) => Judgement::partial(format!(
                "the {syntax} on {path} says {marked}, which the HTML does not display"
            )),
        })
    })
}

fn displayed<'a>(offer: &Offer, prices: &'a [Price]) -> Option<&'a Price> {
    let (amount, currency) = (offer.price?, offer.currency.as_deref());
    let equal: Vec<_> = prices.iter().filter(|price| price.shows(amount, currency)).collect();
    // A bare number stands in only where the amount is nowhere beside a currency.
    let is_signed = equal.iter().any(|price| !price.currency.is_empty());
    let mut candidates = equal.into_iter().filter(|price| price.currency.is_empty() != is_signed);
    candidates.find(|price| currency.is_none_or(|code| price.may_be_in(code)))
}
