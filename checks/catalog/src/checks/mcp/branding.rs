use crawlsight_facts::outcome::file::Problem;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::capability::Capability;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::protocols;

use crate::check::applicability::require;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "mcp-card-branding",
    revision: 1,
    title: "The MCP server card has a display name, an icon and a description",
    why: "Directories and clients show these when a person chooses a server.",
    fails: "The site has an MCP server, and no server card.",
    passes: "The card has a `title`, a `description` and an icon that loads.",
    fix: "Give the server card a `title`, a `description`, and `icons` with the `src` of an image.",
    spec: "https://github.com/modelcontextprotocol/experimental-ext-server-card",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let sign = require(Capability::McpServer, survey, context)?;
    let lookup = Lookup::of(survey);
    let card = match protocols::mcp_card(&lookup) {
        Ok(card) => card,
        Err(Problem::Unknown(gap)) => return Err(gap.into()),
        Err(_) => {
            return Ok(Judgement::fail("the server has no card for a directory to show").with(sign));
        }
    };
    let branding = protocols::branding(&lookup, &card);
    let dead_icon = branding.icon.as_ref().and_then(|ping| ping.liveness.trouble());
    let lacks = [
        branding.display_name.is_none().then(|| "no display name".to_owned()),
        branding.description.is_none().then(|| "no description".to_owned()),
        dead_icon
            .map(|how| format!("an icon whose address {how}"))
            .or((!branding.has_icon).then(|| "no icon".to_owned())),
    ];
    let lacks: Vec<_> = lacks.into_iter().flatten().collect();
    let reason = format!("the server card has {}", lacks.join(" and "));
    let judgement = match lacks.len() {
        0 => Judgement::pass("the server card has a display name, an icon and a description"),
        1 | 2 => Judgement::partial(reason),
        _ => Judgement::fail(reason),
    };
    Ok(judgement.with(Evidence::of(card.resource, context)))
}
