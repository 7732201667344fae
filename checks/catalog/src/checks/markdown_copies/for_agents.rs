use crawlsight_facts::BodyKind;
use crawlsight_facts::page::markdown::Document;
use crawlsight_survey::Survey;

use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "markdown-for-agents",
    revision: 1,
    title: "AI agents get the home page as Markdown without asking for it",
    why: "Several agents never ask for Markdown, and so get the costly HTML unless the site knows them.",
    fails: "Every agent that does not ask for Markdown gets the home page as HTML.",
    passes: "GPTBot, ClaudeBot and the other agents get it as `text/markdown`.",
    fix: "Give known AI agents the Markdown of the same content, with `Vary: User-Agent`. Several send `Accept: */*`, and so never negotiate.",
    spec: "https://vercel.com/kb/guide/agent-readability-spec",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let page = survey.home()?;
    let trials: Vec<_> = page.trials.iter().filter(|it| !it.persona.names_markdown()).collect();
    let served: Vec<_> =
        trials.iter().filter_map(|it| Some((*it, it.agent.served().ok()?))).collect();
    let Some((first, _)) = served.first() else {
        page.answer.served()?;
        trials.first().map(|trial| trial.agent.served()).transpose()?;
        return Err(Skip::NotApplicable(
            "the policy allows none of the agents whose names crawlsight fetches under".into(),
        ));
    };
    let given = served
        .iter()
        .filter(|(_, it)| it.kind() == BodyKind::Markdown && Document::read(it).is_ok());
    let given: Vec<_> = given.map(|(trial, _)| *trial).collect();
    let reason = format!(
        "{} of the {} agents tried get the home page as Markdown",
        given.len(),
        served.len()
    );
    let judgement = match given.len() {
        0 => Judgement::fail(reason),
        count if 2 * count < served.len() => Judgement::partial(reason),
        _ => Judgement::pass(reason),
    };
    Ok(judgement.with(Evidence::of_trial(given.first().unwrap_or(first), context)))
}
