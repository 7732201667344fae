use crawlsight_facts::outcome::file::Problem;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::capability::Capability;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::linked_docs;

use crate::check::applicability::require;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "pricing-md",
    revision: 1,
    title: "Prices have a Markdown copy",
    why: "An agent that compares offers reads a Markdown list more reliably than a styled table.",
    fails: "The site sells plans, and `/pricing.md` answers 404.",
    passes: r#"`/pricing.md` says "Team: $20 a month"."#,
    fix: "Publish /pricing.md with each plan or product, its price and its currency.",
    spec: "https://llmstxt.org/",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    require(Capability::Sells, survey, context)?;
    let (resource, states_prices) = linked_docs::pricing_md(&Lookup::of(survey))?;
    let judgement = match states_prices {
        Ok(true) => Judgement::pass("/pricing.md states prices"),
        Ok(false) => Judgement::partial("/pricing.md has no amount with a currency"),
        Err(Problem::Unknown(gap)) => return Err(gap.into()),
        Err(why) => Judgement::fail(format!("there is no /pricing.md to read: {why}")),
    };
    Ok(judgement.with(Evidence::of(resource, context)))
}
