//! One finding and its evidence.

use askama::Template;
use axum::extract::Path;
use crawlsight_catalog::{Check, checks};

use super::exhibit::Exhibit;
use super::frame::{Frame, Tab};
use super::words::Worded;
use super::written;
use crate::admin::context::AdminContext;
use crate::admin::problem::ApiResult;
use crate::model::finding::Finding;
use crate::util::clock::Time;

#[derive(Template)]
#[template(path = "admin/finding.html")]
struct Page<'a> {
    frame: Frame,
    finding: &'a Finding,
    incident: Option<u64>,
    check: Option<&'static Check>,
    first_seen: Time,
    last_seen: Time,
    exhibits: Vec<Exhibit<'a>>,
}

pub async fn page(context: AdminContext, Path((site, id)): Path<(String, String)>) -> ApiResult {
    let site = context.site(Some(&site))?;
    let finding = &context.finding(site, &id)?;
    written(&Page {
        frame: Frame::new(&context, site, Tab::Incidents, &finding.key.check).live(),
        finding,
        incident: site.incidents.of_finding(finding),
        check: checks::by_id(&finding.key.check),
        first_seen: Time(finding.first_seen),
        last_seen: Time(finding.last_seen),
        exhibits: finding.evidence.iter().map(|evidence| Exhibit::of(evidence, site)).collect(),
    })
}
