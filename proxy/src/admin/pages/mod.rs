//! The web page: written by the server, and whole without its one script.

mod agent;
mod caveats;
mod compare;
mod exhibit;
mod figures;
mod finding;
mod forms;
mod frame;
mod grade;
mod history;
mod incident;
mod incidents;
mod links;
mod overview;
mod settings;
mod simple;
mod traffic;
mod trend;
mod words;

use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::response::{Html, IntoResponse};
use axum::routing::{get, post};
use http::header::CONTENT_TYPE;

pub use frame::Frame;
pub use simple::problem;
pub use traffic::POLICY_TRIAL;

use super::Admin;
use super::context::AdminContext;
use super::problem::{ApiResult, Problem};
use crate::audit::SiteAudit;
use crate::util::clock::Time;

const STYLE: &str = concat!(
    include_str!("../../../templates/palette.css"),
    include_str!("../../../templates/admin/style.css")
);
const SCRIPT: &str = include_str!("../../../templates/admin/page.js");
const ICON: &str = include_str!("../../../templates/admin/icon.svg");

pub fn routes() -> Router<Arc<Admin>> {
    Router::new()
        .route("/", get(overview::first))
        .route("/sites/{site}", get(overview::page))
        .route("/sites/{site}/findings/{id}", get(finding::page))
        .route("/sites/{site}/agents/{token}", get(agent::page))
        .route("/sites/{site}/history", get(history::page))
        .route("/sites/{site}/peers", get(simple::peers))
        .route("/sites/{site}/settings", get(settings::page))
        .route("/sites/{site}/grade", post(forms::grade_now))
        .route("/sites/{site}/schedule", post(forms::set_schedule))
        .route("/incidents", get(incidents::page))
        .route("/incidents/{id}", get(incident::page))
        .merge(traffic::routes())
        .route("/grades/{id}", get(grade::page))
        .route("/grades/{id}/dispute", post(forms::dispute))
        .route("/grades/{id}/delete", post(forms::delete))
        .route("/compare", get(compare::grades))
        .route("/deploys/{id}", get(compare::deploy))
        .route("/prompt", get(simple::prompt))
        .route("/sign-in", get(forms::sign_in))
        .route("/assets/style.css", get(([(CONTENT_TYPE, "text/css; charset=utf-8")], STYLE)))
        .route("/assets/page.js", get(([(CONTENT_TYPE, "text/javascript; charset=utf-8")], SCRIPT)))
        .route("/assets/icon.svg", get(([(CONTENT_TYPE, "image/svg+xml")], ICON)))
}

/// An empty name is the first site's.
fn site_or_first<'a>(context: &'a AdminContext, name: &str) -> ApiResult<&'a SiteAudit> {
    match (name, context.audit().sites.first()) {
        ("", Some(first)) => Ok(first),
        ("", None) => Err(Problem::not_found("there is no site")),
        _ => context.site(Some(name)),
    }
}

fn written(page: &impl Template) -> ApiResult {
    Ok(Html(page.render()?).into_response())
}

/// None if none is scheduled, or it is due.
fn next_grade(site: &SiteAudit) -> Option<Time> {
    site.grader.next_grade_at().map(|millis| Time(millis / 1000)).filter(|at| *at > Time::now())
}
