use crawlsight_survey::Survey;

use crate::checks::wording::counted;
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "llms-txt-optional",
    revision: 1,
    title: "An Optional section of llms.txt comes last and holds the lesser links",
    why: "An agent that is short of room skips the Optional section.",
    fails: "Every link is under `## Optional`.",
    passes: "The main links are under `## Docs`, and a last `## Optional` has the changelog.",
    fix: "Name the section exactly `## Optional`, put it last, and keep the links that matter in sections above it.",
    spec: "https://llmstxt.org/",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let (file, evidence) = super::read(survey, context)?;

    let is_optional = |name: &String| name.eq_ignore_ascii_case("optional");
    let Some(nth) = file.sections.iter().position(is_optional) else {
        return Ok(
            Judgement::pass("llms.txt has no Optional section, and needs none").with(evidence)
        );
    };
    let inside = file.links.iter().filter(|link| link.section == Some(nth)).count();
    let judgement = if inside == 0 {
        Judgement::fail("the Optional section of llms.txt holds no link")
    } else if inside == file.links.len() {
        Judgement::fail("every link of llms.txt is in the Optional section, which may be skipped")
    } else if file.links.iter().any(|link| link.section > Some(nth)) {
        Judgement::partial("other links follow the Optional section of llms.txt")
    } else {
        Judgement::pass(format!("llms.txt ends with {}", counted(inside, "optional link")))
    };
    Ok(judgement.with(evidence))
}
