//! The web page: written by the server, and whole without its one script.

mod agent;
mod compare;
mod finding;
mod forms;
mod grade;
mod history;
mod overview;
mod settings;
mod simple;
mod trend;
mod words;

use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::response::{Html, IntoResponse};
use axum::routing::{get, post};
use http::header::CONTENT_TYPE;

pub use simple::problem;

use super::Admin;
use super::access::Role;
use super::context::AdminContext;
use super::problem::ApiResult;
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

/// What stands round every page.
#[derive(Default)]
struct Frame {
    title: String,
    /// The site's page, and the start of its other pages' paths.
    home: String,
    site: String,
    sites: Vec<String>,
    tab: &'static str,
    is_admin: bool,
    /// Something on the page is under way.
    refreshes: bool,
}

impl Frame {
    const TABS: [(&str, &str); 4] =
        [("Overview", ""), ("History", "/history"), ("Peers", "/peers"), ("Settings", "/settings")];

    fn new(
        context: &AdminContext,
        site: &SiteAudit,
        tab: &'static str,
        title: impl Into<String>,
    ) -> Self {
        Self {
            title: title.into(),
            home: home_of(site),
            site: site.name().to_owned(),
            sites: context.audit().sites.iter().map(|site| site.name().to_owned()).collect(),
            tab,
            is_admin: context.role == Role::Admin,
            refreshes: false,
        }
    }

    fn refreshing(self, refreshes: bool) -> Self {
        Self { refreshes, ..self }
    }
}

/// A site's name needs no escaping.
fn home_of(site: &SiteAudit) -> String {
    format!("/sites/{}", site.name())
}

fn written(page: &impl Template) -> ApiResult {
    Ok(Html(page.render()?).into_response())
}

/// None if none is scheduled, or it is due.
fn next_grade(site: &SiteAudit) -> Option<Time> {
    site.grader.next_grade_at().map(|millis| Time(millis / 1000)).filter(|at| *at > Time::now())
}
