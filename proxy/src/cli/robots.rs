//! `crawlsight robots`

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use crawlsight_catalog::robots_token;
use crawlsight_config::{Overrides, Settings};
use crawlsight_facts::formats::robots::{Robots, RobotsFile};
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::text::excerpt;
use crawlsight_gather::crawl::files;
use crawlsight_gather::{Fetcher, FixedRate, Route};
use url::Url;

use super::{say, target};
use crate::grading;
use crate::util::failure::{Exit, Failure};
use crate::util::runtime::block_on;

/// Far more than any crawler reads.
const MAX_FILE: u64 = 4 * 1024 * 1024;

#[derive(clap::Args)]
pub struct Args {
    /// A robots.txt file, "-" for standard input, or a site's URL
    #[arg(value_name = "FILE_OR_URL")]
    robots: String,
    /// The agent's robots token, such as GPTBot
    #[arg(long, value_name = "TOKEN")]
    agent: String,
    /// What the agent wants to fetch
    #[arg(value_name = "PATH_OR_URL")]
    path: String,
    /// Follow no redirect to another host
    #[arg(long)]
    offline: bool,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let settings =
        Settings::load(None, &Overrides { offline: args.offline, ..Overrides::default() })?;
    let path = path_in(&args.path);
    let (rules, note) = match read(&args.robots, &settings)? {
        RobotsFile::Rules(rules) => (rules, None),
        RobotsFile::Absent { status } => {
            (Arc::default(), Some(format!("robots.txt answers {status}, so there are no rules")))
        }
        RobotsFile::NotRobots { what, .. } => {
            (Arc::default(), Some(format!("it is {what}, in which crawlers find no rules")))
        }
        RobotsFile::ServerError { status } => {
            say(format!(
                "disallowed because robots.txt answers {status}, which crawlers take as a ban on the whole site"
            ));
            return Ok(Exit::Failed);
        }
        RobotsFile::Unknown(gap) => {
            return Err(Failure::unmeasured(format!(
                "cannot read robots.txt: {gap}. Check the URL"
            )));
        }
    };
    let token = token_in(&args.agent, &rules, &path, &settings);
    let verdict = rules.verdict(&token, &path);
    let group = if verdict.named { excerpt(&token, 100) } else { "*".to_owned() };
    let why = match (&verdict.rule, note) {
        (Some(rule), _) => {
            format!("by line {}, in the group for {group}: {}", rule.line, rule.text)
        }
        (None, Some(note)) => format!("because {note}"),
        (None, None) => "because no rule forbids it".to_owned(),
    };
    say(format!("{} {why}", if verdict.allowed { "allowed" } else { "disallowed" }));
    if let Some(signal) = rules.content_signal(&token, &path) {
        say(format!("Content-Signal on line {}: {signal}", signal.line));
    }
    Ok(if verdict.allowed { Exit::Good } else { Exit::Failed })
}

/// Reads a robots.txt from a file, standard input or a site.
pub fn read(source: &str, settings: &Settings) -> Result<RobotsFile, Failure> {
    if source.contains("://") {
        return block_on(fetch(target::parse(source)?, settings));
    }
    let mut bytes = Vec::new();
    let read = match source {
        "-" => std::io::stdin().take(MAX_FILE).read_to_end(&mut bytes),
        path => {
            std::fs::File::open(path).and_then(|file| file.take(MAX_FILE).read_to_end(&mut bytes))
        }
    };
    read.map_err(|error| {
        Failure::usage(format!(
            "cannot read {source}: {error}. Name a file, or a URL that starts with https://"
        ))
    })?;
    Ok(RobotsFile::from_bytes(&bytes))
}

async fn fetch(url: Url, settings: &Settings) -> Result<RobotsFile, Failure> {
    let pace = Arc::new(FixedRate::new(None, Duration::from_secs(120)));
    let fetcher =
        Fetcher::new(Route::direct(&url, false), &grading::options(settings, None), pace)?;
    let url = if url.path().ends_with(".txt") { url } else { fetcher.route().url("/robots.txt") };
    Ok(files::robots_at(&fetcher, url).await.0.file)
}

/// The token whose group decides. A whole User-Agent will do for a known agent.
fn token_in(agent: &str, rules: &Robots, path: &str, settings: &Settings) -> String {
    let registry = &settings.registry;
    let by_user_agent = || {
        registry
            .by_user_agent(agent.as_bytes())
            .map(|claim| claim.agent)
            .filter(|_| agent.contains('/'))
    };
    match registry.get(agent.trim()).cloned().or_else(by_user_agent) {
        Some(known) => robots_token(rules, &known, path).to_owned(),
        None => agent.trim().to_owned(),
    }
}

fn path_in(written: &str) -> String {
    let written = written.split('#').next().unwrap_or_default();
    match Url::parse(written) {
        Ok(url) if url.has_host() => path_of(&url).to_owned(),
        _ if written.starts_with('/') => written.to_owned(),
        _ => format!("/{written}"),
    }
}
