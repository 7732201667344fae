//! The form that tries a proposed robots.txt on the record.

use askama::Template;
use axum::Form;
use axum::extract::Query;
use crawlsight_catalog::checks::robots::rules_of;
use serde::Deserialize;

use super::scope::{Asked, Scope, View};
use crate::admin::context::AdminContext;
use crate::admin::pages::figures::Figure;
use crate::admin::pages::frame::Frame;
use crate::admin::pages::written;
use crate::admin::problem::ApiResult;
use crate::admin::traffic::policy_trial::{PolicyTrial, Proposal};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Sent {
    site: String,
    period: String,
    robots: String,
}

#[derive(Template)]
#[template(path = "admin/traffic/policy.html")]
struct Page<'a> {
    frame: Frame,
    scope: &'a Scope<'a>,
    robots: &'a str,
    trial: Option<PolicyTrial>,
    /// Why the text could not be tried. It stays in the form.
    refusal: Option<String>,
}

pub async fn form(context: AdminContext, Query(asked): Query<Asked>) -> ApiResult {
    let scope = &Scope::of(&context, View::POLICY, asked)?;
    let snapshot = scope.site.state.snapshot();
    let robots = rules_of(&snapshot.robots.file).ok().flatten().map_or("", |it| it.source());
    written(&Page { frame: scope.frame(&context), scope, robots, trial: None, refusal: None })
}

pub async fn trial(
    context: AdminContext,
    Form(Sent { site, period, robots }): Form<Sent>,
) -> ApiResult {
    let scope = &Scope::of(&context, View::POLICY, Asked { site, period, ..Asked::default() })?;
    let proposal = Proposal { site: None, robots, since: Some(scope.window.since_in_words()) };
    let (trial, refusal) = match proposal.try_on(scope.site) {
        Ok(trial) => (Some(trial), None),
        Err(problem) => (None, Some(problem.to_string())),
    };
    written(&Page { frame: scope.frame(&context), scope, robots: &proposal.robots, trial, refusal })
}
