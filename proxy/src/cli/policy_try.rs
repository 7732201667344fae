//! `crawlsight policy try`

use std::net::SocketAddr;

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
    /// How to print the result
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

/// `admin` is the listener of the settings that were named.
pub fn run(args: &Args, admin: Option<SocketAddr>) -> Result<Exit, Failure> {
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
    let answer = block_on(async {
        Client::new(&args.client.clone().or_at(admin))?.ask("policy/try", Some(&body)).await
    })?;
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
    let mut lines = vec![match trial.agents.is_empty() {
        true => {
            "This file closes no listed page, and no path that an agent has been served.".into()
        }
        false => format!("This file would close, by the traffic since {}:", clock::rfc3339(since)),
    }];
    let is_alike = |one: &AgentLoss, other: &AgentLoss| {
        let figures = |it: &AgentLoss| (it.pages, it.allowed_pages, it.requests);
        one.requests == 0 && figures(one) == figures(other) && one.rules == other.rules
    };
    for alike in trial.agents.chunk_by(is_alike) {
        let names: Vec<_> = alike.iter().map(|loss| &*loss.agent).collect();
        let AgentLoss { pages, allowed_pages, requests, examples, rules, .. } = &alike[0];
        let against = if *allowed_pages > 0 { ", against the policy" } else { "" };
        lines.push(format!(
            "  {}: {pages} of {} listed pages and {}{against}",
            names.join(", "),
            trial.listed,
            counted(*requests, "request"),
        ));
        let rules: Vec<_> = rules.iter().map(String::as_str).collect();
        let cause = format!("by {}, such as {}", rules.join(" and "), examples.join(" "));
        lines.push(format!("    {}", escape::line(&cause)));
    }
    lines.extend(trial.referrals.iter().map(|it| {
        format!("  {} referred {} to those pages", it.assistant, counted(it.visits, "visit"))
    }));
    lines.extend(trial.unmeasured.iter().map(|rule| {
        format!(
            "Unmeasured: the requests that \"{}\" closes, since query strings are not stored.",
            escape::line(rule)
        )
    }));
    if !trial.agents.is_empty() {
        lines.push(match trial.violates_policy {
            true => "An agent that the policy allows would lose listed pages.".into(),
            false => "No agent that the policy allows would lose a listed page.".into(),
        });
    }
    lines.join("\n") + "\n"
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
