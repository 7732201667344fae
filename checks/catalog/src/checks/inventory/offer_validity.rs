use crawlsight_facts::page::commerce::Validity;
use crawlsight_survey::Survey;

use crate::checks::commerce_util::CommerceSite;
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "offer-validity",
    revision: 2,
    title: "Offers say until when their price holds",
    why: "An agent may quote a price long after it read it, and needs to know when to stop.",
    fails: "No product's `Offer` has a `priceValidUntil`.",
    passes: "Each `Offer` has a `priceValidUntil` that lies in the future.",
    fix: "Give each Offer a priceValidUntil in the form 2030-12-31, and keep it ahead of today.",
    spec: "https://schema.org/priceValidUntil",
    draft: false,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    CommerceSite::selling(survey, context)?.each_product(|seen, path| {
        let offers = seen.front.products.iter().flat_map(|product| &product.offers);
        Ok(
            match offers
                .filter_map(|offer| offer.validity(seen.answer.reply.as_deref().ok()?))
                .min()
            {
                None => Judgement::fail(format!("no offer on {path} has a priceValidUntil")),
                Some(Validity::Expired(day)) => {
                    Judgement::partial(format!("the price on {path} expired on {day}"))
                }
                Some(Validity::NoDate(text)) => Judgement::partial(format!(
                    "the priceValidUntil on {path} is no ISO 8601 date: {text}"
                )),
                Some(Validity::Current) => {
                    Judgement::pass(format!("the offer on {path} says until when it holds"))
                }
            },
        )
    })
}
