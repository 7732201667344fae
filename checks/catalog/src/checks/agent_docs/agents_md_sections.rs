use crawlsight_facts::Gap;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::well_known::Found;
use crawlsight_survey::topics::linked_docs;

use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "agents-md-sections",
    revision: 2,
    title: "AGENTS.md covers installation, configuration and usage",
    why: "A coding agent needs to find how to install, configure and call the product.",
    fails: r#"An English AGENTS.md has only the headings "About" and "Licence"."#,
    passes: r#"AGENTS.md has the headings "Installation" and "Usage"."#,
    fix: "Give AGENTS.md headings for at least two of Installation, Configuration and Usage.",
    spec: "https://vercel.com/kb/guide/agent-readability-spec",
    draft: true,
    run: Run::Site(judge),
};

/// Each topic, and how the words of a heading about it start.
const TOPICS: [(&str, &[&str]); 3] = [
    (
        "installation",
        &["install", "setup", "set up", "getting started", "quickstart", "quick start"],
    ),
    ("configuration", &["config", "settings", "options"]),
    ("usage", &["usage", "example", "how to use", "using"]),
];

fn judge(survey: &Survey, context: &Context) -> Judged {
    let Found { resource, file } = super::agent_guide(survey)?;
    let file = file.map_err(|_| Skip::NotApplicable("there is no AGENTS.md to read".into()))?;
    let spaced = |text: &str| {
        format!(" {}", text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), " "))
    };
    let headings: Vec<String> = file.headings.iter().map(|heading| spaced(&heading.text)).collect();
    let is_headed = |start: &&str| {
        let start = spaced(start);
        headings.iter().any(|heading| heading.contains(&start))
    };
    let covered: Vec<&str> = TOPICS
        .iter()
        .filter(|(_, starts)| starts.iter().any(is_headed))
        .map(|(topic, _)| *topic)
        .collect();
    if covered.len() < 2 {
        linked_docs::require_english(resource, "the names of these sections")?;
    }
    let path = resource.asked.path();
    let judgement = match covered[..] {
        [_, _, ..] => Judgement::pass(format!("{path} has headings for {}", covered.join(", "))),
        _ if !file.is_whole => return Err(Gap::Cut.into()),
        [one] => Judgement::partial(format!("{path} has a heading for {one} alone")),
        [] => Judgement::fail(format!(
            "{path} has no heading for installation, configuration or usage"
        )),
    };
    Ok(judgement.with(Evidence::of(resource, context)))
}
