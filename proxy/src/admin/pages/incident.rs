//! One incident: its times, its evidence, its findings, and who took its bad replies.

use askama::Template;
use axum::extract::Path;
use crawlsight_catalog::{Check, checks};

use super::exhibit::Exhibit;
use super::figures::Figure;
use super::frame::{Frame, Tab};
use super::words::Worded;
use super::written;
use crate::admin::context::AdminContext;
use crate::admin::problem::ApiResult;
use crate::admin::traffic::exposure::{self, Exposure};
use crate::model::history::Marker;
use crate::model::incident::{Incident, Member};

/// Of one agent's pages.
const PATHS_SHOWN: usize = 50;

#[derive(Template)]
#[template(path = "admin/incident.html")]
struct Page<'a> {
    frame: Frame,
    incident: &'a Incident,
    check: Option<&'static Check>,
    /// The last deploy between its start and its end.
    ending_deploy: Option<Marker>,
    exhibits: Vec<Exhibit<'a>>,
    /// By id, the open ones first.
    members: Vec<(&'a String, &'a Member)>,
    exposure: Vec<Exposure>,
}

pub async fn page(context: AdminContext, Path(id): Path<u64>) -> ApiResult {
    let (site, incident) = context.find(id, |site| site.incidents.table().get(id))?;
    let mut members: Vec<_> = incident.members.iter().collect();
    members.sort_by_key(|(_, member)| (!member.open, &member.agent, &member.scope));
    let ending_deploy = incident.closed.and_then(|closed| {
        let last = site.grades.history.deploys.page((closed.0 + 1) * 1000, None, 1).pop()?.marker;
        (last.at >= incident.proved && Some(&last) != incident.deploy.as_ref()).then_some(last)
    });
    let title = format!("Incident: {}", incident.check);
    written(&Page {
        frame: Frame::new(&context, site, Tab::Incidents, title).live(),
        incident: &incident,
        check: checks::by_id(&incident.check),
        ending_deploy,
        exhibits: incident.evidence.iter().map(|evidence| Exhibit::of(evidence, site)).collect(),
        members,
        exposure: exposure::of(site, &incident),
    })
}
