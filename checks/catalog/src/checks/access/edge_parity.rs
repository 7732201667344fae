use crawlsight_config::Stance;
use crawlsight_facts::formats::robots::{Robots, RobotsFile};
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::parity::trial::Access;
use crawlsight_facts::{Gap, Trial};
use crawlsight_survey::crawl::survey::Located;

use super::agent_access;
use crate::check::judgement::shown;
use crate::checks::robots::{judged_agents, rules_of};
use crate::{
    Check, Context, Departure, Evidence, Judged, Judgement, Run, Skip, Verdict, robots_verdict,
};

pub const CHECK: Check = Check {
    id: "edge-parity",
    revision: 1,
    title: "The public URL treats agents as the origin does",
    why: "A CDN can refuse agents or rewrite robots.txt before a request reaches your server, so your own logs never show it.",
    fails: "The origin's robots.txt allows OAI-SearchBot, and the CDN's copy gives it `Disallow: /`.",
    passes: "The public robots.txt gives each agent the same verdicts as the origin's.",
    fix: "Turn off the CDN's managed robots.txt or AI-bot rule, or purge its copy of robots.txt. If you mean it, say so under `[site.policy]` in the settings.",
    spec: "https://www.rfc-editor.org/rfc/rfc9309",
    draft: false,
    run: Run::Live("only `serve` with a `public_url` can compare the edge with the origin"),
};

/// Where the public robots.txt gives a key path another verdict than the origin's.
pub fn robots_departures(
    public: &Located<RobotsFile>,
    context: &Context,
) -> Result<Vec<Departure>, Gap> {
    if let RobotsFile::Absent { status } = public.file
        && !matches!(status, 404 | 410)
    {
        return Err(Gap::Withheld(format!("the public robots.txt answers {status} to crawlsight")));
    }
    let none = Robots::default();
    let at_edge = rules_of(&public.file)?.unwrap_or(&none);
    let at_origin = rules_of(context.intent.current)?.unwrap_or(&none);
    let mut departures = Vec::new();
    for agent in judged_agents(&context.intent) {
        for path in context.key_paths {
            let (edge, origin) =
                (robots_verdict(at_edge, agent, path), robots_verdict(at_origin, agent, path));
            // An edge that carries out a declared policy in the origin's place is doing its job.
            let is_meant =
                match context.intent.policy.declared(agent, path).map(|declared| declared.stance) {
                    Some(Stance::Ignore) => true,
                    Some(stance) => edge.allowed == (stance == Stance::Allow),
                    None => false,
                };
            if edge.allowed == origin.allowed || is_meant {
                continue;
            }
            let (verb, other) =
                if edge.allowed { ("allows", "disallows") } else { ("disallows", "allows") };
            let by = edge.rule.as_ref().map(|rule| rule.cited());
            let reason = format!(
                "the public robots.txt {verb} {} for {}{}, and the origin's {other} it",
                shown(path),
                agent.token,
                by.unwrap_or_default()
            );
            let evidence =
                Evidence { agent: Some(agent.token.clone()), ..Evidence::at(&public.url, context) };
            let judgement = Judgement::fail(reason).with(evidence.by_rule(edge.rule.as_ref()));
            departures.push(Departure {
                agent: agent.token.clone(),
                path: path.clone(),
                judgement,
            });
        }
    }
    Ok(departures)
}

/// Judges a trial at the public URL, for an agent that the origin has just admitted.
pub fn judge_access(public: &Trial, context: &Context) -> Judged {
    let path = shown(path_of(&public.url));
    if let Access::RefusedToAll(_) = &public.access {
        return Err(Skip::Unmeasured(Gap::Withheld(format!(
            "the edge refuses {path} to a browser too"
        ))));
    }
    let judgement = agent_access::judge(public, context)?;
    let (Verdict::Fail, Some(refusal)) = (judgement.verdict, public.agent.refusal()) else {
        return Ok(judgement);
    };
    let reason = format!(
        "the public URL gives {} {refusal} for {path}, and the origin serves it. The edge may only be refusing impostors",
        public.token
    );
    Ok(Judgement { reason, suspected: true, ..judgement })
}
