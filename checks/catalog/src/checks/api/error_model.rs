use std::collections::BTreeMap;

use crawlsight_facts::formats::openapi::description::{Kind, Operation, Payload, Response};
use crawlsight_survey::Survey;

use super::DescriptionReview;
use super::share::Share;
use crate::{Check, Context, Judged, Judgement, Run, Verdict};

pub const CHECK: Check = Check {
    id: "rest-error-model",
    revision: 1,
    title: "The description gives errors one typed format",
    why: "An agent can recover from an error only if it can tell which error it got.",
    fails: "No operation declares a 4xx or 5xx response.",
    passes: "Every operation declares its errors as `application/problem+json`.",
    fix: "Declare the 4xx and 5xx responses, all with one schema that has a code for programs and a message, such as that of RFC 9457.",
    spec: "https://www.rfc-editor.org/rfc/rfc9457",
    draft: false,
    run: Run::Site(judge),
};

#[rustfmt::skip]
const CODES: [&str; 11] = [
    "code", "errorcode", "type", "errortype", "status", "statuscode", "reason", "kind", "errorid", "name", "slug",
];
#[rustfmt::skip]
const MESSAGES: [&str; 9] = [
    "message", "errormessage", "detail", "details", "title", "description", "errordescription", "msg", "error",
];
const PROBLEM: &str = "RFC 9457";

fn judge(survey: &Survey, context: &Context) -> Judged {
    let review = DescriptionReview::of(survey, context)?;
    let mut errors: Vec<(&Operation, &Response)> = Vec::new();
    for operation in review.operations().filter(|it| it.method != "head") {
        for response in operation.errors() {
            let unresolved = response.body.as_ref().and_then(|it| it.shape.unresolved.as_ref());
            if !review.hides(unresolved.filter(|it| !it.is_fault())) {
                errors.push((operation, response));
            }
        }
    }
    let has_stock = errors.iter().any(|(_, response)| is_stock(response));
    errors.retain(|(_, response)| !is_stock(response));
    if errors.is_empty() {
        return review.lacks(match has_stock {
            true => "the only error declared is the framework's own for failed validation",
            false => "no operation declares an error",
        });
    }
    let formats: Vec<_> = errors.iter().map(|(_, it)| it.body.as_ref().and_then(format)).collect();
    let mut counts: BTreeMap<&[&str], (usize, usize)> = BTreeMap::new();
    for (nth, fields) in formats.iter().enumerate() {
        fields.iter().for_each(|fields| counts.entry(fields).or_insert((0, nth)).0 += 1);
    }
    // The commonest, and of equals the smallest, which the others may extend.
    let usual =
        counts.iter().max_by_key(|(fields, (count, _))| (*count, usize::MAX - fields.len()));
    let mut share = Share::default();
    for ((operation, response), fields) in errors.iter().zip(&formats) {
        let fault = match (fields, usual) {
            (Some(fields), Some((usual, _))) if usual.iter().all(|it| fields.contains(it)) => None,
            (Some(_), _) => Some("has another format".to_owned()),
            (None, _) => {
                Some(match response.body.as_ref().and_then(|it| it.shape.unresolved.as_ref()) {
                    Some(why) => format!("has {why}"),
                    None => "has no schema of an object".into(),
                })
            }
        };
        share.add(fault.map(|it| format!("{} of {} {it}", response.status, operation.name())));
    }
    let mut judgement =
        share.judge("declared errors that share one format", [0.4, 0.8], review.evidence());
    let body = usual.and_then(|(_, (_, nth))| errors.get(*nth)?.1.body.as_ref());
    if body.is_some_and(|body| !is_typed(body)) {
        cap(&mut judgement, "The format lacks a code for programs, or a message");
    }
    let declaring = review.operations().filter(|it| it.errors().any(|it| !is_stock(it))).count();
    let fallible = review.operations().filter(|it| can_fail(it)).count();
    if declaring * 2 < fallible {
        cap(&mut judgement, "Most operations declare no error");
    }
    review.conclude(judgement)
}

fn cap(judgement: &mut Judgement, why: &str) {
    judgement.verdict = judgement.verdict.min(Verdict::Partial);
    judgement.reason += &format!(". {why}");
}

fn can_fail(operation: &Operation) -> bool {
    operation.is_write()
        || operation.is_secured
        || operation.parameters.iter().any(|it| it.is_required)
}

/// FastAPI declares this for every operation with an input, whatever the API's own errors are.
fn is_stock(response: &Response) -> bool {
    response.body.as_ref().is_some_and(|it| it.shape.name.as_deref() == Some("HTTPValidationError"))
}

fn is_problem(body: &Payload) -> bool {
    body.media_types.iter().any(|it| it.starts_with("application/problem+"))
}

/// The names of its fields, which two schemas of one format share whatever they are called.
fn format(body: &Payload) -> Option<Vec<&str>> {
    let is_list = body.shape.kind == Kind::Array;
    let fields = body.shape.properties.iter().filter(|it| it.is_nested == is_list);
    let mut fields: Vec<&str> = fields.map(|it| it.name.as_str()).collect();
    fields.sort_unstable();
    fields.dedup();
    match is_problem(body) || fields.contains(&"type") && fields.contains(&"title") {
        true => Some(vec![PROBLEM]),
        false => Some(fields).filter(|fields| !fields.is_empty()),
    }
}

fn is_typed(body: &Payload) -> bool {
    let scalars = || body.shape.properties.iter().filter(|it| it.kind == Kind::Scalar);
    let messages = scalars().filter(|it| MESSAGES.contains(&it.name.as_str()));
    // In OAuth's format `error` is the code, beside `error_description`.
    let has_both = body.shape.has(&["error"])
        && scalars().any(|it| it.name == "error")
        && messages.clone().count() > 1;
    is_problem(body) || has_both || messages.count() > 0 && body.shape.has(&CODES)
}
