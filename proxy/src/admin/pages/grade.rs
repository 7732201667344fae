//! One grade: its layers, its checks, what was left out, and what was read.

use std::cmp::Ordering;

use askama::Template;
use axum::extract::{Path, Query};
use crawlsight_catalog::{ItemReport, MappedResource, Mark, Report, ResourceKind, RubricReport};
use crawlsight_facts::text::distinct;
use serde::Deserialize;

use super::frame::{Frame, Tab};
use super::links::Link;
use super::words::Worded;
use super::written;
use crate::admin::context::AdminContext;
use crate::admin::problem::{ApiResult, Problem};
use crate::grading::report::entry::{Entry, Kind};
use crate::grading::report::score::{Score, Tone, in_words};
use crate::grading::report::view::View;
use crate::model::history::{Dispute, Grade};

const MAX_DISPUTES: usize = 200;
const MAX_RESOURCES: usize = 500;
const RESULTS: [(&str, &str); 7] = [
    ("", "To fix"),
    ("fail", "Failed"),
    ("partial", "Partial"),
    ("pass", "Passed"),
    ("unmeasured", "Unmeasured"),
    ("not_applicable", "Not applicable"),
    ("all", "All results"),
];

/// An empty field is no filter, but for `result`, where it is what costs points.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Filter {
    rubric: String,
    result: String,
    layer: String,
    tier: String,
    q: String,
}

#[derive(Template)]
#[template(path = "admin/grade.html")]
struct Page<'a> {
    frame: Frame,
    grade: Grade,
    previous: Option<u64>,
    disputes: Vec<Dispute>,
    filter: &'a Filter,
    read: Option<Read<'a>>,
}

/// The report, by one rubric.
struct Read<'a> {
    report: &'a Report,
    view: View<'a>,
    score: Score<'a>,
    rubrics: Vec<&'a RubricReport>,
    layers: Vec<Link>,
    tiers: Vec<Link>,
    /// Before the filter.
    count: usize,
    rows: Vec<Row<'a>>,
    unmeasured: Vec<LeftOut<'a>>,
    not_applicable: Vec<LeftOut<'a>>,
    resources: Vec<(&'a MappedResource, &'static str)>,
}

/// The rubric's items that were not judged, for one and the same reason.
struct LeftOut<'a> {
    reason: String,
    names: Vec<&'a str>,
}

struct Row<'a> {
    item: &'a ItemReport,
    title: &'a str,
    tier: &'a str,
    tone: Tone,
    result: String,
    entries: Vec<Entry<'a>>,
}

pub async fn page(
    context: AdminContext,
    Path(id): Path<u64>,
    Query(filter): Query<Filter>,
) -> ApiResult {
    let (site, grade) = context.grade(id)?;
    let history = &site.grades.history;
    let mut report = history.report(id).filter(|report| report.unmeasured.is_none());
    if let Some(report) = report.as_mut().filter(|_| !filter.rubric.is_empty()) {
        report
            .rubric(&filter.rubric)
            .ok_or_else(|| Problem::not_found("this grade has no such rubric"))?;
        report.rubrics.sort_by_key(|rubric| rubric.id != filter.rubric);
    }
    let mut disputes = history.disputes.newest(None, MAX_DISPUTES);
    disputes.retain(|it| {
        it.before.grade == id || it.after.as_ref().map_or(it.before.grade < id, |it| it.grade == id)
    });
    let is_under_way = !grade.state.has_ended() || disputes.iter().any(|it| it.after.is_none());
    written(&Page {
        frame: Frame::new(&context, site, Tab::History, "Grade").following(is_under_way),
        previous: history.grades.page(id, Some("finished"), 1).pop().map(|grade| grade.id),
        grade,
        disputes,
        filter: &filter,
        read: report.as_ref().and_then(|report| Read::of(report, &filter)),
    })
}

impl<'a> Read<'a> {
    fn of(report: &'a Report, filter: &Filter) -> Option<Self> {
        let rubric = report.rubrics.first()?;
        let mut rows: Vec<_> = rubric
            .items
            .iter()
            .filter(|item| !has_parts(item, rubric))
            .map(|item| Row::of(item, report))
            .collect();
        let layers = distinct(rows.iter().filter_map(|row| row.item.group.as_deref()));
        let tiers = distinct(rows.iter().map(|row| row.tier));
        let (count, [unmeasured, not_applicable]) = (
            rows.len(),
            [Mark::Unmeasured, Mark::NotApplicable].map(|mark| LeftOut::all(&rows, mark)),
        );
        rows.retain(|row| filter.admits(row));
        let rank = |row: &Row| (row.caps(), row.item.at_stake().unwrap_or_default());
        rows.sort_by(|one, next| rank(next).partial_cmp(&rank(one)).unwrap_or(Ordering::Equal));
        let mut rubrics: Vec<_> = report.rubrics.iter().collect();
        rubrics.sort_by_key(|rubric| (rubric.id != "readiness", &rubric.id));
        let resources = report.resources.iter().take(MAX_RESOURCES).map(|resource| {
            let kind = match resource.kind {
                ResourceKind::KeyPage => "Key page",
                ResourceKind::Page => "Page",
                ResourceKind::Sitemap => "Sitemap",
                ResourceKind::File => "File",
            };
            (resource, kind)
        });
        let (view, score) = (View::of(report), Score::chosen(rubric, report));
        Some(Self {
            report,
            view,
            score,
            rubrics,
            layers: Link::options("All layers", layers, &filter.layer),
            tiers: Link::options("All tiers", tiers, &filter.tier),
            count,
            rows,
            unmeasured,
            not_applicable,
            resources: resources.collect(),
        })
    }

    /// Between commas.
    fn checks_to_fix(&self) -> String {
        let rows = self.rows.iter().filter(|row| row.can_be_fixed());
        distinct(rows.flat_map(|row| &row.item.checks).map(String::as_str)).join(",")
    }

    /// Those that the rubric rests on.
    fn waived(&self) -> Vec<&Entry<'a>> {
        let items = &self.score.rubric.items;
        let is_used = |id: &str| items.iter().flat_map(|item| &item.checks).any(|it| it == id);
        self.view.waived.iter().filter(|entry| is_used(entry.id)).collect()
    }
}

/// A dimension whose parts are items too is fixed by fixing those.
fn has_parts(item: &ItemReport, rubric: &RubricReport) -> bool {
    rubric.items.iter().any(|it| it.name != item.name && it.group.as_ref() == Some(&item.name))
}

/// Such as "P12": it has no two letters in a row.
fn is_code(name: &str) -> bool {
    !name.as_bytes().windows(2).any(|pair| pair.iter().all(u8::is_ascii_alphabetic))
}

impl<'a> LeftOut<'a> {
    fn all(rows: &[Row<'a>], mark: Mark) -> Vec<Self> {
        let mut groups: Vec<Self> = Vec::new();
        let is_waived =
            |row: &Row| !row.entries.is_empty() && row.entries.iter().all(Entry::is_waived);
        for row in rows.iter().filter(|row| row.item.result == mark && !is_waived(row)) {
            let of_check = row.entries.iter().find(|it| it.result == mark).map(|it| &*it.reason);
            let reason = row.item.reason.as_deref().or(of_check).unwrap_or(match mark {
                Mark::Unmeasured => "none of its checks could be measured",
                _ => "it does not apply to this kind of site",
            });
            let name = if is_code(&row.item.name) { row.title } else { &row.item.name };
            match groups.iter_mut().find(|group| group.reason == reason) {
                Some(group) => group.names.push(name),
                None => groups.push(Self { reason: reason.to_owned(), names: vec![name] }),
            }
        }
        groups
    }
}

impl<'a> Row<'a> {
    fn of(item: &'a ItemReport, report: &'a Report) -> Self {
        let checks = item.checks.iter().filter_map(|id| report.check(id));
        let entries: Vec<_> =
            checks.map(|check| Entry::of(check, report.rubrics.first())).collect();
        let by_role = match (item.scored, item.bonus) {
            (false, _) => "not counted",
            (true, true) => "bonus",
            (true, false) => "counted",
        };
        Self {
            item,
            title: entries
                .iter()
                .find(|entry| entry.id == item.name || is_code(&item.name))
                .map_or(&item.name, |entry| entry.title),
            tier: item.tier.as_deref().unwrap_or(by_role),
            tone: Tone::of(item.result),
            result: in_words(item.result),
            entries,
        }
    }

    fn gain(&self) -> f64 {
        self.item.gain.unwrap_or_default()
    }

    fn caps(&self) -> bool {
        self.entries.iter().any(|entry| entry.caps)
    }

    fn can_be_fixed(&self) -> bool {
        self.item.result.is_fault() && !self.entries.is_empty()
    }
}

impl Filter {
    fn admits(&self, row: &Row) -> bool {
        let (item, words) = (row.item, self.q.trim().to_lowercase());
        let has_words = |text: &str| text.to_lowercase().contains(&words);
        let has_result = match &*self.result {
            "" => item.result.is_fault() && item.scored,
            "all" => true,
            label => Mark::ALL.iter().any(|mark| mark.label() == label && *mark == item.result),
        };
        has_result
            && (self.layer.is_empty() || item.group.as_ref() == Some(&self.layer))
            && (self.tier.is_empty() || row.tier == self.tier)
            && (has_words(row.title)
                || has_words(&item.name)
                || row
                    .entries
                    .iter()
                    .any(|it| [it.id, it.title, &it.reason].into_iter().any(has_words)))
    }
}
