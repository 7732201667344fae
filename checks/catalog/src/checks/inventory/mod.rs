//! Whether an agent can find the stock and rely on its prices.

pub mod crawlable_filters;
pub mod offer_validity;
pub mod price_agreement;
pub mod pricing_information;
pub mod product_feed;
pub mod product_pages;
pub mod product_schema;
pub mod sitemap_products;

pub const CHECKS: &[&crate::Check] = &[
    &product_pages::CHECK,
    &sitemap_products::CHECK,
    &product_schema::CHECK,
    &price_agreement::CHECK,
    &offer_validity::CHECK,
    &pricing_information::CHECK,
    &product_feed::CHECK,
    &crawlable_filters::CHECK,
];
