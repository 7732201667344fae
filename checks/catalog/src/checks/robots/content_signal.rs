use crawlsight_config::{Agent, Purpose, Stance};
use crawlsight_facts::formats::robots::{Robots, RobotsFile};
use crawlsight_facts::http::scope::path_of;
use crawlsight_survey::Survey;

use crate::check::judgement::shown;
use crate::check::rollup::worst;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "content-signal",
    revision: 1,
    title: "Content-Signal says what the owner intends",
    why: "Agents that honour the line will not use your pages in ways that it rules out, even if you meant to allow them.",
    fails: r#"The policy has `search = "allow"`, and robots.txt has `Content-Signal: search=no`."#,
    passes: "With that policy, robots.txt has `Content-Signal: search=yes`.",
    fix: "Correct the Content-Signal line, which a CDN's managed robots.txt may have added. If the line is right, change `policy`.",
    spec: "https://contentsignals.org/",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let rules = match &survey.robots.file {
        RobotsFile::NotRobots { status: 200, .. } => None,
        file => super::rules_of(file)?,
    };
    let Some((rules, first)) = rules.and_then(|rules| Some((rules, rules.first_signal()?))) else {
        return Err(Skip::NotApplicable("robots.txt has no Content-Signal".into()));
    };
    let evidence = Evidence::of_file(&survey.robots.url, survey, context);
    let visited = survey.pages.iter().filter(|page| survey.own(&page.url).is_some());
    let paths: Vec<&str> = (context.key_paths.iter().map(String::as_str))
        .chain(visited.map(|page| path_of(&page.url)))
        .collect();
    let mut found: Vec<(Purpose, Judgement, Evidence)> = Vec::new();
    for agent in agents(rules, context) {
        let Some((judgement, evidence)) =
            paths.iter().find_map(|path| contradiction(rules, agent, path, &evidence, context))
        else {
            continue;
        };
        // One wrong word is one fault, however many agents read it.
        let is_known = |(purpose, _, known): &(Purpose, _, Evidence)| {
            *purpose == agent.purpose && known.line == evidence.line
        };
        if !found.iter().any(is_known) {
            found.push((agent.purpose, judgement, evidence));
        }
    }
    if found.is_empty() {
        let pass =
            Judgement::pass(format!("Content-Signal ({first}) contradicts no declared policy"));
        return Ok(pass.with(Evidence { line: Some(first.line), ..evidence }));
    }
    worst(found.into_iter().map(|(_, judgement, evidence)| Ok(judgement.with(evidence))), "signals")
}

/// The judged agents, and of each purpose one that stands for all who read the `*` group.
fn agents<'a>(rules: &Robots, context: &Context<'a>) -> Vec<&'a Agent> {
    let intent = context.intent;
    let is_unnamed = |agent: &Agent| {
        !rules.names(&agent.token)
            && agent.robots_fallback.is_none()
            && intent.policy.named_agents().all(|named| named != agent.token)
    };
    let unnamed = Purpose::ALL.iter().filter_map(|purpose| {
        intent.registry.agents().iter().find(|agent| agent.purpose == *purpose && is_unnamed(agent))
    });
    super::judged_agents(&intent).chain(unnamed).map(|agent| &**agent).collect()
}

/// With no declared stance the signal is itself the owner's word, and contradicts nothing.
fn contradiction(
    rules: &Robots,
    agent: &Agent,
    path: &str,
    file: &Evidence,
    context: &Context,
) -> Option<(Judgement, Evidence)> {
    let stance = context.intent.policy.declared(agent, path)?.stance;
    let fallback = agent.robots_fallback.as_deref().filter(|_| !rules.names(&agent.token));
    let signal = rules.content_signal(fallback.unwrap_or(&agent.token), path)?;
    let (key, permits) = match agent.purpose {
        Purpose::Training => ("ai-train", signal.ai_train?),
        Purpose::Search => ("search", signal.search?),
        Purpose::User => ("ai-input", signal.ai_input?),
    };
    let (word, verb) = match (stance, permits) {
        (Stance::Allow, false) => ("no", "allows"),
        (Stance::Deny, true) => ("yes", "denies"),
        _ => return None,
    };
    let (token, path) = (&agent.token, shown(path));
    let reason =
        format!("Content-Signal tells {token} {key}={word} for {path}, which the policy {verb}");
    let evidence = Evidence {
        agent: Some(token.clone()),
        rule: Some(format!("Content-Signal: {signal}")),
        line: Some(signal.line),
        ..file.clone()
    };
    Some((Judgement::fail(reason), evidence))
}
