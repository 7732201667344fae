//! `crawlsight grade`

use std::path::PathBuf;

use crawlsight_catalog::Rubric;
use crawlsight_config::{Overrides, Settings};
use crawlsight_facts::text::excerpt;

use super::{block_on, exit_for, grade_site, report, say};
use crate::failure::{Exit, Failure};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    site: grade_site::Args,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// The rubric to show first and to gate on [default: readiness]
    #[arg(long, value_name = "NAME")]
    rubric: Option<String>,
    /// Exit with status 1 if the score is lower
    #[arg(long, value_name = "N")]
    fail_under: Option<f64>,
    /// Settings, for the site's policy and key paths
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Contact nothing but the URL's host
    #[arg(long)]
    offline: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let settings = Settings::load(
        args.config.as_deref(),
        &Overrides { offline: args.offline, ..Overrides::default() },
    )?;
    let first = match &args.rubric {
        Some(name) => rubric_named(name)?,
        None => 0,
    };
    if args.fail_under.is_some_and(|least| !least.is_finite() || least < 0.0) {
        return Err(Failure::usage("--fail-under takes a score, such as 80"));
    }
    let mut report = block_on(grade_site::grade(&args.site, settings, |pace| pace))?;
    report.rubrics[..=first].rotate_right(1);
    match args.format {
        Format::Text => say(report::text(&report)),
        Format::Json => say(serde_json::to_string_pretty(&report).map_err(Failure::unmeasured)?),
    }
    match report.rubrics.first().and_then(|rubric| rubric.score) {
        Some(score) => Ok(exit_for(args.fail_under.is_none_or(|least| f64::from(score) >= least))),
        None => Err(Failure::unmeasured(format!(
            "{} has no score: {}. Check the URL, or grade the origin behind any firewall",
            report.url,
            report.unmeasured.as_deref().unwrap_or("less than half of it could be measured")
        ))),
    }
}

fn rubric_named(name: &str) -> Result<usize, Failure> {
    let ids: Vec<&str> = Rubric::all().iter().map(|rubric| rubric.id.as_str()).collect();
    let unknown = || {
        Failure::usage(format!(
            "there is no rubric {:?}. Choose from: {}",
            excerpt(name, 60),
            ids.join(", ")
        ))
    };
    ids.iter().position(|id| id.eq_ignore_ascii_case(name)).ok_or_else(unknown)
}
