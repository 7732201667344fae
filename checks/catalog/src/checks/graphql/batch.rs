use crawlsight_facts::formats::graphql::{Field, Kind, Schema};
use crawlsight_facts::text::words::{key, words};
use crawlsight_survey::Survey;

use super::{arguments, field, fields, members, mutations};
use crate::checks::api::batch::is_batch_word;
use crate::{Check, Context, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "graphql-batch",
    revision: 1,
    title: "A mutation can act on many items at once",
    why: "One mutation for each item makes an agent slow, and runs it into rate limits.",
    fails: "The only mutation is `deleteOrder(id: ID!)`.",
    passes: "There is also `deleteOrders(ids: [ID!]!)`.",
    fix: "Add a mutation that takes a list of inputs or ids, and returns a result for each. Telling one by its arguments and names is a heuristic.",
    spec: "https://graphql.org/learn/mutations/",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let (schema, evidence) = super::schema(survey, context)?;
    if mutations(schema).next().is_none() {
        return Err(Skip::NotApplicable("the schema has no mutation".into()));
    }
    let judgement = match mutations(schema).find(|mutation| takes_many(schema, mutation)) {
        Some(mutation) => Judgement::pass(format!("{} takes many items", mutation.name)),
        None => Judgement::fail("no mutation takes many items at once"),
    };
    Ok(judgement.with(evidence))
}

/// One order with a list of lines is no batch: the mutation must also be named for many, or give many.
fn takes_many(schema: &Schema, mutation: &Field) -> bool {
    let holds_items = |it: &&Field| {
        let is_input = schema.get(&it.of).is_some_and(|it| it.kind == Kind::Input);
        it.is_list && (is_input || it.of == "ID" || key(&it.name).ends_with("ids"))
    };
    let arguments = arguments(schema, mutation, &["input", "data"]);
    let Some(list) = arguments.into_iter().find(holds_items) else { return false };
    let names = words(&mutation.name);
    let is_plural =
        |word: &String| word.ends_with('s') && !word.ends_with("ss") && !word.ends_with("us");
    let results = members(schema, &mutation.of);
    let mut carried =
        results.iter().filter(|it| field(it, &["id"]).is_none()).flat_map(|it| fields(it));
    names.iter().any(|word| is_batch_word(word))
        || names.iter().any(is_plural)
        || key(&list.name) == "ids"
        || mutation.is_list
        || carried.any(|it| it.is_list && !key(&it.name).ends_with("errors"))
}
