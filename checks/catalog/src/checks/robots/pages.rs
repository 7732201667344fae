use crawlsight_facts::http::scope::path_of;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::survey::Visit;

use super::{judged_agents, rules_in_force};
use crate::check::judgement::shown;
use crate::check::rollup::worst_departure;
use crate::{
    Check, Context, Departure, EVERYONE, Evidence, Judged, Judgement, Run, robots_verdict,
};

pub const CHECK: Check = Check {
    id: "robots-pages",
    revision: 1,
    title: "robots.txt leaves the other graded pages open to the agents that the policy allows",
    fix: "Correct the line in robots.txt. If the pages are meant to be closed, take them out of the sitemap, or say so under `policy.paths`.",
    spec: "https://www.rfc-editor.org/rfc/rfc9309",
    draft: false,
    run: Run::Site(judge),
};

/// The key pages are `robots-policy`'s.
fn judge(survey: &Survey, context: &Context) -> Judged {
    let rules = rules_in_force(survey)?;
    let evidence = Evidence::of_file(&survey.robots.url, survey, context);
    let departure = |page: &Visit| {
        let path = path_of(&page.url);
        let mut wanted = judged_agents(&context.intent).filter(|it| context.intent.wants(it, path));
        let (agent, verdict) = wanted.find_map(|agent| {
            Some((agent, robots_verdict(rules?, agent, path))).filter(|(_, it)| !it.allowed)
        })?;
        let reason = format!("robots.txt disallows {} for {}", shown(path), agent.token);
        let judgement =
            Judgement::fail(reason).with(evidence.clone().by_rule(verdict.rule.as_ref()));
        Some(Departure { agent: EVERYONE.into(), path: page.path.clone(), judgement })
    };
    let is_judged = |page: &&Visit| {
        !page.is_key && page.answer.served().is_ok() && survey.own(&page.url).is_some()
    };
    let departures: Vec<_> = survey.pages.iter().filter(is_judged).filter_map(departure).collect();
    if departures.is_empty() {
        return Ok(
            Judgement::pass("robots.txt closes no graded page to an allowed agent").with(evidence)
        );
    }
    worst_departure(departures)
}
