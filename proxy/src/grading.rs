//! One grade, from gathering to report, for the schedule and the command line alike.

use crawlsight_catalog::{Context, Intent, Report, Traffic, Vantage};
use crawlsight_config::{Agent, Policy, Settings, Site};
use crawlsight_facts::Survey;
use crawlsight_facts::robots::{Robots, RobotsFile};
use crawlsight_facts::survey::path_of;
use crawlsight_gather::survey::{self, Plan, Probe};
use crawlsight_gather::{Fetcher, Options};
use url::Url;

pub struct Grading<'a> {
    pub settings: &'a Settings,
    pub policy: &'a Policy,
    pub key_paths: &'a [String],
    /// Without one, today's robots.txt is taken for the owner's word.
    pub pinned: Option<&'a Robots>,
    pub vantage: Vantage,
    pub fetcher: &'a Fetcher,
}

pub fn options(settings: &Settings, site: Option<&Site>) -> Options {
    Options {
        timeout: settings.timeouts.fetch,
        max_body: settings.audit.max_body,
        offline: settings.offline,
        authorities: site.and_then(|site| site.origin_ca.clone()),
    }
}

impl Grading<'_> {
    pub async fn gather(&self, probes: Vec<Probe>) -> Survey {
        let wanted = |robots: &RobotsFile, agent: &Agent, path: &str| {
            self.with_intent(robots, |intent| intent.wants(agent, path))
        };
        let plan = Plan {
            key_paths: self.key_paths,
            pages: self.settings.grade.pages,
            in_flight: self.settings.grade.in_flight,
            behind_cache: self.vantage == Vantage::Public,
            probes,
            wanted: &wanted,
        };
        survey::gather(self.fetcher, &plan).await
    }

    pub fn judge(&self, url: &Url, survey: &Survey, traffic: &Traffic) -> Report {
        let mut key_paths = self.key_paths.to_vec();
        for page in survey.pages.iter().filter(|page| page.is_key && page.answer.served().is_ok()) {
            if !key_paths.iter().any(|known| known == path_of(&page.url)) {
                key_paths.push(path_of(&page.url).to_owned());
            }
        }
        self.with_intent(&survey.robots.file, |intent| {
            let curl = |url: &Url, persona: Option<&_>| self.fetcher.route().curl(url, persona);
            let context =
                Context { intent, key_paths: &key_paths, vantage: self.vantage, curl: &curl };
            Report::new(url.as_str(), survey, traffic, &context)
        })
    }

    fn with_intent<T>(&self, current: &RobotsFile, then: impl FnOnce(Intent) -> T) -> T {
        let todays = Intent::pinnable(current);
        then(Intent {
            registry: &self.settings.registry,
            policy: self.policy,
            pinned: self.pinned.or(todays.as_deref()),
            current,
        })
    }
}
