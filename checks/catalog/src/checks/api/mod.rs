//! Whether an agent can call the site's API: what it answers, and what its description says.

pub(super) mod async_jobs;
pub(super) mod batch;
mod complexity;
mod error_model;
mod function_calling;
mod idempotency;
mod json_errors;
mod pagination;
pub(super) mod paging;
pub(super) mod policy;
mod rate_limits;
mod reachable;
mod response_schemas;
mod review;
pub(super) mod share;
mod versioning;

use crawlsight_survey::Survey;
use crawlsight_survey::crawl::capability::Capability;
use crawlsight_survey::topics::api::Api;

pub(super) use self::review::{DescriptionReview, readable, too_much};
use crate::check::applicability::require;
use crate::{Check, Context, Evidence, Skip};

pub const CHECKS: &[&Check] = &[
    &reachable::CHECK,
    &json_errors::CHECK,
    &rate_limits::CHECK,
    &idempotency::CHECK,
    &complexity::CHECK,
    &function_calling::CHECK,
    &error_model::CHECK,
    &versioning::CHECK,
    &pagination::CHECK,
    &async_jobs::CHECK,
    &response_schemas::CHECK,
    &batch::CHECK,
];

pub(super) const BUILT_IN: &str =
    "the site's only API came with its software, whose makers describe and document it";

/// For a check of what an API's own designers or writers decide.
pub(super) fn require_own(survey: &Survey, context: &Context) -> Result<Evidence, Skip> {
    let sign = require(Capability::Api, survey, context)?;
    match survey.derived::<Api>().is_built_in() {
        true => Err(Skip::NotApplicable(BUILT_IN.into())),
        false => Ok(sign),
    }
}
