//! What a grade fetched, by URL and variant.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, OnceLock};

use crawlsight_facts::http::derived::TypeCache;
use crawlsight_facts::outcome::exchange::{Exchange, Request};
use crawlsight_facts::outcome::file::{self, Problem};
use crawlsight_facts::{Answer, Gap, Reply};
use url::Url;

use crate::crawl::browsed::Browsed;
use crate::crawl::hints::Hints;
use crate::crawl::survey::Visit;
use crate::crawl::well_known;
use crate::mcp::Server;
use crate::providers::ProviderFacts;

/// A way of asking for a URL. All ask as a browser.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variant {
    Browser,
    /// Prefers Markdown, and takes HTML.
    Markdown,
    /// Prefers JSON, and takes anything.
    Json,
    /// Takes anything, and reads only the start.
    Glance,
    /// As `Markdown`, but a redirect is the answer.
    MarkdownUnfollowed,
    /// Takes anything, as agents do, and a redirect is the answer.
    AnyUnfollowed,
}

#[derive(Clone, Debug)]
pub struct Resource {
    pub asked: Url,
    /// Where the redirects ended.
    pub url: Url,
    pub redirects: usize,
    pub variant: Variant,
    pub answer: Answer,
}

#[derive(Clone, Debug, Default)]
pub struct Resources {
    fetched: HashMap<(Url, Variant), Resource>,
    exchanges: HashMap<Request, Exchange>,
    browsed: Vec<Browsed>,
    hints: Arc<Hints>,
    mcp_servers: Vec<Server>,
    facts: OnceLock<Arc<ProviderFacts>>,
    /// What was worked out from the rest. Each new answer empties it.
    pub(super) derived: TypeCache,
}

impl Variant {
    /// None for what a browser sends by itself.
    pub fn accept(self) -> Option<&'static str> {
        match self {
            Self::Browser => None,
            Self::Markdown | Self::MarkdownUnfollowed => {
                Some("text/markdown, text/html;q=0.5, */*;q=0.1")
            }
            Self::Json => Some("application/json, */*;q=0.8"),
            Self::Glance | Self::AnyUnfollowed => Some("*/*"),
        }
    }
}

impl Resource {
    /// The reply, if it is a success that is no block page. It may still be a catch-all page.
    pub fn file(&self) -> Result<&Reply, Problem> {
        let reply = self.answer.reply.as_ref().map_err(Gap::clone)?;
        file::served(reply).map(|()| &**reply)
    }
}

impl Resources {
    /// None yet, of a site of which this much is known beforehand.
    pub fn hinted(hints: Hints) -> Self {
        Self { hints: Arc::new(hints), ..Self::default() }
    }

    /// Until [`Resources::set_provider_facts`] is called, every source is off.
    pub fn provider_facts(&self) -> &ProviderFacts {
        static OFF: LazyLock<ProviderFacts> = LazyLock::new(ProviderFacts::default);
        self.facts.get().map_or_else(|| &*OFF, Arc::as_ref)
    }

    /// Files what the sources said. Only the first call counts.
    pub fn set_provider_facts(&self, facts: ProviderFacts) {
        self.facts.get_or_init(|| Arc::new(facts));
    }

    pub fn hints(&self) -> &Hints {
        &self.hints
    }

    pub fn get(&self, url: &Url, variant: Variant) -> Result<&Resource, Gap> {
        let found = self.fetched.get(&(url.clone(), variant));
        found.ok_or_else(|| Gap::NotFetched("the grade did not get to it".into()))
    }

    /// In no order.
    pub fn all(&self) -> impl Iterator<Item = &Resource> {
        self.fetched.values()
    }

    pub fn insert(&mut self, resource: Resource) {
        self.derived = TypeCache::default();
        self.fetched.insert((resource.asked.clone(), resource.variant), resource);
    }

    /// Files why none of what goes with a page was fetched.
    pub fn leave_out(&mut self, page: &Visit, why: &Gap) {
        let mirror = well_known::mirror(page);
        let mirrors = mirror.usual.into_iter().map(|url| (url, mirror.variant));
        let variants = [Variant::Markdown, Variant::MarkdownUnfollowed];
        for (url, variant) in variants.map(|it| (page.url.clone(), it)).into_iter().chain(mirrors) {
            let (asked, answer) = (url.clone(), Answer::new(Err(why.clone())));
            let unfetched = Resource { asked, url: url.clone(), redirects: 0, variant, answer };
            self.fetched.entry((url, variant)).or_insert(unfetched);
        }
    }

    /// The pages that a browser ran. None unless the owner asked for one.
    pub fn browsed(&self) -> &[Browsed] {
        &self.browsed
    }

    pub fn insert_browsed(&mut self, page: Browsed) {
        self.browsed.push(page);
    }

    pub fn mcp_servers(&self) -> &[Server] {
        &self.mcp_servers
    }

    pub fn set_mcp_servers(&mut self, servers: Vec<Server>) {
        self.derived = TypeCache::default();
        self.mcp_servers = servers;
    }

    pub fn exchange(&self, request: &Request) -> Result<&Exchange, Gap> {
        self.exchanges
            .get(request)
            .ok_or_else(|| Gap::NotFetched("the grade did not get to it".into()))
    }

    /// The first POST, in the order of their URLs, that got a 401.
    pub(crate) fn refused_post(&self) -> Option<&Exchange> {
        let posts = self.exchanges.values().filter(|it| it.request.body.is_some());
        let refused = posts.filter(|it| it.answer.status() == Some(401));
        refused.min_by_key(|it| (&it.request.url, &it.request.body, &it.request.headers))
    }

    pub fn insert_exchange(&mut self, exchange: Exchange) {
        self.derived = TypeCache::default();
        self.exchanges.insert(exchange.request.clone(), exchange);
    }
}
