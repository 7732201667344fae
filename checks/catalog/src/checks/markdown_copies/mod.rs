//! The Markdown copies of pages.

mod agent_mode;
mod alternate;
mod canonical;
mod fences;
mod for_agents;
mod front_matter;
mod mirror;
mod negotiation;
mod sitemap_section;

use crawlsight_facts::outcome::file::says_not_found;
use crawlsight_facts::page::markdown::Document;
use crawlsight_survey::crawl::resource::{Resource, Resources};
use crawlsight_survey::crawl::survey::Visit;
use crawlsight_survey::crawl::well_known::{self, Found};

use crate::checks::metadata::html;
use crate::{Check, Judgement, Skip};

pub const CHECKS: &[&Check] = &[
    &mirror::CHECK,
    &front_matter::CHECK,
    &alternate::CHECK,
    &canonical::CHECK,
    &negotiation::CHECK,
    &sitemap_section::CHECK,
    &fences::CHECK,
    &for_agents::CHECK,
    &agent_mode::CHECK,
];

/// An honest copy of a page headed "Not found" cannot be told from a missing copy.
fn require_real_page(visit: &Visit) -> Result<(), Skip> {
    match html(visit)?.headings.iter().find(|heading| heading.level == 1) {
        Some(heading) if says_not_found(&heading.text) => {
            Err(Skip::NotApplicable("the page itself reads as a \"not found\" message".into()))
        }
        _ => Ok(()),
    }
}

/// A page's mirror, for a check of its content.
fn read<'a>(visit: &Visit, resources: &'a Resources) -> Result<(&'a Resource, Document), Skip> {
    html(visit)?;
    let Found { resource, file } = well_known::mirror(visit).find(resources)?;
    Ok((resource, file.map_err(|_| Skip::NotApplicable("there is no Markdown mirror".into()))?))
}

/// Measures `title` and `description`: whether the front matter has them.
fn measuring_front_matter(judgement: Judgement, document: &Document) -> Judgement {
    let matter = document.front_matter.iter().flatten().next();
    let has = |name| matter.is_some_and(|matter| matter.contains_key(name));
    judgement.measuring("title", has("title")).measuring("description", has("description"))
}
