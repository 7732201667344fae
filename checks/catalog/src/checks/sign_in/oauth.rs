//! OAuth 2.0 and its scopes, in the description and in the metadata.

use std::collections::BTreeSet;

use crawlsight_facts::Gap;
use crawlsight_facts::formats::openapi::description::Scheme;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::capability::Capability;
use crawlsight_survey::topics::api::Api;
use crawlsight_survey::topics::api::sign_in::Metadata;

use super::{OPEN, is_open};
use crate::check::judgement::shown;
use crate::checks::api::readable;
use crate::checks::api::require_own;
use crate::checks::api::share::Share;
use crate::checks::wording::counted;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip, Verdict};

pub const SUPPORT: Check = Check {
    id: "oauth-support",
    revision: 1,
    title: "Agents can sign in to the API with OAuth 2.0",
    why: "OAuth lets a person give an agent access without handing over a password or a permanent key.",
    fails: "The API takes only an API key, and there is no OAuth metadata.",
    passes: "The description declares the authorization code flow, and the authorization server publishes its metadata.",
    fix: "Declare an `oauth2` scheme with the authorization code or client credentials flow in the description, and publish the authorization server's metadata.",
    spec: "https://www.rfc-editor.org/rfc/rfc9700",
    draft: false,
    run: Run::Site(support),
};

pub const SCOPES: Check = Check {
    id: "oauth-scopes",
    revision: 1,
    title: "Scopes limit what a token may do",
    why: "Scopes let a person give an agent only the access that its task needs.",
    fails: "The only scopes are `openid` and `all`.",
    passes: "There are `orders:read` and `orders:write`, and each operation names the one that it needs.",
    fix: "Define scopes such as `orders:read` and `orders:write`, name them in each operation's `security`, and list them in `scopes_supported`.",
    spec: "https://www.rfc-editor.org/rfc/rfc6749#section-3.3",
    draft: false,
    run: Run::Site(scopes),
};

/// RFC 9700 rules these out.
const RETIRED_FLOWS: [&str; 2] = ["implicit", "password"];
/// These say who the user is, or grant everything.
#[rustfmt::skip]
const NO_LIMITS: [&str; 12] = [
    "openid", "profile", "email", "address", "phone", "offline_access", "offline", "*", "all", "full",
    "full_access", "default",
];

fn support(survey: &Survey, context: &Context) -> Judged {
    let sign = require_own(survey, context)?;
    let api = survey.derived::<Api>();
    let declared: Vec<_> = schemes(survey).filter(|scheme| scheme.is_oauth()).collect();
    let flows = || declared.iter().flat_map(|scheme| &scheme.flows);
    let has_flow = flows().any(|flow| !RETIRED_FLOWS.contains(&flow.as_str()));
    let place = |metadata: &Metadata| shown(metadata.resource.asked.path());
    let judgement = match (&api.sign_in.server, declared.first()) {
        (_, Some(scheme)) if !has_flow => Judgement::partial(match flows().next() {
            Some(flow) => {
                format!("the description offers only the {flow} flow, which RFC 9700 rules out")
            }
            None => format!("the OAuth scheme {} has no flow with all its addresses", scheme.name),
        }),
        (Ok(metadata @ Metadata { fault: Some(fault), .. }), _) => Judgement::partial(format!(
            "the OAuth metadata at {} is broken: {fault}",
            place(metadata)
        )),
        (Ok(metadata), Some(_)) => Judgement::pass(format!(
            "the description declares OAuth 2.0, and its metadata is at {}",
            place(metadata)
        )),
        (Ok(metadata), None) if api.rest.description().is_some() && !takes_bearer(survey) => {
            Judgement::partial(format!(
                "{} offers OAuth 2.0, but the description does not declare it",
                place(metadata)
            ))
        }
        (Ok(metadata), None) => Judgement::pass(format!("{} offers OAuth 2.0", place(metadata))),
        (Err(Problem::Unknown(_)), Some(scheme)) => Judgement::pass(format!(
            "the description declares OAuth 2.0 as {}. Its metadata could not be looked for",
            scheme.name
        )),
        (Err(_), Some(_)) => Judgement::partial(
            "the description declares OAuth 2.0, but its authorization server publishes no metadata",
        ),
        (Err(_), None) => {
            nothing_hidden(survey)?;
            Judgement::fail("neither a description nor any metadata offers OAuth 2.0")
        }
    };
    Ok(cite(judgement, survey, context).or_evidence(|| sign))
}

fn scopes(survey: &Survey, context: &Context) -> Judged {
    let sign = require_own(survey, context)?;
    let api = survey.derived::<Api>();
    let operations = || api.rest.description().into_iter().flat_map(|it| &it.operations);
    let limits = |scope: &&String| !NO_LIMITS.contains(&scope.to_lowercase().as_str());
    let metadata = api.sign_in.resource.iter().chain(&api.sign_in.server);
    let defined =
        schemes(survey).flat_map(|it| &it.scopes).chain(metadata.flat_map(|it| &it.scopes));
    let used = operations().flat_map(|it| &it.security).flat_map(|(_, scopes)| scopes);
    let all: BTreeSet<&String> = defined.chain(used).filter(limits).collect();
    let Some(first) = all.first() else {
        nothing_hidden(survey)?;
        let reason = "neither a description nor any metadata names a scope that limits a token";
        return Ok(cite(Judgement::fail(reason), survey, context).or_evidence(|| sign));
    };
    if all.len() == 1 {
        let reason = format!("the one scope, {first}, stands for everything");
        return Ok(cite(Judgement::partial(reason), survey, context));
    }
    let oauth: Vec<_> = schemes(survey).filter(|it| it.is_oauth()).map(|it| &it.name).collect();
    let mut share = Share::default();
    for operation in
        operations().filter(|it| it.security.iter().any(|(name, _)| oauth.contains(&name)))
    {
        let has_one =
            operation.security.iter().flat_map(|(_, scopes)| scopes).any(|it| limits(&it));
        share.add((!has_one).then(|| format!("{} names none", operation.name())));
    }
    let count = counted(all.len(), "scope");
    match (share.total, &api.rest.described) {
        (1.., Ok(found)) => {
            let what = format!("there are {count}. Operations that say which they need");
            let mut judgement =
                share.judge(&what, [0.0, 0.8], Evidence::of(&found.resource, context));
            judgement.verdict = judgement.verdict.max(Verdict::Partial);
            Ok(judgement)
        }
        _ => Ok(cite(
            Judgement::pass(format!("there are {count}, such as {first}")),
            survey,
            context,
        )),
    }
}

fn schemes(survey: &Survey) -> impl Iterator<Item = &Scheme> {
    survey
        .derived::<Api>()
        .rest
        .description()
        .into_iter()
        .flat_map(|description| &description.schemes)
}

/// Whether the description asks for a bearer token, and resource metadata says where to get one.
fn takes_bearer(survey: &Survey) -> bool {
    schemes(survey).any(|scheme| scheme.kind == "http")
        && survey.derived::<Api>().sign_in.resource.is_ok()
}

/// Passes if what is missing is known to be missing, and to be of use.
fn nothing_hidden(survey: &Survey) -> Result<(), Skip> {
    let api = survey.derived::<Api>();
    if is_open(survey) {
        return Err(Skip::NotApplicable(OPEN.into()));
    }
    if let Err(Problem::Unknown(gap)) = &api.sign_in.server {
        return Err(gap.clone().into());
    }
    if !Capability::Rest.on(survey).is_present() {
        return Ok(());
    }
    Ok(readable(api.rest.described.as_ref().map_err(Gap::clone)?)?)
}

fn cite(judgement: Judgement, survey: &Survey, context: &Context) -> Judgement {
    let api = survey.derived::<Api>();
    let described = api.rest.described.iter().filter(|it| it.file.is_ok()).map(|it| &it.resource);
    let metadata = api.sign_in.server.iter().chain(&api.sign_in.resource).map(|it| &it.resource);
    described
        .chain(metadata)
        .fold(judgement, |it, resource| it.with(Evidence::of(resource, context)))
}
