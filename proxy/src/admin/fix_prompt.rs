//! Chooses what a fix prompt is about.

use std::collections::BTreeSet;

use crawlsight_catalog::Report;

use super::context::{AdminContext, MultiQuery};
use super::problem::{ApiResult, Problem};
use crate::audit::SiteAudit;
use crate::grading::report::prompt::{self, Fault, MAX_FAULTS};
use crate::model::finding::Finding;
use crate::model::history::{Grade, Marker};

pub struct FixPrompt<'a> {
    pub site: &'a SiteAudit,
    /// None where there is nothing to fix.
    pub text: Option<String>,
    pub subject: Subject,
    /// Nothing was ticked, so it is about all that the page listed.
    pub takes_listed: bool,
}

pub enum Subject {
    /// With how many there are, and how many of those that were named have closed.
    Findings {
        open: usize,
        closed: usize,
    },
    Grade(Grade),
    /// No finding is open.
    LastGrade(Grade),
    Deploy(Marker),
}

/// A page sends what it lists under `listed-KEY`, and what is ticked under `KEY`.
struct Choice<'a> {
    query: &'a MultiQuery,
    takes_listed: bool,
}

impl<'a> Choice<'a> {
    const KEYS: [&'static str; 3] = ["check", "finding", "incident"];

    fn of(query: &'a MultiQuery) -> Self {
        let has =
            |start| Self::KEYS.iter().any(|key| query.one(&format!("{start}{key}")).is_some());
        Self { query, takes_listed: !has("") && has("listed-") }
    }

    fn all(&self, key: &str) -> Vec<&'a str> {
        self.query.all(&format!("{}{key}", if self.takes_listed { "listed-" } else { "" }))
    }
}

impl<'a> FixPrompt<'a> {
    /// For a `deploy`, for the `check`s of a `grade`, or for the `finding`s and `incident`s of a
    /// `site`. With none named, for all. With no finding open, for the last finished grade.
    pub fn of(context: &'a AdminContext, query: &MultiQuery) -> ApiResult<Self> {
        let choice = Choice::of(query);
        let (site, (text, subject)) = match (query.one("deploy"), query.one("grade")) {
            (Some(id), _) => {
                let id = id.parse().map_err(|_| Problem::bad_request("`deploy` must be an id"))?;
                let (site, deploy) = context.find(id, |it| it.grades.history.deploys.get(id))?;
                (site, of_deploy(site, deploy.marker, &choice))
            }
            (None, Some(id)) => match context.report(id) {
                Ok((site, grade, report)) => {
                    (site, (of_report(report, &choice)?, Subject::Grade(grade)))
                }
                // A deploy may have its verdict though its grade never ended.
                Err(problem) => {
                    let found = id.parse().ok().and_then(|id| context.grade(id).ok());
                    let deploy = found.and_then(|(site, grade)| Some((site, grade.deploy?)));
                    let (site, marker) = deploy.ok_or(problem)?;
                    (site, of_deploy(site, marker, &choice))
                }
            },
            (None, None) => {
                let site = context.site(query.one("site"))?;
                (site, of_findings(site, &choice)?)
            }
        };
        Ok(Self { site, text, subject, takes_listed: choice.takes_listed })
    }
}

fn of_report(mut report: Report, choice: &Choice) -> ApiResult<Option<String>> {
    if let Some(id) = choice.query.one("rubric") {
        report.rubric(id).ok_or_else(|| Problem::bad_request("the grade has no such rubric"))?;
        report.rubrics.sort_by_key(|rubric| rubric.id != id);
    }
    Ok(prompt::of_report(&report, &choice.all("check")))
}

fn of_deploy(site: &SiteAudit, marker: Marker, choice: &Choice) -> (Option<String>, Subject) {
    let comparison = site.grades.history.comparison(marker.id).unwrap_or_default();
    let checks = choice.all("check");
    let chosen =
        comparison.regressions().filter(|it| checks.is_empty() || checks.contains(&&*it.check));
    let text = prompt::render(&url_of(site), chosen.map(Fault::from).collect(), MAX_FAULTS);
    (text, Subject::Deploy(marker))
}

fn of_findings(site: &SiteAudit, choice: &Choice) -> ApiResult<(Option<String>, Subject)> {
    let [checks, named, incidents] = Choice::KEYS.map(|key| choice.all(key));
    let is_named = !named.is_empty() || !incidents.is_empty();
    let mut ids: BTreeSet<_> = named.into_iter().map(str::to_owned).collect();
    for incident in site.incidents.open() {
        if incidents.contains(&&*incident.id.to_string()) {
            ids.extend(incident.members.into_iter().filter(|(_, it)| it.open).map(|(id, _)| id));
        }
    }
    let mut open = site.findings.by_severity();
    open.retain(|finding| !is_named || ids.contains(&finding.key.id()));
    let closed = ids.len().saturating_sub(open.len());
    open.retain(|finding| checks.is_empty() || checks.contains(&&*finding.key.check));
    let history = &site.grades.history;
    if open.is_empty()
        && !is_named
        && let Some(last) = history.finished(1).pop()
        && let Some(report) = history.report(last.id)
    {
        return Ok((of_report(report, choice)?, Subject::LastGrade(last)));
    }
    let open: Vec<_> = open.iter().map(Finding::for_keeping).collect();
    let most = if is_named { open.len() } else { MAX_FAULTS };
    let text = prompt::render(&url_of(site), open.iter().map(Fault::from).collect(), most);
    Ok((text, Subject::Findings { open: open.len(), closed }))
}

fn url_of(site: &SiteAudit) -> String {
    site.state.route().root().to_string()
}
