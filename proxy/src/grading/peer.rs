//! Grades somebody else's site, slowly and under crawlsight's own name.

use std::sync::Arc;
use std::time::Duration;

use crawlsight_catalog::{Report, Traffic, Vantage};
use crawlsight_config::{Settings, Site};
use crawlsight_facts::formats::robots::RobotsFile;
use crawlsight_facts::http::scope::{is_same_site, under};
use crawlsight_gather::crawl::files;
use crawlsight_gather::fetch::personas::browser;
use crawlsight_gather::{Fetcher, FixedRate, Route};
use url::Url;

use super::{Grading, options};

pub const PEERS_TIME_BUDGET: Duration = Duration::from_mins(30);
/// To https, and then to `www`.
const MAX_MOVES: usize = 2;

pub async fn grade_peer(url: &Url, settings: &Settings) -> Result<Report, String> {
    let mut settings = settings.clone();
    (settings.grade.pages, settings.grade.in_flight, settings.grade.browser) = (1, 1, None);
    settings.grade.time_budget = PEERS_TIME_BUDGET;
    let pace = Arc::new(FixedRate::new(Some(settings.peers.fetches_per_second), PEERS_TIME_BUDGET));
    let options = options(&settings, None);
    let fetcher =
        Fetcher::new(Route::direct(url, false), &options, pace).map_err(|it| it.to_string())?;
    let fetcher = at_its_home(fetcher.for_peer(Arc::default())).await;
    let rules = match files::robots(&fetcher).await.0.file {
        RobotsFile::Rules(rules) => rules,
        RobotsFile::Absent { .. } | RobotsFile::NotRobots { .. } => Arc::default(),
        RobotsFile::ServerError { status } => {
            return Err(format!("its robots.txt answers {status}"));
        }
        RobotsFile::Unknown(gap) => return Err(gap.to_string()),
    };
    let (fetcher, site) = (fetcher.for_peer(rules), Site::for_origin("peer", url.clone()));
    let grading = Grading {
        settings: &settings,
        site: &site,
        pinned: None,
        vantage: Vantage::Public,
        fetcher: &fetcher,
        probes: Vec::new(),
        left_out: Vec::new(),
        sources: None,
        records: Vec::new(),
    };
    Ok(grading.run(url, |_| {}, Traffic::default).await)
}

/// Follows robots.txt to the site's https or `www` address, and nowhere else.
async fn at_its_home(mut fetcher: Fetcher) -> Fetcher {
    for _ in 0..MAX_MOVES {
        let asked = fetcher.route().url("/robots.txt");
        let answer = fetcher.get(&asked, &browser(0, None)).await;
        let target = answer.admitted().ok().and_then(|reply| reply.redirect_target());
        let is_home = |target: &Url| {
            let hosts = target.host_str().zip(asked.host_str());
            hosts.is_some_and(|(one, other)| is_same_site(one, other))
                && target.port().is_none()
                && ["http", "https"].contains(&target.scheme())
        };
        let Some(home) = target.filter(is_home) else { break };
        fetcher = fetcher.routed(Route::direct(&under(&home, "/"), false));
    }
    fetcher
}
