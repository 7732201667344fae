//! The flags that say what `crawlsight grade` fetches, and the grade that they make.

use std::fs::File;
use std::io::{BufReader, BufWriter};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use crawlsight_catalog::{Comparison, Report, Traffic, Vantage};
use crawlsight_config::{Settings, Site, SiteType};
use crawlsight_facts::formats::robots::Robots;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::outcome::is_login_url;
use crawlsight_gather::compare::probes::Probe;
use crawlsight_gather::fetch::personas::browser;
use crawlsight_gather::fetch::recording::{self, Header, Recorder};
use crawlsight_gather::providers::Contact;
use crawlsight_gather::{Canned, CannedExchanges, Fetcher, FixedRate, Route};
use crawlsight_survey::crawl::survey::Visit;
use url::Url;

use super::target;
use crate::grading::report::Progress;
use crate::grading::{self, Baseline, Grading};
use crate::sources::marks::Keys;
use crate::util::failure::Failure;

#[derive(clap::Args)]
#[group(id = "site")]
pub struct Args {
    /// The site, or the page of it that matters most
    #[arg(required_unless_present = "replay")]
    url: Option<String>,
    /// How many pages to visit [default: 25]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=10_000))]
    pages: Option<u16>,
    /// A docs or app page to visit beside the sample. Up to 20
    #[arg(long = "page", value_name = "PATH_OR_URL")]
    extra_pages: Vec<String>,
    /// When grading a staging copy: a production host whose links should be read as the copy's
    #[arg(long = "map-host", value_name = "HOST")]
    aliases: Vec<String>,
    /// Which commerce checks apply [default: detected]
    #[arg(long, value_name = "TYPE", value_parser = site_type())]
    site_type: Option<SiteType>,
    #[command(flatten)]
    surfaces: super::surfaces::Args,
    /// When to stop fetching [default: 2m]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    time_budget: Option<Duration>,
    /// Save every request and reply
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Grade a recording, and fetch nothing
    #[arg(long, value_name = "FILE", conflicts_with_all = ["record", "pages", "extra_pages", "aliases"])]
    replay: Option<PathBuf>,
}

const LONGEST_BUDGET: Duration = Duration::from_secs(24 * 3600);

fn site_type() -> impl TypedValueParser<Value = SiteType> {
    let named = |word: String| SiteType::ALL.into_iter().find(|kind| kind.label() == word);
    PossibleValuesParser::new(SiteType::ALL.map(SiteType::label))
        .map(move |word| named(word).unwrap_or(SiteType::Other))
}

pub async fn grade(
    args: &Args,
    mut settings: Settings,
    left_out: Vec<&'static str>,
    baseline: Option<Baseline<'_>>,
    contact: Contact,
) -> Result<(Report, Option<Comparison>), Failure> {
    let (header, canned, is_unpaced) = match &args.replay {
        Some(file) => read_recording(file, args)?,
        None => {
            let (header, is_loopback) = header_for(args, &settings).await?;
            (header, None, is_loopback)
        }
    };
    super::sources::spare(&mut settings, &left_out);
    let url = &header.url;
    (settings.grade.pages, settings.offline) = (header.pages.min(10_000), header.offline);
    settings.grade.time_budget =
        args.time_budget.unwrap_or(settings.grade.time_budget).min(LONGEST_BUDGET);
    // One slow body must not take the whole budget.
    settings.timeouts.fetch = settings.timeouts.fetch.min(settings.grade.time_budget / 4);
    let mut site = site_to_grade(site_for(url, &settings), &header, args);
    args.surfaces.apply(&mut site.surfaces, &mut settings.grade)?;
    let configured = site_for(url, &settings);
    let at_its_address = configured.filter(|site| site.origin.origin() == url.origin());
    let at_origin = at_its_address.filter(|site| site.has_origin());

    let rate = (!is_unpaced).then_some(settings.grade.fetches_per_second);
    let pace = FixedRate::new(rate, settings.grade.time_budget);
    let pages = baseline.map_or(settings.grade.pages, |baseline| baseline.report.pages.len());
    let progress = Arc::new(Progress::new(pace, pages));
    let pace = progress.clone();
    let direct = |url| {
        Route::direct(url, header.is_private)
            .with_aliases(production_hosts(&site, url).chain(header.aliases.clone()))
    };
    let route = at_origin.map_or_else(
        || direct(url),
        |site| {
            Route::to_upstream(site, &settings.upstream(site)).with_aliases(header.aliases.clone())
        },
    );
    let options = grading::options(&settings, configured);
    let mut fetcher = match canned {
        Some((answers, exchanges)) => {
            Fetcher::canned(answers, route, &options, pace).exchanging(exchanges)
        }
        None => Fetcher::new(route, &options, pace)?,
    };
    // Somebody else's site could use a true mark at the proxy.
    if header.is_private || named_site(url, &settings).is_some() {
        fetcher = fetcher.marking(Keys::read(&settings).signing());
    }
    let unwritable = |file: &Path, error| {
        Failure::usage(format!(
            "cannot write the recording {}: {error}. Choose another file",
            file.display()
        ))
    };
    let mut recorder = None;
    if let Some(file) = &args.record {
        let created = File::create(file).map_err(|error| unwritable(file, error))?;
        let (_, recording) =
            recorder.insert((file, Recorder::new(BufWriter::new(created), &header)));
        fetcher = fetcher.recording(recording.clone());
    }
    let home = if at_origin.is_none() { home_of(url, &fetcher).await } else { None };
    if let Some(home) = &home {
        fetcher = fetcher.routed(direct(home));
    }

    let agents = settings.registry.agents().iter().filter(|agent| agent.probe);
    // Otherwise a deploy's own robots.txt would be the policy that it is judged by.
    let pinned = baseline.and_then(|baseline| baseline.report.robots_txt.as_deref());
    let pinned = pinned.map(|text| Robots::parse(text.as_bytes()));
    let opened = super::sources::open(&settings, args.replay.is_some())?;
    // A staging copy does not inherit the record of production.
    let earlier = baseline.map(|it| it.report).filter(|report| report.url == url.as_str());
    let grading = Grading {
        settings: &settings,
        site: &site,
        pinned: pinned.as_ref(),
        left_out,
        vantage: match at_its_address {
            Some(site) => grading::vantage_of(site),
            None if header.is_private => Vantage::Origin,
            None => Vantage::Public,
        },
        fetcher: &fetcher,
        sources: Some((&opened.sources, contact)),
        records: earlier.map(|report| report.endpoints.clone()).unwrap_or_default(),
        probes: agents.map(|agent| Probe::new(agent.clone(), None, |_| false)).collect(),
    };
    let judged = |_: &Visit| progress.judged_a_page();
    let graded = match baseline {
        Some(baseline) => {
            let (report, comparison) =
                grading.against(baseline, url, None, judged, Traffic::default).await;
            (report, Some(comparison))
        }
        None => (grading.run(url, judged, Traffic::default).await, None),
    };
    if let Some((file, recorder)) = recorder {
        recorder.finish().map_err(|error| unwritable(file, error))?;
    }
    Ok(graded)
}

/// Also gives whether the site is on loopback.
async fn header_for(args: &Args, settings: &Settings) -> Result<(Header, bool), Failure> {
    let url = target::parse(args.url.as_deref().unwrap_or_default())?;
    if args.extra_pages.len() > Site::MAX_EXTRA_PAGES {
        return Err(Failure::usage(format!(
            "--page can be given {} times at most. For more, raise --pages",
            Site::MAX_EXTRA_PAGES
        )));
    }
    let page = |written: &String| {
        if written.starts_with('/') {
            Ok(written.clone())
        } else {
            target::parse(written).map(String::from)
        }
    };
    let host =
        |written: &String| Ok(target::parse(written)?.host_str().unwrap_or_default().to_owned());
    let (is_loopback, is_private) = Route::locate(&url).await;
    let header = Header {
        is_private,
        offline: settings.offline,
        pages: args.pages.map_or(settings.grade.pages, usize::from),
        extra_pages: args.extra_pages.iter().map(page).collect::<Result<_, Failure>>()?,
        aliases: args.aliases.iter().map(host).collect::<Result<_, Failure>>()?,
        ..Header::new(url)
    };
    Ok((header, is_loopback))
}

type Recorded = (Canned, CannedExchanges);

fn read_recording(file: &Path, args: &Args) -> Result<(Header, Option<Recorded>, bool), Failure> {
    let read = File::open(file)
        .map_err(Into::into)
        .and_then(|opened| recording::replay_all(BufReader::new(opened)));
    let (header, canned, exchanges) =
        read.map_err(|error| Failure::usage(format!("cannot replay {}: {error}", file.display())))?;
    if args.url.as_deref().map(target::parse).transpose()?.is_some_and(|url| url != header.url) {
        return Err(Failure::usage(format!(
            "the recording is of {}. Leave the URL out",
            header.url
        )));
    }
    Ok((header, Some((canned, exchanges)), true))
}

fn site_to_grade(configured: Option<&Site>, header: &Header, args: &Args) -> Site {
    let path = path_of(&header.url).to_owned();
    let mut site = configured.cloned().unwrap_or_else(|| Site {
        key_paths: Vec::new(),
        ..Site::for_origin("graded", header.url.clone())
    });
    if site.key_paths.is_empty() || (path != "/" && !site.key_paths.contains(&path)) {
        site.key_paths.insert(0, path);
    }
    site.extra_pages.extend(header.extra_pages.iter().take(Site::MAX_EXTRA_PAGES).cloned());
    site.site_type = args.site_type.or(site.site_type);
    site
}

/// The hosts that the settings give a site of which `url` is a copy.
fn production_hosts(site: &Site, url: &Url) -> impl Iterator<Item = String> + use<> {
    let named = site
        .public_url
        .iter()
        .filter_map(Url::host_str)
        .chain(site.hosts.iter().map(String::as_str));
    let others: Vec<_> =
        named.filter(|host| Some(*host) != url.host_str()).map(str::to_owned).collect();
    others.into_iter()
}

/// The configured site that a URL belongs to. A lone site is taken for a copy of the graded one.
fn site_for<'a>(url: &Url, settings: &'a Settings) -> Option<&'a Site> {
    let sites = &settings.sites;
    named_site(url, settings)
        .or_else(|| sites.get(settings.site_for_host(url.host_str()?)?))
        .or_else(|| sites.first().filter(|_| sites.len() == 1))
}

/// The site whose origin, public URL or `hosts` name a URL.
fn named_site<'a>(url: &Url, settings: &'a Settings) -> Option<&'a Site> {
    let by_address = |site: &&Site| {
        [Some(&site.origin), site.public_url.as_ref()]
            .into_iter()
            .flatten()
            .any(|own| own.origin() == url.origin())
    };
    let by_host = || settings.sites.get(settings.site_for_host(url.host_str()?)?);
    let found = settings.sites.iter().find(by_address);
    found.or_else(|| by_host().filter(|site| !site.hosts.is_empty()))
}

/// Where the site really is, if `url` leads to its https or www address.
async fn home_of(url: &Url, fetcher: &Fetcher) -> Option<Url> {
    url.domain().filter(|name| *name != "localhost")?;
    let (last, answer) = fetcher.follow_anywhere(url, &browser(0, None)).await;
    (answer.served().is_ok() && !is_login_url(&last) && fetcher.route().is_own(&last))
        .then_some(last)
}
