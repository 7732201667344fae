//! Gathers all that a grade judges.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;

use crawlsight_config::{Agent, Purpose};
use crawlsight_facts::outcome::is_login_url;
use crawlsight_facts::robots::RobotsFile;
use crawlsight_facts::survey::{Located, Visit, path_of};
use crawlsight_facts::trial::{Access, Cause};
use crawlsight_facts::{Gap, Refusal, Survey, Trial};
use futures::{StreamExt, stream};
use url::Url;

use crate::Fetcher;
use crate::browsers::{browser, neighbours, probe};
use crate::files::{self, Sitemaps};
use crate::sample::Sample;
use crate::trial::{self, Known, NEIGHBOURS, Request};

const MAX_SITEMAP_FILES: usize = 12;
/// An error may be a restart. It stands once it has come this many times.
const ATTEMPTS: usize = 3;
/// The token under which a grade reads robots.txt when it picks pages.
const OWN_TOKEN: &str = "crawlsight";

pub struct Plan<'a> {
    pub key_paths: &'a [String],
    /// How many pages to visit, the key pages among them.
    pub pages: usize,
    pub in_flight: usize,
    /// Whether a cache may stand between crawlsight and the site.
    pub behind_cache: bool,
    pub probes: Vec<Probe>,
    /// Whether the owner wants an agent to have a path. Others are not probed as.
    pub wanted: &'a (dyn Fn(&RobotsFile, &Agent, &str) -> bool + Sync),
}

/// An agent to ask as.
pub struct Probe {
    pub agent: Arc<Agent>,
    pub address: Option<IpAddr>,
    pub neighbours: Vec<IpAddr>,
}

impl Probe {
    pub fn new(
        agent: Arc<Agent>,
        address: Option<IpAddr>,
        is_crawlers: impl Fn(IpAddr) -> bool,
    ) -> Self {
        let near = address.map(|address| neighbours(address, NEIGHBOURS, is_crawlers));
        Self { agent, address, neighbours: near.unwrap_or_default() }
    }

    /// None for an agent whose User-Agent is not known.
    pub fn request(&self, url: &Url) -> Option<Request> {
        let request =
            Request::new(url.clone(), &self.agent.token, probe(&self.agent, self.address)?);
        Some(Request { neighbours: self.neighbours.clone(), ..request })
    }
}

pub async fn gather(fetcher: &Fetcher, plan: &Plan<'_>) -> Survey {
    let mut pages = visit_all(fetcher, plan.key_paths.to_vec(), true, plan.in_flight).await;
    if pages.iter().all(|page| page.answer.served().is_err()) {
        let gap = pages.iter().find_map(|page| page.answer.served().err());
        let gap = gap.unwrap_or(Gap::NotFetched("there is no key path".into()));
        return Survey::unmeasured(fetcher.route().root(), gap);
    }
    let (robots, llms_txt) = futures::join!(steady_robots(fetcher), files::llms_txt(fetcher));

    let mut sample = Sample::new(plan.pages.saturating_sub(pages.len()));
    let is_candidate = |url: &Url| {
        let path = path_of(url);
        let forbidden = matches!(&robots.file, RobotsFile::Rules(rules) if !rules.verdict(OWN_TOKEN, path).allowed);
        !forbidden && !pages.iter().any(|page| page.path == path || path_of(&page.url) == path)
    };
    let mut sitemaps = Vec::new();
    let mut walk = Sitemaps::new(fetcher, &robots.file, MAX_SITEMAP_FILES);
    while let Some(sitemap) = walk.next().await {
        let entries = sitemap.file.iter().flat_map(|file| &file.pages);
        entries
            .filter_map(|entry| fetcher.route().listed(&sitemap.url.join(&entry.loc).ok()?))
            .filter(is_candidate)
            .for_each(|url| sample.offer(&url));
        sitemaps.push(sitemap);
    }
    if sample.is_empty() {
        let listed = llms_txt.file.iter().flat_map(|file| &file.links).map(|link| link.url.clone());
        let linked = pages.iter().flat_map(|page| plain_links(fetcher, page));
        let own = listed.filter(|url| fetcher.route().is_own(url)).chain(linked);
        own.filter(is_candidate).for_each(|url| sample.offer(&url));
    }

    pages.extend(visit_all(fetcher, sample.into_paths().collect(), false, plan.in_flight).await);
    let trials = try_agents(fetcher, plan, &robots.file, &pages).await;
    Survey { robots, sitemaps, llms_txt, pages, trials }
}

/// A browser's visit to one of the site's paths.
pub async fn visit(fetcher: &Fetcher, path: String, is_key: bool) -> Visit {
    let (url, answer) = fetcher.follow(&fetcher.route().url(&path), &browser(0, None)).await;
    Visit { path, url, is_key, answer }
}

/// The links from a page to its own site that are safe to fetch: none with a query, and none that
/// signs in or out.
pub fn plain_links<'a>(fetcher: &'a Fetcher, visit: &'a Visit) -> impl Iterator<Item = Url> + 'a {
    let page = visit.answer.served().ok().and_then(|reply| reply.page().ok());
    // A staging copy's links may name the production host, as its canonical URL then does.
    let canonical = page.and_then(|page| page.canonical.as_ref()?.host());
    let is_own = move |url: &Url| {
        url.host() == visit.url.host()
            || fetcher.route().is_own(url)
            || (url.host() == canonical && fetcher.route().listed(url).is_some())
    };
    page.into_iter()
        .flat_map(|page| &page.links)
        .filter(move |link| !link.nofollow && link.url.query().is_none() && is_own(&link.url))
        .filter(|link| !is_login_url(&link.url) && !acts(&link.url))
        .map(|link| fetcher.route().url(link.url.path()))
}

/// Whether fetching a URL looks likely to change something.
fn acts(url: &Url) -> bool {
    const VERBS: [&str; 8] = [
        "logout",
        "signout",
        "unsubscribe",
        "delete",
        "confirm",
        "verify",
        "activate",
        "addtocart",
    ];
    url.path().split('/').any(|segment| {
        let word = segment.replace(['-', '_'], "").to_ascii_lowercase();
        VERBS.contains(&word.trim_end_matches(".php"))
    })
}

async fn visit_all(
    fetcher: &Fetcher,
    paths: Vec<String>,
    is_key: bool,
    in_flight: usize,
) -> Vec<Visit> {
    let visits = stream::iter(paths).map(|path| async move {
        let first = visit(fetcher, path, is_key).await;
        match first.answer.refusal().is_some_and(Refusal::may_be_passing) {
            true => visit(fetcher, first.path, is_key).await,
            false => first,
        }
    });
    visits.buffered(in_flight).collect().await
}

async fn steady_robots(fetcher: &Fetcher) -> Located<RobotsFile> {
    let mut robots = files::robots(fetcher).await.0;
    for _ in 1..ATTEMPTS {
        if matches!(robots.file, RobotsFile::ServerError { .. }) {
            robots = files::robots(fetcher).await.0;
        }
    }
    robots
}

/// Key pages are asked for as every agent, and other pages as one agent of each purpose.
async fn try_agents(
    fetcher: &Fetcher,
    plan: &Plan<'_>,
    robots: &RobotsFile,
    pages: &[Visit],
) -> Vec<Trial> {
    let mut rounds: Vec<(&Visit, Vec<&Probe>)> = Vec::new();
    for (nth, page) in pages.iter().filter(|page| page.answer.served().is_ok()).enumerate() {
        let wanted = plan
            .probes
            .iter()
            .filter(|probe| (plan.wanted)(robots, &probe.agent, path_of(&page.url)));
        let wanted: Vec<&Probe> = wanted.collect();
        rounds.push((page, if page.is_key { wanted } else { one_of_each_purpose(&wanted, nth) }));
    }
    let fetcher = &if plan.behind_cache { fetcher.bypassing_caches() } else { fetcher.clone() };
    let mut trials = Vec::new();
    // The first page's trials prove a site-wide refusal once, so that the others need not.
    let (first, rest) = rounds.split_at(rounds.len().min(1));
    for batch in [first, rest] {
        let earlier: HashMap<&str, &Access> =
            trials.iter().map(|trial: &Trial| (trial.token.as_str(), &trial.access)).collect();
        let mut requests = Vec::new();
        for (page, probes) in batch {
            for mut request in probes.iter().filter_map(|probe| probe.request(&page.url)) {
                match earlier.get(request.token.as_str()) {
                    Some(Access::RateLimited(_)) => continue,
                    Some(Access::Refused(_, cause)) => {
                        request.known = Known { refusal: Some(*cause), ..Known::default() };
                    }
                    _ => {}
                }
                request.baseline = Some(page.answer.clone());
                requests.push(request);
            }
        }
        let running = stream::iter(requests).map(|request| settle(fetcher, request));
        let concluded: Vec<Trial> = running.buffered(plan.in_flight).collect().await;
        trials.extend(concluded);
    }
    uphold_rate_limits(&mut trials);
    trials
}

/// Runs a trial again if a passing fault kept it from a result.
async fn settle(fetcher: &Fetcher, request: Request) -> Trial {
    let first = trial::run(fetcher, request.clone()).await.trial;
    let unlucky = matches!(&first.access, Access::NotReproduced(_))
        || matches!(&first.content, Err(Gap::Cut) | Err(Gap::Dropped(_)));
    if unlucky { trial::run(fetcher, request).await.trial } else { first }
}

/// One 429 is not asked for again. Several agents that each get one on their first request, while
/// browsers are served, have reproduced it between them.
fn uphold_rate_limits(trials: &mut [Trial]) {
    let Some(first_page) = trials.first().map(|trial| trial.url.clone()) else { return };
    let is_limited =
        |trial: &Trial| trial.url == first_page && matches!(trial.access, Access::RateLimited(_));
    if trials.iter().filter(|trial| is_limited(trial)).count() < ATTEMPTS {
        return;
    }
    for trial in trials {
        if let Access::RateLimited(refusal) = &trial.access {
            trial.access = Access::Refused(refusal.clone(), Cause::Unknown);
        }
    }
}

/// The `nth` turn of a rotation through the agents of each purpose.
pub fn one_of_each_purpose<'a>(probes: &[&'a Probe], nth: usize) -> Vec<&'a Probe> {
    let turn_of = |purpose: &Purpose| {
        let alike: Vec<_> = probes.iter().filter(|probe| probe.agent.purpose == *purpose).collect();
        alike.get(nth.checked_rem(alike.len())?).map(|probe| **probe)
    };
    Purpose::ALL.iter().filter_map(turn_of).collect()
}
