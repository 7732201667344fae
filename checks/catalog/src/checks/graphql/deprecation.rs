use crawlsight_facts::page::language;
use crawlsight_facts::text::excerpt;
use crawlsight_facts::text::words::words;
use crawlsight_survey::Survey;

use crate::checks::api::policy;
use crate::checks::api::share::Share;
use crate::{Check, Context, Judged, Judgement, Run, Verdict};

pub const CHECK: Check = Check {
    id: "graphql-deprecation",
    revision: 2,
    title: "The schema says how it changes, and what replaces each deprecated field",
    why: "An agent needs to know which field to use in place of one that is going away.",
    fails: "No field is deprecated, and the schema's descriptions state no policy for it.",
    passes: r#"`name: String @deprecated(reason: "Use fullName instead.")`"#,
    fix: "Mark old fields `@deprecated` with a reason that names the successor or the date, and say in the query type's description how long they stay. Reading these is a heuristic.",
    spec: "https://spec.graphql.org/October2021/#sec--deprecated",
    draft: false,
    run: Run::Site(judge),
};

/// Of the descriptions, to tell their language.
const MAX_SAMPLED: usize = 50;

fn judge(survey: &Survey, context: &Context) -> Judged {
    let (schema, evidence) = super::schema(survey, context)?;
    let (mut share, mut is_marked) = (Share::default(), false);
    let fields = || schema.types().flat_map(|of| of.fields.iter().map(move |it| (of, it)));
    let arguments = fields()
        .flat_map(|(of, field)| field.arguments.iter().map(move |it| (of, Some(field), it)));
    for (of, owner, field) in fields().map(|(of, it)| (of, None, it)).chain(arguments) {
        let says_so = || {
            let opens =
                |text: &str| text.get(..10).is_some_and(|it| it.eq_ignore_ascii_case("deprecated"));
            let text = field.description.trim_start_matches(['*', '[', '(', '@']);
            opens(text) && (words(text).len() == 1 || policy::guides_away(text))
        };
        let fault = match &field.deprecated {
            Some(reason) if policy::guides_away(reason) || reason.contains('`') => None,
            Some(_) => Some("names no successor or date"),
            None if says_so() => Some("is deprecated in prose, without the directive"),
            None => continue,
        };
        is_marked |= field.deprecated.is_some();
        share.add(fault.map(|fault| match owner {
            Some(owner) => format!("{}.{}({}:) {fault}", of.name, owner.name, field.name),
            None => format!("{}.{} {fault}", of.name, field.name),
        }));
    }
    let in_english = || {
        let texts = fields().flat_map(|(_, it)| it.deprecated.iter().chain([&it.description]));
        let texts = [&schema.description].into_iter().chain(texts).filter(|it| !it.is_empty());
        let texts: Vec<_> = texts.take(MAX_SAMPLED).map(|it| excerpt(it, 500)).collect();
        language::require_english(&texts.join(" "), "what a deprecation says")
    };
    if share.total > 0 {
        let mut judgement = share.judge("deprecations that say what follows", [0.0, 0.8], evidence);
        if judgement.verdict < Verdict::Pass {
            in_english()?;
        }
        if is_marked {
            judgement.verdict = judgement.verdict.max(Verdict::Partial);
        }
        return Ok(judgement);
    }
    let root = schema.get(&schema.query).map(|root| &root.description);
    let stated = root.into_iter().chain([&schema.description]).find_map(|it| policy::stated(it));
    let judgement = match stated {
        Some(sentence) => {
            Judgement::pass(format!("the schema states a policy (\"{}\")", excerpt(sentence, 120)))
        }
        None => {
            in_english()?;
            Judgement::fail("nothing is deprecated, and the schema states no policy for it")
        }
    };
    Ok(judgement.with(evidence))
}
