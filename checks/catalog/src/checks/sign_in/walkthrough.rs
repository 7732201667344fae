use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::text::excerpt;
use crawlsight_survey::Survey;
use crawlsight_survey::topics::api::Api;
use crawlsight_survey::topics::api::sign_in::Metadata;
use crawlsight_survey::topics::protocols::Liveness;

use super::agent_auth::disagreement;
use super::auth_md::{SPEC, guide};
use crate::check::judgement::shown;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "auth-md-walkthrough",
    revision: 1,
    title: "The steps of auth.md lead to an endpoint that takes registrations",
    why: "An agent follows the steps literally, and stops at the first one that leads nowhere.",
    fails: "auth.md points to resource metadata that answers 404.",
    passes: "auth.md names the metadata and the registration endpoint, both metadata files lead there, and the endpoint answers.",
    fix: "Make each step hold: auth.md names the resource metadata, that names an authorization server, its metadata has `agent_auth`, and the registration endpoint answers.",
    spec: SPEC,
    draft: true,
    run: Run::Site(judge),
};

/// The hosts of the format's own template.
const PLACEHOLDER: &str = "service.example.com";

/// Follows the steps up to the registration itself, which is never sent.
fn judge(survey: &Survey, context: &Context) -> Judged {
    let (resource, file) = guide(survey)?;
    let sign_in = &survey.derived::<Api>().sign_in;
    let mut trail = vec![Evidence::of(resource, context)];
    let end = |judgement: Judgement, mut evidence: Vec<Evidence>| {
        evidence.reverse();
        Ok(Judgement { evidence, ..judgement })
    };
    let stuck =
        |why: String| Judgement::fail(format!("an agent that follows auth.md gets stuck: {why}"));
    for (name, found) in [
        ("resource metadata", &sign_in.resource),
        ("authorization server metadata", &sign_in.server),
    ] {
        let metadata = match found {
            Ok(metadata) => metadata,
            Err(Problem::Unknown(gap)) => return Err(gap.clone().into()),
            Err(why) => return end(stuck(format!("there is no {name} ({why})")), trail),
        };
        trail.push(Evidence::of(&metadata.resource, context));
        if let Metadata { fault: Some(fault), names_server: false, .. } = metadata
            && sign_in.agent_auth.is_none()
        {
            return end(stuck(format!("the {name} is broken: {fault}")), trail);
        }
    }
    if sign_in.resource.as_ref().is_ok_and(|it| !it.names_server) {
        return end(stuck("the resource metadata names no authorization server".into()), trail);
    }
    let Some((block, endpoint)) =
        sign_in.agent_auth.as_ref().and_then(|it| Some((it, it.registration()?)))
    else {
        return end(stuck("no `agent_auth` block names an endpoint to register at".into()), trail);
    };
    trail.push(Evidence::of_exchange(&endpoint.exchange, context));
    let place = shown(endpoint.url.path());
    if let Some(how) = endpoint.liveness.trouble() {
        return end(stuck(format!("{place} {how}")), trail);
    }
    let text = file.text.to_lowercase();
    let starts = [
        "oauth-protected-resource",
        "resource_metadata",
        "oauth-authorization-server",
        "www-authenticate",
    ];
    let is_template = |url: &url::Url| {
        url.host_str()
            .is_some_and(|it| it.ends_with(PLACEHOLDER) && Some(it) != endpoint.url.host_str())
            && !endpoint.url.host_str().is_some_and(|it| it.ends_with(PLACEHOLDER))
    };
    let flaw = match file.urls().find(is_template) {
        _ if !starts.iter().any(|it| text.contains(it)) => {
            Some("auth.md does not say where the metadata is".into())
        }
        Some(url) => Some(format!(
            "auth.md still names the template's host {}",
            excerpt(url.host_str().unwrap_or_default(), 100)
        )),
        None => disagreement(block, file),
    };
    match (flaw, &endpoint.liveness) {
        (Some(flaw), _) => {
            end(Judgement::partial(format!("the metadata leads to {place}, but {flaw}")), trail)
        }
        (None, Liveness::Unknown(gap)) => Err(gap.clone().into()),
        (None, _) => end(
            Judgement::pass(format!(
                "the steps lead through both metadata files to {place}, which answers"
            )),
            trail,
        ),
    }
}
