use crawlsight_facts::formats::openapi::description::Operation;
use crawlsight_facts::text::words::{has_word, words};
use crawlsight_survey::Survey;

use super::DescriptionReview;
use super::share::Share;
use crate::{Check, Context, Judged, Run};

pub const CHECK: Check = Check {
    id: "api-idempotency",
    revision: 1,
    title: "Writes take an idempotency key, so that a retry does no harm",
    why: "Agents retry after a timeout, and without a key the retry can order or charge twice.",
    fails: "The only POST, `/orders`, takes no idempotency key.",
    passes: "`POST /orders` declares the header `Idempotency-Key`.",
    fix: "Accept an `Idempotency-Key` header on each POST that changes something, and declare it as a parameter in the description.",
    spec: "https://datatracker.ietf.org/doc/draft-ietf-httpapi-idempotency-key-header/",
    draft: true,
    run: Run::Site(judge),
};

/// `X-Request-Id` is not among them: it traces a request, and does not deduplicate it.
#[rustfmt::skip]
const KEYS: [&str; 7] = [
    "idempotencykey", "idempotencytoken", "idempotencyid", "idempotencekey", "repeatabilityrequestid",
    "paypalrequestid", "clienttoken",
];
#[rustfmt::skip]
const READS: [&str; 13] = [
    "search", "query", "lookup", "validate", "preview", "estimate", "count", "graphql", "token", "login",
    "logout", "introspect", "mcp",
];

fn judge(survey: &Survey, context: &Context) -> Judged {
    let review = DescriptionReview::of(survey, context)?;
    let mut share = Share::default();
    // PUT and DELETE are safe to repeat as they are, and so is nearly every PATCH.
    for operation in review.operations().filter(|it| it.method == "post" && !only_reads(it)) {
        if takes_key(operation) {
            share.add(None);
        } else if !review.hides(operation.unresolved.as_ref()) {
            share.add(Some(format!("{} takes none", operation.name())));
        }
    }
    if share.total == 0 {
        return Err(review.nothing("the API has no POST that changes anything"));
    }
    review.conclude(share.judge(
        "POSTs that take an idempotency key",
        [0.0, 0.8],
        review.evidence(),
    ))
}

fn takes_key(operation: &Operation) -> bool {
    let is_key = |name: &str| KEYS.iter().any(|key| name.ends_with(key));
    let mut fields = operation.body.iter().flat_map(|body| body.shape.own());
    operation.parameters.iter().any(|it| it.place != "path" && is_key(&it.key))
        || fields.any(|field| field.name.starts_with("idempoten") && is_key(&field.name))
}

/// Many a POST is a read with a long question.
pub(super) fn only_reads(operation: &Operation) -> bool {
    let last = operation.path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let verb = words(operation.id.as_deref().unwrap_or_default()).into_iter().next();
    !last.ends_with('}') && has_word(last, &READS)
        || verb.is_some_and(|verb| ["get", "list", "search", "find"].contains(&verb.as_str()))
}
