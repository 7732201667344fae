//! `crawlsight logs`

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crawlsight_config::{Overrides, Settings};
use crawlsight_facts::formats::robots::{Robots, RobotsFile};
use crawlsight_facts::text::excerpt;
use crawlsight_gather::crawl::files;
use crawlsight_gather::{Fetcher, FixedRate, Route};

use super::log_report::{Input, Report, Rules, Tally};
use super::{Format, robots, say};
use crate::grading;
use crate::identity::Verifier;
use crate::util::failure::{Exit, Failure};
use crate::util::logging;
use crate::util::mask::{mask_url, nothing_listed};
use crate::util::runtime::{self, block_on};

#[derive(clap::Args)]
pub struct Args {
    /// An access log, plain or gzipped, or "-" for standard input
    file: PathBuf,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// The settings file, for agents, identity, trusted proxies and the site
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The robots.txt to judge requests by [default: the site's]
    #[arg(long, value_name = "FILE_OR_URL")]
    robots: Option<String>,
    /// Count only the hosts of this site in the settings
    #[arg(long, value_name = "NAME")]
    site: Option<String>,
    /// Contact nothing but the host of robots.txt
    #[arg(long)]
    offline: bool,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let flags = Overrides { offline: args.offline, ..Overrides::default() };
    let settings = super::load_settings(args.config.as_deref(), flags)?;
    logging::start(settings.log_format);
    let only_site = args.site.as_deref().map(|name| site_named(name, &settings)).transpose()?;
    if args.file == Path::new("-") && args.robots.as_deref() == Some("-") {
        return Err(Failure::usage(
            "the log and --robots cannot both be standard input. Name a file for one",
        ));
    }
    let input = Input::open(&args.file)?;
    let verifier =
        Verifier::new(&settings, &prometheus::Registry::new()).map_err(Failure::usage)?;
    let rules = match (&args.robots, only_site.or((settings.sites.len() == 1).then_some(0))) {
        (Some(source), _) => {
            let is_url = source.contains("://");
            let name = if is_url { mask_url(source, &nothing_listed) } else { source.clone() };
            let name = excerpt(&name, 200);
            rules_in(robots::read(source, &settings)?, &name).map(|robots| Rules {
                source: name,
                robots,
                site: None,
            })
        }
        (None, Some(site)) => block_on(rules_of_site(site, &settings))?,
        (None, None) if settings.sites.is_empty() => Err("no robots.txt was named".to_owned()),
        (None, None) => Err("the settings have several sites, and no --site names one".to_owned()),
    };
    let rules = rules.map_err(|cause| format!("{cause}. Pass --robots FILE_OR_URL"));

    let threads = runtime::start("lookup", 1)?;
    threads.block_on(verifier.refresh());
    let report = Report::read(input, Tally::new(&settings, only_site, rules, &verifier, &threads));
    threads.shutdown_background();
    let report = report?;
    say(match args.format {
        Format::Text => report.to_string().trim_end().to_owned(),
        Format::Json => serde_json::to_string_pretty(&report).map_err(Failure::unmeasured)?,
    });
    match &report.cut {
        Some(cause) => Err(Failure::unmeasured(format!(
            "{cause}, so the report covers only the start of the log. Fetch the log again, or wait until it is whole"
        ))),
        None => Ok(Exit::Good),
    }
}

fn site_named(name: &str, settings: &Settings) -> Result<usize, Failure> {
    settings.sites.iter().position(|site| site.name == name).ok_or_else(|| {
        let names: Vec<_> = settings.sites.iter().map(|site| &site.name).collect();
        Failure::usage(format!(
            "there is no site {name:?}. The settings of --config have {names:?}"
        ))
    })
}

/// Crawlers go by the public copy, so that is tried first.
async fn rules_of_site(
    index: usize,
    settings: &Settings,
) -> Result<Result<Rules, String>, Failure> {
    let site = &settings.sites[index];
    let public = site.public_url.as_ref().map(|url| (url, Route::direct(url, false)));
    let mut causes = Vec::new();
    for (root, route) in public
        .into_iter()
        .chain([(&site.origin, Route::to_upstream(site, &settings.upstream(site)))])
    {
        let pace = Arc::new(FixedRate::new(None, Duration::from_mins(1)));
        let fetcher = Fetcher::new(route, &grading::options(settings, Some(site)), pace)?;
        let source = crawlsight_facts::http::scope::under(root, "/robots.txt").to_string();
        match files::robots(&fetcher).await.0.file {
            // An edge that refuses crawlsight may well show its rules to crawlers.
            RobotsFile::Absent { status: status @ (401 | 403) } if *root != site.origin => {
                causes.push(format!("{source} answers {status}"));
            }
            file => match rules_in(file, &source) {
                Ok(robots) => return Ok(Ok(Rules { source, robots, site: Some(index) })),
                Err(cause) => causes.push(cause),
            },
        }
    }
    Ok(Err(causes.join(", and ")))
}

fn rules_in(file: RobotsFile, source: &str) -> Result<Arc<Robots>, String> {
    match file {
        RobotsFile::Rules(rules) => Ok(rules),
        RobotsFile::Absent { .. } => Ok(Arc::default()),
        RobotsFile::ServerError { status } => Err(format!("{source} answers {status}")),
        RobotsFile::NotRobots { what, .. } => Err(format!("{source} is {what}")),
        RobotsFile::Unknown(gap) => Err(format!("{source} could not be read ({gap})")),
    }
}
