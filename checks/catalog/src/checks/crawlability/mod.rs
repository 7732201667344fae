//! Whether an agent finds its way to the pages, and can take them in.

mod link_headers;
mod links_without_js;
mod redirect_hygiene;
mod robots;
mod sitemap_freshness;
mod token_budget;

pub const CHECKS: &[&crate::Check] = &[
    &robots::USER_AGENTS,
    &robots::SAMPLED_PAGES,
    &sitemap_freshness::CHECK,
    &link_headers::CHECK,
    &links_without_js::CHECK,
    &redirect_hygiene::CHECK,
    &token_budget::CHECK,
];
