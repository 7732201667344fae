use crawlsight_facts::page::entities::{Entity, Syntax};
use crawlsight_survey::Survey;

use crate::check::judgement::shown;
use crate::checks::commerce_util::{CommerceSite, missing};
use crate::{Check, Context, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "organization-details",
    revision: 1,
    title: "The organization's JSON-LD has a name, URL, logo and description",
    why: "An agent uses these fields to name, link to and describe you correctly.",
    fails: "The `Organization` in the JSON-LD has only a `name`.",
    passes: "It has `name`, `url`, `logo` and `description`.",
    fix: "Give the Organization its `name`, `url`, `logo` and `description`.",
    spec: "https://schema.org/Organization",
    draft: false,
    run: Run::Site(judge),
};

const FIELDS: [&str; 4] = ["name", "url", "logo", "description"];

/// Measures `fields`, from 0 to 4.
fn judge(survey: &Survey, context: &Context) -> Judged {
    let site = CommerceSite::of(survey, context)?;
    let lacking = |it: Entity| missing(FIELDS.map(|field| (field, it.has(field))));
    let described =
        site.organizations().into_iter().filter(|(_, it)| it.syntax() == Syntax::JsonLd);
    let Some((seen, lacking)) =
        described.map(|(seen, it)| (seen, lacking(it))).min_by_key(|(_, it)| it.len())
    else {
        site.read_all(|path| path == "/")?;
        return Err(Skip::NotApplicable("no page describes the organization in JSON-LD".into()));
    };
    let subject = format!("the organization on {}", shown(seen.path()));
    let lacks = format!("{subject} lacks {}", lacking.join(", "));
    let judgement = match lacking.len() {
        0 => Judgement::pass(format!("{subject} has {}", FIELDS.join(", "))),
        1 | 2 => Judgement::partial(lacks),
        _ => Judgement::fail(lacks),
    };
    Ok(judgement
        .measuring("fields", (FIELDS.len() - lacking.len()) as f64)
        .with(site.evidence(seen)))
}
