use crawlsight_facts::formats::openapi::description::{Operation, Response};
use crawlsight_survey::Survey;

use super::DescriptionReview;
use super::share::Share;
use crate::{Check, Context, Judged, Run};

pub const CHECK: Check = Check {
    id: "rest-response-schemas",
    revision: 1,
    title: "The description says what each operation returns",
    why: "An agent plans its next call from the fields that it expects back.",
    fails: "Operations declare `200: {description: OK}`, with no schema.",
    passes: "Each 200 response has a schema with its properties.",
    fix: "Give every successful response a schema with its properties, or the status 204 if it has no body.",
    spec: "https://spec.openapis.org/oas/latest.html#response-object",
    draft: false,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let review = DescriptionReview::if_described(survey, context)?;
    let mut share = Share::default();
    for operation in review.operations().filter(|it| !matches!(it.method, "head" | "options")) {
        let redirects = operation.responses.iter().any(|it| it.status.starts_with('3'));
        if operation.successes().next().is_none() && !redirects {
            share.add(Some(format!("{} declares no success", operation.name())));
        }
        for response in operation.successes().filter(|it| should_have_body(operation, it)) {
            let body = response.body.as_ref();
            let fault = match body.and_then(|body| body.shape.unresolved.as_ref()) {
                Some(why) if why.is_fault() => Some(format!("has {why}")),
                remote if review.hides(remote) => continue,
                // Of a file or a stream, the media type says all that there is to say.
                _ if body.is_some_and(|it| it.shape.is_typed() || !it.is_json()) => None,
                _ if body.is_some() => Some("has a schema that says nothing".into()),
                _ => Some("has no schema".into()),
            };
            share.add(fault.map(|it| format!("{} of {} {it}", response.status, operation.name())));
        }
    }
    if share.total == 0 {
        return Err(review.nothing("no operation returns a body"));
    }
    review.conclude(share.judge("successes that have a schema", [0.5, 0.9], review.evidence()))
}

fn should_have_body(operation: &Operation, response: &Response) -> bool {
    let points_on = response.headers.iter().any(|name| name == "location");
    let may_be_empty = response.status == "202" || operation.method == "delete" || points_on;
    !matches!(response.status.as_str(), "204" | "205") && (response.body.is_some() || !may_be_empty)
}
