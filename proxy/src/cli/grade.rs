//! `crawlsight grade`

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crawlsight_catalog::{Report, Rubric, Traffic, Vantage};
use crawlsight_config::{Overrides, Policy, Settings, Site};
use crawlsight_facts::outcome::is_login_url;
use crawlsight_facts::survey::path_of;
use crawlsight_facts::text::excerpt;
use crawlsight_gather::browsers::browser;
use crawlsight_gather::survey::Probe;
use crawlsight_gather::{Fetcher, Route, Steady};
use url::Url;

use super::{block_on, exit_for, report, say, target};
use crate::failure::{Exit, Failure};
use crate::grading::{self, Grading};

const TIME_BUDGET: Duration = Duration::from_secs(120);

#[derive(clap::Args)]
pub struct Args {
    /// The site, or the page of it that matters most
    url: String,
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
    let url = target::parse(&args.url)?;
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
    let mut report = block_on(grade(&url, &settings))?;
    report.rubrics[..=first].rotate_right(1);
    match args.format {
        Format::Text => say(report::text(&report)),
        Format::Json => say(serde_json::to_string_pretty(&report).map_err(Failure::unmeasured)?),
    }
    match report.rubrics.first().and_then(|rubric| rubric.score) {
        Some(score) => Ok(exit_for(args.fail_under.is_none_or(|least| f64::from(score) >= least))),
        None => Err(Failure::unmeasured(format!(
            "{url} has no score: {}. Check the URL, or grade the origin behind any firewall",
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

async fn grade(url: &Url, settings: &Settings) -> Result<Report, Failure> {
    let site = site_for(url, settings);
    let (is_loopback, is_private) = Route::locate(url).await;
    let at_origin = site.filter(|site| site.origin.origin() == url.origin());
    let pace =
        Steady::new((!is_loopback).then_some(settings.grade.fetches_per_second), TIME_BUDGET);
    let route = at_origin.map_or_else(|| Route::direct(url, is_private), Route::to_origin);
    let mut fetcher = Fetcher::new(route, &grading::options(settings, site), Arc::new(pace))?;
    if at_origin.is_none()
        && let Some(home) = home_of(url, &fetcher).await
    {
        fetcher = fetcher.routed(Route::direct(&home, is_private));
    }

    let mut key_paths = site.map(|site| site.key_paths.clone()).unwrap_or_default();
    if key_paths.is_empty()
        || (path_of(url) != "/" && !key_paths.iter().any(|path| path == path_of(url)))
    {
        key_paths.insert(0, path_of(url).to_owned());
    }
    let undeclared = Policy::default();
    let grading = Grading {
        settings,
        policy: site.map_or(&undeclared, |site| &site.policy),
        key_paths: &key_paths,
        pinned: None,
        vantage: if is_private || at_origin.is_some() { Vantage::Origin } else { Vantage::Public },
        fetcher: &fetcher,
    };
    let agents = settings.registry.agents().iter().filter(|agent| agent.probe);
    let survey = grading
        .gather(agents.map(|agent| Probe::new(agent.clone(), None, |_| false)).collect())
        .await;
    Ok(grading.judge(url, &survey, &Traffic::default()))
}

/// The configured site that a URL belongs to. A lone site is taken for a copy of the graded one.
fn site_for<'a>(url: &Url, settings: &'a Settings) -> Option<&'a Site> {
    let sites = &settings.sites;
    let by_address = |site: &&Site| {
        [Some(&site.origin), site.public_url.as_ref()]
            .into_iter()
            .flatten()
            .any(|own| own.origin() == url.origin())
    };
    let by_host = || sites.get(settings.site_for_host(url.host_str()?)?);
    sites
        .iter()
        .find(by_address)
        .or_else(by_host)
        .or_else(|| sites.first().filter(|_| sites.len() == 1))
}

/// Where the site really is, if `url` leads to its https or www address.
async fn home_of(url: &Url, fetcher: &Fetcher) -> Option<Url> {
    url.domain().filter(|name| *name != "localhost")?;
    let (last, answer) = fetcher.follow_anywhere(url, &browser(0, None)).await;
    (answer.served().is_ok() && !is_login_url(&last) && fetcher.route().is_own(&last))
        .then_some(last)
}
