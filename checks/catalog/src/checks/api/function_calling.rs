use std::collections::HashMap;

use crawlsight_facts::formats::openapi::description::Operation;
use crawlsight_facts::text::excerpt;
use crawlsight_facts::text::words::key;
use crawlsight_survey::Survey;

use super::DescriptionReview;
use super::share::Share;
use crate::{Check, Context, Judged, Run};

pub const CHECK: Check = Check {
    id: "api-function-calling",
    revision: 1,
    title: "The API's operations can be turned into tools",
    why: "Agent frameworks make a tool of each operation, and need a name, a purpose and types for it.",
    fails: "No operation has an `operationId`.",
    passes: r#"Each operation is like `listOrders`, with the summary "List the customer's orders" and typed parameters."#,
    fix: "Give each operation a unique `operationId` of up to 64 letters, digits, `_` and `-`, a summary or description, and a type for every parameter and body.",
    spec: "https://spec.openapis.org/oas/latest.html#operation-object",
    draft: false,
    run: Run::Site(judge),
};

const LONGEST_NAME: usize = 64;

fn judge(survey: &Survey, context: &Context) -> Judged {
    let review = DescriptionReview::of(survey, context)?;
    let operations = || review.operations().filter(|it| !matches!(it.method, "head" | "options"));
    let mut uses: HashMap<&str, usize> = HashMap::new();
    for id in operations().filter_map(|operation| operation.id.as_deref()) {
        *uses.entry(id).or_default() += 1;
    }
    let mut share = Share::default();
    for operation in operations() {
        let unresolved = operation.unresolved.as_ref().or(operation.input.unresolved.as_ref());
        let broken = unresolved.filter(|it| it.is_fault()).map(|it| format!("has {it}"));
        let fault = broken.or_else(|| naming_fault(operation, &uses));
        if fault.is_some() || !review.hides(unresolved) {
            let fault = fault.or_else(|| input_fault(operation));
            share.add(fault.map(|fault| format!("{} {fault}", operation.name())));
        }
    }
    if share.total == 0 {
        return Err(review.nothing("there is no operation to make a tool of"));
    }
    review.conclude(share.judge("operations that make a tool", [0.5, 0.9], review.evidence()))
}

fn naming_fault(operation: &Operation, uses: &HashMap<&str, usize>) -> Option<String> {
    let Some(id) = &operation.id else { return Some("has no operationId".into()) };
    let is_name = id.bytes().all(|it| it.is_ascii_alphanumeric() || b"_-".contains(&it));
    // FastAPI makes both the summary and the id from the function's name.
    let is_made_up = id.ends_with(&format!("_{}", operation.method))
        && key(id).starts_with(&key(&operation.summary));
    let says_nothing = |text: &str| !text.contains(' ') && (text.len() < 8 || key(text) == key(id));
    Some(match () {
        () if uses.get(id.as_str()) > Some(&1) => {
            format!("shares the operationId {}", excerpt(id, 70))
        }
        () if !is_name || id.len() > LONGEST_NAME => {
            format!("has an operationId that is no tool name ({})", excerpt(id, 70))
        }
        () if says_nothing(&operation.description)
            && (is_made_up || says_nothing(&operation.summary)) =>
        {
            "does not say what it does".into()
        }
        () => return None,
    })
}

fn input_fault(operation: &Operation) -> Option<String> {
    let parameters = &operation.parameters;
    let mut templated = operation.path.split('{').skip(1).filter_map(|it| it.split('}').next());
    let is_declared =
        |name: &str| parameters.iter().any(|it| it.place == "path" && it.name == name);
    if let Some(name) = templated.find(|name| !is_declared(name)) {
        return Some(format!("does not declare the path parameter {}", excerpt(name, 60)));
    }
    if let Some(parameter) = parameters.iter().find(|parameter| !parameter.is_typed) {
        return Some(format!("gives no type for {}", parameter.name));
    }
    if operation.body.as_ref().is_some_and(|body| body.is_json() && !body.shape.is_typed()) {
        return Some("does not say what its body holds".into());
    }
    operation.input.is_recursive.then(|| "has a schema that holds itself, in a $ref cycle".into())
}
