use crawlsight_facts::formats::graphql::{Field, Kind, Schema, Type};
use crawlsight_facts::text::words::{has_word, words};
use crawlsight_survey::Survey;

use super::{field, fields, members, mutations};
use crate::checks::api::share::Share;
use crate::{Check, Context, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "graphql-error-model",
    revision: 1,
    title: "Mutations return their errors as types",
    why: "An agent can handle a typed error, where it can only guess at a message.",
    fails: "The only mutation is `createOrder: Order`.",
    passes: "`createOrder` returns a union of `Order` and `OutOfStockError`.",
    fix: "Return a union of the result and its errors, or a payload whose `errors` have a `code` and a `message`. Telling an error by its names and fields is a heuristic.",
    spec: "https://graphql.org/learn/error-handling/",
    draft: true,
    run: Run::Site(judge),
};

const ERRORS: [&str; 7] =
    ["error", "errors", "problem", "problems", "failure", "fault", "exception"];

fn judge(survey: &Survey, context: &Context) -> Judged {
    let (schema, evidence) = super::schema(survey, context)?;
    let mut share = Share::default();
    for mutation in mutations(schema) {
        share.add(fault(schema, mutation).map(|fault| format!("{} {fault}", mutation.name)));
    }
    if share.total > 0 {
        return Ok(share.judge("mutations with typed errors", [0.0, 0.6], evidence));
    }
    match schema.queries().iter().find(|query| fault(schema, query).is_none()) {
        Some(query) => {
            Ok(Judgement::pass(format!("{} returns typed errors", query.name)).with(evidence))
        }
        None => Err(Skip::NotApplicable("the schema has no mutation".into())),
    }
}

fn fault(schema: &Schema, operation: &Field) -> Option<&'static str> {
    let results = members(schema, &operation.of);
    if results.len() > 1 && results.iter().any(|it| is_error(it)) {
        return None;
    }
    let ends_in_error =
        |it: &&Field| words(&it.name).last().is_some_and(|last| ERRORS.contains(&last.as_str()));
    let mut carriers =
        results.iter().flat_map(|it| fields(it)).filter(ends_in_error).take(4).peekable();
    let is_typed = |carrier: &Field| {
        let errors = members(schema, &carrier.of);
        errors.len() > 1 || errors.iter().any(|it| is_told_apart(it))
    };
    match carriers.peek().is_some() {
        false => Some("returns no error type"),
        true if carriers.any(is_typed) => None,
        true => Some("returns errors as mere text"),
    }
}

/// As a member of a union, an error is told apart by its type.
fn is_error(member: &Type) -> bool {
    let is_named =
        |name: &String| words(name).last().is_some_and(|it| ERRORS.contains(&it.as_str()));
    let is_refusal = has_word(
        &member.name,
        &["not", "invalid", "unauthorized", "forbidden", "denied", "already"],
    );
    is_named(&member.name)
        || member.related.iter().any(is_named)
        || is_refusal && field(member, &["message"]).is_some()
}

fn is_told_apart(error: &Type) -> bool {
    matches!(error.kind, Kind::Enum | Kind::Interface)
        || field(error, &["code", "errorcode", "type", "kind", "reason", "field", "path"]).is_some()
}
