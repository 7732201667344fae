use crawlsight_config::{Agent, Stance};
use crawlsight_facts::Gap;
use crawlsight_facts::formats::robots::{Robots, RobotsFile};
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::survey::{Located, OFTEN_IMPERSONATED};

use super::{judged_agents, rules_of};
use crate::check::judgement::shown;
use crate::check::rollup::worst_departure;
use crate::{Basis, Check, Context, Departure, Evidence, Judged, Judgement, Run, robots_verdict};

pub const CHECK: Check = Check {
    id: "robots-policy",
    revision: 1,
    title: "robots.txt says what the owner intends",
    why: "Crawlers do what robots.txt says, so a wrong line shuts out agents that you want, or lets in those that you do not.",
    fails: "The policy allows search agents, and a staging file with `Disallow: /` is deployed.",
    passes: "The policy denies only GPTBot, and robots.txt disallows only GPTBot.",
    fix: "Correct the line in robots.txt. If the file is right, declare it in `policy`, or run `crawlsight policy accept`.",
    spec: "https://www.rfc-editor.org/rfc/rfc9309",
    draft: false,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let mut robots = survey.robots.clone();
    if let RobotsFile::NotRobots { status: 200, .. } = robots.file {
        robots.file = RobotsFile::Absent { status: 200 };
    }
    let departures = departures(&robots, context)?;
    if departures.is_empty() {
        let evidence = Evidence::of_file(&robots.url, survey, context);
        return Ok(
            Judgement::pass("robots.txt agrees with the policy on every key path").with(evidence)
        );
    }
    worst_departure(departures)
}

/// Every agent and key path on which robots.txt and the policy disagree.
pub fn departures(robots: &Located<RobotsFile>, context: &Context) -> Result<Vec<Departure>, Gap> {
    let none = Robots::default();
    let rules = rules_of(&robots.file)?.unwrap_or(&none);
    let judged: Vec<_> = judged_agents(&context.intent).collect();
    let is_a_guest_list = |rules: &Robots, path: &str| {
        let is_ai = |it: &Agent| it.probe && !OFTEN_IMPERSONATED.contains(&&*it.token);
        judged.iter().any(|agent| is_ai(agent) && robots_verdict(rules, agent, path).allowed)
    };
    let mut departures = Vec::new();
    for path in context.key_paths {
        for agent in context.intent.registry.agents() {
            let verdict = robots_verdict(rules, agent, path);
            let pinned = context.intent.pinned.map(|pinned| robots_verdict(pinned, agent, path));
            let has_changed =
                pinned.as_ref().is_some_and(|pinned| pinned.allowed != verdict.allowed);
            let newly_singled_out = has_changed && verdict.named && !verdict.allowed;
            if !newly_singled_out && !judged.iter().any(|other| other.token == agent.token) {
                continue;
            }
            let wish = context.intent.wish(agent, path);
            let (token, place, basis) = (&agent.token, shown(path), wish.basis.label());
            let by = verdict.rule.as_ref().map(|rule| rule.cited());
            let by = by.unwrap_or_default();
            let judgement = match (wish.stance, verdict.allowed) {
                // A list of welcome agents that has always lacked this one is incomplete, not broken.
                (Stance::Allow, false)
                    if wish.basis == Basis::Default
                        && pinned.is_some()
                        && !has_changed
                        && !verdict.named
                        && is_a_guest_list(rules, path) =>
                {
                    Judgement::partial(format!(
                        "robots.txt allows only named agents on {place}, and {token} is not among them{by}"
                    ))
                }
                (Stance::Allow, false) => Judgement::fail(format!(
                    "robots.txt disallows {place} for {token}{by}, which the {basis} policy allows"
                ))
                .shutting_out(!robots_verdict(rules, agent, "/").allowed),
                (Stance::Deny, true) => {
                    let reason = format!(
                        "robots.txt allows {place} for {token}{by}, which the {basis} policy denies"
                    );
                    // A list that lacks one crawler of its kind is incomplete, not broken.
                    let disallowed_alike = |other: &Agent| {
                        other.purpose == agent.purpose
                            && !robots_verdict(rules, other, path).allowed
                    };
                    let is_an_omission = !has_changed
                        && wish.basis != Basis::Named
                        && judged.iter().any(|other| disallowed_alike(other));
                    if is_an_omission {
                        Judgement::partial(reason)
                    } else {
                        Judgement::fail(reason)
                    }
                }
                _ => continue,
            };
            let evidence =
                Evidence { agent: Some(token.clone()), ..Evidence::at(&robots.url, context) };
            let judgement = judgement.with(evidence.by_rule(verdict.rule.as_ref()));
            departures.push(Departure { agent: token.clone(), path: path.clone(), judgement });
        }
    }
    Ok(departures)
}
