//! All that one grade gathered.

use std::collections::{HashMap, HashSet};

use crawlsight_facts::formats::llms_txt::LlmsTxt;
use crawlsight_facts::formats::robots::RobotsFile;
use crawlsight_facts::formats::sitemap::Sitemap;
use crawlsight_facts::http::scope::{Scope, path_of};
use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::parity::trial::Access;
use crawlsight_facts::text::first_distinct;
use crawlsight_facts::{Answer, Gap, Trial};
use url::Url;

use crate::crawl::hints::Hints;
use crate::crawl::resource::{Resource, Resources, Variant};
use crate::mcp::Server;

/// The token under which a grade reads robots.txt.
pub const OWN_TOKEN: &str = "crawlsight";
/// So many scrapers borrow these names that sites commonly refuse whoever cannot prove one.
pub const OFTEN_IMPERSONATED: [&str; 2] = ["Googlebot", "bingbot"];
const MAX_COUNTED: usize = 1000;
/// A menu leads to at least so many pages.
const MENU_LINKS: usize = 2;
/// A site under one of these names has its API beside it, not below it.
const SERVICE_LABELS: [&str; 8] =
    ["www.", "docs.", "doc.", "developer.", "developers.", "dev.", "api.", "app."];

#[derive(Debug)]
pub struct Survey {
    pub scope: Scope,
    pub robots: Located<RobotsFile>,
    /// The sitemaps that robots.txt or custom names, then those that their indexes name.
    pub sitemaps: Vec<Located<Result<Sitemap, Problem>>>,
    pub llms_txt: Located<Result<LlmsTxt, Problem>>,
    /// The key pages, the extra ones, and the start of the sample.
    pub pages: Vec<Visit>,
    /// The rest of a large sample. Those pages are judged one by one and not kept.
    pub further_paths: Vec<String>,
    /// Product, contact and pricing pages that the sample lacks. They are among the resources.
    pub commerce_pages: Vec<Url>,
    pub resources: Resources,
    pub listing: Listing,
    /// llms.txt and the first sitemaps, with whether agents are served them.
    pub agent_files: Vec<Visit>,
}

/// What the sitemaps and llms.txt offer.
#[derive(Debug, Default)]
pub struct Listing {
    /// Each a path and query. With no sitemap, the pages that the grade reached are among them.
    pub pages: Vec<String>,
    /// The hosts by which the site names itself, or did in the grade that this is compared with.
    pub hosts: Vec<String>,
    /// The listed pages that the grade visits, by path.
    pub sampled: HashMap<String, Sampled>,
    /// How many more pages the visited ones link to, which nothing lists and the grade left alone.
    pub only_linked: usize,
    /// The [`notice_id`](crate::crawl::notices::notice_id) of each notice that is served in place
    /// of listed pages.
    pub stand_ins: HashSet<u64>,
}

/// How a grade came to know of a page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KnownBy {
    Sitemap,
    LlmsTxtAlone,
    /// A link, or the owner's settings.
    Link,
}

#[derive(Clone, Copy, Debug)]
pub struct Sampled {
    pub section: usize,
    pub known_by: KnownBy,
    /// The size of its section, over the number of its pages that are visited.
    pub stands_for: f64,
}

/// What a grade knows of a key page or a listed one.
#[derive(Clone, Copy, Debug)]
pub struct Offered {
    /// How many of the site's pages it speaks for.
    pub stands_for: f64,
    /// Its canonical link names a host that is not the site's.
    pub is_canonical_elsewhere: bool,
    /// It gives a notice that other listed pages give too.
    pub is_stand_in: bool,
    pub known_by: KnownBy,
}

/// What [`Survey::derived`] can work out from all that was gathered.
pub trait FromSurvey: Send + Sync + 'static {
    fn read(survey: &Survey) -> Self;
}

/// Which other hosts count as the site's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kin {
    /// Those below it, with or without its `www.`. Only these may be sent a POST on a mere mention.
    Subdomains,
    /// For a site such as `docs.shop.example`, also `shop.example` and those below that.
    Siblings,
}

/// A file and the URL that was asked for.
#[derive(Clone, Debug)]
pub struct Located<T> {
    pub url: Url,
    pub file: T,
}

/// A browser's visit to a page, with redirects within the site followed.
#[derive(Clone, Debug)]
pub struct Visit {
    /// The path and query first asked for.
    pub path: String,
    /// Where the redirects ended.
    pub url: Url,
    pub redirects: usize,
    pub is_key: bool,
    pub answer: Answer,
    /// False for a URL that nobody listed and that gave no ordinary page. It is fetched only once.
    pub is_repeatable: bool,
    /// What agents got there.
    pub trials: Vec<Trial>,
    /// None for a page that nothing lists, and outside a grade.
    pub offered: Option<Offered>,
}

impl Visit {
    /// Whether a page inside a section leads to the home page, as a missing one often does.
    pub fn falls_back_to_home(&self) -> bool {
        let path = self.path.split('?').next().unwrap_or_default().trim_matches('/');
        let is_inner = path.rsplit_once('/').is_some_and(|(_, name)| {
            !["index", "home", "default"].contains(&name.split('.').next().unwrap_or_default())
        });
        self.path.starts_with('/') && is_inner && self.redirects > 0 && path_of(&self.url) == "/"
    }

    pub fn new(resource: Resource, is_key: bool) -> Self {
        let Resource { asked, url, redirects, answer, .. } = resource;
        Self {
            path: path_of(&asked).to_owned(),
            url,
            redirects,
            is_key,
            answer,
            is_repeatable: true,
            trials: Vec::new(),
            offered: None,
        }
    }
}

/// Whether the trials of a site's first key page show the usual rule against impostors of an agent.
pub fn refuses_impostors_of(token: &str, first: &[Trial]) -> bool {
    OFTEN_IMPERSONATED.contains(&token)
        && first.iter().any(|it| it.token == token && matches!(it.access, Access::Refused(..)))
}

/// Whether a grade reads no further sitemap. A large one can be costly to make, and many small ones
/// are usual.
pub fn has_enough_sitemaps(files: usize, entries: usize) -> bool {
    files >= 100 || (files >= 12 && entries >= 100_000)
}

impl Survey {
    /// A survey of key pages that were not served, and of nothing else.
    pub fn unmeasured(scope: Scope, pages: Vec<Visit>) -> Self {
        let gap = Gap::NotFetched("no key page was served".into());
        Self {
            robots: Located {
                url: scope.url("/robots.txt"),
                file: RobotsFile::Unknown(gap.clone()),
            },
            sitemaps: Vec::new(),
            llms_txt: Located { url: scope.url("/llms.txt"), file: Err(gap.into()) },
            scope,
            pages,
            further_paths: Vec::new(),
            commerce_pages: Vec::new(),
            resources: Resources::default(),
            listing: Listing::default(),
            agent_files: Vec::new(),
        }
    }

    /// Worked out on first use, and again once more has been fetched.
    pub fn derived<T: FromSurvey>(&self) -> &T {
        self.resources.derived.get_or_init(|| T::read(self))
    }

    /// What the owner's settings say of the site.
    pub fn hints(&self) -> &Hints {
        self.resources.hints()
    }

    pub fn mcp_servers(&self) -> &[Server] {
        self.resources.mcp_servers()
    }

    /// Whether a sitemap lists any page.
    pub fn has_sitemap(&self) -> bool {
        self.sitemaps.iter().flat_map(|it| &it.file).any(|it| !it.pages.is_empty())
    }

    /// Why no key page was served, if none was.
    pub fn outage(&self) -> Option<Gap> {
        let mut gaps =
            self.pages.iter().filter(|page| page.is_key).map(|page| page.answer.served());
        let first = gaps.next()?.err()?;
        gaps.all(|served| served.is_err()).then_some(first)
    }

    /// The visit to the home page, or else to the first key page.
    pub fn home(&self) -> Result<&Visit, Gap> {
        let home = self.pages.iter().find(|page| self.scope.is_home(&page.path));
        let home = home.or(self.pages.first());
        home.ok_or_else(|| Gap::NotFetched("no page was visited".into()))
    }

    pub fn url(&self, path: &str) -> Url {
        self.scope.url(path)
    }

    /// See [`Scope::own`].
    pub fn own(&self, url: &Url) -> Option<Url> {
        self.scope.own(url)
    }

    /// The commonest host of the sitemaps' pages.
    pub fn sitemap_host(&self) -> Option<String> {
        let entries = self.sitemaps.iter().flat_map(|it| &it.file).flat_map(|file| &file.pages);
        commonest_host(entries.filter_map(|entry| Url::parse(&entry.loc).ok()))
    }

    /// The commonest host of the links in llms.txt, unless one of them leads to this site.
    pub fn llms_txt_host(&self) -> Option<String> {
        let links = &self.llms_txt.file.as_ref().ok()?.links;
        self.host_away(links.iter().map(|link| &link.url))
    }

    /// The same of the home page's links to other pages, if they are a menu: they lead to that
    /// host's home page and to several of its others.
    pub fn linked_host(&self) -> Option<String> {
        let home = self.home().ok()?;
        let links = &home.answer.served().ok()?.page().ok()?.links;
        let urls = links.iter().map(|link| &link.url);
        let host = self.host_away(urls.clone().filter(|it| it.path() != home.url.path()))?;
        let there = urls.filter(|url| url.host_str() == Some(&host));
        let paths: HashSet<&str> = there.map(Url::path).collect();
        (paths.contains(home.url.path()) && paths.len() > MENU_LINKS).then_some(host)
    }

    /// The site's URLs with a query that its pages link to, and that the grade left alone.
    pub fn unread_queries(&self) -> Vec<Url> {
        let read = self.pages.iter().filter_map(|page| page.answer.served().ok()?.page().ok());
        let links = read.flat_map(|page| &page.links).filter(|link| !link.nofollow);
        let own = links.filter(|it| it.url.query().is_some()).filter_map(|it| self.own(&it.url));
        let is_unread = |url: &Url| self.pages.iter().all(|page| page.path != path_of(url));
        first_distinct(MAX_COUNTED, own.filter(is_unread))
    }

    fn host_away<'u>(&self, urls: impl Iterator<Item = &'u Url> + Clone) -> Option<String> {
        let is_away = urls.clone().all(|url| self.own(url).is_none());
        commonest_host(urls.cloned()).filter(|_| is_away)
    }

    /// The names that the site goes by.
    pub(crate) fn domains(&self) -> impl Iterator<Item = &str> {
        self.scope.root.domain().into_iter().chain(self.scope.aliases.iter().map(String::as_str))
    }

    /// Whether a URL is on the site, or on another host of its domain.
    pub(crate) fn is_kin(&self, url: &Url, kin: Kin) -> bool {
        let labels = if kin == Kin::Siblings { &SERVICE_LABELS[..] } else { &["www."] };
        let mut domains = self.domains().map(|name| {
            let parent = labels.iter().find_map(|label| name.strip_prefix(label));
            parent.filter(|parent| parent.contains('.')).unwrap_or(name)
        });
        let is_under = |domain: &str| {
            let rest = url.domain().and_then(|host| host.strip_suffix(domain));
            rest.is_some_and(|rest| rest.ends_with('.') || rest.is_empty() && kin == Kin::Siblings)
        };
        domains.any(is_under) || self.own(url).is_some()
    }

    /// Whether a URL is the site's, and its robots.txt keeps a grade from it.
    pub fn is_disallowed(&self, url: &Url) -> bool {
        matches!(&self.robots.file, RobotsFile::Rules(rules)
            if self.own(url).is_some() && !rules.verdict(OWN_TOKEN, path_of(url)).allowed)
    }

    /// What a gatherer got at one of the site's paths.
    pub fn at(&self, path: &str, variant: Variant) -> Result<&Resource, Gap> {
        self.resources.get(&self.url(path), variant)
    }
}

fn commonest_host(urls: impl Iterator<Item = Url>) -> Option<String> {
    let mut counts: HashMap<String, usize> = HashMap::new();
    for host in urls.take(MAX_COUNTED).filter_map(|url| url.host_str().map(str::to_owned)) {
        *counts.entry(host).or_default() += 1;
    }
    counts.into_iter().max_by_key(|(host, count)| (*count, host.clone())).map(|(host, _)| host)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_siblings_reach_beside_a_site() {
        for (site, url, is_subdomain, is_sibling) in [
            ("www.shop.example", "https://mcp.shop.example/", true, true),
            ("docs.shop.example", "https://docs.shop.example/", true, true),
            ("docs.shop.example", "https://mcp.shop.example/", false, true),
            ("docs.shop.example", "https://shop.example/", false, true),
            ("shop.example", "https://myshop.example/", false, false),
            ("www.example", "https://shop.example/", false, false),
        ] {
            let scope = Scope::new(&format!("https://{site}/").parse().unwrap());
            let (survey, url) = (Survey::unmeasured(scope, Vec::new()), url.parse().unwrap());
            let found = [Kin::Subdomains, Kin::Siblings].map(|kin| survey.is_kin(&url, kin));
            assert_eq!(found, [is_subdomain, is_sibling], "{url} from {site}");
        }
    }
}
