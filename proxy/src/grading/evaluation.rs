//! Judges one survey as the settings say.

use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use crawlsight_catalog::{Context, Exemptions, Intent, Report, Runner, Traffic, checks};
use crawlsight_facts::Persona;
use crawlsight_facts::formats::host_list::HostList;
use crawlsight_facts::formats::robots::Robots;
use crawlsight_facts::http::scope::path_of;
use crawlsight_gather::crawl::Surveyor;
use crawlsight_gather::providers::{Contact, Providers};
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::survey::Visit;
use futures::StreamExt;
use url::Url;

use super::{Grading, check_options};
use crate::util::clock;

const MAX_CENSUS_BYTES: u64 = 16 << 20;
const OUT_OF_TIME: &str = "The time budget of";

type Curl<'a> = Box<dyn Fn(&Url, Option<&Persona>) -> String + Send + Sync + 'a>;

/// A survey, with all that the checks' context borrows.
pub(super) struct Evaluation<'a> {
    grading: &'a Grading<'a>,
    pub survey: &'a Survey,
    todays: Option<Arc<Robots>>,
    key_paths: Vec<String>,
    options: crawlsight_catalog::Options,
    exemptions: Exemptions,
    curl: Curl<'a>,
    sources: Option<(&'a Providers, Contact)>,
}

impl<'a> Evaluation<'a> {
    pub fn new(grading: &'a Grading, survey: &'a Survey, left_out: Vec<&'static str>) -> Self {
        let mut key_paths = grading.site.key_paths.clone();
        for page in survey.pages.iter().filter(|page| page.is_key && page.answer.served().is_ok()) {
            if !key_paths.iter().any(|known| known == path_of(&page.url)) {
                key_paths.push(path_of(&page.url).to_owned());
            }
        }
        let host_list = grading.settings.grade.census_hosts.as_deref().map(read_census);
        let live = grading.site.waivers.iter().filter(|waiver| SystemTime::now() < waiver.expires);
        let live = live.map(|it| (it.clone(), clock::rfc3339(clock::seconds(it.expires))));
        Self {
            grading,
            survey,
            todays: Intent::pinnable(&survey.robots.file),
            key_paths,
            options: crawlsight_catalog::Options { host_list, ..check_options(grading.site) },
            exemptions: Exemptions { left_out, waivers: live.collect() },
            curl: Box::new(|url, persona| grading.fetcher.route().curl(url, persona)),
            sources: None,
        }
    }

    /// Without this, every source is off.
    pub fn consulting(self, sources: Option<(&'a Providers, Contact)>) -> Self {
        Self { sources, ..self }
    }

    pub fn context(&self) -> Context<'_> {
        Context {
            intent: self.grading.intent(&self.survey.robots.file, self.todays.as_deref()),
            key_paths: &self.key_paths,
            vantage: self.grading.vantage,
            options: &self.options,
            curl: &*self.curl,
        }
    }

    /// With a `surveyor`, the rest of a large sample is fetched and judged too.
    pub async fn judge(
        &self,
        url: &Url,
        surveyor: Option<&Surveyor<'_>>,
        visited: impl Fn(&Visit),
        traffic: impl FnOnce() -> Traffic,
    ) -> Report {
        let mut judging = Runner::exempting(self.survey, self.context(), &self.exemptions);
        self.survey.pages.iter().for_each(&visited);
        if let Some(surveyor) = surveyor {
            let mut further = std::pin::pin!(surveyor.further_pages(self.survey));
            while let Some((page, resources)) = further.next().await {
                judging.add(&page, &resources);
                visited(&page);
            }
        }
        let out_of_time = self.grading.fetcher.is_out_of_time().then(|| {
            let budget = humantime::format_duration(self.grading.settings.grade.time_budget);
            format!("{OUT_OF_TIME} {budget} ran out, and what was not reached is unmeasured. Raise `time_budget`, or visit fewer pages.")
        });
        let is_wanted = |id| checks::asks_a_provider(id) && !self.exemptions.left_out.contains(&id);
        if let Some((sources, contact)) = self.sources
            && checks::all().any(|check| is_wanted(check.id))
        {
            let Grading { site, fetcher, .. } = self.grading;
            sources.inform(self.survey, site, contact, fetcher).await;
        }
        judging.finish(url.as_str(), &traffic(), out_of_time.into_iter().collect())
    }
}

fn read_census(path: &Path) -> Result<HostList, String> {
    let read = || {
        // Opening a pipe would wait for its writer.
        let found = std::fs::metadata(path).map_err(|cause| cause.to_string())?;
        if !found.is_file() || found.len() > MAX_CENSUS_BYTES {
            return Err(format!("it is not a file of up to {} MiB", MAX_CENSUS_BYTES >> 20));
        }
        HostList::parse(&std::fs::read(path).map_err(|cause| cause.to_string())?)
    };
    read().map_err(|why| format!("cannot use {}: {why}; check `census_hosts`", path.display()))
}

/// The fetcher cannot say, since the time that sources take is not the site's.
pub fn ran_out_of_time(report: &Report) -> bool {
    report.notes.iter().any(|note| note.starts_with(OUT_OF_TIME))
}
