use crawlsight_facts::formats::openapi::description::Input;
use crawlsight_survey::Survey;

use super::DescriptionReview;
use super::share::Share;
use crate::{Check, Context, Judged, Run};

pub const CHECK: Check = Check {
    id: "api-schema-complexity",
    revision: 1,
    title: "The API's inputs are simple enough for a model to fill in",
    why: "Models make more mistakes as an input gets deeper, wider or recursive.",
    fails: "Most request bodies nest eight levels deep, or have a `$ref` to nothing.",
    passes: "Each request body is a flat object of a dozen fields.",
    fix: "Keep each request within 5 levels, 100 fields and 10 alternatives, with no schema that holds itself, and make every `$ref` resolve.",
    spec: "https://spec.openapis.org/oas/latest.html#schema-object",
    draft: false,
    run: Run::Site(judge),
};

const MOST_LEVELS: usize = 5;
const MOST_FIELDS: usize = 100;
const MOST_ALTERNATIVES: usize = 10;

fn judge(survey: &Survey, context: &Context) -> Judged {
    let review = DescriptionReview::of(survey, context)?;
    let mut share = Share::default();
    for operation in review.operations() {
        let input = &operation.input;
        let unresolved = operation.unresolved.as_ref().or(input.unresolved.as_ref());
        let broken = unresolved.filter(|it| it.is_fault()).map(|it| format!("has {it}"));
        match broken.or_else(|| excess(input)) {
            Some(fault) => share.add(Some(format!("{} {fault}", operation.name()))),
            None if review.hides(unresolved) || input.fields == 0 => {}
            None => share.add(None),
        }
    }
    if share.total == 0 {
        return Err(review.nothing("no operation describes any input"));
    }
    review.conclude(share.judge("inputs that are simple to fill in", [0.5, 0.9], review.evidence()))
}

fn excess(input: &Input) -> Option<String> {
    Some(match input {
        Input { is_recursive: true, .. } => {
            "has a schema that holds itself, in a $ref cycle".into()
        }
        _ if input.depth > MOST_LEVELS => format!("nests more than {MOST_LEVELS} levels deep"),
        _ if input.fields > MOST_FIELDS => format!("has more than {MOST_FIELDS} fields"),
        _ if input.alternatives > MOST_ALTERNATIVES => {
            format!("has a choice of more than {MOST_ALTERNATIVES} schemas")
        }
        _ => return None,
    })
}
