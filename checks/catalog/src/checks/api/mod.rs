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

pub(super) use self::review::{DescriptionReview, readable, too_much};
use crate::Check;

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
