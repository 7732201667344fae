use crawlsight_config::{Agent, Obeys, Stance};
use crawlsight_facts::Gap;
use crawlsight_facts::formats::robots::Robots;
use crawlsight_facts::http::scope::path_of;
use url::Url;

use crate::check::judgement::shown;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip, robots_verdict};

pub const CHECK: Check = Check {
    id: "robots-obeyed",
    revision: 1,
    title: "Agents that claim to obey robots.txt do",
    why: "It shows whether your rules really keep out an agent that promises to follow them.",
    fails: "robots.txt has long disallowed `/private/`, and a verified GPTBot fetches `/private/a`.",
    passes: "GPTBot fetches only paths that robots.txt allows it.",
    fix: "Report it to the agent's operator, or enforce the rule at the firewall.",
    spec: "https://www.rfc-editor.org/rfc/rfc9309",
    draft: false,
    run: Run::Live("it takes real traffic from an agent that claims to obey robots.txt"),
};

/// Judges one fetch. `in_force` is every file that the agent may be going by, the newest first.
pub fn judge(agent: &Agent, url: &Url, in_force: &[&Robots], context: &Context) -> Judged {
    let (token, path) = (&agent.token, path_of(url));
    if agent.obeys != Obeys::Yes {
        return Err(Skip::NotApplicable(format!("{token} does not claim to obey robots.txt")));
    }
    if context
        .intent
        .policy
        .declared(agent, path)
        .is_some_and(|declared| declared.stance == Stance::Ignore)
    {
        return Err(Skip::NotApplicable(format!("the policy ignores {token}")));
    }
    let newest = in_force.first().ok_or(Gap::NotFetched("robots.txt has not been read".into()))?;
    if in_force.iter().any(|robots| robots_verdict(robots, agent, path).allowed) {
        return Ok(Judgement::pass(format!("robots.txt allows {} for {token}", shown(path))));
    }
    let rule = robots_verdict(newest, agent, path).rule;
    let by = rule.as_ref().map(|rule| rule.cited()).unwrap_or_default();
    let robots_url = url.join("/robots.txt").unwrap_or_else(|_| url.clone());
    let evidence = Evidence {
        url: url.to_string(),
        agent: Some(token.clone()),
        ..Evidence::at(&robots_url, context).by_rule(rule.as_ref())
    };
    Ok(Judgement::fail(format!("{token} fetched {}, which robots.txt disallows{by}", shown(path)))
        .with(evidence))
}
