use crawlsight_facts::formats::openapi::description::{Kind, Operation};
use crawlsight_facts::text::words::words;
use crawlsight_survey::Survey;

use super::DescriptionReview;
use super::idempotency::only_reads;
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "rest-batch",
    revision: 1,
    title: "The API can act on many items in one call",
    why: "One call for each item makes an agent slow, and runs it into rate limits.",
    fails: "Every operation that writes takes one item.",
    passes: "`POST /orders/batch` takes a list of orders.",
    fix: "Add an operation, such as `POST /orders/batch`, whose body is a list of items. Telling one by its name and its body is a heuristic.",
    spec: "https://google.aip.dev/233",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let review = DescriptionReview::of(survey, context)?;
    let writes = || review.operations().filter(|it| it.is_write());
    if let Some(batch) = writes().find(|it| takes_many(it)) {
        return review.conclude(Judgement::pass(format!("{} takes many items", batch.name())));
    }
    for operation in writes().filter(|it| is_named(it)) {
        let shape = operation.body.as_ref().map(|body| &body.shape);
        let unresolved =
            operation.unresolved.as_ref().or(shape.and_then(|it| it.unresolved.as_ref()));
        if !review.hides(unresolved) && shape.is_some_and(|shape| shape.kind == Kind::Untyped) {
            let reason =
                format!("{} is named as a batch, but does not describe its body", operation.name());
            return review.conclude(Judgement::partial(reason));
        }
    }
    match writes().any(|it| !only_reads(it)) {
        true => review.lacks("no operation takes many items at once"),
        false => Err(review.nothing("the API has no operation that changes anything")),
    }
}

fn is_named(operation: &Operation) -> bool {
    let names = [operation.path.as_str(), operation.id.as_deref().unwrap_or_default()];
    names.into_iter().flat_map(words).any(|word| is_batch_word(&word))
}

pub fn is_batch_word(word: &str) -> bool {
    matches!(word, "batch" | "batches" | "bulk" | "many" | "multi" | "multiple" | "mass")
}

/// An order's list of lines is no batch, and nor is a brewery's `POST /batches`.
fn takes_many(operation: &Operation) -> bool {
    let takes_ids = operation.parameters.iter().any(|it| it.key == "ids");
    let Some(body) = &operation.body else { return takes_ids };
    let is_stream = |it: &String| {
        ["ndjson", "jsonl", "csv", "multipart/mixed"].iter().any(|name| it.contains(name))
    };
    let mut lists = body.shape.own().filter(|it| it.kind == Kind::Array);
    let holds_items = lists.any(|it| it.item != Kind::Scalar || it.name.ends_with("ids"));
    let is_list = body.shape.kind == Kind::Array;
    is_list && body.shape.item == Kind::Object
        || is_named(operation)
            && (is_list
                || holds_items
                || body.shape.has(&["inputfileid"])
                || body.media_types.iter().any(is_stream))
}
