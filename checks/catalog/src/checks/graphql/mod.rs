//! Whether an agent can work with the site's GraphQL schema.

mod async_jobs;
mod batch;
mod deprecation;
mod descriptions;
mod error_model;
mod pagination;

use crawlsight_facts::Gap;
use crawlsight_facts::formats::graphql::{Field, Kind, Schema, Type};
use crawlsight_facts::text::words::key;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::capability::Capability;
use crawlsight_survey::topics::api::Api;

use crate::check::applicability::require;
use crate::{Check, Context, Evidence, Skip};

pub const CHECKS: &[&Check] = &[
    &error_model::CHECK,
    &deprecation::CHECK,
    &pagination::CHECK,
    &async_jobs::CHECK,
    &descriptions::CHECK,
    &batch::CHECK,
];

/// These bound each look into a type, so that no check is quadratic in the schema.
const MAX_LOOKED_AT: usize = 60;
const MAX_MEMBERS: usize = 12;

fn schema<'a>(survey: &'a Survey, context: &Context) -> Result<(&'a Schema, Evidence), Skip> {
    require(Capability::Graphql, survey, context)?;
    let (schema, exchange) = survey.derived::<Api>().graphql.schema.as_ref().map_err(Gap::clone)?;
    Ok((schema, Evidence::of_exchange(exchange, context)))
}

fn fields(of: &Type) -> impl Iterator<Item = &Field> {
    of.fields.iter().take(MAX_LOOKED_AT)
}

/// The first field whose name has one of these keys.
fn field<'a>(of: &'a Type, keys: &[&str]) -> Option<&'a Field> {
    fields(of).find(|field| keys.contains(&key(&field.name).as_str()))
}

/// The type of that name, or the members of that union.
fn members<'a>(schema: &'a Schema, name: &str) -> Vec<&'a Type> {
    match schema.get(name) {
        Some(union) if union.kind == Kind::Union => {
            union.related.iter().take(MAX_MEMBERS).filter_map(|it| schema.get(it)).collect()
        }
        other => Vec::from_iter(other),
    }
}

/// A field's arguments, and the fields of those that only wrap them.
fn arguments<'a>(schema: &'a Schema, of: &'a Field, wrappers: &[&str]) -> Vec<&'a Field> {
    let is_wrapper = |it: &&Field| !it.is_list && wrappers.contains(&key(&it.name).as_str());
    let wrapped = of.arguments.iter().filter(is_wrapper).filter_map(|it| schema.get(&it.of));
    of.arguments.iter().chain(wrapped.take(2).flat_map(fields)).collect()
}

/// Those that are not deprecated.
fn mutations(schema: &Schema) -> impl Iterator<Item = &Field> {
    schema.mutations().iter().filter(|mutation| mutation.deprecated.is_none())
}
