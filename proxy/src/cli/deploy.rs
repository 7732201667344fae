//! `crawlsight deploy`

use std::time::{Duration, Instant};

use crawlsight_catalog::Comparison;
use serde_json::{Value, json};

use super::client::{self, Client};
use super::print;
use crate::grading::report::changes::{self, ChangesFormat};
use crate::grading::report::{self, escape};
use crate::model::history::{Deploy, Verdict};
use crate::util::failure::{Exit, Failure};
use crate::util::runtime::block_on;

/// Short enough for a proxy in front to keep the request open.
const LONG_POLL: Duration = Duration::from_secs(20);
const PAUSE_AFTER_A_FAULT: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Args {
    /// What was deployed, such as a tag or a commit
    version: String,
    /// Wait for the verdict, and exit with status 1 for a regression
    #[arg(long)]
    wait: bool,
    /// When to give up waiting, with status 3
    #[arg(long, value_name = "TIME", default_value = "5m", value_parser = humantime::parse_duration, requires = "wait")]
    timeout: Duration,
    /// Accept whatever this deploy changes, and compare later deploys with it
    #[arg(long)]
    accept: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value_t = ChangesFormat::Text)]
    format: ChangesFormat,
    #[command(flatten)]
    client: client::Args,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let client = Client::new(&args.client)?;
    let answer = block_on(mark(args, &client))?;
    let deploy = deploy_in(&answer)?;
    let comparison: Option<Comparison> =
        serde_json::from_value(answer["comparison"].clone()).unwrap_or_default();
    let version = escape::line(&deploy.marker.version);
    let said = match (deploy.verdict, &deploy.cause) {
        (Verdict::Pending, _) if args.wait => {
            format!("Deploy {version} has no verdict yet. Raise --timeout.")
        }
        (Verdict::Pending, _) => {
            format!("Deploy {version} is marked. Its verdict will be at {}", client.root)
        }
        (Verdict::Superseded, _) => {
            format!(
                "Deploy {version} has no verdict: a later deploy was marked before it had been checked."
            )
        }
        (verdict, Some(cause)) => {
            format!("Deploy {version} is {}: {}.", verdict.label(), escape::line(cause))
        }
        (verdict, None) => format!("Deploy {version}: {}.", verdict.label()),
    };
    print(&match (args.format, comparison) {
        (ChangesFormat::Json, _) => report::json(&answer)?,
        (format, comparison) => {
            let said =
                if let ChangesFormat::Markdown = format { escape::markdown(&said) } else { said };
            let changes = comparison.map(|it| changes::render(&it, format, false)).transpose()?;
            [said].into_iter().chain(changes).collect::<Vec<_>>().join("\n\n")
        }
    })?;
    Ok(if args.wait { deploy.verdict.exit().unwrap_or(Exit::Unmeasured) } else { Exit::Good })
}

async fn mark(args: &Args, client: &Client) -> Result<Value, Failure> {
    let started = Instant::now();
    let marker = json!({"version": args.version, "site": args.client.site, "accept": args.accept});
    let mut answer = client.ask("deploys", Some(&marker)).await?;
    let id = deploy_in(&answer)?.marker.id;
    let left = || args.timeout.checked_sub(started.elapsed()).filter(|_| args.wait);
    while let Some(wait) = left().filter(|_| answer["verdict"] == Verdict::Pending.label()) {
        let path = format!("deploys/{id}?wait={}ms", wait.min(LONG_POLL).as_millis());
        match client.ask(&path, None).await {
            Ok(later) => answer = later,
            // A crawlsight that restarts takes the deploy up again.
            Err(failure) if failure.exit == Exit::Unmeasured && wait > PAUSE_AFTER_A_FAULT => {
                tokio::time::sleep(PAUSE_AFTER_A_FAULT).await
            }
            Err(failure) => return Err(failure),
        }
    }
    Ok(answer)
}

fn deploy_in(answer: &Value) -> Result<Deploy, Failure> {
    serde_json::from_value(answer.clone()).map_err(|error| {
        Failure::usage(format!(
            "the answer is not a deploy: {}. Check --admin",
            escape::line(&error.to_string())
        ))
    })
}
