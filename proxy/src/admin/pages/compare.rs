//! Two grades side by side, chosen by a person or by a deploy.

use askama::Template;
use axum::extract::Path;

use super::words::{self, Worded};
use super::{Frame, written};
use crate::admin::context::{AdminContext, MultiQuery};
use crate::admin::problem::ApiResult;
use crate::grading::report::changes::Changes;
use crate::model::history::{Deploy, Grade, Verdict};

#[derive(Template)]
#[template(path = "admin/compare.html")]
struct Page {
    frame: Frame,
    deploy: Option<Deploy>,
    /// The earlier and the later, less any that has been deleted.
    grades: [Option<Grade>; 2],
    changes: Option<Changes>,
}

pub async fn grades(context: AdminContext, query: MultiQuery) -> ApiResult {
    let (grades, comparison) = context.compare(&query)?;
    let (site, _) = context.grade(grades[1].id)?;
    written(&Page {
        frame: Frame::new(&context, site, "History", "Comparison"),
        deploy: None,
        grades: grades.map(Some),
        changes: Some(Changes::of(&comparison)),
    })
}

pub async fn deploy(context: AdminContext, Path(id): Path<u64>) -> ApiResult {
    let (site, deploy) = context.find(id, |site| site.grades.history.deploys.get(id))?;
    let history = &site.grades.history;
    let grades = [deploy.baseline, deploy.grade].map(|id| history.grades.get(id?));
    let is_under_way = grades.iter().flatten().any(|grade| !grade.state.has_ended());
    let frame = Frame::new(&context, site, "History", format!("Deploy {}", deploy.marker.version));
    written(&Page {
        frame: frame.refreshing(is_under_way || deploy.verdict == Verdict::Pending),
        grades,
        changes: history.comparison(id).as_ref().map(Changes::of),
        deploy: Some(deploy),
    })
}
