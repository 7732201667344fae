//! What the pages' buttons do. Each leads on to the page that shows the outcome.

use axum::Form;
use axum::extract::Path;
use axum::response::Redirect;
use serde::Deserialize;

use super::frame::Tab;
use super::site_or_first;
use crate::admin::access::Role;
use crate::admin::context::{AdminContext, MultiQuery};
use crate::admin::problem::{ApiResult, Problem};

#[derive(Deserialize)]
pub struct Schedule {
    paused: bool,
}

#[derive(Deserialize)]
pub struct Objection {
    check: String,
    reason: String,
}

pub async fn grade_now(context: AdminContext, Path(site): Path<String>) -> ApiResult<Redirect> {
    let (grade, _) = context.start_grade(context.site(Some(&site))?)?;
    Ok(Redirect::to(&format!("/grades/{}", grade.id)))
}

pub async fn set_schedule(
    context: AdminContext,
    Path(site): Path<String>,
    Form(Schedule { paused }): Form<Schedule>,
) -> ApiResult<Redirect> {
    let site = context.site(Some(&site))?;
    context.set_paused(site, paused)?;
    Ok(Redirect::to(&Tab::Settings.of(site)))
}

pub async fn dispute(
    context: AdminContext,
    Path(id): Path<u64>,
    Form(Objection { check, reason }): Form<Objection>,
) -> ApiResult<Redirect> {
    let (site, _) = context.grade(id)?;
    context.dispute(site, Some(id), &check, &reason)?;
    let regrade = site.grades.history.grades.newest(None, 1).pop().map_or(id, |grade| grade.id);
    Ok(Redirect::to(&format!("/grades/{regrade}")))
}

pub async fn delete(context: AdminContext, Path(id): Path<u64>) -> ApiResult<Redirect> {
    Ok(Redirect::to(&format!("{}?deleted={id}", Tab::History.of(context.delete_grade(id)?))))
}

/// The refusal makes a browser ask for another password.
pub async fn sign_in(context: AdminContext, query: MultiQuery) -> ApiResult<Redirect> {
    match context.role {
        Role::Admin => {
            let site = site_or_first(&context, query.one("site").unwrap_or_default())?;
            Ok(Redirect::to(&Tab::Overview.of(site)))
        }
        Role::Viewer => Err(Problem::unauthorized("give the admin token as the password")),
    }
}
