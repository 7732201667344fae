//! One grade, from gathering to report, for the schedule and the command line alike.

mod confirm;
mod evaluation;
mod gate;
pub mod history;
mod peer;
pub mod report;
pub mod worker;

use crawlsight_catalog::{Intent, Report, Traffic, Vantage};
use crawlsight_config::{Agent, Settings, Site, SiteType};
use crawlsight_facts::formats::robots::{Robots, RobotsFile};
use crawlsight_gather::compare::probes::Probe;
use crawlsight_gather::crawl::{Plan, Surveyor};
use crawlsight_gather::providers::{Contact, Providers};
use crawlsight_gather::{Fetcher, Options};
use crawlsight_survey::crawl::capability::Capability;
use crawlsight_survey::crawl::hints::{EndpointRecord, Hints};
use crawlsight_survey::crawl::survey::Visit;
use url::Url;

use evaluation::Evaluation;
pub use evaluation::ran_out_of_time;
pub use gate::Baseline;
pub use peer::{PEERS_TIME_BUDGET, grade_peer};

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
    /// [`Grading::against`] reads at most their cache, whatever this allows.
    pub sources: Option<(&'a Providers, Contact)>,
    /// Of the site's agent endpoints, from the grade before this one.
    pub records: Vec<EndpointRecord>,
}

pub fn options(settings: &Settings, site: Option<&Site>) -> Options {
    Options {
        timeout: settings.timeouts.fetch,
        max_body: settings.audit.max_body,
        offline: settings.offline,
        authorities: site.and_then(|site| site.origin_ca.clone()),
    }
}

/// Where a site's own route leads.
pub fn vantage_of(site: &Site) -> Vantage {
    if site.has_origin() { Vantage::Origin } else { Vantage::Public }
}

/// What checks are told of a site's settings.
pub fn check_options(site: &Site) -> crawlsight_catalog::Options {
    crawlsight_catalog::Options { site_type: site.site_type, host_list: None }
}

fn hints(settings: &Settings, site: &Site) -> Hints {
    let (said, mut hints) = (&site.surfaces, Hints::default());
    let has_stock = site.site_type.is_some_and(|kind| kind != SiteType::Other);
    for &surface in Capability::ALL {
        let stated = said.stated.iter().find(|(key, _)| *key == surface.key()).map(|(_, has)| *has);
        let implied = (surface == Capability::Sells && has_stock).then_some(true);
        hints.stated.extend(stated.or(implied).map(|has| (surface, has)));
    }
    hints.openapi.clone_from(&said.openapi_url);
    hints.graphql.clone_from(&said.graphql_url);
    hints.mcp.clone_from(&said.mcp_url);
    hints.ask_nlweb = said.ask_nlweb;
    hints.browser.clone_from(&settings.grade.browser);
    hints
}

impl Grading<'_> {
    /// `visited` sees each page, and `traffic` is asked once all are in.
    pub async fn run(
        &self,
        url: &Url,
        visited: impl Fn(&Visit),
        traffic: impl FnOnce() -> Traffic,
    ) -> Report {
        let wanted = self.wanted();
        let surveyor = self.surveyor(&wanted);
        let survey = surveyor.gather().await;
        Evaluation::new(self, &survey, self.left_out.clone())
            .consulting(self.sources)
            .judge(url, Some(&surveyor), visited, traffic)
            .await
    }

    fn wanted(&self) -> impl Fn(&RobotsFile, &Agent, &str) -> bool + Sync {
        |current: &RobotsFile, agent: &Agent, path: &str| {
            self.intent(current, Intent::pinnable(current).as_deref()).wants(agent, path)
        }
    }

    fn intent<'i>(&'i self, current: &'i RobotsFile, todays: Option<&'i Robots>) -> Intent<'i> {
        let (registry, policy) = (&*self.settings.registry, &self.site.policy);
        Intent { registry, policy, pinned: self.pinned.or(todays), current }
    }

    fn surveyor<'s>(
        &'s self,
        wanted: &'s (dyn Fn(&RobotsFile, &Agent, &str) -> bool + Sync),
    ) -> Surveyor<'s> {
        let Self { settings, site, .. } = self;
        let plan = Plan {
            key_paths: &site.key_paths,
            extra_pages: &site.extra_pages,
            pages: settings.grade.pages,
            in_flight: settings.grade.in_flight,
            behind_cache: self.vantage == Vantage::Public,
            probes: self.probes.clone(),
            wanted,
        };
        let mut hints = hints(settings, site);
        hints.records.clone_from(&self.records);
        Surveyor::new(self.fetcher, plan).trusting(&site.public_paths).hinted(hints)
    }
}
