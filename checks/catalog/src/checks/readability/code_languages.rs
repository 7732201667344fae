use crawlsight_survey::crawl::survey::Visit;

use crate::check::judgement::shown;
use crate::checks::metadata::html;
use crate::checks::wording::counted;
use crate::{Check, Context, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "code-languages",
    revision: 3,
    title: "Code blocks name their language",
    why: "An agent that copies code needs to know which language it is in.",
    fails: "Every block is a bare `<pre><code>`.",
    passes: r#"Every block is like `<pre><code class="language-python">`."#,
    fix: "Mark each block as <pre><code class=\"language-NAME\">.",
    spec: "https://html.spec.whatwg.org/multipage/text-level-semantics.html#the-code-element",
    draft: false,
    run: Run::Page(judge),
};

fn judge(visit: &Visit, _: &Context) -> Judged {
    let blocks = &html(visit)?.code_blocks;
    if blocks.is_empty() {
        return Err(Skip::NotApplicable("there is no code block".into()));
    }
    let has = format!("{} has {}", shown(&visit.path), counted(blocks.len(), "code block"));
    let unnamed = blocks.iter().filter(|block| block.language.is_none()).count();
    let unclassed = blocks.iter().filter(|block| !block.by_class).count();
    Ok(match (unnamed, unclassed) {
        (_, 0) => Judgement::pass(format!("{has}, each with a language class")),
        (0, _) => Judgement::partial(format!(
            "{has}, {unclassed} with the language in a data attribute or a wrapper, not in a class"
        )),
        _ if unnamed < blocks.len() => {
            Judgement::partial(format!("{has}, {unnamed} with no language"))
        }
        _ => Judgement::fail(format!("{has}, and none names its language")),
    })
}
