//! `crawlsight logs`

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crawlsight_config::{LogLayout, Overrides, Settings};

use super::log_report::{Filter, Report, SiteFiles, Tally, files};
use super::{Format, say};
use crate::identity::Verifier;
use crate::sources::log_file::input::layout_of;
use crate::util::failure::{Exit, Failure};
use crate::util::runtime::{self, block_on};
use crate::util::{clock, logging};

#[derive(clap::Args)]
pub struct Args {
    /// Access logs, plain or gzipped: files, folders or patterns, or "-" for standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The nginx log_format, or the "#Fields:" line, of a log that does not tell its own format
    #[arg(long, value_name = "FORMAT")]
    line_format: Option<String>,
    /// A JSON field that does not have one of the usual names, such as user_agent=req.browser
    #[arg(long, value_name = "MEANING=NAME", value_parser = pair)]
    field: Vec<(String, String)>,
    /// How to print the result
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
    /// A sitemap of the site, for sections and coverage [default: the site's]
    #[arg(long, value_name = "FILE")]
    sitemap: Vec<PathBuf>,
    /// Count only these agents
    #[arg(long, value_name = "TOKENS", value_delimiter = ',')]
    agent: Vec<String>,
    /// Count only lines from this time on: 7d, 2026-03-01 or 2026-03-01T12:00:00Z
    #[arg(long, value_name = "TIME", value_parser = clock::parse_moment)]
    since: Option<u64>,
    /// Count only lines before this time
    #[arg(long, value_name = "TIME", value_parser = clock::parse_moment)]
    until: Option<u64>,
    /// Contact nothing but the host of robots.txt
    #[arg(long)]
    offline: bool,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let flags = Overrides { offline: args.offline, ..Overrides::default() };
    let settings = Arc::new(super::load_settings(args.config.as_deref(), flags)?);
    logging::start(settings.log_format);
    let only_site = args.site.as_deref().map(|name| site_named(name, &settings)).transpose()?;
    if args.files.iter().any(|file| file == Path::new("-")) && args.robots.as_deref() == Some("-") {
        return Err(Failure::usage(
            "the log and --robots cannot both be standard input. Name a file for one",
        ));
    }
    if args.since.zip(args.until).is_some_and(|(since, until)| since >= until) {
        return Err(Failure::usage("--since must be earlier than --until"));
    }
    let agents: Vec<_> =
        args.agent.iter().map(|name| token_of(name, &settings)).collect::<Result<_, _>>()?;
    let agents = (!agents.is_empty()).then_some(agents);
    let filter = Filter { site: only_site, agents, since: args.since, until: args.until };
    let (logs, site) =
        (files::expand(&args.files)?, only_site.or((settings.sites.len() == 1).then_some(0)));
    let given = LogLayout {
        line_format: args.line_format.clone(),
        fields: args.field.iter().cloned().collect(),
    };
    let configured = site.into_iter().flat_map(|site| settings.sites[site].log_layouts());
    let is_set = |it: &&LogLayout| it.line_format.is_some() || !it.fields.is_empty();
    let layout =
        layout_of([&given].into_iter().chain(configured).find(is_set).unwrap_or(&given))
            .map_err(|why| Failure::usage(format!("no line can be read by that format: {why}")))?;
    let mut files = SiteFiles::new(&settings, &args.sitemap)?;
    let verifier =
        Verifier::new(&settings, &prometheus::Registry::new()).map_err(Failure::usage)?;
    let rules = match (&args.robots, site) {
        (Some(source), _) => files.rules_at(source)?,
        (None, Some(site)) => block_on(files.rules_of_site(site))?,
        (None, None) if settings.sites.is_empty() => Err("no robots.txt was named".to_owned()),
        (None, None) => Err("the settings have several sites, and no --site names one".to_owned()),
    };
    let rules = rules.map_err(|cause| format!("{cause}. Pass --robots FILE_OR_URL"));

    let threads = runtime::start("lookup", 1)?;
    threads.block_on(verifier.refresh());
    let site = (rules, files.listed.build());
    let report =
        Report::read(&logs, &layout, Tally::new(&settings, filter, site, &verifier, &threads));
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

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (meaning, name) = text.split_once('=').ok_or("write it as user_agent=req.browser")?;
    Ok((meaning.to_owned(), name.to_owned()))
}

fn site_named(name: &str, settings: &Settings) -> Result<usize, Failure> {
    settings.sites.iter().position(|site| site.name == name).ok_or_else(|| {
        let names: Vec<_> = settings.sites.iter().map(|site| &site.name).collect();
        Failure::usage(format!(
            "there is no site {name:?}. The settings of --config have {names:?}"
        ))
    })
}

fn token_of(name: &str, settings: &Settings) -> Result<String, Failure> {
    let mut agents = settings.registry.agents().iter();
    let found = agents.find(|agent| agent.token.eq_ignore_ascii_case(name.trim()));
    found.map(|agent| agent.token.clone()).ok_or_else(|| {
        Failure::usage(format!(
            "there is no agent {name:?}. Name one by its robots.txt token, such as GPTBot"
        ))
    })
}
