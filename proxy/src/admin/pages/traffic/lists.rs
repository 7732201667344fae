//! The traffic pages that each list the answer to one question.

use std::time::Duration;

use askama::Template;
use axum::extract::Query;
use crawlsight_facts::outcome::Outcome;

use super::breakdown::{Breakdown, Line};
use super::chart;
use super::events::Events;
use super::scope::{Asked, Scope, View, given};
use crate::admin::context::AdminContext;
use crate::admin::pages::figures::{self, Figure};
use crate::admin::pages::frame::Frame;
use crate::admin::pages::written;
use crate::admin::problem::ApiResult;
use crate::admin::traffic::{coverage, dead_ends, patience, referrals, table};
use crate::model::traffic::Column;

const MAX_ROWS: usize = 50;

#[derive(Template)]
#[template(path = "admin/traffic/pages.html")]
struct PagesPage<'a> {
    frame: Frame,
    scope: &'a Scope<'a>,
    chart: String,
    sections: Vec<Line>,
    pages: Vec<Line>,
}

#[derive(Template)]
#[template(path = "admin/traffic/dead_ends.html")]
struct DeadEndsPage<'a> {
    frame: Frame,
    scope: &'a Scope<'a>,
    rows: Vec<dead_ends::DeadEnd>,
    csv: String,
}

#[derive(Template)]
#[template(path = "admin/traffic/coverage.html")]
struct CoveragePage<'a> {
    frame: Frame,
    scope: &'a Scope<'a>,
    share: String,
    unfetched: usize,
    median_age: Option<String>,
    coverage: coverage::Coverage,
    all_unfetched: String,
}

#[derive(Template)]
#[template(path = "admin/traffic/referrals.html")]
struct ReferralsPage<'a> {
    frame: Frame,
    scope: &'a Scope<'a>,
    rows: Vec<referrals::Referrals>,
}

#[derive(Template)]
#[template(path = "admin/traffic/patience.html")]
struct PatiencePage<'a> {
    frame: Frame,
    scope: &'a Scope<'a>,
    rows: Vec<patience::Patience>,
}

pub async fn pages(context: AdminContext, Query(asked): Query<Asked>) -> ApiResult {
    let scope = &Scope::of(&context, View::PAGES, asked)?;
    let (window, sections) = (&scope.window, Breakdown::compared(scope, Column::Name));
    let question = table::Question {
        by: Some(table::By::Path),
        agent: given(&scope.agent),
        since: Some(window.since_in_words()),
        compare: Some(scope.previous().is_some()),
        limit: Some(MAX_ROWS),
        ..Default::default()
    };
    let events = Events::of(scope.site, window);
    written(&PagesPage {
        frame: scope.frame(&context),
        scope,
        chart: chart::draw("Requests by section", window, &sections.series(), &events)?,
        sections: sections
            .lines(MAX_ROWS, |name| Some(scope.link(View::SUMMARY, &[("section", name)]))),
        pages: question
            .answer(scope.site)?
            .into_iter()
            .map(|it| Line::of_page(it, scope))
            .collect(),
    })
}

pub async fn dead_ends(context: AdminContext, Query(asked): Query<Asked>) -> ApiResult {
    let scope = &Scope::of(&context, View::DEAD_ENDS, asked)?;
    let (agent, since) = (given(&scope.agent), Some(scope.window.since_in_words()));
    let rows = dead_ends::Question { agent, since, ..Default::default() }.answer(scope.site)?;
    let csv = format!("{}&outcome={}", scope.csv("path"), Outcome::NotFound.label());
    written(&DeadEndsPage { frame: scope.frame(&context), scope, rows, csv })
}

pub async fn coverage(context: AdminContext, Query(asked): Query<Asked>) -> ApiResult {
    let scope = &Scope::of(&context, View::COVERAGE, asked)?;
    let (agent, since) = (given(&scope.agent), Some(scope.window.since_in_words()));
    let question = coverage::Question { agent, since, limit: Some(MAX_ROWS), ..Default::default() };
    let coverage = question.answer(scope.site)?;
    written(&CoveragePage {
        frame: scope.frame(&context),
        scope,
        share: figures::share(coverage.fetched.number(), coverage.listed.number()),
        unfetched: coverage.listed - coverage.fetched,
        median_age: coverage.median_age_seconds.map(Duration::from_secs).map(figures::span),
        coverage,
        all_unfetched: scope.api("coverage", &[("limit", "100000")]),
    })
}

pub async fn referrals(context: AdminContext, Query(asked): Query<Asked>) -> ApiResult {
    let scope = &Scope::of(&context, View::REFERRALS, asked)?;
    let since = Some(scope.window.since_in_words());
    let rows = referrals::Question { since, ..Default::default() }.answer(scope.site)?;
    written(&ReferralsPage { frame: scope.frame(&context), scope, rows })
}

pub async fn patience(context: AdminContext, Query(asked): Query<Asked>) -> ApiResult {
    let scope = &Scope::of(&context, View::PATIENCE, asked)?;
    let rows = patience::of(scope.site, scope.window.range());
    written(&PatiencePage { frame: scope.frame(&context), scope, rows })
}
