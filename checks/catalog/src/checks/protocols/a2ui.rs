use crawlsight_survey::Survey;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::protocols;

use super::verdicts::sound;
use crate::check::judgement::shown;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "a2ui",
    revision: 1,
    title: "Generative interfaces are offered in A2UI",
    why: "A client can draw your interface in the conversation only if it is valid A2UI.",
    fails: "An MCP resource of the type `application/a2ui+json` holds no A2UI message.",
    passes: "That resource holds A2UI messages.",
    fix: "Declare the extension https://a2ui.org/a2a-extension/a2ui/ with its version in the A2A card, or offer layouts as MCP resources of the type application/a2ui+json.",
    spec: "https://a2ui.org/",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let declared = sound("A2UI declaration", protocols::a2ui(&Lookup::of(survey)), survey, context);
    let layout = survey.mcp_servers().iter().find_map(|server| {
        server
            .resources()
            .iter()
            .filter(|entry| entry.is_a2ui())
            .find_map(|entry| server.reading(&entry.uri))
    });
    let Some(layout) = layout.filter(|_| declared.is_err()) else { return declared };
    let subject = format!("the MCP server's A2UI layout {}", shown(&layout.uri));
    let judgement = match &layout.content {
        Ok(content) if content.is_a2ui() => {
            Judgement::pass(format!("{subject} holds A2UI messages"))
        }
        Ok(_) => Judgement::fail(format!("{subject} holds no A2UI message")),
        Err(trouble) => Judgement::fail(format!("{subject} {}", trouble.fault()?)),
    };
    Ok(judgement.with(Evidence::of_exchange(&layout.exchange, context)))
}
