//! Two grades side by side, chosen by a person or by a deploy.

use askama::Template;
use axum::extract::Path;
use crawlsight_catalog::Mark;

use super::frame::{Frame, Tab};
use super::links::{Link, with_query};
use super::words::Worded;
use super::written;
use crate::admin::context::{AdminContext, MultiQuery};
use crate::admin::problem::ApiResult;
use crate::grading::history::History;
use crate::grading::report::changes::{Changes, CheckChanges};
use crate::grading::report::score::Tone;
use crate::model::history::{Deploy, Grade, Marker, Verdict};

/// Of the deploys before one, for the last that was judged.
const DEPLOYS_READ: usize = 20;

#[derive(Template)]
#[template(path = "admin/compare.html")]
struct Page {
    frame: Frame,
    deploy: Option<Deploy>,
    rubric: String,
    rubrics: Vec<Link>,
    /// The earlier and the later.
    sides: [Side; 2],
    changes: Option<Changes>,
    fix: Option<Fix>,
    prompt: Option<String>,
}

struct Side {
    /// None if it has been deleted.
    grade: Option<Grade>,
    score: Option<u32>,
    max: u32,
}

/// What a deploy has put right. Its own comparison is with the grade from before the fault.
struct Fix {
    of: Marker,
    checks: Vec<CheckChanges>,
}

pub async fn grades(context: AdminContext, query: MultiQuery) -> ApiResult {
    let ([earlier, later], comparison) = context.compare(&query)?;
    let (site, _) = context.grade(later.id)?;
    let ([one, other], rubric) =
        ([earlier.id, later.id].map(|id| id.to_string()), &comparison.rubric);
    let mut rubrics: Vec<_> = later.scores.keys().collect();
    rubrics.sort_by_key(|id| *id != "readiness");
    let tab = |id: &String| {
        let target = with_query("/compare", &[("grade", &one), ("grade", &other), ("rubric", id)]);
        Link::new(id, target, id == rubric)
    };
    let checks = comparison.regressed_checks().join(",");
    written(&Page {
        frame: Frame::new(&context, site, Tab::History, "Comparison"),
        deploy: None,
        rubric: rubric.clone(),
        rubrics: rubrics.into_iter().map(tab).collect(),
        sides: [(earlier, &comparison.earlier), (later, &comparison.later)]
            .map(|(grade, side)| Side { grade: Some(grade), score: side.score, max: side.max }),
        changes: Some(Changes::of(&comparison)),
        fix: None,
        prompt: (!checks.is_empty()).then(|| {
            with_query("/prompt", &[("grade", &other), ("rubric", rubric), ("check", &checks)])
        }),
    })
}

pub async fn deploy(context: AdminContext, Path(id): Path<u64>) -> ApiResult {
    let (site, deploy) = context.find(id, |site| site.grades.history.deploys.get(id))?;
    let history = &site.grades.history;
    let grades = [deploy.baseline, deploy.grade].map(|id| history.grades.get(id?));
    let is_under_way = grades.iter().flatten().any(|grade| !grade.state.has_ended());
    let frame =
        Frame::new(&context, site, Tab::History, format!("Deploy {}", deploy.marker.version));
    written(&Page {
        frame: frame.following(is_under_way || deploy.verdict == Verdict::Pending),
        rubric: "readiness".into(),
        rubrics: Vec::new(),
        sides: grades.map(|grade| Side {
            score: grade.as_ref().and_then(|it| it.score),
            grade,
            max: 100,
        }),
        changes: history.comparison(id).as_ref().map(Changes::of),
        fix: Fix::of(&deploy, history),
        prompt: (deploy.verdict == Verdict::Regressed).then(|| format!("/prompt?deploy={id}")),
        deploy: Some(deploy),
    })
}

/// The last of `earlier` that was judged, if it regressed. They are newest first.
pub fn last_regression<'a>(mut earlier: impl Iterator<Item = &'a Deploy>) -> Option<&'a Deploy> {
    let judged = [Verdict::Passed, Verdict::Accepted, Verdict::Regressed];
    earlier.find(|it| judged.contains(&it.verdict)).filter(|it| it.verdict == Verdict::Regressed)
}

impl Side {
    fn tone(&self) -> &'static str {
        Tone::of_percent(self.score.and_then(|score| (score * 100).checked_div(self.max))).class()
    }
}

impl Fix {
    fn of(deploy: &Deploy, history: &History) -> Option<Self> {
        let earlier = history.deploys.page(deploy.marker.id, None, DEPLOYS_READ);
        let faulty = last_regression(earlier.iter())?;
        let mut checks = Changes::of(&history.comparison(faulty.marker.id)?).regressions;
        if deploy.verdict != Verdict::Passed {
            let report = history.report(deploy.grade?)?;
            let passes = |id| report.check(id).is_some_and(|check| check.result == Mark::Pass);
            let fixed: Vec<_> = faulty.checks.iter().filter(|id| passes(id)).collect();
            checks.retain(|it| fixed.contains(&&it.id) && !deploy.checks.contains(&it.id));
        }
        (!checks.is_empty()).then(|| Self { of: faulty.marker.clone(), checks })
    }
}
