//! A site's grades, deploys and disputes.

use askama::Template;
use axum::extract::{Path, Query};
use serde::Deserialize;

use super::words::{self, Worded};
use super::{Frame, written};
use crate::admin::context::AdminContext;
use crate::admin::problem::ApiResult;
use crate::model::history::{Deploy, Dispute, Grade, State};

const GRADES_A_PAGE: usize = 50;
const OTHERS_A_PAGE: usize = 10;

#[derive(Deserialize)]
pub struct Place {
    before: Option<u64>,
    /// Ticked on a later page, so that any two can be compared.
    grade: Option<u64>,
}

#[derive(Template)]
#[template(path = "admin/history.html")]
struct Page {
    frame: Frame,
    pinned: Option<Grade>,
    grades: Vec<Grade>,
    older: Option<u64>,
    is_first: bool,
    deploys: Vec<Deploy>,
    disputes: Vec<Dispute>,
}

pub async fn page(
    context: AdminContext,
    Path(site): Path<String>,
    Query(place): Query<Place>,
) -> ApiResult {
    let site = context.site(Some(&site))?;
    let (history, before) = (&site.grades.history, place.before.unwrap_or(u64::MAX));
    let mut grades = history.grades.page(before, None, GRADES_A_PAGE + 1);
    let has_more = grades.len() > GRADES_A_PAGE;
    grades.truncate(GRADES_A_PAGE);
    let older = grades.last().filter(|_| has_more).map(|last| last.id);
    grades.retain(|grade| Some(grade.id) != place.grade);
    written(&Page {
        frame: Frame::new(&context, site, "History", "History"),
        pinned: place.grade.and_then(|id| history.grades.get(id)),
        grades,
        older,
        is_first: place.before.is_none(),
        deploys: history.deploys.page(before, None, OTHERS_A_PAGE),
        disputes: history.disputes.page(before, None, OTHERS_A_PAGE),
    })
}
