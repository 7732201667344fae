use crawlsight_survey::Survey;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::linked_docs::{self, AgentView};

use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "agent-mode",
    revision: 1,
    title: "The home page has a view for agents",
    why: "An agent gets the site's offer and its endpoints without the marketing page.",
    fails: "`/` is served, and `/?mode=agent` answers 500.",
    passes: "`/?mode=agent` gives Markdown that says what the site offers.",
    fix: "Answer `/?mode=agent` with Markdown or JSON that says what the site offers and where its APIs are. An HTML view is known by a heuristic: it speaks to agents, mostly in other words than the page's.",
    spec: "https://agentrail.co/docs",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let (resource, view) = linked_docs::agent_view(&Lookup::of(survey))?;
    let judgement = match view {
        AgentView::Ignored => {
            return Err(Skip::NotApplicable("the home page takes no notice of ?mode=agent".into()));
        }
        AgentView::Own(format) => {
            Judgement::pass(format!("?mode=agent gives a view of its own, in {format}"))
        }
        AgentView::Broken(how) => Judgement::fail(format!("with ?mode=agent the home page {how}")),
    };
    Ok(judgement.with(Evidence::of(resource, context)))
}
