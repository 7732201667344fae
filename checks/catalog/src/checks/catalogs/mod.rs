//! The lists in which a site names what it has for agents: ARD and AI catalogs, and NLWeb's feeds.

mod entries;
mod nlweb;
mod presence;
mod schema_feeds;
mod trust;

use crawlsight_survey::Survey;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::linked_docs;
use crawlsight_survey::topics::protocols::Document;

use crate::checks::protocols::verdicts::skip;
use crate::{Check, Skip};

pub const CHECKS: &[&Check] = &[
    &presence::ARD,
    &presence::AI_CATALOG,
    &entries::CHECK,
    &trust::CHECK,
    &schema_feeds::CHECK,
    &nlweb::ANSWER,
    &nlweb::STREAMING,
];

/// The catalog, for a check of its content.
fn read(survey: &Survey) -> Result<Document<'_>, Skip> {
    let catalog = linked_docs::any_catalog(&Lookup::of(survey))
        .map_err(|problem| skip("catalog", problem))?;
    match catalog.is_readable {
        true => Ok(catalog),
        false => Err(Skip::NotApplicable("the catalog cannot be read".into())),
    }
}
