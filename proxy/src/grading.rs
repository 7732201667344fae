//! One grade, from gathering to report, for the schedule and the command line alike.

use std::time::SystemTime;

use std::path::Path;

use crawlsight_catalog::{Context, Exemptions, Intent, Judging, Report, Traffic, Vantage};
use crawlsight_config::{Agent, Settings, Site, SiteType};
use crawlsight_facts::census::Census;
use crawlsight_facts::robots::{Robots, RobotsFile};
use crawlsight_facts::surfaces::{Hints, Surface};
use crawlsight_facts::survey::{Visit, path_of};
use crawlsight_gather::survey::{Plan, Probe, Surveyor};
use crawlsight_gather::{Fetcher, Options};
use futures::StreamExt;
use url::Url;

const MAX_CENSUS_BYTES: u64 = 16 << 20;

use crate::clock;

pub struct Grading<'a> {
    pub settings: &'a Settings,
    /// For its policy, waivers, key paths, extra pages and type.
    pub site: &'a Site,
    /// Without one, today's robots.txt is taken for the owner's word.
    pub pinned: Option<&'a Robots>,
    pub vantage: Vantage,
    pub fetcher: &'a Fetcher,
    pub probes: Vec<Probe>,
    /// The ids of the checks that are not to count.
    pub left_out: Vec<&'static str>,
}

pub fn options(settings: &Settings, site: Option<&Site>) -> Options {
    Options {
        timeout: settings.timeouts.fetch,
        max_body: settings.audit.max_body,
        offline: settings.offline,
        authorities: site.and_then(|site| site.origin_ca.clone()),
    }
}

/// What checks are told of a site's settings.
pub fn check_options(site: &Site) -> crawlsight_catalog::Options {
    crawlsight_catalog::Options { site_type: site.site_type, census: None }
}

fn hints(settings: &Settings, site: &Site) -> Hints {
    let (said, mut hints) = (&site.surfaces, Hints::default());
    let has_stock = site.site_type.is_some_and(|kind| kind != SiteType::Other);
    for &surface in Surface::ALL {
        let stated = said.stated.iter().find(|(key, _)| *key == surface.key()).map(|(_, has)| *has);
        let implied = (surface == Surface::Sells && has_stock).then_some(true);
        hints.stated.extend(stated.or(implied).map(|has| (surface, has)));
    }
    hints.openapi.clone_from(&said.openapi_url);
    hints.graphql.clone_from(&said.graphql_url);
    hints.mcp.clone_from(&said.mcp_url);
    hints.ask_nlweb = said.ask_nlweb;
    hints.browser.clone_from(&settings.grade.browser);
    hints
}

fn read_census(path: &Path) -> Result<Census, String> {
    let read = || {
        // Opening a pipe would wait for its writer.
        let found = std::fs::metadata(path).map_err(|cause| cause.to_string())?;
        if !found.is_file() || found.len() > MAX_CENSUS_BYTES {
            return Err(format!("it is not a file of up to {} MiB", MAX_CENSUS_BYTES >> 20));
        }
        Census::parse(&std::fs::read(path).map_err(|cause| cause.to_string())?)
    };
    read().map_err(|why| format!("cannot use {}: {why}; check `census_hosts`", path.display()))
}

impl Grading<'_> {
    /// `visited` sees each page, and `traffic` is asked once all are in.
    pub async fn run(
        self,
        url: &Url,
        visited: impl Fn(&Visit),
        traffic: impl FnOnce() -> Traffic,
    ) -> Report {
        let Self { settings, site, pinned, vantage, fetcher, probes, left_out } = self;
        let (registry, policy) = (&*settings.registry, &site.policy);
        let wanted = |current: &RobotsFile, agent: &Agent, path: &str| {
            let todays = Intent::pinnable(current);
            Intent { registry, policy, pinned: pinned.or(todays.as_deref()), current }
                .wants(agent, path)
        };
        let plan = Plan {
            key_paths: &site.key_paths,
            extra_pages: &site.extra_pages,
            pages: settings.grade.pages,
            in_flight: settings.grade.in_flight,
            behind_cache: vantage == Vantage::Public,
            probes,
            wanted: &wanted,
        };
        let surveyor = Surveyor::new(fetcher, plan).hinted(hints(settings, site));
        let survey = surveyor.gather().await;

        let mut key_paths = site.key_paths.clone();
        for page in survey.pages.iter().filter(|page| page.is_key && page.answer.served().is_ok()) {
            if !key_paths.iter().any(|known| known == path_of(&page.url)) {
                key_paths.push(path_of(&page.url).to_owned());
            }
        }
        let (current, todays) = (&survey.robots.file, Intent::pinnable(&survey.robots.file));
        let intent = Intent { registry, policy, pinned: pinned.or(todays.as_deref()), current };
        let census = settings.grade.census_hosts.as_deref().map(read_census);
        let options = crawlsight_catalog::Options { census, ..check_options(site) };
        let (options, curl) =
            (&options, |url: &Url, persona: Option<&_>| fetcher.route().curl(url, persona));
        let live = site.waivers.iter().filter(|waiver| SystemTime::now() < waiver.expires);
        let live = live.map(|it| (it.clone(), clock::rfc3339(clock::seconds(it.expires))));
        let exemptions = Exemptions { left_out, waivers: live.collect() };
        let mut judging = Judging::exempting(
            &survey,
            Context { intent, key_paths: &key_paths, vantage, options, curl: &curl },
            &exemptions,
        );
        survey.pages.iter().for_each(&visited);
        let mut further = std::pin::pin!(surveyor.further_pages(&survey));
        while let Some((page, resources)) = further.next().await {
            judging.add(&page, &resources);
            visited(&page);
        }
        let out_of_time = fetcher.is_out_of_time().then(|| {
            let budget = humantime::format_duration(settings.grade.time_budget);
            format!("The time budget of {budget} ran out, and what was not reached is unmeasured. Raise `time_budget`, or visit fewer pages.")
        });
        judging.finish(url.as_str(), &traffic(), out_of_time.into_iter().collect())
    }
}
