//! The `agent_auth` block of the OAuth metadata, and the endpoints that it names.

use crawlsight_facts::outcome::file::Problem;
use crawlsight_survey::Survey;
use crawlsight_survey::topics::api::Api;
use crawlsight_survey::topics::api::sign_in::{AgentAuth, AuthMd};
use crawlsight_survey::topics::protocols::Liveness;

use super::auth_md::{SPEC, guide};
use crate::check::judgement::shown;
use crate::checks::api::share::Share;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const METADATA: Check = Check {
    id: "agent-auth-metadata",
    revision: 1,
    title: "The OAuth metadata has an agent_auth block that agrees with auth.md",
    why: "An agent registers itself from this block, with no person to fill in a form.",
    fails: "There is an auth.md, and the OAuth metadata has no `agent_auth`.",
    passes: "`agent_auth` has `skill`, `identity_endpoint` and `identity_types_supported`, and auth.md describes the same.",
    fix: "Add `agent_auth` to the authorization server's metadata, with `skill` (the URL of auth.md), `identity_endpoint` and `identity_types_supported`, and name that server in the resource metadata.",
    spec: SPEC,
    draft: true,
    run: Run::Site(metadata),
};

pub const ENDPOINTS: Check = Check {
    id: "agent-auth-endpoints",
    revision: 1,
    title: "The endpoints that agent_auth names answer",
    why: "An agent cannot register at an endpoint that is not there.",
    fails: "The only endpoint that `agent_auth` names answers 404.",
    passes: "Each endpoint answers OPTIONS with `Allow: POST`.",
    fix: "Serve each endpoint that `agent_auth` names, and answer OPTIONS there with `Allow: POST`.",
    spec: SPEC,
    draft: true,
    run: Run::Site(endpoints),
};

const IDENTITY_TYPES: [&str; 3] = ["anonymous", "identity_assertion", "service_auth"];

fn metadata(survey: &Survey, context: &Context) -> Judged {
    let sign_in = &survey.derived::<Api>().sign_in;
    let Some(block) = &sign_in.agent_auth else {
        let skip = no_block(survey);
        let holder = sign_in.server.iter().chain(&sign_in.resource).next().map(|it| &it.resource);
        return match (&skip, holder, guide(survey)) {
            (Skip::Unmeasured(_), ..) | (_, _, Err(_)) if holder.is_none() => Err(skip),
            (Skip::Unmeasured(_), ..) => Err(skip),
            (_, Some(holder), _) => {
                let reason = format!("{} has no `agent_auth`", shown(holder.asked.path()));
                Ok(Judgement::fail(reason).with(Evidence::of(holder, context)))
            }
            (_, None, file) => {
                let reason = "there is an auth.md, but no OAuth metadata to hold `agent_auth`";
                Ok(Judgement::fail(reason).with(Evidence::of(file?.0, context)))
            }
        };
    };
    let subject = format!("`agent_auth` in {}", shown(block.resource.asked.path()));
    let flaws = flaws(block, survey);
    let judgement = match (block.registration(), &sign_in.auth_md) {
        (None, _) => {
            Judgement::fail(format!("{subject} has no `identity_endpoint` or `register_uri`"))
        }
        _ if !flaws.is_empty() => {
            Judgement::partial(format!("{subject} can be used, but {}", flaws.join("; ")))
        }
        (_, Err(gap)) => return Err(gap.clone().into()),
        _ => Judgement::pass(format!("{subject} is whole, and agrees with auth.md")),
    };
    Ok(judgement.with(Evidence::of(&block.resource, context)))
}

fn flaws(block: &AgentAuth, survey: &Survey) -> Vec<String> {
    let sign_in = &survey.derived::<Api>().sign_in;
    let mut flaws: Vec<_> =
        block.malformed.iter().map(|key| format!("`{key}` is no absolute URL")).collect();
    if !block.identity_types.iter().any(|it| IDENTITY_TYPES.contains(&it.as_str())) {
        flaws.push("`identity_types_supported` lists no known type".into());
    }
    if matches!(sign_in.resource, Err(Problem::Absent(_))) {
        flaws.push("no resource metadata leads to it".into());
    }
    match (&block.skill, sign_in.guide()) {
        (None, _) => flaws.push("it has no `skill`".into()),
        (Some(skill), Some((resource, file))) => {
            if ![&resource.asked, &resource.url].contains(&&survey.scope.locate(skill)) {
                flaws.push(format!("`skill` is {}, not auth.md", shown(skill.as_str())));
            }
            flaws.extend(disagreement(block, file));
        }
        (Some(skill), None) if sign_in.auth_md.is_ok() => {
            flaws.push(format!("there is no auth.md at {}", shown(skill.as_str())));
        }
        (Some(_), None) => {}
    }
    flaws
}

/// What an agent that follows the file would miss. The file may name an endpoint by its member.
pub(super) fn disagreement(block: &AgentAuth, file: &AuthMd) -> Option<String> {
    let endpoint = block.registration()?;
    let path = endpoint.url.path().trim_end_matches('/');
    let names_path = file.text.match_indices(path).take(1000).any(|(at, _)| {
        let after = file.text.get(at + path.len()..).unwrap_or_default().trim_start_matches('/');
        !after.starts_with(|next: char| next.is_alphanumeric() || "-_".contains(next))
    });
    let text = file.text.to_lowercase().replace([' ', '-'], "_");
    if !names_path && !["identity_endpoint", "register_uri"].iter().any(|key| text.contains(key)) {
        return Some(format!("auth.md does not name the registration endpoint {}", shown(path)));
    }
    let is_told = block.identity_types.iter().any(|it| text.contains(it.as_str()));
    (!is_told).then(|| "auth.md describes none of the identity types that are offered".into())
}

fn no_block(survey: &Survey) -> Skip {
    match &survey.derived::<Api>().sign_in.server {
        Err(Problem::Unknown(gap)) => gap.clone().into(),
        _ => Skip::NotApplicable("no OAuth metadata has an `agent_auth` block".into()),
    }
}

fn endpoints(survey: &Survey, context: &Context) -> Judged {
    let block =
        survey.derived::<Api>().sign_in.agent_auth.as_ref().ok_or_else(|| no_block(survey))?;
    let (mut share, mut gap) = (Share::default(), None);
    for endpoint in &block.endpoints {
        match &endpoint.liveness {
            Liveness::Unknown(why) => gap = gap.or(Some(why.clone())),
            liveness => share
                .add(liveness.trouble().map(|how| format!("{} {how}", shown(endpoint.url.path())))),
        }
    }
    let judged = block.endpoints.iter().filter(|it| !matches!(it.liveness, Liveness::Unknown(_)));
    let Some(telling) = judged.min_by_key(|it| it.liveness.trouble().is_none()) else {
        return Err(gap.map_or_else(
            || Skip::NotApplicable("`agent_auth` names no endpoint".into()),
            Skip::from,
        ));
    };
    Ok(share.judge(
        "endpoints that answer",
        [0.0, 1.0],
        Evidence::of_exchange(&telling.exchange, context),
    ))
}
