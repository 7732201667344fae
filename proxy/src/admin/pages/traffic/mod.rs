//! The record of traffic, as charts and tables.

mod breakdown;
mod chart;
mod events;
mod lists;
mod policy;
mod scope;
mod summary;
mod window;

use std::sync::Arc;

use axum::Router;
use axum::routing::get;

use crate::admin::Admin;
use scope::View;
pub use summary::{Glance, glance};

pub const POLICY_TRIAL: &str = "/traffic/policy";

pub(in crate::admin) fn routes() -> Router<Arc<Admin>> {
    Router::new()
        .route(View::SUMMARY.path, get(summary::page))
        .route(View::PAGES.path, get(lists::pages))
        .route(View::DEAD_ENDS.path, get(lists::dead_ends))
        .route(View::COVERAGE.path, get(lists::coverage))
        .route(View::REFERRALS.path, get(lists::referrals))
        .route(View::PATIENCE.path, get(lists::patience))
        .route(View::POLICY.path, get(policy::form).post(policy::trial))
}
