use crawlsight_facts::page::commerce::Tool;
use crawlsight_survey::Survey;

use super::tools::Tools;
use crate::checks::commerce_util::CommerceSite;
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "webmcp-tools",
    revision: 2,
    title: "Pages offer WebMCP tools",
    why: "A declared tool lets an agent in a browser act directly, without guessing where to click.",
    fails: "A shop has a search form, and no form or script declares a tool.",
    passes: r#"`<form toolname="search_products" tooldescription="Searches the catalogue by keyword">`"#,
    fix: "Add toolname and tooldescription to the forms that search or send an enquiry, or call document.modelContext.registerTool.",
    spec: "https://webmachinelearning.github.io/webmcp/",
    draft: true,
    run: Run::Site(judge),
};

/// Measures `declarative` and `imperative`, the numbers of tools.
fn judge(survey: &Survey, context: &Context) -> Judged {
    let site = CommerceSite::of(survey, context)?;
    let tools = Tools::of(&site);
    let all = tools.all();
    let declared = all.iter().filter(|found| matches!(found.tool, Tool::Form(_))).count();
    let Some(best) = all.iter().min_by_key(|found| found.retired().is_some()) else {
        return tools.none();
    };
    let (name, scripted) = (best.name(), all.len() - declared);
    let guessed = all.iter().filter(|found| found.is_guess).count();
    let mut counts = format!("tools in forms: {declared}");
    if scripted > guessed {
        counts += &format!("; registered in a browser: {}", scripted - guessed);
    }
    if guessed > 0 {
        counts += &format!("; guessed from script text, which was not run: {guessed}");
        counts.extend(tools.browser_gap().map(|gap| format!(" ({gap})")));
    }
    let judgement = match best.retired() {
        Some(api) => Judgement::partial(format!(
            "a script registers {name} through {api}, which the draft has dropped"
        )),
        None => Judgement::pass(format!("{counts}; among them {name}")),
    };
    let measured = judgement
        .measuring("declarative", declared as f64)
        .measuring("imperative", scripted as f64);
    Ok(measured.with(best.evidence.clone()))
}
