use crawlsight_facts::text::excerpt;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::capability::Capability;
use crawlsight_survey::topics::api::{Api, Probe, Response};
use serde_json::Value;

use super::reachable::{gap, path, probes};
use super::share::Share;
use crate::check::applicability::require;
use crate::{Check, Context, Evidence, Judged, Run, Verdict};

pub const CHECK: Check = Check {
    id: "api-json-errors",
    revision: 2,
    title: "The API's errors come as JSON",
    why: "An agent's code parses JSON, and learns nothing from an HTML error page.",
    fails: "The API answers its errors, such as a missing path, with an HTML page.",
    passes: r#"A missing path gets 404 and `{"error": "no such route"}` as `application/json`."#,
    fix: "Answer a missing path and a missing credential with their status and a JSON body that says what is wrong, such as `application/problem+json`.",
    spec: "https://www.rfc-editor.org/rfc/rfc9457",
    draft: false,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    require(Capability::Api, survey, context)?;
    let api = survey.derived::<Api>();
    // Where no endpoint is there, a missing path is not the API's either.
    let is_dead = |probe: &Probe| matches!(probe.response, Response::Dead(_));
    let is_gone = !api.rest.probes.is_empty() && api.rest.probes.iter().all(is_dead);
    let provoked = || api.rest.missing.iter().filter(|_| !is_gone).chain(&api.graphql.mistake);
    let is_error = |probe: &&Probe| {
        let is_judged = !matches!(probe.response, Response::Unknown(_));
        is_judged && probe.reply().is_some_and(|reply| (400..=500).contains(&reply.status))
    };
    let answers_wrongly = |probe: &&Probe| {
        let has_errors = || probe.json().is_some_and(|json| json.get("errors").is_some());
        probe.reply().is_some_and(|it| it.is_success() && (probe.is_page() || has_errors()))
    };
    let errors = probes(survey).filter(is_error);
    let errors = errors.chain(provoked().filter(|it| is_error(it) || answers_wrongly(it)));
    let mut errors: Vec<_> = errors.map(|probe| (probe, fault(probe))).collect();
    errors.sort_by_key(|(_, fault)| fault.is_none());
    let Some((first, _)) = errors.first() else {
        return Err(gap(probes(survey).chain(provoked()), "no request met an error").into());
    };
    let mut share = Share::default();
    for (probe, fault) in &errors {
        let status = probe.exchange.answer.status().unwrap_or_default();
        share.add(
            fault.as_ref().map(|what| format!("{} answers {status} with {what}", path(probe))),
        );
    }
    let evidence = Evidence::of_exchange(&first.exchange, context);
    let mut judgement = share.judge("errors that are JSON", [0.0, 1.0], evidence);
    if errors.iter().any(|(probe, _)| probe.json().is_some_and(|json| says_something(&json))) {
        judgement.verdict = judgement.verdict.max(Verdict::Partial);
    }
    Ok(judgement)
}

fn fault(probe: &Probe) -> Option<String> {
    let reply = probe.reply()?;
    let media_type = excerpt(&reply.media_type(), 60);
    match probe.json() {
        Some(json) if !says_something(&json) => Some("JSON that says nothing".into()),
        Some(_) if media_type.contains("json") => None,
        Some(_) => Some("JSON under another media type".into()),
        None if probe.is_page() => Some("an HTML page".into()),
        None if reply.captured_text().trim().is_empty() => Some("no body".into()),
        None => Some("a body that is not JSON".into()),
    }
}

fn says_something(json: &Value) -> bool {
    json.as_object().is_some_and(|object| !object.is_empty()) || json[0].is_object()
}
