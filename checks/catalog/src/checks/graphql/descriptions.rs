use crawlsight_facts::formats::graphql::Kind;
use crawlsight_facts::text::words::key;
use crawlsight_survey::Survey;

use crate::checks::api::share::Share;
use crate::{Check, Context, Judged, Run};

pub const CHECK: Check = Check {
    id: "graphql-descriptions",
    revision: 1,
    title: "The schema describes its types and fields",
    why: "The descriptions are all that an agent has to tell what a field means.",
    fails: "No type or field has a description.",
    passes: r#"Each has one such as "The total in cents, including tax"."#,
    fix: "Give each type and field a description that says more than its name.",
    spec: "https://spec.graphql.org/October2021/#sec-Descriptions",
    draft: false,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let (schema, evidence) = super::schema(survey, context)?;
    let says_more = |text: &str, name: &str| {
        let text = key(text);
        !["", "todo", "tbd", "description"].contains(&text.as_str())
            && text.strip_prefix("the").unwrap_or(&text) != key(name)
            && text != key(name)
    };
    let mut share = Share::default();
    for of in schema.types().filter(|of| of.kind != Kind::Scalar) {
        let is_root = of.name == schema.query
            || [&schema.mutation, &schema.subscription].contains(&&Some(of.name.clone()));
        if !is_root {
            share.add((!says_more(&of.description, &of.name)).then(|| format!("not {}", of.name)));
        }
        for field in of.fields.iter().filter(|it| of.kind != Kind::Enum && it.deprecated.is_none())
        {
            let is_bare = !says_more(&field.description, &field.name);
            share.add(is_bare.then(|| format!("not {}.{}", of.name, field.name)));
        }
    }
    Ok(share.judge("types and fields that are described", [0.4, 0.8], evidence))
}
