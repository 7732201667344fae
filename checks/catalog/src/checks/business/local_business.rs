use crawlsight_config::SiteType;
use crawlsight_facts::page::entities::Entity;
use crawlsight_survey::Survey;

use crate::check::judgement::shown;
use crate::checks::commerce_util::{CommerceSite, missing};
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "local-business",
    revision: 1,
    title: "The premises have an address, coordinates, hours and a phone",
    why: r#"An agent answers "where is it, and is it open?" from this markup."#,
    fails: "A dealer's pages have no markup for its premises.",
    passes: "A `Store` has `address`, `geo`, `openingHoursSpecification` and `telephone`.",
    fix: "Give the LocalBusiness (or AutoDealer, or Store) its address, geo, openingHoursSpecification and telephone.",
    spec: "https://schema.org/LocalBusiness",
    draft: false,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let site = CommerceSite::of(survey, context)?;
    let is_dealer = site.kind == SiteType::Dealer;
    let premises =
        site.organizations().into_iter().filter(|(_, it)| is_dealer || it.is_local_business());
    let fullest =
        premises.map(|(seen, it)| (seen, lacking(it))).min_by_key(|(_, lacking)| lacking.len());
    let Some((seen, lacking)) = fullest else {
        return site.lacks_if(is_dealer, "no page describes premises as a LocalBusiness");
    };
    let path = shown(seen.path());
    let reason = site.typed(&format!("the business on {path} has no {}", lacking.join(", ")));
    let judgement = match lacking.len() {
        0 => Judgement::pass(
            site.typed(&format!("{path} gives the address, geo, opening hours and telephone")),
        ),
        4 => Judgement::fail(reason),
        _ => Judgement::partial(reason),
    };
    Ok(judgement.with(site.evidence(seen)))
}

fn lacking(business: Entity) -> Vec<&'static str> {
    let has =
        |name| business.has(name) || business.children("location").any(|place| place.has(name));
    missing([
        ("address", has("address")),
        ("geo", has("geo") || has("latitude") && has("longitude")),
        ("opening hours", has("openingHours") || has("openingHoursSpecification")),
        ("telephone", super::telephones(business).next().is_some()),
    ])
}
