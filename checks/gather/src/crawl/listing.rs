//! What a graded site lists, and what each visited page speaks for.

use std::collections::{BTreeSet, HashMap, HashSet};

use crawlsight_facts::http::scope::{is_same_site, path_of};
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::survey::{Listing, Offered, Sampled, Visit};
use url::Url;

use super::inventory::{Inventory, InventoryBuilder};
use super::sample::may_be_page;
use crate::Route;

const MAX_HOSTS: usize = 20;
const MAX_LINKS_COUNTED: usize = 50_000;

/// Each URL of the sitemaps, with the path of its file.
fn mapped_urls(survey: &Survey) -> impl Iterator<Item = (Url, &str)> {
    survey.sitemaps.iter().flat_map(|sitemap| {
        let entries = sitemap.file.iter().flat_map(|file| &file.pages);
        entries.filter_map(|it| Some((sitemap.url.join(&it.loc).ok()?, path_of(&sitemap.url))))
    })
}

/// What the sitemaps and llms.txt list, on any host.
pub(super) fn listed_urls(survey: &Survey) -> impl Iterator<Item = Url> {
    let links = survey.llms_txt.file.iter().flat_map(|file| &file.links);
    mapped_urls(survey).map(|(url, _)| url).chain(links.map(|link| link.url.clone()))
}

/// The site's pages in its sitemaps. One that `was_own` stays so, whatever host they now give it.
pub(super) fn mapped(survey: &Survey, route: &Route, was_own: impl Fn(&str) -> bool) -> Inventory {
    let mut pages = InventoryBuilder::default();
    for (url, file) in mapped_urls(survey) {
        let is_own = route.listed(&url).is_some() && survey.scope.holds(url.path());
        if is_own || was_own(path_of(&url)) {
            pages.add(&url, file);
        }
    }
    pages.build()
}

/// The hosts by which a site names itself. A copy goes by its sitemap's, or else by its key pages'
/// canonical ones.
pub(super) fn hosts(survey: &Survey, route: &Route, key_pages: &[Visit]) -> Vec<String> {
    if !route.takes_any_host() {
        return route.root().host_str().map(str::to_owned).into_iter().collect();
    }
    let mut hosts = BTreeSet::new();
    for (url, _) in mapped_urls(survey) {
        hosts.extend(url.host_str().filter(|_| hosts.len() < MAX_HOSTS).map(str::to_owned));
    }
    if hosts.is_empty() {
        hosts.extend(key_pages.iter().filter_map(|it| Some(canonical(it)?.host_str()?.to_owned())));
    }
    hosts.into_iter().collect()
}

/// Once the survey has its pages. `mapped` is what its sitemaps list.
pub(super) fn of(survey: &Survey, mapped: &Inventory, hosts: Vec<String>) -> Listing {
    let linked = survey.llms_txt.file.iter().flat_map(|file| &file.links);
    let linked = linked.filter_map(|link| survey.own(&link.url));
    let linked = linked.filter(|url| survey.scope.holds(url.path()));
    let reached =
        survey.pages.iter().filter(|page| page.is_repeatable && page.path.starts_with('/'));
    let reached = reached.map(|page| &page.path).chain(&survey.further_paths);
    let reached = reached.filter(|_| mapped.page_count() == 0).map(|path| survey.url(path));
    let mut others = InventoryBuilder::default();
    let unmapped = linked.chain(reached).filter(|url| !mapped.lists(path_of(url)));
    unmapped.for_each(|url| others.add(&url, survey.llms_txt.url.path()));
    let others = others.build();

    let sections: Vec<_> = mapped.sections().iter().chain(others.sections()).collect();
    let section_of = |path: &str| {
        let section = mapped.section_of(path).or_else(|| others.section_of(path))?;
        sections.iter().position(|it| std::ptr::eq(*it, section))
    };
    // A page that has moved is listed where its redirect leads.
    let kept = survey.pages.iter().filter_map(|page| {
        let landed = || section_of(path_of(&page.url)).filter(|_| page.path.starts_with('/'));
        Some((&page.path, section_of(&page.path).or_else(landed)?))
    });
    let further = survey.further_paths.iter().filter_map(|path| Some((path, section_of(path)?)));
    let placed: Vec<_> = kept.chain(further).collect();
    let mut visited: HashMap<usize, f64> = HashMap::new();
    placed.iter().for_each(|(_, section)| *visited.entry(*section).or_default() += 1.0);
    let sampled = placed.into_iter().map(|(path, section)| {
        let stands_for = sections[section].size() as f64 / visited[&section];
        (path.clone(), Sampled { section, stands_for })
    });
    let pages = mapped.pages().chain(others.pages()).map(str::to_owned).collect();
    let only_linked = only_linked(survey, |path| mapped.lists(path) || others.lists(path));
    Listing { pages, hosts, sampled: sampled.collect(), only_linked }
}

fn only_linked(survey: &Survey, is_listed: impl Fn(&str) -> bool) -> usize {
    let read = survey.pages.iter().filter_map(|page| page.answer.served().ok()?.page().ok());
    let links = read.flat_map(|page| &page.links).take(MAX_LINKS_COUNTED);
    let own = links.filter_map(|link| survey.own(&link.url)).filter(may_be_page);
    let mut paths: HashSet<_> = own.map(|url| url.path().to_owned()).collect();
    let visited = survey.pages.iter().flat_map(|page| [&*page.path, page.url.path()]);
    for path in visited.chain(survey.further_paths.iter().map(String::as_str)) {
        paths.remove(path);
    }
    paths.iter().filter(|path| !is_listed(path)).count()
}

/// `route` knows the hosts that the settings name, and none that were guessed.
pub(super) fn offered(page: &Visit, listing: &Listing, route: &Route) -> Option<Offered> {
    let listed = listing.sampled.get(&page.path).map(|it| it.stands_for);
    let is_elsewhere = |url: &Url| {
        let is_named = |name: &str| url.host_str().is_none_or(|host| is_same_site(host, name));
        !listing.hosts.is_empty()
            && !route.is_own(url)
            && !listing.hosts.iter().map(String::as_str).chain(page.url.host_str()).any(is_named)
    };
    Some(Offered {
        stands_for: listed.or(page.is_key.then_some(1.0))?,
        is_canonical_elsewhere: canonical(page).is_some_and(is_elsewhere),
    })
}

pub(super) fn canonical(page: &Visit) -> Option<&Url> {
    page.answer.served().ok()?.page().ok()?.canonical.as_ref()
}
