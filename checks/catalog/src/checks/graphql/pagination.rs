use crawlsight_facts::formats::graphql::{Field, Kind, Schema, Type};
use crawlsight_facts::text::words::key;
use crawlsight_survey::Survey;

use super::{arguments, field, fields};
use crate::checks::api::paging::{self, Paging};
use crate::{Check, Context, Judged, Run, Skip};

pub const CHECK: Check = Check {
    id: "graphql-pagination",
    revision: 1,
    title: "The schema's lists page in one way",
    why: "An agent that cannot page through a list sees only its start, or more than it can hold.",
    fails: "The only list is `orders: [Order!]!`, with no argument.",
    passes: "`orders(first:, after:)` returns a connection whose `pageInfo` has `endCursor`.",
    fix: "Return every long list as a connection: take `first` and `after`, and give `pageInfo` with `hasNextPage` and `endCursor`. Telling a list by its shape and names is a heuristic.",
    spec: "https://relay.dev/graphql/connections.htm",
    draft: true,
    run: Run::Site(judge),
};

const ROWS: [&str; 7] = ["edges", "nodes", "items", "results", "data", "records", "entries"];
const WRAPPERS: [&str; 6] = ["input", "pagination", "paging", "page", "options", "args"];

fn judge(survey: &Survey, context: &Context) -> Judged {
    let (schema, evidence) = super::schema(survey, context)?;
    let is_root = |of: &Type, root: &Option<String>| root.as_ref() == Some(&of.name);
    let objects = schema.types().filter(|it| it.kind == Kind::Object);
    let objects =
        objects.filter(|it| !is_root(it, &schema.mutation) && !is_root(it, &schema.subscription));
    let mut lists = Vec::new();
    for of in objects {
        let is_query = of.name == schema.query;
        // Within an object, a list that takes no argument is most often a short one.
        let current = of.fields.iter().filter(|it| it.deprecated.is_none());
        for list in current.filter(|it| is_query || !it.arguments.is_empty()) {
            match paging(schema, list) {
                Some(Paging::Lacking(_)) if !is_query && list.is_list => {}
                paging => lists.extend(paging.map(|it| (format!("{}.{}", of.name, list.name), it))),
            }
        }
    }
    if lists.is_empty() {
        return Err(Skip::NotApplicable("no query gives a list".into()));
    }
    Ok(paging::judge(&lists, evidence))
}

/// None for a field that is no list, or whose length the caller sets by naming its items.
fn paging(schema: &Schema, list: &Field) -> Option<Paging> {
    let result = schema.get(&list.of).filter(|it| !matches!(it.kind, Kind::Scalar | Kind::Enum))?;
    let has_rows =
        field(result, &ROWS).is_some_and(|it| it.is_list) || field(result, &["pageinfo"]).is_some();
    let is_envelope = has_rows && field(result, &["id"]).is_none();
    if !(list.is_list || is_envelope) {
        return None;
    }
    let keys: Vec<_> = arguments(schema, list, &WRAPPERS).iter().map(|it| key(&it.name)).collect();
    let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
    let within = fields(result).filter(|it| matches!(key(&it.name).as_str(), "pageinfo" | "edges"));
    let within = within.take(2).filter_map(|it| schema.get(&it.of)).flat_map(fields);
    let mut names = fields(result).chain(within).map(|it| key(&it.name));
    // After a plain list, the cursor is the last item's id.
    let gives_next =
        names.any(|it| it != "pageinfo" && paging::leads_on(&it) || list.is_list && it == "id");
    let paging = Paging::of(&keys, gives_next);
    (matches!(paging, Paging::By(_)) || !keys.contains(&"ids")).then_some(paging)
}
