//! What the pages' buttons do. Each leads on to the page that shows the outcome.

use axum::Form;
use axum::extract::Path;
use axum::response::Redirect;
use serde::Deserialize;

use super::home_of;
use crate::admin::access::Role;
use crate::admin::console::Console;
use crate::admin::problem::{Problem, Replied};

#[derive(Deserialize)]
pub struct Schedule {
    paused: bool,
}

#[derive(Deserialize)]
pub struct Objection {
    check: String,
    reason: String,
}

pub async fn grade_now(console: Console, Path(site): Path<String>) -> Replied<Redirect> {
    let (grade, _) = console.start_grade(console.site(Some(&site))?)?;
    Ok(Redirect::to(&format!("/grades/{}", grade.id)))
}

pub async fn set_schedule(
    console: Console,
    Path(site): Path<String>,
    Form(Schedule { paused }): Form<Schedule>,
) -> Replied<Redirect> {
    let site = console.site(Some(&site))?;
    site.grades.set_paused(paused);
    Ok(Redirect::to(&format!("{}/settings", home_of(site))))
}

pub async fn dispute(
    console: Console,
    Path(id): Path<u64>,
    Form(Objection { check, reason }): Form<Objection>,
) -> Replied<Redirect> {
    let (site, _) = console.grade(id)?;
    console.dispute(site, Some(id), &check, &reason)?;
    let regrade = site.grades.history.grades.newest(None, 1).pop().map_or(id, |grade| grade.id);
    Ok(Redirect::to(&format!("/grades/{regrade}")))
}

pub async fn delete(console: Console, Path(id): Path<u64>) -> Replied<Redirect> {
    Ok(Redirect::to(&format!("{}/history", home_of(console.delete_grade(id)?))))
}

/// The refusal makes a browser ask for another password.
pub async fn sign_in(console: Console) -> Replied<Redirect> {
    match console.role {
        Role::Admin => Ok(Redirect::to("/")),
        Role::Viewer => Err(Problem::unauthorized("give the admin token as the password")),
    }
}
