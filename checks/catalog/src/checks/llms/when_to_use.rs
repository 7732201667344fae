use crawlsight_survey::Survey;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::linked_docs::{self, Guidance};

use crate::check::judgement::shown;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "when-to-use",
    revision: 2,
    title: "Agents are told when to use the product",
    why: "An agent that chooses among tools needs to know which tasks yours is for.",
    fails: "An English llms.txt is only a title and links, and there is no other guide.",
    passes: "llms.txt has a `## When to use` section that names the tasks.",
    fix: "Add a `## When to use` section to llms.txt or AGENTS.md, or say `Use when ...` in a skill's description. This is a heuristic over English prose, in which the titles of links do not count.",
    spec: "https://llmstxt.org/",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let (verdict, says, file, words): (fn(String) -> Judgement, _, _, _) =
        match linked_docs::guidance(&Lookup::of(survey))? {
            Guidance::WhenToUse(file, words) => {
                (Judgement::pass, "says when to use the product", file, Some(words))
            }
            Guidance::Other(file, heading) => (
                Judgement::partial,
                "instructs agents, but not on when to use the product",
                file,
                Some(heading),
            ),
            Guidance::Silent(file) => {
                (Judgement::fail, "does not say when to use the product", file, None)
            }
            Guidance::NoFile => {
                return Err(Skip::NotApplicable(
                    "there is no llms.txt, AGENTS.md or skill to read".into(),
                ));
            }
        };
    let evidence = Evidence { text: words, ..Evidence::of(file, context) };
    Ok(verdict(format!("{} {says}", shown(file.asked.path()))).with(evidence))
}
