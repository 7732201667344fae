use crawlsight_facts::Gap;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::capability::Capability;
use crawlsight_survey::topics::api::{Api, Probe, Response};

use crate::check::applicability::require;
use crate::check::judgement::shown;
use crate::checks::wording::counted;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "api-reachable",
    revision: 2,
    title: "The API's public endpoints answer without credentials",
    why: "An agent can try the API, and see that it works, before anyone fetches a key.",
    fails: "Every GET that the description lists answers 404.",
    passes: "`GET /api/status` gives JSON without a key, and no endpoint that is tried is dead.",
    fix: "Offer a GET that needs no key, such as a status or a catalogue, and keep `servers` and `paths` in the description true to what is deployed.",
    spec: "https://spec.openapis.org/oas/latest.html#server-object",
    draft: false,
    run: Run::Site(judge),
};

/// The requests that were sent to the API's own endpoints.
pub(super) fn probes(survey: &Survey) -> impl Iterator<Item = &Probe> {
    survey.derived::<Api>().rest.probes.iter().chain(&survey.derived::<Api>().graphql.probe)
}

/// Why none of some probes could be judged.
pub(super) fn gap<'a>(mut probes: impl Iterator<Item = &'a Probe>, or_else: &str) -> Gap {
    let gap = probes.find_map(|probe| match &probe.response {
        Response::Unknown(gap) => Some(gap.clone()),
        _ => probe.exchange.answer.reply.as_ref().err().cloned(),
    });
    gap.unwrap_or_else(|| Gap::Withheld(or_else.into()))
}

pub(super) fn path(probe: &Probe) -> String {
    shown(probe.exchange.request.url.path())
}

fn judge(survey: &Survey, context: &Context) -> Judged {
    require(Capability::Api, survey, context)?;
    let with = |wanted: Response| probes(survey).filter(move |probe| probe.response == wanted);
    let open: Vec<_> = with(Response::Data).collect();
    let dead: Vec<_> = probes(survey)
        .filter_map(|probe| match &probe.response {
            Response::Dead(how) => Some((probe, format!("{} {how}", path(probe)))),
            _ => None,
        })
        .collect();
    let (guarded, rejected) = (with(Response::SignIn).next(), with(Response::Rejected).next());
    let is_hidden = |it: &Probe| matches!(it.response, Response::Unknown(_)) && !it.is_secured;
    let judgement = match (open.first(), dead.first(), guarded) {
        (Some(first), None, _) => Judgement::pass(format!(
            "{} answered without credentials, such as {}",
            counted(open.len(), "endpoint"),
            path(first)
        )),
        (Some(first), Some((_, how)), _) => {
            Judgement::partial(format!("{} answers, but {how}", path(first)))
        }
        (None, Some((_, how)), None) if rejected.is_none() && !probes(survey).any(is_hidden) => {
            Judgement::fail(format!("no endpoint that was tried answers: {how}"))
        }
        (None, Some((_, how)), _) => {
            Judgement::partial(format!("no endpoint that was tried gives data, and {how}"))
        }
        (None, None, Some(first)) if !probes(survey).any(is_hidden) => Judgement::partial(format!(
            "the API is up, but no endpoint that was tried is public: {} asks for {}",
            path(first),
            if first.exchange.answer.status() == Some(402) { "payment" } else { "credentials" }
        )),
        _ => {
            let why = match rejected {
                Some(probe) => format!("{} turns down a GET without parameters", path(probe)),
                None => "no endpoint is known that takes a GET without parameters, and a grade sends no other".into(),
            };
            return Err(gap(probes(survey), &why).into());
        }
    };
    let telling = dead.iter().map(|(probe, _)| *probe).chain(open).chain(guarded);
    Ok(telling
        .fold(judgement, |it, probe| it.with(Evidence::of_exchange(&probe.exchange, context))))
}
