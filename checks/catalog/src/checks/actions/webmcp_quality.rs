use crawlsight_facts::Gap;
use crawlsight_facts::page::commerce::{Control, Tool};
use crawlsight_facts::text::language::Vocabulary;
use crawlsight_survey::Survey;

use super::tools::{READS, Tools, WRITES};
use crate::checks::commerce_util::{CommerceSite, missing, overall};
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "webmcp-quality",
    revision: 2,
    title: "Tools have clear names, descriptions and parameters",
    why: "An agent chooses a tool, and fills it in, from its name and descriptions alone.",
    fails: r#"A tool is named `form1`, and described as "Form"."#,
    passes: r#"`search_inventory` is described as "Finds cars in stock by make and price", and its fields have names and labels."#,
    fix: "Name each tool as a verb and its object (search_inventory), say in a sentence what it does, and give each field a name and a label or toolparamdescription.",
    spec: "https://webmachinelearning.github.io/webmcp/",
    draft: true,
    run: Run::Site(judge),
};

const MIN_DESCRIPTION_CHARS: usize = 20;

fn judge(survey: &Survey, context: &Context) -> Judged {
    let site = CommerceSite::of(survey, context)?;
    let tools = Tools::of(&site);
    let all = tools.all();
    if all.is_empty() {
        return tools.none();
    }
    let knows_verbs = site.knows(Vocabulary::English, "the names of tools").is_ok();
    let judged = all.iter().filter(|found| found.tool.name().is_some()).map(|found| {
        let (name, lacking) = (found.name(), lacking(found.tool, knows_verbs));
        let reason = format!("{name} lacks {}", lacking.join(" and "));
        let judgement = match lacking.len() {
            0 => Judgement::pass(format!("{name} is well named and described")),
            1 => Judgement::partial(reason),
            _ => Judgement::fail(reason),
        };
        judgement.with(found.evidence.clone())
    });
    let unnamed = || Gap::Withheld("a script names its tools only when it runs".into()).into();
    overall(judged.collect(), "tools").ok_or_else(unnamed)
}

/// In a language whose verbs are not known, any name of two words may be a verb and its object.
fn lacking(tool: Tool, knows_verbs: bool) -> Vec<&'static str> {
    let (name, words) = (tool.name().unwrap_or_default(), tool.words());
    let is_legal =
        name.len() <= 128 && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
    // One word may come first as a namespace, as in `shop.search_products`.
    let before_object =
        words.iter().take(words.len().saturating_sub(1)).take(1 + usize::from(name.contains('.')));
    let has_verb = before_object
        .into_iter()
        .any(|word| READS.split(' ').chain(WRITES.split(' ')).any(|verb| verb == word));
    let is_explained =
        |it: &Control| it.name.is_some() && (it.description.is_some() || it.label.is_some());
    missing([
        ("a verb_object name", is_legal && (has_verb || !knows_verbs && words.len() > 1)),
        (
            "a description of 20 characters",
            tool.description().is_some_and(|it| it.chars().count() >= MIN_DESCRIPTION_CHARS),
        ),
        (
            "named and described parameters",
            !matches!(tool, Tool::Form(form) if !form.controls.iter().all(is_explained)),
        ),
    ])
}
