//! `crawlsight grade`

use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use crawlsight_catalog::Report;
use crawlsight_config::Overrides;
use crawlsight_facts::text::excerpt;
use crawlsight_facts::{Capture, Reply};

use super::selection::{Selection, rubric_named};
use super::{block_on, exit_for, grade_site, load_settings};
use crate::failure::{Exit, Failure};
use crate::report::{self, Format, Options};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    site: grade_site::Args,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Give every result in full, passes too
    #[arg(long, short)]
    verbose: bool,
    #[command(flatten)]
    selection: Selection,
    /// The rubric to show first and to gate on [default: readiness]
    #[arg(long, value_name = "NAME")]
    rubric: Option<String>,
    /// Exit with status 1 if the score is lower
    #[arg(long, value_name = "N")]
    fail_under: Option<f64>,
    /// Settings, for the site's policy, key paths and waivers
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Contact nothing but the URL's host
    #[arg(long)]
    offline: bool,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    std::thread::Builder::new().spawn(warm_up).ok();
    let flags = Overrides { offline: args.offline, ..Overrides::default() };
    let settings = load_settings(args.config.as_deref(), flags)?;
    let chosen = args.rubric.as_deref().map(rubric_named).transpose()?;
    let left_out = args.selection.left_out()?;
    if args.fail_under.is_some_and(|least| !least.is_finite() || least < 0.0) {
        return Err(Failure::usage("--fail-under takes a score, such as 80"));
    }
    if let Some(rubric) = chosen.or(crawlsight_catalog::Rubric::all().first())
        && args.fail_under.is_some_and(|least| least > f64::from(rubric.max))
    {
        return Err(Failure::usage(format!(
            "{} scores at most {}. Lower --fail-under",
            rubric.id, rubric.max
        )));
    }
    let mut report = block_on(grade_site::grade(&args.site, settings, left_out))?;
    report.rubrics.sort_by_key(|rubric| chosen.is_none_or(|chosen| chosen.id != rubric.id));
    let Args { format, verbose, fail_under, .. } = *args;
    print(&report::render(&report, &Options { format, verbose, fail_under })?)?;
    match report.rubrics.first().and_then(|rubric| rubric.score) {
        Some(score) => Ok(exit_for(fail_under.is_none_or(|least| f64::from(score) >= least))),
        None => Err(no_score(&report)),
    }
}

/// A reader that has gone, as `head` does, is no fault. A full disk is.
fn print(report: &str) -> Result<(), Failure> {
    match writeln!(std::io::stdout(), "{report}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::usage(format!("cannot write the report: {error}. Send it elsewhere")))
        }
        _ => Ok(()),
    }
}

fn no_score(report: &Report) -> Failure {
    let reach = "Check the URL, or grade the origin behind any firewall";
    let (why, advice) = match &report.unmeasured {
        Some(why) => (why.as_str(), reach),
        None if report.checks.iter().any(|check| check.left_out) => (
            "too little of the selection counts in this rubric and could be measured",
            "Select more checks, or choose another --rubric",
        ),
        None => ("less than half of it could be measured", reach),
    };
    Failure::unmeasured(format!("{} has no score: {}. {advice}", report.url, excerpt(why, 1000)))
}

/// The readers compile their patterns on first use, which is a third of a small grade's work.
/// Reading a made-up page gets that done on another core.
fn warm_up() {
    const PAGE: &str = "<title>A lamp</title><h1>A lamp</h1><p>It costs $5.</p><a href=/a>More</a>";
    let Ok(url) = "http://localhost/".parse::<url::Url>() else { return };
    let reply = |status, body| {
        Reply::new(url.clone(), status, http::HeaderMap::new(), Capture::whole(body))
    };
    crawlsight_facts::outcome::read(&reply(404, "Not found"));
    reply(200, PAGE).storefront().ok();
    crawlsight_catalog::Rubric::all();
}
