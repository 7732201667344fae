use crawlsight_facts::Gap;
use crawlsight_facts::page::commerce::Tool;
use crawlsight_survey::Survey;

use super::tools::{Tools, WRITES};
use crate::checks::commerce_util::CommerceSite;
use crate::{Check, Context, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "webmcp-confirmation",
    revision: 1,
    title: "Tools that change something wait for a person",
    why: "Without a confirmation, an agent's mistake becomes a real order or message.",
    fails: r#"`<form method="post" toolname="place_order" toolautosubmit>`"#,
    passes: "The same form without `toolautosubmit`.",
    fix: "Take toolautosubmit off each form that posts, so that a person confirms what an agent filled in.",
    spec: "https://webmachinelearning.github.io/webmcp/",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let site = CommerceSite::of(survey, context)?;
    let tools = Tools::of(&site);
    let all = tools.all();
    let mut has_scripted = false;
    let judged = all.iter().filter_map(|found| {
        let name = found.name();
        let writes = found
            .tool
            .words()
            .first()
            .is_some_and(|word| WRITES.split(' ').any(|verb| verb == word));
        let judgement = match found.tool {
            Tool::Script(script) => {
                has_scripted |= writes && !script.read_only;
                return None;
            }
            Tool::Form(form) if !form.posts && !writes => return None,
            Tool::Form(form) if !form.autosubmits => {
                Judgement::pass(format!("tools that write, such as {name}, wait for a person"))
            }
            Tool::Form(form) if form.posts => {
                Judgement::fail(format!("{name} posts its form with no confirmation"))
            }
            Tool::Form(_) => Judgement::partial(format!(
                "{name} is named as a change, and submits with no confirmation"
            )),
        };
        Some(judgement.with(found.evidence.clone()))
    });
    match judged.min_by_key(|judgement| judgement.verdict) {
        Some(worst) => Ok(worst),
        None if has_scripted => {
            Err(Gap::Withheld("only running a script shows whether its tool asks first".into())
                .into())
        }
        None => Err(Skip::NotApplicable("no tool changes anything".into())),
    }
}
