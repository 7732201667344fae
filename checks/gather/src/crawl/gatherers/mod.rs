//! The gatherers: each fetches what one family of checks reads.

mod api;
mod browser;
pub(crate) mod commerce;
mod declarations;
mod discovery;
mod linked_docs;
mod mcp;
mod protocols;
mod readability;
mod variation;

use crawlsight_facts::http::side_effects::acts;
use crawlsight_facts::outcome::exchange::{Exchange, Request};
use crawlsight_facts::{Answer, Gap, Persona};
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::lookup::{Lookup, Wanted};
use crawlsight_survey::crawl::resource::{Resource, Resources, Variant};
use crawlsight_survey::crawl::survey::Visit;
use futures::future::join_all;
use parking_lot::Mutex;
use url::Url;

use crate::Fetcher;
use crate::fetch::byte_budget::{Use, names_file};
use crate::fetch::fetcher::Reach;
use crate::fetch::link_guard::fetched_once;
use crate::fetch::personas::browser;

const GLANCE_BYTES: usize = 16 * 1024;

/// Whether a request may be sent.
type IsSafe = fn(&Request) -> bool;

/// What gatherers work with.
pub(crate) struct Gathering<'a> {
    /// With its robots.txt, sitemaps, llms.txt and pages, and no resources or trials yet.
    pub survey: &'a Survey,
    fetcher: Fetcher,
    behind_cache: bool,
    resources: Mutex<Resources>,
}

pub(crate) async fn for_site(site: &Gathering<'_>) {
    futures::join!(
        discovery::gather(site),
        declarations::gather(site),
        protocols::gather(site),
        readability::gather(site),
        linked_docs::gather(site),
        browser::gather(site),
        commerce::gather(site)
    );
    api::gather(site).await;
    linked_docs::gather_for_endpoints(site).await;
}

/// Fetches what goes with one page.
pub(crate) async fn for_page(site: &Gathering<'_>, page: &Visit) {
    // Many frameworks take `/vote.md` for `/vote`, so not even a mirror is looked for.
    if !page.is_repeatable {
        return site.resources.lock().leave_out(page, &fetched_once());
    }
    futures::join!(
        readability::gather_page(site, page),
        readability::gather_targets(site, page),
        variation::gather_page(site, page)
    );
}

impl<'a> Gathering<'a> {
    pub fn new(survey: &'a Survey, fetcher: Fetcher, behind_cache: bool) -> Self {
        let resources = Mutex::new(Resources::hinted(survey.hints().clone()));
        Self { survey, fetcher: fetcher.wanting(Use::Resource), behind_cache, resources }
    }

    /// Fetches a URL of the site or of another public host, and files it for the checks.
    pub async fn get(&self, url: &Url, variant: Variant) -> Resource {
        if acts(url) {
            let answer = left_alone();
            let resource =
                Resource { asked: url.clone(), url: url.clone(), redirects: 0, variant, answer };
            self.resources.lock().insert(resource.clone());
            return resource;
        }
        let plain = browser(0, None);
        let persona = Persona {
            accept: variant.accept().map(str::to_owned).or(plain.accept.clone()),
            ..plain
        };
        let fetcher = match variant {
            Variant::Glance => self.fetcher.capped(GLANCE_BYTES),
            // A cache that ignores Accept would go on to serve the Markdown to people.
            Variant::Markdown | Variant::MarkdownUnfollowed | Variant::AnyUnfollowed
                if self.behind_cache =>
            {
                self.fetcher.bypassing_caches()
            }
            _ => self.fetcher.clone(),
        };
        let reach = match variant {
            Variant::MarkdownUnfollowed | Variant::AnyUnfollowed => Reach::Nowhere,
            _ => Reach::Anywhere,
        };
        let fetcher = match variant {
            Variant::Markdown | Variant::MarkdownUnfollowed => fetcher.wanting(Use::File),
            _ => fetcher,
        };
        let resource = Resource { variant, ..fetcher.follow_redirects(url, &persona, reach).await };
        if variant == Variant::Browser && !names_file(url) {
            fetcher.link_guard().inspect(|guard| guard.note_links_in(&resource.answer));
        }
        self.resources.lock().insert(resource.clone());
        resource
    }

    /// [`Gathering::get`] for one of the site's paths.
    pub async fn at(&self, path: &str, variant: Variant) -> Resource {
        self.get(&self.survey.url(path), variant).await
    }

    /// Like [`Gathering::get`], for a request with a method, headers or a body of its own.
    async fn send(&self, request: &Request, is_safe: IsSafe) -> Exchange {
        let exchange = exchange(&self.fetcher, request, is_safe).await;
        self.resources.lock().insert_exchange(exchange.clone());
        exchange
    }

    /// For a gatherer that runs beside others, and must not depend on how far they have come.
    fn own_resources(&self) -> Mutex<Resources> {
        Mutex::new(Resources::hinted(self.survey.hints().clone()))
    }

    /// Fetches what `wanted` misses in `known` and adds it there, until nothing is missing.
    async fn fetch_missing(
        &self,
        known: &Mutex<Resources>,
        max_rounds: usize,
        is_safe: IsSafe,
        wanted: impl Fn(Lookup) -> Wanted,
    ) {
        for _ in 0..max_rounds {
            let wanted = wanted(Lookup::new(self.survey, &known.lock()));
            if wanted.is_empty() {
                return;
            }
            let (resources, exchanges) = futures::join!(
                join_all(wanted.gets.iter().map(|(url, variant)| self.get(url, *variant))),
                join_all(wanted.requests.iter().map(|request| self.send(request, is_safe)))
            );
            let mut known = known.lock();
            resources.into_iter().for_each(|resource| known.insert(resource));
            exchanges.into_iter().for_each(|exchange| known.insert_exchange(exchange));
        }
    }

    pub fn into_resources(self) -> Resources {
        self.resources.into_inner()
    }
}

fn names_no_action(request: &Request) -> bool {
    !acts(&request.url)
}

async fn exchange(fetcher: &Fetcher, request: &Request, is_safe: IsSafe) -> Exchange {
    let answer = if is_safe(request) { fetcher.exchange(request).await } else { left_alone() };
    Exchange { request: request.clone(), answer }
}

fn left_alone() -> Answer {
    Answer::new(Err(Gap::NotFetched("it looks like an action, and a grade changes nothing".into())))
}
