//! Which checks apply to a site, by the capabilities that it has.

use crawlsight_survey::Survey;
use crawlsight_survey::crawl::capability::{Capability, Presence, Sign};
use crawlsight_survey::crawl::resource::Variant;
use serde::{Deserialize, Serialize};

use crate::{Context, Evidence, Skip};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CapabilityReport {
    /// As in the settings: `api`, `mcp_server`.
    pub id: String,
    /// None when the grade could not tell.
    pub present: Option<bool>,
    pub reason: String,
    pub evidence: Vec<Evidence>,
}

/// Ends a check, by `?`, unless the site has the capability. Gives the evidence that it has.
pub(crate) fn require(
    capability: Capability,
    survey: &Survey,
    context: &Context,
) -> Result<Evidence, Skip> {
    match capability.on(survey) {
        Presence::Present(sign) => Ok(evidence(sign, survey, context)),
        Presence::Absent(sign) => {
            Err(Skip::NotApplicable(format!("the site {}: {}", lacks(capability), sign.why)))
        }
        Presence::Unknown(gap) => Err(gap.clone().into()),
    }
}

pub(crate) fn reports(survey: &Survey, context: &Context) -> Vec<CapabilityReport> {
    let report = |&capability: &Capability| {
        let (present, reason) = match capability.on(survey) {
            Presence::Present(sign) => (Some(true), sign.why.clone()),
            Presence::Absent(sign) => (Some(false), sign.why.clone()),
            Presence::Unknown(gap) => (None, gap.to_string()),
        };
        let evidence = require(capability, survey, context).into_iter().collect();
        CapabilityReport { id: capability.key().into(), present, reason, evidence }
    };
    Capability::ALL.iter().map(report).collect()
}

fn evidence(sign: &Sign, survey: &Survey, context: &Context) -> Evidence {
    let url = sign.url.as_ref().unwrap_or(&survey.scope.root);
    let variants = [Variant::Json, Variant::Browser, Variant::Glance];
    let resource = variants.into_iter().find_map(|variant| survey.resources.get(url, variant).ok());
    let evidence = match (resource, survey.pages.iter().find(|page| page.url == *url)) {
        (Some(resource), _) => Evidence::of(resource, context),
        (None, Some(page)) => Evidence::of_visit(page, context),
        (None, None) => Evidence::at(url, context),
    };
    evidence.saying(&sign.why)
}

fn lacks(capability: Capability) -> &'static str {
    match capability {
        Capability::Api => "has no API",
        Capability::Rest => "has no REST API",
        Capability::Graphql => "has no GraphQL API",
        Capability::McpServer => "has no MCP server",
        Capability::McpApp => "has no MCP App",
        Capability::Developers => "does not serve developers",
        Capability::Sells => "sells nothing",
    }
}
