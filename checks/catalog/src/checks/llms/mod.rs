//! llms.txt in detail: where it is, how it is written and where it leads.

mod allowed;
mod full;
mod link_format;
mod links;
mod markdown_links;
mod media_type;
mod modular;
mod optional;
mod present;
mod sections;
mod summary;
mod syntax;
mod when_to_use;

use crawlsight_facts::formats::llms_txt::LlmsTxt;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::well_known::{self, Found};

use crate::{Check, Context, Evidence, Skip};

pub const CHECKS: &[&Check] = &[
    &present::CHECK,
    &media_type::CHECK,
    &allowed::CHECK,
    &syntax::CHECK,
    &summary::CHECK,
    &sections::CHECK,
    &link_format::CHECK,
    &markdown_links::CHECK,
    &links::CHECK,
    &optional::CHECK,
    &full::CHECK,
    &modular::CHECK,
    &when_to_use::CHECK,
];

/// The file, for a check of its content.
fn read(survey: &Survey, context: &Context) -> Result<(LlmsTxt, Evidence), Skip> {
    let Found { resource, file } = well_known::llms_txt(&survey.scope).find(&survey.resources)?;
    Ok((file.map_err(|_| none())?, Evidence::of(resource, context)))
}

fn none() -> Skip {
    Skip::NotApplicable("there is no llms.txt to read".into())
}

fn linkless() -> Skip {
    Skip::NotApplicable("llms.txt has no links".into())
}
