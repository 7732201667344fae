//! Requests over time, by agent and by purpose, for the site, a section or one page.

use askama::Template;
use axum::extract::Query;

use super::breakdown::{Breakdown, Line};
use super::chart;
use super::events::Events;
use super::scope::{Asked, Scope, View};
use super::window::Length;
use crate::admin::context::AdminContext;
use crate::admin::pages::figures::Figure;
use crate::admin::pages::frame::Frame;
use crate::admin::pages::written;
use crate::admin::problem::ApiResult;
use crate::audit::SiteAudit;
use crate::model::identity::Identity;
use crate::model::traffic::Column;

const BY_OUTCOME: &str = "Agents' requests by outcome";

#[derive(Template)]
#[template(path = "admin/traffic/summary.html")]
struct Page<'a> {
    frame: Frame,
    scope: &'a Scope<'a>,
    total: Line,
    impostors: u64,
    outcome_chart: String,
    agent_chart: String,
    outcomes: Vec<Line>,
    agents: Vec<Line>,
    purposes: Vec<Line>,
}

/// The one chart that other pages show.
pub struct Glance {
    pub period: &'static str,
    pub link: String,
    pub total: Line,
    /// None if no agent came.
    pub chart: Option<String>,
}

pub async fn page(context: AdminContext, Query(asked): Query<Asked>) -> ApiResult {
    let scope = &Scope::of(&context, View::SUMMARY, asked)?;
    let (window, events) = (&scope.window, Events::of(scope.site, &scope.window));
    let [outcomes, agents] =
        [Column::Outcome, Column::Agent].map(|by| Breakdown::compared(scope, by));
    let registry = &scope.site.state.all_settings.registry;
    let purposes =
        agents.grouped(|token| registry.get(token).map_or("unknown", |it| it.purpose.label()));
    let agent_link =
        |token: &str| registry.get(token).map(|_| scope.link(View::SUMMARY, &[("agent", token)]));
    written(&Page {
        frame: scope.frame(&context),
        scope,
        total: agents.total(),
        impostors: impostors(scope),
        outcome_chart: chart::draw(BY_OUTCOME, window, &outcomes.outcome_series(), &events)?,
        agent_chart: chart::draw("Requests by agent", window, &agents.series(), &events)?,
        outcomes: outcomes.lines(usize::MAX, |_| None),
        agents: agents.lines(usize::MAX, agent_link),
        purposes: purposes.lines(usize::MAX, |_| None),
    })
}

/// Of the last 30 days, or of the last 24 hours if all their requests are today's.
pub fn glance(site: &SiteAudit, agent: Option<&str>) -> ApiResult<Glance> {
    let read = |length| {
        let whole = Scope::whole(site, View::SUMMARY, length);
        let scope = Scope { agent: agent.unwrap_or_default().to_owned(), ..whole };
        (Breakdown::of(&scope, Column::Outcome), scope)
    };
    let (mut outcomes, mut scope) = read(Length::MONTH);
    if outcomes.first_bar() == Some(scope.window.bars() - 1) {
        (outcomes, scope) = read(Length::DAY);
    }
    let draw = |_| {
        let events = Events::of(site, &scope.window);
        chart::draw(BY_OUTCOME, &scope.window, &outcomes.outcome_series(), &events)
    };
    Ok(Glance {
        period: scope.window.length.words,
        link: scope.link(View::SUMMARY, &[]),
        total: outcomes.total(),
        chart: outcomes.first_bar().map(draw).transpose()?,
    })
}

fn impostors(scope: &Scope) -> u64 {
    let mut query = scope.query(scope.window.range(), Column::Identity);
    query.only.retain(|(column, _)| *column != Column::Identity);
    let rows =
        scope.site.store().traffic(&query.with(Column::Identity, [Identity::Failed.label()]));
    rows.iter().map(|row| row.measure.requests).sum()
}
