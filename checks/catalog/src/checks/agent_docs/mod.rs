//! The guides that a site writes for agents: sitemap.md, AGENTS.md and OpenAPI.

mod agents_md;
mod agents_md_sections;
mod api_schema_link;
mod openapi;
mod sitemap_md;
mod sitemap_md_structure;

use crawlsight_facts::Gap;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::page::markdown::Document;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::resource::Variant;
use crawlsight_survey::crawl::well_known::{self, Found};

use crate::{Check, Context, Evidence, Judgement};

pub const CHECKS: &[&Check] = &[
    &sitemap_md::CHECK,
    &sitemap_md_structure::CHECK,
    &agents_md::CHECK,
    &agents_md_sections::CHECK,
    &openapi::CHECK,
    &api_schema_link::CHECK,
];

/// The result for a file that need only be there.
pub(super) fn presence<T>(name: &str, found: &Found<T>, context: &Context) -> Judgement {
    let path = found.resource.asked.path();
    let judgement = match &found.file {
        Ok(_) if path.ends_with(name) => Judgement::pass(format!("{path} is there")),
        Ok(_) => Judgement::pass(format!("{path} stands for {name}")),
        Err(Problem::Malformed(why)) => Judgement::fail(format!("{path} cannot be used: {why}")),
        Err(why) => Judgement::fail(format!("there is no {name}: {why}")),
    };
    judgement.with(Evidence::of(found.resource, context))
}

/// AGENTS.md under any of its names, or else llms-full.txt.
fn agent_guide(survey: &Survey) -> Result<Found<'_, Document>, Gap> {
    let own = well_known::agents_md(&survey.scope).find(&survey.resources);
    if own.as_ref().is_ok_and(|found| found.file.is_ok()) {
        return own;
    }
    let full = well_known::llms_full_txt(&survey.scope);
    let Ok(start @ Found { file: Ok(_), .. }) = full.find(&survey.resources) else { return own };
    let whole = survey.resources.get(&start.resource.asked, Variant::Browser).ok();
    let whole = whole.map(|resource| Found { resource, file: full.read(resource) });
    Ok(whole.filter(|whole| whole.file.is_ok()).unwrap_or(start))
}
