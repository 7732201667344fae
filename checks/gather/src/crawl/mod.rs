//! Gathers all that a grade judges.

pub mod files;
mod gatherers;
pub mod inventory;
mod refetch;
pub(crate) mod sample;

use std::collections::HashMap;
use std::sync::Arc;

use crawlsight_config::{Agent, PathPattern};
use crawlsight_facts::formats::robots::RobotsFile;
use crawlsight_facts::formats::sitemap::Sitemap;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::http::side_effects::acts;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::outcome::is_login_url;
use crawlsight_facts::page::footprint::Footprint;
use crawlsight_facts::page::ordinary::Layout;
use crawlsight_facts::{Answer, Trial};
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::hints::Hints;
use crawlsight_survey::crawl::resource::Resources;
use crawlsight_survey::crawl::survey::{Located, OWN_TOKEN, Visit};
use futures::future::join_all;
use futures::{Stream, StreamExt, stream};
use url::Url;

use self::files::Sitemaps;
use self::gatherers::Gathering;
pub use self::refetch::Beside;
use self::sample::Sample;
use crate::Fetcher;
use crate::compare::probes::{Probe, Prober};
use crate::fetch::byte_budget::Use;
use crate::fetch::fetcher::{GradeLimits, Reach};
use crate::fetch::personas::browser;

const MAX_SITEMAP_FILES: usize = 12;
/// The sampled pages that stay in memory for the checks of the whole site.
const KEPT_PAGES: usize = 50;
/// Once the sitemaps have given this many URLs, a further file keeps only its first ones.
const KEPT_ENTRIES: usize = 100_000;
const KEPT_ENTRIES_OF_A_FURTHER_FILE: usize = 2000;

pub struct Plan<'a> {
    pub key_paths: &'a [String],
    /// Paths or URLs to visit beside the sample.
    pub extra_pages: &'a [String],
    /// How many pages to visit, the key pages among them.
    pub pages: usize,
    pub in_flight: usize,
    /// Whether a cache may stand between crawlsight and the site.
    pub behind_cache: bool,
    pub probes: Vec<Probe>,
    /// Whether the owner wants an agent to have a path. Others are not probed as.
    pub wanted: &'a (dyn Fn(&RobotsFile, &Agent, &str) -> bool + Sync),
}

/// Fetches for one grade, and no more at once than the plan says.
pub struct Surveyor<'a> {
    fetcher: Fetcher,
    /// Remembers what the last survey fetched.
    once: Fetcher,
    prober: Prober,
    limits: Arc<GradeLimits>,
    plan: Plan<'a>,
    earlier_pages: Option<Vec<String>>,
    hints: Hints,
}

impl<'a> Surveyor<'a> {
    pub fn new(fetcher: &Fetcher, plan: Plan<'a>) -> Self {
        let (fetcher, limits) = fetcher.for_a_grade(plan.in_flight);
        let named =
            plan.extra_pages.iter().filter_map(|page| fetcher.route().root().join(page).ok());
        named.for_each(|url| limits.links.list(path_of(&url)));
        plan.key_paths.iter().for_each(|path| limits.links.list(path));
        limits.links.list("/");
        let prober = if plan.behind_cache { fetcher.bypassing_caches() } else { fetcher.clone() };
        Self {
            once: fetcher.remembering(),
            prober: Prober::new(prober),
            limits,
            fetcher,
            plan,
            earlier_pages: None,
            hints: Hints::default(),
        }
    }

    /// Takes the URLs that match for listed, and so for safe to fetch again.
    pub fn trusting(self, public_paths: &[PathPattern]) -> Self {
        self.limits.links.list_patterns(public_paths);
        self
    }

    /// Tells the gatherers and the checks what the owner has said of the site.
    pub fn hinted(self, hints: Hints) -> Self {
        Self { hints, ..self }
    }

    pub async fn gather(&self) -> Survey {
        self.gather_again(None, true).await
    }

    async fn survey(&self, as_agents: bool) -> Survey {
        let once = self.once.clone();
        let mut pages =
            join_all(self.plan.key_paths.iter().map(|path| visit(&once, path.clone(), true))).await;
        if pages.iter().all(|page| page.answer.served().is_err()) {
            return Survey::unmeasured(once.route().scope(), pages);
        }
        let ((robots, _), llms_txt) = futures::join!(files::robots(&once), files::llms_txt(&once));
        let sitemaps = sitemaps(&once, &robots.file).await;
        let (scope, resources) = (once.route().scope(), Resources::hinted(self.hints.clone()));
        let mut survey = Survey {
            scope,
            robots,
            sitemaps,
            llms_txt,
            pages: Vec::new(),
            further_paths: Vec::new(),
            commerce_pages: Vec::new(),
            resources,
        };
        self.limits.links.set_layout(Layout::of(pages.iter().map(|page| &page.answer)));
        listed_urls(&survey).for_each(|url| self.limits.links.list(path_of(&url)));
        if once.route().takes_any_host() {
            survey.scope.aliases.extend(production_hosts(&survey, &pages));
        }

        let once = once.routed(once.route().clone().with_aliases(survey.scope.aliases.clone()));
        let known = |url: &Url, pages: &[Visit]| {
            pages.iter().any(|page| page.url == *url || survey.url(&page.path) == *url)
        };
        let extras =
            self.plan.extra_pages.iter().filter_map(|page| survey.scope.root.join(page).ok());
        let extras = extras
            .map(|url| survey.scope.locate(&url))
            .chain([survey.url("/")])
            .filter(|url| !known(url, &pages));
        let extras: std::collections::BTreeSet<Url> = extras.collect();
        let keys = pages.len();
        pages.extend(join_all(extras.iter().map(|url| extra_visit(&once, url))).await);
        let sample = self.earlier_sample(&survey, &pages).unwrap_or_else(|| {
            self.sample(&once, &survey, &pages, self.plan.pages.saturating_sub(keys))
        });
        sample.iter().for_each(|path| self.limits.links.link(path));
        survey.further_paths = self.visit_and_keep(&once, &sample, &mut pages).await;
        survey.pages = pages;
        survey.commerce_pages = gatherers::commerce::missing_pages(&survey, &once);

        let site = Gathering::new(&survey, once, self.plan.behind_cache);
        let companions = join_all(survey.pages.iter().map(|page| gatherers::for_page(&site, page)));
        let trying = async { if as_agents { self.try_agents(&survey).await } else { Vec::new() } };
        let (trials, ..) = futures::join!(trying, companions, gatherers::for_site(&site));
        survey.resources = site.into_resources();
        survey.pages.iter_mut().zip(trials).for_each(|(page, trials)| page.trials = trials);
        self.drop_withdrawn(&mut survey);
        survey
    }

    /// Adds the start of the sample to `pages`, as far as there is room. Gives the rest.
    async fn visit_and_keep(
        &self,
        once: &Fetcher,
        sample: &[String],
        pages: &mut Vec<Visit>,
    ) -> Vec<String> {
        let mut footprint = Footprint::default();
        let mut fits = |page: &Visit| {
            page.answer.reply.iter().for_each(|reply| footprint.add(reply));
            footprint.bytes() <= self.limits.bytes.for_kept_pages()
        };
        let mut has_room = pages.iter().all(&mut fits);
        let (mut rest, mut further) = (sample, Vec::new());
        let last_kept = sample.len().saturating_sub(KEPT_PAGES);
        while has_room && rest.len() > last_kept {
            let batch;
            (batch, rest) = rest.split_at(self.plan.in_flight.min(rest.len() - last_kept));
            for page in join_all(batch.iter().map(|path| visit(once, path.clone(), false))).await {
                has_room = has_room && fits(&page);
                if has_room || !page.is_repeatable {
                    pages.push(page);
                } else {
                    once.forget(|url, _| {
                        *url == page.url && !pages.iter().any(|it| it.url == *url)
                    });
                    further.push(page.path);
                }
            }
        }
        further.extend_from_slice(rest);
        further
    }

    /// The rest of a large sample, a page at a time and each with its companions.
    pub fn further_pages<'s>(
        &'s self,
        survey: &'s Survey,
    ) -> impl Stream<Item = (Visit, Resources)> + 's {
        let first =
            survey.pages.iter().map(|page| &page.trials[..]).find(|trials| !trials.is_empty());
        let visits = (0..survey.further_paths.len()).map(move |nth| async move {
            let once = self.fetcher.remembering();
            let mut page = visit(&once, survey.further_paths[nth].clone(), false).await;
            let site = Gathering::new(survey, once, self.plan.behind_cache);
            let trying = self.try_one(survey, &page, nth, first.unwrap_or_default());
            let (trials, ()) = futures::join!(trying, gatherers::for_page(&site, &page));
            page.trials = trials;
            (page, site.into_resources())
        });
        let mut footprint = Footprint::default();
        survey.pages.iter().flat_map(|page| &page.answer.reply).for_each(|it| footprint.add(it));
        let bytes_a_page = (footprint.bytes() / survey.pages.len().max(1)).max(1);
        let at_once = self.limits.bytes.for_kept_pages() / 2 / bytes_a_page;
        stream::iter(visits)
            .buffered(at_once.clamp(1, self.plan.in_flight))
            .filter(move |(page, _)| std::future::ready(!self.is_withdrawn(survey, page)))
    }

    /// From the sitemaps, and if they are too few, from llms.txt and the pages' links.
    fn sample(
        &self,
        fetcher: &Fetcher,
        survey: &Survey,
        visited: &[Visit],
        size: usize,
    ) -> Vec<String> {
        let is_candidate = |url: &Url| {
            let path = path_of(url);
            let forbidden = matches!(&survey.robots.file, RobotsFile::Rules(rules) if !rules.verdict(OWN_TOKEN, path).allowed);
            !forbidden
                && !acts(url)
                && !is_login_url(url)
                && !visited.iter().any(|page| page.path == path || path_of(&page.url) == path)
        };
        let mut mapped = Sample::new(size);
        for sitemap in &survey.sitemaps {
            let entries = sitemap.file.iter().flat_map(|file| &file.pages);
            let urls = entries
                .filter_map(|entry| fetcher.route().listed(&sitemap.url.join(&entry.loc).ok()?));
            urls.filter(is_candidate).for_each(|url| mapped.offer(&url));
        }
        let mut paths = mapped.into_paths();
        let mut others = Sample::new(size - paths.len());
        let listed = survey
            .llms_txt
            .file
            .iter()
            .flat_map(|file| &file.links)
            .filter_map(|link| survey.own(&link.url));
        let linked = visited.iter().flat_map(|page| plain_links(fetcher, &page.answer));
        if paths.len() < size {
            let is_new = |url: &Url| !paths.iter().any(|path| path == path_of(url));
            listed
                .chain(linked)
                .filter(is_candidate)
                .filter(is_new)
                .for_each(|url| others.offer(&url));
        }
        paths.extend(others.into_paths());
        paths
    }

    /// In the order of the pages.
    async fn try_agents(&self, survey: &Survey) -> Vec<Vec<Trial>> {
        let Some((first, rest)) = survey.pages.split_first() else { return Vec::new() };
        let first = self.try_one(survey, first, 0, &[]).await;
        let rest = join_all(
            rest.iter().enumerate().map(|(nth, page)| self.try_one(survey, page, nth, &first)),
        )
        .await;
        std::iter::once(first).chain(rest).collect()
    }

    async fn try_one(
        &self,
        survey: &Survey,
        page: &Visit,
        nth: usize,
        first: &[Trial],
    ) -> Vec<Trial> {
        if !self.may_be_tried(page) {
            return Vec::new();
        }
        let is_wanted = |probe: &&Probe| {
            (self.plan.wanted)(&survey.robots.file, &probe.agent, path_of(&page.url))
        };
        let probes: Vec<&Probe> = self.plan.probes.iter().filter(is_wanted).collect();
        self.prober.try_page(page, nth, &probes, first).await
    }

    /// An agent's name is borrowed only on the site that is being graded.
    fn may_be_tried(&self, page: &Visit) -> bool {
        let route = self.fetcher.route();
        page.answer.served().is_ok()
            && page.is_repeatable
            && page.path.starts_with('/')
            && route.keeps(&route.url(&page.path), &page.url)
    }
}

async fn sitemaps(
    fetcher: &Fetcher,
    robots: &RobotsFile,
) -> Vec<Located<Result<Sitemap, Problem>>> {
    let (mut sitemaps, mut entries) = (Vec::new(), 0);
    let mut walk = Sitemaps::new(fetcher, robots, MAX_SITEMAP_FILES);
    while let Some(mut sitemap) = walk.next().await {
        if let Ok(file) = &mut sitemap.file {
            if entries >= KEPT_ENTRIES && file.pages.len() > KEPT_ENTRIES_OF_A_FURTHER_FILE {
                file.pages.truncate(KEPT_ENTRIES_OF_A_FURTHER_FILE);
                file.pages.shrink_to_fit();
                file.complete = false;
            }
            entries += file.pages.len();
        }
        sitemaps.push(sitemap);
    }
    sitemaps
}

/// What the sitemaps and llms.txt list.
fn listed_urls(survey: &Survey) -> impl Iterator<Item = Url> {
    let mapped = survey.sitemaps.iter().flat_map(|sitemap| {
        let entries = sitemap.file.iter().flat_map(|file| &file.pages);
        entries.filter_map(|entry| sitemap.url.join(&entry.loc).ok())
    });
    let links = survey.llms_txt.file.iter().flat_map(|file| &file.links);
    mapped.chain(links.map(|link| link.url.clone()))
}

/// A browser's visit to one of the site's paths.
pub async fn visit(fetcher: &Fetcher, path: String, is_key: bool) -> Visit {
    let fetcher = fetcher.wanting(Use::Sample);
    let resource =
        fetcher.follow_redirects(&fetcher.route().url(&path), &browser(0, None), Reach::Site).await;
    fetcher.link_guard().inspect(|guard| guard.note_links_in(&resource.answer));
    let is_repeatable = !fetcher.has_spent(&resource.url);
    Visit { path, is_repeatable, ..Visit::new(resource, is_key) }
}

/// A page on another host goes by its whole URL.
async fn extra_visit(fetcher: &Fetcher, url: &Url) -> Visit {
    if fetcher.route().is_own(url) {
        return visit(fetcher, path_of(url).to_owned(), false).await;
    }
    let resource = fetcher.follow_redirects(url, &browser(0, None), Reach::Anywhere).await;
    Visit { path: url.to_string(), ..Visit::new(resource, false) }
}

/// The hosts by which a copy of a site names itself: its sitemap's commonest, and its key pages'
/// canonical ones.
fn production_hosts(survey: &Survey, key_pages: &[Visit]) -> Vec<String> {
    let mut counts: HashMap<String, usize> = HashMap::new();
    let entries =
        survey.sitemaps.iter().flat_map(|sitemap| &sitemap.file).flat_map(|file| &file.pages);
    for host in entries
        .take(1000)
        .filter_map(|entry| Url::parse(&entry.loc).ok()?.host_str().map(str::to_owned))
    {
        *counts.entry(host).or_default() += 1;
    }
    let commonest =
        counts.into_iter().max_by_key(|(host, count)| (*count, host.clone())).map(|(host, _)| host);
    let canonical = |page: &Visit| {
        Some(page.answer.served().ok()?.page().ok()?.canonical.as_ref()?.host_str()?.to_owned())
    };
    commonest.into_iter().chain(key_pages.iter().filter_map(canonical)).collect()
}

/// The links from a page to its own site that may be fetched: none with a query or a session,
/// and none that signs in or out or is named as an action.
pub fn plain_links<'a>(fetcher: &'a Fetcher, answer: &'a Answer) -> impl Iterator<Item = Url> + 'a {
    let reply = answer.served().ok();
    let page = reply.and_then(|reply| reply.page().ok());
    // A staging copy's links may name the production host, as its canonical URL then does.
    let canonical = page.and_then(|page| page.canonical.as_ref()?.host());
    let is_own = move |url: &Url| {
        reply.is_some_and(|reply| url.host() == reply.url.host())
            || fetcher.route().is_own(url)
            || (url.host() == canonical && fetcher.route().listed(url).is_some())
    };
    page.into_iter()
        .flat_map(|page| &page.links)
        .filter(move |link| !link.nofollow && link.url.query().is_none() && is_own(&link.url))
        .filter(|link| {
            !link.url.path().contains(';') && !is_login_url(&link.url) && !acts(&link.url)
        })
        .map(|link| fetcher.route().url(link.url.path()))
}
