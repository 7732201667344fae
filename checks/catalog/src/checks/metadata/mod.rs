//! What pages say about themselves to machines.

mod canonical;
mod description;
pub mod json_ld;
mod json_ld_fields;
mod lang;
pub mod open_graph;

use crawlsight_facts::Gap;
use crawlsight_facts::page::commerce::urls;
use crawlsight_facts::page::{Format, Page};
use crawlsight_survey::crawl::survey::Visit;

use crate::Skip;

pub const CHECKS: &[&crate::Check] = &[
    &json_ld::CHECK,
    &json_ld_fields::CHECK,
    &open_graph::CHECK,
    &description::CHECK,
    &canonical::CHECK,
    &lang::CHECK,
];

/// Ends a check, by `?`, on a cart or a checkout. Nobody finds or shares one, so it needs no
/// description for machines.
fn require_shareable(visit: &Visit) -> Result<(), Skip> {
    match !visit.is_key && urls::names_checkout(visit.url.path()) {
        true => Err(Skip::NotApplicable("a cart or a checkout needs none".into())),
        false => Ok(()),
    }
}

pub(super) fn html(visit: &Visit) -> Result<&Page, Skip> {
    match super::pages::served(visit)?.page() {
        Ok(page) if page.format == Format::Html => Ok(page),
        Ok(_) | Err(Gap::NotAPage(_)) => Err(Skip::NotApplicable("no page is HTML".into())),
        Err(gap) => Err(gap.into()),
    }
}
