use crawlsight_survey::Survey;
use crawlsight_survey::crawl::capability::Capability;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::linked_docs;

use crate::check::applicability::require;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "cli-tool",
    revision: 2,
    title: "llms.txt names the product's command-line tool",
    why: "A coding agent can often do more with a command-line tool than with raw HTTP.",
    fails: "A developer product's llms.txt names no command-line tool.",
    passes: r#"Acme's llms.txt has a link named "Acme CLI" to the tool's page."#,
    fix: "If you have one, link to it from llms.txt or give its install command there. This is a heuristic: the tool must go by the site's name, or be linked as its own.",
    spec: "https://llmstxt.org/",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let sign = require(Capability::Developers, survey, context)?;
    Ok(match linked_docs::command_line_tool(&Lookup::of(survey))? {
        Some((file, Some(words))) => Judgement::pass("llms.txt names a command-line tool")
            .with(Evidence::of(file, context).saying(&words)),
        Some((file, None)) => Judgement::fail("llms.txt names no command-line tool of the site's")
            .with(Evidence::of(file, context)),
        None => Judgement::fail("there is no llms.txt to name a command-line tool").with(sign),
    })
}
