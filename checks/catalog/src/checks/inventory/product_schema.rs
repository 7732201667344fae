use crawlsight_facts::page::commerce::{Offer, Product};
use crawlsight_facts::page::entities::Syntax;
use crawlsight_survey::Survey;

use crate::checks::commerce_util::{CommerceSite, missing};
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "product-schema",
    revision: 2,
    title: "Product pages describe the product and its offer in full",
    why: "A shopping agent takes the name, price and availability from this markup.",
    fails: "The product pages have no `Product` markup.",
    passes: "Each has a JSON-LD `Product` with `name`, `image` and an `Offer` with `price`, `priceCurrency` and `availability`.",
    fix: "Put a Product (or Car) in the JSON-LD of each product page, with name, image and an Offer with price, priceCurrency and availability. A vehicle also needs its brand and its VIN or stock number.",
    spec: "https://developers.google.com/search/docs/appearance/structured-data/merchant-listing",
    draft: false,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    CommerceSite::selling(survey, context)?.each_product(|seen, path| {
        let marked =
            seen.front.products.iter().filter(|product| product.syntax != Syntax::OpenGraph);
        let Some(product) = marked.min_by_key(|product| lacking(product).len()) else {
            return Ok(Judgement::fail(format!("{path} has no Product or Vehicle markup")));
        };
        let (lacking, syntax) = (lacking(product).join(", "), product.syntax.name());
        Ok(match product.syntax {
            _ if !lacking.is_empty() => {
                Judgement::partial(format!("the {syntax} on {path} has no {lacking}"))
            }
            Syntax::JsonLd => {
                Judgement::pass(format!("{path} has a complete product and offer in JSON-LD"))
            }
            _ => Judgement::partial(format!(
                "{path} has a complete product and offer, in {syntax} only"
            )),
        })
    })
}

fn lacking(product: &Product) -> Vec<&'static str> {
    let offers = |has: fn(&Offer) -> bool| product.offers.iter().any(has);
    missing([
        ("name", product.name.is_some()),
        ("image", product.has_image),
        ("brand", !product.is_vehicle || product.brand.is_some()),
        ("VIN or stock number", !product.is_vehicle || product.has_identifier),
        ("price", product.price().is_some()),
        ("priceCurrency", offers(|offer| offer.currency.is_some())),
        ("availability", offers(|offer| offer.has_availability)),
    ])
}
