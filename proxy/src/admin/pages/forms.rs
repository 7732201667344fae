//! What the pages' buttons do. Each leads on to the page that shows the outcome.

use axum::Form;
use axum::extract::Path;
use axum::response::Redirect;
use serde::Deserialize;

use super::home_of;
use crate::admin::access::Role;
use crate::admin::context::AdminContext;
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
    site.grades.set_paused(paused);
    Ok(Redirect::to(&format!("{}/settings", home_of(site))))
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
    Ok(Redirect::to(&format!("{}/history", home_of(context.delete_grade(id)?))))
}

/// The refusal makes a browser ask for another password.
pub async fn sign_in(context: AdminContext) -> ApiResult<Redirect> {
    match context.role {
        Role::Admin => Ok(Redirect::to("/")),
        Role::Viewer => Err(Problem::unauthorized("give the admin token as the password")),
    }
}
