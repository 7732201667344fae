//! One agent: who it is, and what it got here.

use askama::Template;
use axum::extract::Path;
use crawlsight_config::{Agent, Obeys, Purpose};

use super::figures::Figure;
use super::frame::{Frame, Tab};
use super::traffic::{self, Glance};
use super::words::{self, Worded};
use super::written;
use crate::admin::agents;
use crate::admin::agents::AgentSummary;
use crate::admin::context::AdminContext;
use crate::admin::problem::ApiResult;
use crate::model::finding::Finding;
use crate::util::clock::Time;

const MAX_FINDINGS: usize = 100;

#[derive(Template)]
#[template(path = "admin/agent.html")]
struct Page<'a> {
    frame: Frame,
    agent: &'a Agent,
    purpose: &'static str,
    obedience: &'static str,
    standing: AgentSummary,
    findings: Vec<Finding>,
    traffic: Glance,
}

pub async fn page(context: AdminContext, Path((site, token)): Path<(String, String)>) -> ApiResult {
    let (site, agent) = (context.site(Some(&site))?, context.agent(&token)?);
    let findings = site.findings.by_severity().into_iter();
    written(&Page {
        frame: Frame::new(&context, site, Tab::Overview, &agent.token).live(),
        agent,
        purpose: match agent.purpose {
            Purpose::Training => "Training: it collects pages to train models on.",
            Purpose::Search => "Search: it indexes pages, so that answers can cite them.",
            Purpose::User => "User: it fetches a page when a person asks for it.",
        },
        obedience: match agent.obeys {
            Obeys::Yes => "Its operator says that it obeys robots.txt.",
            Obeys::No => "Its operator does not promise that it obeys robots.txt.",
            Obeys::Unknown => "It is not known whether it obeys robots.txt.",
        },
        traffic: traffic::glance(site, Some(&agent.token))?,
        standing: agents::summary(site, agent),
        findings: findings
            .filter(|finding| agents::concerns(site, finding, agent))
            .take(MAX_FINDINGS)
            .collect(),
    })
}
