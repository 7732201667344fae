use std::collections::HashSet;

use crawlsight_facts::formats::openapi::description::{Kind, Operation, Parameter, Shape};
use crawlsight_facts::text::words::{key, words};
use crawlsight_survey::Survey;

use super::DescriptionReview;
use super::paging::{self, Paging};
use crate::{Check, Context, Judged, Run};

pub const CHECK: Check = Check {
    id: "rest-pagination",
    revision: 1,
    title: "The API's lists page in one way",
    why: "An agent that cannot page through a list sees only its start, or more than it can hold.",
    fails: "`GET /orders` and `GET /users` return lists, and take no paging parameter.",
    passes: "Both take `cursor` and `limit`, and return `next_cursor`.",
    fix: "Give every list the same paging parameters, such as `cursor` and `limit`, and return the next cursor. Telling a list by its schema and names is a heuristic.",
    spec: "https://google.aip.dev/158",
    draft: true,
    run: Run::Site(judge),
};

const ROWS: [&str; 10] = [
    "data", "items", "results", "records", "entries", "value", "values", "content", "hits", "rows",
];

fn judge(survey: &Survey, context: &Context) -> Judged {
    let review = DescriptionReview::if_described(survey, context)?;
    let members =
        review.operations().filter_map(|it| it.path.trim_end_matches('/').rsplit_once("/{"));
    let collections: HashSet<&str> = members.map(|(collection, _)| collection).collect();
    let mut lists = Vec::new();
    for operation in review.operations().filter(|it| it.method == "get") {
        let query = operation.parameters.iter().filter(|it| it.place == "query");
        let keys: Vec<String> = query.flat_map(keys_of).collect();
        let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
        let is_untyped = !operation.results().any(|it| it.kind != Kind::Untyped);
        let unresolved = operation.results().find_map(|shape| shape.unresolved.as_ref());
        let paging = Paging::of(&keys, gives_next(operation) || unresolved.is_some());
        let is_list = operation.results().any(|shape| holds_rows(shape, operation))
            || matches!(paging, Paging::By(_))
                && !is_member(operation)
                && (is_untyped || operation.results().any(has_array))
            || is_untyped && sounds_like_list(operation, &collections);
        let is_hidden =
            || matches!(paging, Paging::Lacking(_)) && review.hides(operation.unresolved.as_ref());
        if is_list && !is_hidden() {
            lists.push((operation.name(), paging));
        } else if !is_list && !is_member(operation) {
            review.hides(unresolved);
        }
    }
    if lists.is_empty() {
        return Err(review.nothing("no operation gives a list"));
    }
    review.conclude(paging::judge(&lists, review.evidence()))
}

/// Its own key, and those that it groups, as `pageable` and `pagination[page]` do.
fn keys_of(parameter: &Parameter) -> impl Iterator<Item = String> {
    let is_group = |name: &str| name.starts_with("pag") || ["filter", "options"].contains(&name);
    let grouped = parameter.name.split_once(['[', '.']).filter(|(group, _)| is_group(&key(group)));
    let own = std::iter::once(parameter.key.clone());
    own.chain(grouped.map(|(_, member)| key(member))).chain(parameter.members.iter().cloned())
}

fn is_member(operation: &Operation) -> bool {
    operation.path.trim_end_matches('/').ends_with('}')
}

fn has_array(shape: &Shape) -> bool {
    shape.properties.iter().any(|it| it.kind == Kind::Array)
}

/// An order has a list of items too, but it also has an id.
fn holds_rows(shape: &Shape, operation: &Operation) -> bool {
    let last = key(operation.path.trim_end_matches('/').rsplit('/').next().unwrap_or_default());
    let mut arrays = shape.own().filter(|it| it.kind == Kind::Array && it.item != Kind::Scalar);
    let is_envelope = !is_member(operation) && !shape.own().any(|it| it.name == "id");
    shape.kind == Kind::Array && shape.item != Kind::Scalar
        || is_envelope && arrays.any(|it| ROWS.contains(&it.name.as_str()) || it.name == last)
}

fn sounds_like_list(operation: &Operation, collections: &HashSet<&str>) -> bool {
    let names = [operation.id.as_deref().unwrap_or_default(), &operation.summary];
    collections.contains(operation.path.trim_end_matches('/'))
        || names.iter().any(|name| words(name).first().is_some_and(|verb| verb == "list"))
}

fn gives_next(operation: &Operation) -> bool {
    let mut headers = operation.successes().flat_map(|response| &response.headers);
    let mut fields = operation.results().flat_map(|shape| &shape.properties);
    headers.any(|name| name == "link" || name.contains("next") || paging::leads_on(name))
        || fields.any(|field| paging::leads_on(&field.name))
}
