//! Gathers all that a grade judges.

mod agents;
pub mod files;
mod gatherers;
mod home;
pub mod inventory;
mod listing;
mod production;
mod refetch;
pub(crate) mod sample;

use std::collections::HashMap;
use std::sync::Arc;

use crawlsight_config::{Agent, PathPattern};
use crawlsight_facts::Answer;
use crawlsight_facts::formats::robots::RobotsFile;
use crawlsight_facts::http::scope::{Scope, path_of};
use crawlsight_facts::http::side_effects::acts;
use crawlsight_facts::outcome::is_login_url;
use crawlsight_facts::page::footprint::Footprint;
use crawlsight_facts::page::ordinary::Layout;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::hints::Hints;
use crawlsight_survey::crawl::resource::Resources;
use crawlsight_survey::crawl::survey::{Listing, OWN_TOKEN, Visit};
use futures::future::join_all;
use futures::{Stream, StreamExt, stream};
use url::Url;

use self::agents::{Agents, Turn};
use self::gatherers::Gathering;
use self::home::Home;
use self::inventory::{Inventory, InventoryBuilder};
use self::listing::listed_urls;
use self::refetch::Earlier;
pub use self::refetch::{Beside, EarlierPage};
use crate::Fetcher;
use crate::compare::probes::{Probe, Prober};
use crate::fetch::byte_budget::Use;
use crate::fetch::fetcher::{GradeLimits, Reach};
use crate::fetch::personas::browser;

/// The sampled pages that stay in memory for the checks of the whole site.
const KEPT_PAGES: usize = 50;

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
    agents: Agents<'a>,
    limits: Arc<GradeLimits>,
    plan: Plan<'a>,
    earlier: Option<Earlier>,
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
            agents: Agents {
                prober: Prober::new(prober),
                probes: plan.probes.clone(),
                wanted: plan.wanted,
                earlier: HashMap::new(),
                ahead: Default::default(),
            },
            limits,
            fetcher,
            plan,
            earlier: None,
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

    /// `only` are the pages to ask for as agents, if not all.
    async fn survey(&self, as_agents: bool, only: Option<&[Url]>) -> Survey {
        let once = self.once.clone();
        let mut pages =
            join_all(self.plan.key_paths.iter().map(|path| visit(&once, path.clone(), true))).await;
        if pages.iter().all(|page| page.answer.served().is_err()) {
            return Survey::unmeasured(once.route().scope(), pages);
        }
        let ((robots, _), llms_txt) = futures::join!(files::robots(&once), files::llms_txt(&once));
        let named = production::named_in(&robots.file).filter(|_| once.route().takes_any_host());
        let for_files = once.routed(once.route().clone().with_aliases(named));
        let host = Home::of_host(&for_files, &robots.file, llms_txt).await;
        let Home { folder, sitemaps, llms_txt } =
            host.narrowed(&for_files, &pages, self.earlier_pages()).await;
        self.limits.links.list(&folder);
        let scope = Scope { home: folder, ..once.route().scope() };
        let resources = Resources::hinted(self.hints.clone());
        let mut survey = Survey {
            scope,
            robots,
            sitemaps,
            llms_txt,
            pages: Vec::new(),
            further_paths: Vec::new(),
            commerce_pages: Vec::new(),
            resources,
            listing: Listing::default(),
            agent_files: Vec::new(),
        };
        self.limits.links.set_layout(Layout::of(pages.iter().map(|page| &page.answer)));
        listed_urls(&survey).for_each(|url| self.limits.links.list(path_of(&url)));
        let hosts =
            self.earlier_hosts().unwrap_or_else(|| listing::hosts(&survey, once.route(), &pages));
        if once.route().takes_any_host() {
            let guessed = production::hosts(&once, &survey, &pages).await;
            survey.scope.aliases.extend(guessed);
        }

        let once = once.routed(once.route().clone().with_aliases(survey.scope.aliases.clone()));
        let known = |url: &Url, pages: &[Visit]| {
            pages.iter().any(|page| page.url == *url || survey.url(&page.path) == *url)
        };
        let extras =
            self.plan.extra_pages.iter().filter_map(|page| survey.scope.root.join(page).ok());
        let has_home = pages.iter().any(|page| survey.scope.is_home(&page.path));
        let extras = extras
            .map(|url| survey.scope.locate(&url))
            .chain((!has_home).then(|| survey.url(&survey.scope.home)))
            .filter(|url| !known(url, &pages));
        let extras: std::collections::BTreeSet<Url> = extras.collect();
        let keys = pages.len();
        pages.extend(join_all(extras.iter().map(|url| extra_visit(&once, url))).await);
        let mapped = listing::mapped(&survey, once.route(), |path| self.was_listed(path));
        let sample = self.earlier_sample(&survey, &pages).unwrap_or_else(|| {
            sample(&once, &survey, &mapped, &pages, self.plan.pages.saturating_sub(keys))
        });
        sample.iter().for_each(|path| self.limits.links.link(path));
        survey.further_paths = self.visit_and_keep(&once, &sample, &mut pages).await;
        survey.pages = pages;
        survey.listing = listing::of(&survey, &mapped, hosts);
        drop(mapped);
        survey.pages.iter_mut().for_each(|page| self.place(page, &survey.listing));
        survey.commerce_pages = gatherers::commerce::missing_pages(&survey, &once);

        let site = Gathering::new(&survey, once.clone(), self.plan.behind_cache);
        let companions = join_all(survey.pages.iter().map(|page| gatherers::for_page(&site, page)));
        let is_due = |page: &Visit| {
            let is_named = |url: &Url| path_of(url) == path_of(&page.url);
            as_agents && only.is_none_or(|urls| urls.iter().any(is_named))
        };
        let trying = self.agents.try_pages(&survey, is_due);
        let (trials, ..) = futures::join!(trying, companions, gatherers::for_site(&site));
        survey.resources = site.into_resources();
        let tried = survey.pages.iter().zip(trials);
        let tried = tried.map(|(page, it)| self.agents.with_markdown(page, it, &survey.resources));
        let trials = join_all(tried).await;
        survey.pages.iter_mut().zip(trials).for_each(|(page, trials)| page.trials = trials);
        if as_agents && only.is_none() {
            survey.agent_files = self.agents.try_files(&survey, &once).await;
        }
        self.drop_withdrawn(&mut survey);
        survey
    }

    fn place(&self, page: &mut Visit, listing: &Listing) {
        page.offered = listing::offered(page, listing, self.fetcher.route());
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
            self.place(&mut page, &survey.listing);
            let site = Gathering::new(survey, once, self.plan.behind_cache);
            let first = first.unwrap_or_default();
            let trying = self.agents.try_page(survey, &page, Turn::Rotation(nth), first);
            let (trials, ()) = futures::join!(trying, gatherers::for_page(&site, &page));
            let resources = site.into_resources();
            page.trials = self.agents.with_markdown(&page, trials, &resources).await;
            (page, resources)
        });
        let mut footprint = Footprint::default();
        survey.pages.iter().flat_map(|page| &page.answer.reply).for_each(|it| footprint.add(it));
        let bytes_a_page = (footprint.bytes() / survey.pages.len().max(1)).max(1);
        let at_once = self.limits.bytes.for_kept_pages() / 2 / bytes_a_page;
        stream::iter(visits)
            .buffered(at_once.clamp(1, self.plan.in_flight))
            .filter(move |(page, _)| std::future::ready(!self.is_withdrawn(survey, page)))
    }
}

/// From the sitemaps, and if they are too few, from llms.txt and the pages' links.
fn sample(
    fetcher: &Fetcher,
    survey: &Survey,
    mapped: &Inventory,
    visited: &[Visit],
    size: usize,
) -> Vec<String> {
    let may_visit = |path: &str| {
        let url = survey.url(path);
        let forbidden = matches!(&survey.robots.file, RobotsFile::Rules(rules) if !rules.verdict(OWN_TOKEN, path).allowed);
        !forbidden
            && survey.scope.holds(path)
            && !acts(&url)
            && !is_login_url(&url)
            && !visited.iter().any(|page| page.path == path || path_of(&page.url) == path)
    };
    let mut paths = sample::sample(mapped, size, may_visit);
    if paths.len() < size {
        let listed = survey.llms_txt.file.iter().flat_map(|file| &file.links);
        let listed = listed.filter_map(|link| survey.own(&link.url));
        let linked = visited.iter().flat_map(|page| plain_links(fetcher, &page.answer));
        let mut others = InventoryBuilder::default();
        let unmapped = listed.chain(linked).filter(|url| !mapped.lists(path_of(url)));
        unmapped.for_each(|url| others.add(&url, ""));
        paths.extend(sample::sample(&others.build(), size - paths.len(), may_visit));
    }
    paths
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

/// The links from a page to its own site that may be fetched: none with a query or a session,
/// and none that signs in or out or is named as an action.
pub fn plain_links<'a>(fetcher: &'a Fetcher, answer: &'a Answer) -> impl Iterator<Item = Url> + 'a {
    let reply = answer.served().ok();
    let page = reply.and_then(|reply| reply.page().ok());
    // A staging copy's links may name the production host, as its canonical URL then does.
    let canonical = page.and_then(|page| page.canonical.as_ref());
    let folder =
        reply.zip(page).map_or("", |(reply, page)| production::copied_folder(&reply.url, page));
    let is_own = move |url: &Url| match (reply, canonical) {
        (Some(reply), _) if url.host() == reply.url.host() => true,
        (Some(_), Some(canonical)) if url.host() == canonical.host() => {
            (fetcher.route().is_own(url) || fetcher.route().listed(url).is_some())
                && production::is_in(url, folder)
        }
        _ => fetcher.route().is_own(url),
    };
    page.into_iter()
        .flat_map(|page| &page.links)
        .filter(move |link| !link.nofollow && link.url.query().is_none() && is_own(&link.url))
        .filter(|link| {
            !link.url.path().contains(';') && !is_login_url(&link.url) && !acts(&link.url)
        })
        .map(|link| fetcher.route().url(link.url.path()))
}
