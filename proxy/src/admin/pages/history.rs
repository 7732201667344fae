//! A site's grades, deploys and disputes.

use askama::Template;
use axum::extract::{Path, Query};
use serde::Deserialize;

use super::frame::{Frame, Tab};
use super::links::{Link, with_query};
use super::words::{self, Worded};
use super::written;
use crate::admin::context::AdminContext;
use crate::admin::problem::ApiResult;
use crate::model::history::{Deploy, Dispute, Entry, Grade, State, Verdict};
use crate::store::HistoryTable;

const GRADES_A_PAGE: usize = 50;
const OTHERS_A_PAGE: usize = 10;

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Place {
    /// Each of these three is an id that its own list starts after.
    before: Option<u64>,
    deploys: Option<u64>,
    disputes: Option<u64>,
    /// Ticked on a later page, so that any two can be compared.
    grade: Option<u64>,
    /// To compare them by.
    rubric: String,
    deleted: Option<u64>,
}

#[derive(Template)]
#[template(path = "admin/history.html")]
struct Page {
    frame: Frame,
    has_deleted: bool,
    rubric: String,
    ticked: Option<Grade>,
    grades: Stretch<Grade>,
    deploys: Stretch<Deploy>,
    disputes: Stretch<Dispute>,
}

/// One page of a list, and the ways on from it.
struct Stretch<T> {
    rows: Vec<T>,
    /// The first of the next page.
    next: Option<T>,
    links: Vec<Link>,
}

pub async fn page(
    context: AdminContext,
    Path(site): Path<String>,
    Query(place): Query<Place>,
) -> ApiResult {
    let site = context.site(Some(&site))?;
    let (history, path) = (&site.grades.history, Tab::History.of(site));
    let mut grades = Stretch::of(&history.grades, place.before, GRADES_A_PAGE, |before| {
        Place { before, ..place.clone() }.link(&path, "grades")
    });
    grades.rows.retain(|grade| Some(grade.id) != place.grade);
    written(&Page {
        frame: Frame::new(&context, site, Tab::History, "History").live(),
        has_deleted: place.deleted.is_some_and(|id| history.grades.get(id).is_none()),
        rubric: place.rubric.clone(),
        ticked: place.grade.and_then(|id| history.grades.get(id)),
        grades,
        deploys: Stretch::of(&history.deploys, place.deploys, OTHERS_A_PAGE, |deploys| {
            Place { deploys, ..place.clone() }.link(&path, "deploys")
        }),
        disputes: Stretch::of(&history.disputes, place.disputes, OTHERS_A_PAGE, |disputes| {
            Place { disputes, ..place.clone() }.link(&path, "disputes")
        }),
    })
}

impl Place {
    fn link(&self, path: &str, list: &str) -> String {
        let [before, deploys, disputes, grade] =
            [self.before, self.deploys, self.disputes, self.grade]
                .map(|id| id.map(|id| id.to_string()).unwrap_or_default());
        let pairs = [
            ("before", &*before),
            ("deploys", &deploys),
            ("disputes", &disputes),
            ("grade", &grade),
            ("rubric", &self.rubric),
        ];
        format!("{}#{list}", with_query(path, &pairs))
    }
}

impl<T: Entry> Stretch<T> {
    fn of(
        table: &HistoryTable<T>,
        before: Option<u64>,
        most: usize,
        link: impl Fn(Option<u64>) -> String,
    ) -> Self {
        let mut rows = table.page(before.unwrap_or(u64::MAX), None, most + 1);
        let next = if rows.len() > most { rows.pop() } else { None };
        let older = rows.last().filter(|_| next.is_some()).map(|last| ("Older", Some(last.id())));
        let ways = before.map(|_| ("Newest", None)).into_iter().chain(older);
        let links = ways.map(|(way, id)| Link::new(format!("{way} {}s", T::KIND), link(id), false));
        Self { rows, next, links: links.collect() }
    }
}

impl Stretch<Deploy> {
    /// The regression that a deploy has put right.
    fn fixed_by(&self, deploy: &Deploy) -> Option<&Deploy> {
        let earlier = self.rows.iter().chain(&self.next).filter(|it| it.id() < deploy.id());
        super::compare::last_regression(earlier).filter(|_| deploy.verdict == Verdict::Passed)
    }
}
