use crawlsight_facts::Gap;
use crawlsight_facts::text::excerpt;
use crawlsight_facts::text::words::key;
use crawlsight_survey::Survey;
use crawlsight_survey::topics::api::{Api, Probe, Response};

use super::reachable::{gap, path, probes};
use crate::checks::api::require_own;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "api-rate-limit-headers",
    revision: 1,
    title: "The API's answers say how much of the rate limit is left",
    why: "An agent that knows how many calls it has left can slow down before it is refused.",
    fails: "A public endpoint answers with no rate-limit header, and the description declares none.",
    passes: "Answers carry `X-RateLimit-Remaining: 59`.",
    fix: "Send `RateLimit` and `RateLimit-Policy`, or `X-RateLimit-Limit`, `-Remaining` and `-Reset`, with every answer.",
    spec: "https://datatracker.ietf.org/doc/draft-ietf-httpapi-ratelimit-headers/",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    require_own(survey, context)?;
    let rest = &survey.derived::<Api>().rest;
    let evidence = |probe: &Probe| Evidence::of_exchange(&probe.exchange, context);
    let seen = probes(survey).chain(&rest.missing).flat_map(|probe| {
        let headers = probe.reply().into_iter().flat_map(|reply| &reply.headers);
        headers.filter_map(move |(name, value)| {
            let value =
                value.to_str().ok().filter(|it| it.contains(|c: char| c.is_ascii_digit()))?;
            Some((!tells_remainder(&key(name.as_str()), value)?, name.as_str(), probe))
        })
    });
    // The values change from one grade to the next, so only the name is shown.
    if let Some((is_limit_alone, name, probe)) = seen.min_by_key(|(rank, name, _)| (*rank, *name)) {
        let sends = format!("{} sends `{}`", path(probe), excerpt(name, 60));
        let judgement = match is_limit_alone {
            false => Judgement::pass(sends),
            true => Judgement::partial(format!("{sends}, but not how much is left")),
        };
        return Ok(judgement.with(evidence(probe)));
    }
    let operations = rest.description().into_iter().flat_map(|it| &it.operations);
    let mut headers = operations.flat_map(|it| it.successes()).flat_map(|it| &it.headers);
    let is_declared = headers.any(|name| tells_remainder(name, "").is_some());
    let with = |wanted| probes(survey).find(|probe| probe.response == wanted);
    match (with(Response::Data), with(Response::SignIn), &rest.described) {
        (Some(probe), ..) => {
            let lacks = format!("{} sends no rate-limit header", path(probe));
            let judgement = match is_declared {
                true => Judgement::partial(format!("the description declares them, but {lacks}")),
                false => Judgement::fail(lacks),
            };
            Ok(judgement.with(evidence(probe)))
        }
        (None, Some(_), Ok(found)) if is_declared => {
            let reason = "the description declares them on answers, all of which take credentials";
            Ok(Judgement::pass(reason).with(Evidence::of(&found.resource, context)))
        }
        (None, Some(_), _) => Err(Gap::Withheld(
            "every answer takes credentials, and a refusal need not tell of limits".into(),
        )
        .into()),
        _ => Err(gap(probes(survey), "no endpoint gave an answer to read the headers of").into()),
    }
}

/// None for a header that is not about rate limits.
fn tells_remainder(key: &str, value: &str) -> Option<bool> {
    let is_one = ["ratelimit", "calllimit", "quotaremaining", "quotalimit"]
        .iter()
        .any(|it| key.contains(it));
    let is_combined =
        value.contains("r=") || value.contains("remaining=") || key.ends_with("calllimit");
    is_one.then(|| key.contains("remaining") || is_combined && !key.contains("policy"))
}
