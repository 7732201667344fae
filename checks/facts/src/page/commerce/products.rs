//! The product that a page is about, and its offers.

use std::collections::BTreeSet;

use chrono::{DateTime, NaiveDate};

use super::Amount;
use crate::Reply;
use crate::page::entities::{Entities, Entity, Syntax};
use crate::text::excerpt;

const MAX_PRODUCTS: usize = 200;
const MAX_OFFERS: usize = 100;

/// Terms of sale, from an `Offer`, an `AggregateOffer` or Open Graph's tags.
#[derive(Clone, Debug)]
pub struct Offer {
    /// The lowest, where the offer is a range.
    pub price: Option<Amount>,
    pub currency: Option<String>,
    pub has_availability: bool,
    /// As written.
    pub valid_until: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Product {
    pub syntax: Syntax,
    pub name: Option<String>,
    pub brand: Option<String>,
    pub is_vehicle: bool,
    pub has_image: bool,
    /// A SKU, GTIN, MPN or VIN.
    pub has_identifier: bool,
    pub offers: Vec<Offer>,
}

/// From worst to best.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Validity {
    /// With the last day on which it held.
    Expired(String),
    NoDate(String),
    Current,
}

impl Offer {
    /// Goes by the reply's own `Date`, so that a recording is judged as on the day it was made.
    pub fn validity(&self, reply: &Reply) -> Option<Validity> {
        let written = self.valid_until.as_deref()?;
        let today = reply.header("date").and_then(|date| DateTime::parse_from_rfc2822(date).ok());
        // It may still be yesterday where the shop is.
        let yesterday = today.and_then(|today| today.date_naive().pred_opt());
        Some(match written.get(..10).and_then(|day| day.parse::<NaiveDate>().ok()) {
            None => Validity::NoDate(excerpt(written, 40)),
            Some(last) if Some(last) < yesterday => Validity::Expired(last.to_string()),
            Some(_) => Validity::Current,
        })
    }
}

impl Product {
    pub fn price(&self) -> Option<Amount> {
        self.offers.iter().find_map(|offer| offer.price)
    }

    fn read(entity: Entity, entities: &Entities) -> Self {
        let family = || [entity].into_iter().chain(entity.children("hasVariant").take(MAX_OFFERS));
        let has = |names: &[&'static str]| family().any(|it| names.iter().any(|name| it.has(name)));
        let name = entity.text("name");
        let offering = entities
            .iter()
            .filter(|it| it.children("itemOffered").any(|item| item.text("name") == name));
        let offers = family().flat_map(|it| it.children("offers")).take(MAX_OFFERS);
        let offers = offers.flat_map(|it| [it].into_iter().chain(it.children("offers")));
        let offers = offers.chain(offering).chain(entity.has("price").then_some(entity));
        Self {
            syntax: entity.syntax(),
            name: name.map(str::to_owned),
            brand: entity.name_of("brand").or(entity.name_of("manufacturer")).map(str::to_owned),
            is_vehicle: entity.is_vehicle(),
            has_image: has(&["image"]) || entity.children("image").next().is_some(),
            has_identifier: has(&[
                "sku",
                "mpn",
                "gtin",
                "gtin8",
                "gtin12",
                "gtin13",
                "gtin14",
                "isbn",
                "productID",
                "productGroupID",
                "vehicleIdentificationNumber",
            ]),
            offers: offers.take(MAX_OFFERS).map(offer).collect(),
        }
    }
}

fn offer(entity: Entity) -> Offer {
    let specifications = entity.children("priceSpecification").take(8);
    // A specification with a type gives the list price or the price before a sale.
    let terms: Vec<_> =
        [entity].into_iter().chain(specifications.filter(|it| !it.has("priceType"))).collect();
    let first = |names: &[&'static str]| {
        names.iter().find_map(|name| terms.iter().find_map(|it| it.text(name)))
    };
    Offer {
        price: first(&["price", "lowPrice", "minPrice"]).and_then(Amount::of_markup),
        currency: first(&["priceCurrency"]).map(str::to_owned),
        has_availability: entity.has("availability"),
        valid_until: first(&["priceValidUntil", "validThrough"]).map(str::to_owned),
    }
}

/// The page's own product, once for each syntax that describes it. A list of products has none.
pub(super) fn main(entities: &Entities, headings: &[String]) -> Vec<Product> {
    let is_own = |entity: &Entity| {
        entity.is_product()
            && matches!(
                entity.role(),
                None | Some("mainEntity" | "itemOffered" | "about" | "object")
            )
    };
    let is_headed = |entity: &Entity| {
        let name = entity.text("name").unwrap_or_default().to_lowercase();
        !name.is_empty() && headings.iter().any(|heading| heading.contains(&name))
    };
    let syntaxes = [Syntax::JsonLd, Syntax::Microdata, Syntax::Rdfa, Syntax::OpenGraph];
    let products = syntaxes.into_iter().filter_map(|syntax| {
        let own = entities.iter().filter(|it| it.syntax() == syntax).filter(is_own);
        let mut own: Vec<_> = own.take(MAX_PRODUCTS).collect();
        if own.iter().filter_map(|it| it.text("name")).collect::<BTreeSet<_>>().len() > 1 {
            own.retain(is_headed);
        }
        // A review widget often adds a second, thinner copy.
        let fullest = own.into_iter().min_by_key(|it| (!it.has("offers"), !it.has("name")))?;
        Some(Product::read(fullest, entities))
    });
    products.collect()
}
