//! Whether the site serves developers, and whether it sells something.

use crawlsight_facts::Gap;
use crawlsight_facts::page::commerce::{Amount, urls};
use crawlsight_facts::text::excerpt;

use crate::Survey;
use crate::crawl::capability::{Capability, Presence};
use crate::crawl::lookup::Lookup;
use crate::topics::api::Api;
use crate::topics::commerce::{Business, CommercePage};
use crate::topics::linked_docs;
use crate::topics::protocols::{self, Payments};

pub(super) fn developers(survey: &Survey) -> Presence {
    let is_built_in = survey.derived::<Api>().is_built_in();
    match (linked_docs::developer_docs(&Lookup::of(survey)), Capability::Api.on(survey)) {
        (Ok(Some(url)), _) => Presence::present(
            format!("{} is documentation for developers", excerpt(url.path(), 120)),
            &url,
        ),
        (_, found @ Presence::Present(_)) if !is_built_in => found.clone(),
        (Err(gap), _) => Presence::Unknown(gap),
        (_, unknown @ Presence::Unknown(_)) => unknown.clone(),
        _ => Presence::absent("it has no API of its own, and no page leads to developer docs"),
    }
}

pub(super) fn sells(survey: &Survey) -> Presence {
    let business = Business::of(survey);
    let on_pages = business.as_ref().ok().and_then(offer_on_pages);
    on_pages.or_else(|| offer_by_protocol(survey)).unwrap_or_else(|| {
        let is_likely =
            |path: &str| path == "/" || urls::names_pricing(path) || urls::names_product(path);
        let gap = match business {
            Ok(business) => {
                business.unread.into_iter().find(|(path, _)| is_likely(path)).map(|(_, gap)| gap)
            }
            Err(Gap::NotAPage(_)) => None,
            Err(gap) => Some(gap),
        };
        match gap.or_else(|| linked_docs::sees_home_links(&Lookup::of(survey)).err()) {
            Some(gap) => Presence::Unknown(gap),
            None => Presence::absent("it has no stock, price list or payment protocol"),
        }
    })
}

fn offer_on_pages(business: &Business) -> Option<Presence> {
    if business.trade().is_some() {
        return Some(Presence::present("its pages offer stock", &business.survey.scope.root));
    }
    let on = |seen: &CommercePage| {
        Some(Presence::present(
            format!("{} {}", excerpt(seen.path(), 120), offer(*seen)?),
            seen.url,
        ))
    };
    business.pages.iter().find_map(on)
}

/// An amount in an article is no offer, and neither is a free one or a page of floor plans.
fn offer(seen: CommercePage) -> Option<&'static str> {
    let is_pricing = |text: &str| text.eq_ignore_ascii_case("pricing");
    let is_home = seen.is_home;
    let mut prices = seen
        .front
        .entities
        .iter()
        .filter(|it| it.is("Offer") || it.is("AggregateOffer"))
        .flat_map(|it| ["price", "highPrice"].map(|name| it.text(name)))
        .flatten();
    let has_price_list = urls::names_pricing(seen.path())
        || is_home && seen.page.headings.iter().any(|heading| is_pricing(&heading.text));
    if has_price_list && seen.front.shows_price() {
        Some("lists prices")
    } else if has_price_list && !is_home && seen.url.path().split(['/', '.']).any(is_pricing) {
        Some("is a pricing page")
    } else {
        let is_charged =
            |text| Amount::of_markup(text).is_some_and(|it| Some(it) != Amount::of_markup("0"));
        (is_home && prices.any(is_charged)).then_some("has an offer with a price")
    }
}

fn offer_by_protocol(survey: &Survey) -> Option<Presence> {
    let lookup = Lookup::of(survey);
    let demand = |payments| match payments {
        Payments::Demanded(demand) => {
            Some(Presence::present("it demands payment with a 402", &demand.url))
        }
        Payments::Unkept(resource, _) => {
            Some(Presence::present("it lists a paid resource", &resource.url))
        }
        Payments::Unseen(_) => None,
    };
    let mut documents = [
        protocols::ucp_profile(&lookup),
        protocols::x402_list(&lookup),
        protocols::acp(&lookup),
        protocols::ap2(&lookup),
    ]
    .into_iter()
    .flatten();
    let published = documents.next().map(|it| {
        Presence::present("it publishes a payment protocol's document", &it.resource.url)
    });
    published
        .or_else(|| demand(protocols::x402(&lookup, &survey.derived::<Api>().hints, &survey.pages)))
        .or_else(|| demand(protocols::mpp(&lookup, &survey.derived::<Api>().hints, &survey.pages)))
        .or_else(|| {
            let rest = &survey.derived::<Api>().rest;
            rest.description()?.operations.iter().find(|it| it.takes.x402 || it.takes.mpp)?;
            let url = &rest.described.as_ref().ok()?.resource.url;
            Some(Presence::present("its API has a paid operation", url))
        })
}
