//! `crawlsight policy try`

use crawlsight_config::{Overrides, Settings};
use crawlsight_facts::formats::robots::RobotsFile;
use serde_json::json;

use super::client::{self, Client};
use super::{print, robots};
use crate::admin::traffic::policy_trial::{AgentLoss, PolicyTrial};
use crate::grading::report::escape;
use crate::util::clock;
use crate::util::failure::{Exit, Failure};
use crate::util::runtime::block_on;

#[derive(clap::Args)]
#[group(id = "trial")]
pub struct Args {
    /// The proposed robots.txt, or "-" for standard input
    #[arg(value_name = "ROBOTS_FILE")]
    robots: String,
    /// How far back to look, such as 7d or 2026-03-01
    #[arg(long, value_name = "TIME", default_value = "30d", value_parser = clock::parse_moment)]
    since: u64,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    client: client::Args,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let offline = Settings::load(None, &Overrides { offline: true, ..Overrides::default() })?;
    let text = match robots::read(&args.robots, &offline)? {
        RobotsFile::Rules(rules) => rules.source().to_owned(),
        RobotsFile::NotRobots { what, .. } => {
            return Err(Failure::usage(format!("{} is {what}. Name a robots.txt", args.robots)));
        }
        _ => {
            return Err(Failure::usage(format!(
                "{} gives no robots.txt. Name a file",
                args.robots
            )));
        }
    };
    let body =
        json!({"site": args.client.site, "robots": text, "since": clock::rfc3339(args.since)});
    let answer =
        block_on(async { Client::new(&args.client)?.ask("policy/try", Some(&body)).await })?;
    let trial: PolicyTrial = serde_json::from_value(answer.clone()).map_err(|error| {
        Failure::unmeasured(format!(
            "cannot read the answer: {error}. Use the same version as `serve`"
        ))
    })?;
    print(&match args.format {
        Format::Text => describe(&trial, args.since),
        Format::Json => escape::json(&format!("{answer:#}\n")),
    })?;
    Ok(if trial.violates_policy { Exit::Failed } else { Exit::Good })
}

fn describe(trial: &PolicyTrial, since: u64) -> String {
    if trial.agents.is_empty() {
        return "This file closes no listed page, and nothing that an agent has been served.\n"
            .into();
    }
    let mut lines =
        vec![format!("This file would close, by the traffic since {}:", clock::rfc3339(since))];
    for AgentLoss { agent, pages, allowed_pages, requests, examples, rules } in &trial.agents {
        let against = if *allowed_pages > 0 { ", against the policy" } else { "" };
        lines.push(format!(
            "  {agent}: {pages} of {} listed pages and {requests} requests{against}",
            trial.listed
        ));
        let rules: Vec<_> = rules.iter().map(String::as_str).collect();
        lines.push(format!(
            "    {}",
            escape::line(&format!("by {}, such as {}", rules.join(" and "), examples.join(" ")))
        ));
    }
    let referrals = trial.referrals.iter();
    lines.extend(
        referrals
            .map(|it| format!("  {} referred {} visits to those pages", it.assistant, it.visits)),
    );
    lines.push(match trial.violates_policy {
        true => "An agent that the policy allows would lose listed pages.".into(),
        false => "No agent that the policy allows would lose a listed page.".into(),
    });
    lines.join("\n") + "\n"
}
